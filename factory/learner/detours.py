"""What a session spent on finding a remedy. That is what the skill spares a later session."""

from collections.abc import Sequence

from factory.learner.actions import Action
from factory.memory.files import skills
from factory.memory.lessons import Claim
from factory.transcript.messages import estimate_tokens


def detour_tokens(skill: Claim, actions: Sequence[Action]) -> int | None:
    """The tokens of the calls from the failure up to the remedy. None if the remedy was only told."""
    failure, *later = (source.message for source in skill.sources)
    if not later:
        return None
    calls = [a for a in actions if a.entry.line_of(a.call) >= failure and a.entry.message.number < later[0]]
    if not calls or not (calls[0].failed or any(step.failed for step in calls[0].steps)):
        return None
    # Only a precaution spares the failure itself.
    spared = calls if skills.is_a_precaution(skill.text) else calls[1:]
    return sum(estimate_tokens(" ".join((*a.call.arguments.values(), a.call.output or ""))) for a in spared)
