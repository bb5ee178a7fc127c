"""Following a skill tests it. What came of each skill that a passage read."""

import re
from collections.abc import Iterator, Sequence

from factory.learner.actions import Action, bare
from factory.learner.passage import Passage
from factory.learner.undoing import undoings
from factory.memory import compare, skills
from factory.memory.ledger import Known, Ledger
from factory.memory.lessons import Claim, Outcome

_SKILL_PATH = re.compile(r"([\w.-]+)[/\\]SKILL\.md")


def record_uses(ledger: Ledger, passage: Passage, found: Sequence[Claim]) -> None:
    for position, action in enumerate(passage.actions):
        for skill in _skills_read(ledger, action, passage.origin.agent):
            outcome, decided_by = _outcome(skill, passage.actions[position + 1 :], found)
            if (decided_by or action).entry.fresh:
                compare.record_use(ledger, skill, passage.source(action.entry), outcome)


def _skills_read(ledger: Ledger, action: Action, reader: str) -> Iterator[Known]:
    if action.effect != "look" or action.call.failed:
        return
    path = _SKILL_PATH.search(action.command or action.path)
    name = path[1] if path else action.call.arguments.get("skill") if action.call.name == "Skill" else None
    if not name:
        return
    if item_id := skills.id_in(action.output):
        yield from ledger.find("id = ?", item_id)
    else:
        yield from [k for k in ledger.about(f"skill {name}", 16) if k.owner in (reader, "")][:1]


def _outcome(skill: Known, later: Sequence[Action], found: Sequence[Claim]) -> tuple[Outcome, Action | None]:
    """What the skill's command did on its first run after all of the steps, unless a remedy was undone."""
    command, error = bare(skills.command_of(skill.text)), skills.error_of(skill.text)
    steps = skills.commands_in(skill.detail.steps)
    waiting = {bare(step) for step in steps}
    if not command or not waiting:
        return "read", None
    undone = list(undoings(command, later))
    if harmed := next((u for u in undone if u.suspects & waiting), None):
        return "failed", harmed.cure
    for action in later:
        waiting.discard(action.command)
        if waiting or command not in action.command or not action.finished:
            continue
        if not action.failed:
            return "helped", action
        if held := next((u for u in undone if u.failure is action and u.remedy & set(map(bare, steps))), None):
            return "helped", held.cure
        rivals = (c for c in found if c.kind == "skill" and bare(skills.command_of(c.text)) == action.command)
        cured_otherwise = any(action.shows(skills.error_of(rival.text)) for rival in rivals)
        # A skill that names no error may be meant for another trap, so a record of working protects it.
        if cured_otherwise and (action.shows(error) if error else skill.standing <= 1):
            return "contradicted", action
        if not error:
            return ("failed" if action.met_a_trap else "read"), action
        if action.shows(error):
            return "failed", action
        # Another trap may have stopped the command before it came to this one.
        return ("read" if action.met_a_trap else "helped"), action
    return "read", None
