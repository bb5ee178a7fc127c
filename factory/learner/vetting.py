"""What a lesson must pass before it is given to sessions, whichever extractor found it."""

from dataclasses import replace

from factory.learner.entries import Entry
from factory.learner.extract.passing_names import passing_names
from factory.learner.extract.risks import is_risky, publishes
from factory.learner.passage import Passage
from factory.memory.files import skills
from factory.memory.lessons import LESSON_KINDS, Claim
from factory.memory.redaction.secrets import REDACTED


def vetted(claim: Claim, entry: Entry, passage: Passage) -> Claim | None:
    """The claim, held for review if need be. None if it is about one branch or release, and so no lesson."""
    if claim.kind not in LESSON_KINDS:
        return claim
    commands = [command for command in skills.commands_in(claim.steps) if not _is_told(command, entry, passage)]
    names = passing_names(skills.command_of(claim.text)) if commands else []
    if any(map(passing_names, commands)) or any(name in skills.error_of(claim.text) for name in names):
        return None
    if names:
        # The remedy would serve any branch.
        failing = skills.command_of(claim.text)
        general = " ".join("<name>" if word in names else word for word in failing.split(" "))
        claim = replace(claim, text=claim.text.replace(failing, general, 1))
    # An error that quotes a secret still serves as a trigger. A step or a rule with a hole in it cannot be followed.
    has_a_hole = any(REDACTED in text for text in claim.steps or [claim.text])
    # A run has no person to review, and its agents may keep such a step when they draw their own lessons.
    goes_further = any(map(publishes, commands)) and not publishes(skills.command_of(claim.text))
    is_a_risk = not passage.origin.agent and (goes_further or any(map(is_risky, commands)))
    return replace(claim, tentative=True, needs_review=True) if has_a_hole or is_a_risk else claim


def _is_told(command: str, entry: Entry, passage: Passage) -> bool:
    """Whether the person gave this command as the remedy, which is their word for it. A mail is not the person."""
    told = (said.text for said in passage.utterances if said.heard and said.entry is entry)
    return not passage.origin.agent and any(command in text for text in told)
