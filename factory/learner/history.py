"""What the learner keeps of a session's earlier messages, so that a cut between two messages changes nothing."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import replace

from factory.learner import uses
from factory.learner.actions import Action, action_of
from factory.learner.entries import Entry
from factory.learner.extract import recoveries
from factory.learner.recalled import Recalled
from factory.memory.redaction.secrets import Redactor
from factory.transcript.messages import Text

# What an extractor is shown of the talk before a passage.
CONTEXT_MESSAGES = 80
# Over all the sessions whose histories are kept between segments.
MAX_KEPT_SIZE = 30_000


class History:
    """What a session's earlier messages come to. It holds secrets, so it is never stored, only worked out again."""

    def __init__(self) -> None:
        self.redactor = Redactor()
        self.recalled = Recalled()
        self.context: list[Entry] = []
        self.actions: deque[Action] = deque(maxlen=uses.FOLLOWED_ACTIONS)

    @property
    def size(self) -> int:
        return len(self.context) + len(self.actions) + len(self.recalled)

    def extend(self, entries: Sequence[Entry]) -> None:
        learned = [replace(entry, fresh=False) for entry in entries]
        actions = [action_of(entry, call) for entry in learned for call in entry.message.calls]
        self.recalled.note(learned, actions)
        self.actions.extend(actions)
        kept, calls, has_heard = [], 0, False
        for age, entry in enumerate(reversed([*self.context, *learned])):
            message = entry.message
            is_heard = message.role == "user" and any(isinstance(part, Text) for part in message.parts)
            # A recovery also asks what the person said last before each call.
            bears_on_recovery = bool(message.calls) or (is_heard and not has_heard)
            if age < CONTEXT_MESSAGES or (bears_on_recovery and calls < recoveries.LOOK_BACK_ACTIONS):
                kept.append(entry)
                calls += len(message.calls)
            has_heard = is_heard or (has_heard and not message.calls)
        self.context = kept[::-1]


class Histories:
    """The histories of the sessions that were learned from last. They spare each segment a reading of all before it."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, History] = {}
        self._size = 0

    def take(self, key: Hashable) -> History | None:
        history = self._kept.pop(key, None)
        self._size -= history.size if history else 0
        return history

    def keep(self, key: Hashable, history: History) -> None:
        self.take(key)
        while self._kept and self._size + history.size > MAX_KEPT_SIZE:
            self.take(next(iter(self._kept)))
        self._kept[key] = history
        self._size += history.size
