"""The outcome so far of each skill that a session read. Following a skill tests it."""

from collections.abc import Sequence
from itertools import groupby

from factory.learner.actions import Action, Step
from factory.learner.entries import Entry
from factory.learner.passage import Passage
from factory.learner.undoing import is_run_of, undoings
from factory.memory.files import skills
from factory.memory.lessons import Claim, Outcome
from factory.memory.store import standing
from factory.memory.store.transaction import ItemRow, Transaction
from factory.transcript.pipelines import key_of, pipelines_of

# A use is followed for this many actions after the skill was read.
FOLLOWED_ACTIONS = 400


class Uses:
    """The reads of skills among a session's latest actions. Each is judged anew when a message bears on it."""

    def __init__(self, passage: Passage, actions: Sequence[Action]) -> None:
        self._passage, self._actions = passage, actions
        self._reads = [(position, name) for position, action in enumerate(actions) if (name := _name_read(action))]
        by_message = groupby(range(len(actions)), lambda position: actions[position].entry.message.number)
        self._positions = {number: list(positions) for number, positions in by_message} if self._reads else {}

    def record(self, tx: Transaction, entry: Entry, found: Sequence[Claim]) -> None:
        """Records what is known once this message, with the claims `found` in it, is over. Nothing later counts."""
        positions = self._positions.get(entry.message.number)
        if not positions:
            return
        start, end = positions[0], positions[-1] + 1
        commands = [step for action in self._actions[start:end] for step in action.steps]
        for position, name in self._reads:
            is_new = start <= position < end
            is_followed = bool(commands) and end - FOLLOWED_ACTIONS <= position < start
            read = self._actions[position]
            if (is_new or is_followed) and (skill := self._skill(tx, read, name, is_new)):
                command = key_of(skills.command_of(skill.text))
                if is_new or found or any(is_run_of(command, step) for step in commands):
                    source = self._passage.source(read.entry)
                    is_proven = standing.without_use(tx, skill, source) > 1
                    outcome = _outcome(skill, is_proven, self._actions[position + 1 : end], found)
                    standing.record_use(tx, skill, source, outcome)

    def _skill(self, tx: Transaction, read: Action, name: str, is_new: bool) -> ItemRow | None:
        if item_id := skills.id_in(read.output):
            return next(iter(tx.find("id = ?", item_id)), None)
        # The name may since have passed to another skill.
        source = self._passage.source(read.entry)
        named = (known for known in tx.about(f"skill {name}", 16) if known.owner in (source.agent, ""))
        return next((known for known in named if is_new or standing.outcome_of(tx, known, source)), None)


def _name_read(action: Action) -> str:
    if action.effect != "look" or action.call.failed or action.call.output is None:
        return ""
    invoked = action.call.arguments.get("skill", "") if action.call.name == "Skill" else ""
    return skills.name_in(action.command or action.path) or invoked


def _outcome(skill: ItemRow, is_proven: bool, calls: Sequence[Action], found: Sequence[Claim]) -> Outcome:
    """What the skill's command did on its first run after all of the steps, unless a remedy was undone."""
    command, error = key_of(skills.command_of(skill.text)), skills.error_of(skill.text)
    quoted = skills.commands_in(skill.detail.steps)
    steps = {pipeline.key for step in quoted for pipeline in pipelines_of(step)}
    waiting = set(steps)
    if not command or not waiting:
        return "read"
    later = [step for action in calls for step in action.steps or (action,)]
    undone = list(undoings(command, later))
    if any(undoing.suspects & waiting for undoing in undone):
        return "failed"
    for action in later:
        if not isinstance(action, Step) or not action.finished:
            continue
        waiting.discard(action.key)
        if waiting or not is_run_of(command, action):
            continue
        if not action.failed or any(u.failure is action and u.remedy & steps for u in undone):
            return "helped"
        rivals = (c for c in found if c.kind == "skill" and key_of(skills.command_of(c.text)) == action.key)
        cured_otherwise = any(action.shows(skills.error_of(rival.text)) for rival in rivals)
        # A skill that names no error may be meant for another hazard, so a record of working protects it.
        if cured_otherwise and (action.shows(error) if error else not is_proven):
            return "contradicted"
        if not error:
            return "failed" if action.met_a_hazard else "read"
        if action.shows(error):
            return "failed"
        # Another hazard may have stopped the command before it came to this one.
        return "read" if action.met_a_hazard else "helped"
    return "read"
