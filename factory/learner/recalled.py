"""Memory that came back into a session. It is never fresh evidence, but following a skill tests it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from factory.learner.commands import Action, bare, is_code_mistake
from factory.learner.passage import Entry, Passage
from factory.learner.undoing import undoings
from factory.memory import compare, skills
from factory.memory.ledger import Known, Ledger
from factory.memory.lessons import Claim, Outcome
from factory.memory.words import terms
from factory.transcript.messages import ContextRef

_SKILL_PATH = re.compile(r"([\w.-]+)[/\\]SKILL\.md")
_MEMORY_FILE = re.compile(r"SKILL\.md|AGENTS\.md|CLAUDE\.md|^(?:factory )?recall\b")
_RETIRED_HIT = re.compile(r"(?m)^.*\[retired(?:;[^\]\n]*)?\]$")
_MIN_ECHO_TERMS = 3


@dataclass(frozen=True)
class Recalled:
    """The lines of memory that a passage shows, each with the message that brought it."""

    lines: tuple[tuple[int, frozenset[str]], ...]
    texts: tuple[tuple[int, str], ...]

    @classmethod
    def of(cls, passage: Passage, actions: Sequence[Action]) -> "Recalled":
        looked_up = tuple((a.entry.message.number, a.output) for a in actions if is_recall(a))
        given = [
            (entry.message.number, part.text)
            for entry in passage.entries
            for part in entry.message.parts
            if isinstance(part, ContextRef)
        ]
        lines = ((n, line) for n, text in (*given, *looked_up) for line in text.splitlines())
        return cls(tuple((n, frozenset(terms(line))) for n, line in lines), looked_up)

    def is_echo(self, sentence: str, entry: Entry) -> bool:
        """Whether the agent is only repeating what it was shown."""
        if not self.lines or len(words := set(terms(sentence))) < _MIN_ECHO_TERMS:
            return False
        number = entry.message.number
        return any(n < number and len(words & line) >= 0.7 * len(words) for n, line in self.lines)

    def taught(self, skill: Claim) -> bool:
        commands, number = skills.commands_in(skill.steps), skill.sources[-1].message
        shown = (_RETIRED_HIT.sub("", text) for n, text in self.texts if n < number)
        return bool(commands) and any(all(f"`{c}`" in text for c in commands) for text in shown)


def is_recall(action: Action) -> bool:
    name = action.call.name.lower()
    return name.endswith("recall") or name == "skill" or bool(_MEMORY_FILE.search(_target(action)))


def record_uses(ledger: Ledger, passage: Passage, actions: Sequence[Action], found: Sequence[Claim]) -> None:
    for position, action in enumerate(actions):
        for skill in _skills_read(ledger, action, passage.origin.agent):
            outcome, decided_by = _outcome(skill, actions[position + 1 :], found)
            if (decided_by or action).entry.fresh:
                compare.record_use(ledger, skill, passage.source(action.entry), outcome)


def _target(action: Action) -> str:
    arguments = action.call.arguments
    return action.command or str(arguments.get("path") or arguments.get("file_path") or "")


def _skills_read(ledger: Ledger, action: Action, reader: str) -> Iterator[Known]:
    if action.effect != "look" or action.call.failed:
        return
    path = _SKILL_PATH.search(_target(action))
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
        trapped = bool(action.errors) and not is_code_mistake(action.errors[0][1])
        if error:
            # Another trap may have stopped the command before it came to this one.
            return ("failed" if action.shows(error) else "read" if trapped else "helped"), action
        return ("failed" if trapped else "read"), action
    return "read", None
