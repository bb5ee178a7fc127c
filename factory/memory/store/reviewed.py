"""A claim as the person's earlier reviews would have it. A verdict holds for the same lesson in other words too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from factory.memory.files import skills
from factory.memory.lessons import Claim
from factory.memory.store.meaning import meaning_of

if TYPE_CHECKING:
    from factory.memory.files.verdicts import Verdict


def as_reviewed(verdicts: Sequence["Verdict"], claim: Claim, owner: str) -> Claim | None:
    """None if the lesson stands rejected."""
    is_rejected = False
    for verdict in verdicts:
        if is_about(verdict, claim, owner):
            is_rejected = verdict.verdict == "rejected"
            # The person saw the verdict's words, and not whatever a model has put beside them since.
            seen = verdict.text if claim.needs_review else claim.text
            text, steps = verdict.new_text or seen, verdict.new_steps or claim.steps
            claim = replace(claim, text=text, steps=steps, tentative=False, needs_review=False)
    return None if is_rejected else claim


def is_about(verdict: "Verdict", claim: Claim, owner: str) -> bool:
    if verdict.owner != owner:
        return False
    wordings = {(verdict.text, verdict.steps), (verdict.new_text or verdict.text, verdict.new_steps or verdict.steps)}
    if verdict.kind == "skill":
        return claim.kind == "skill" and any(
            skills.remedy_key(steps) == skills.remedy_key(claim.steps) and skills.is_one_trouble(text, claim.text)
            for text, steps in wordings
        )
    if claim.kind not in ("rule", "preference") or verdict.person.casefold() != claim.person.casefold():
        return False
    meaning = meaning_of(claim.text)
    return any(text == claim.text or meaning.agrees_with(meaning_of(text)) for text, _ in wordings)
