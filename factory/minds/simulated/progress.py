"""Finds, from the context alone, how far I am with the mail in hand and which calls come next."""

from collections.abc import Sequence

from factory.minds.simulated.actions import Action, Doing, Result
from factory.minds.simulated.looks import file_of, word_of
from factory.minds.simulated.reading import read
from factory.minds.simulated.steps import Done, Steps, steps_in
from factory.minds.simulated.view import View
from factory.transcript.mail import Mail
from factory.transcript.messages import Message


def mail_in_hand(messages: Sequence[Message]) -> tuple[int, int]:
    """The last unbroken run of user messages that brought mail."""
    end = next((index + 1 for index in reversed(range(len(messages))) if read(messages[index]).arrived), 0)
    start = end
    while start and messages[start - 1].role == "user":
        start -= 1
    return start, end


def latest_note(messages: Sequence[Message], batch: list[Mail], end: int) -> tuple[Done, int]:
    """The steps that I last noted as done, and the place of the first message that the note does not account for."""
    # Turns that a compaction kept may stand between its summary and the mail, and a summary may be of an earlier mail.
    summary = next((text for message in reversed(messages[:end]) if (text := read(message).summary)), "")
    done, up_to_call = steps_in(summary) or ({}, "")
    if not any(f"mail {mail.number}" in done for mail in batch):
        done, up_to_call = {}, ""
    for index in range(end, len(messages)):
        message = messages[index]
        if message.calls and message.calls[-1].id <= up_to_call:
            end = index + 1
        elif message.calls and message.text and (noted := steps_in(message.text)):
            done, end = noted[0], index
    return done, end


class Progress:
    """A habit, part of the way through the mail in hand."""

    def __init__(
        self, view: View, steps: Steps, habit: Doing[None], batch: list[Mail], seen: Sequence[Message]
    ) -> None:
        self.view = view
        self._habit = habit
        self._batch = batch
        self.steps = steps
        self.has_begun = bool(steps.done)
        # The last call that the finished steps account for.
        self.up_to_call = next((message.calls[-1].id for message in reversed(seen) if message.calls), "")
        # The calls that the habit waits for, and the results of any looks among them that I have made.
        self._asked: list[Action] = list(next(habit, ()))
        self._seen: dict[Action, Result] = {}
        self._looks_at_once = False
        self._noted = steps.finished

    @property
    def wanted(self) -> list[Action]:
        return [action for action in self._asked if action not in self._seen]

    @property
    def need_in_hand(self) -> str:
        unfinished = (m.need for m in self._batch if isinstance(self.steps.done.get(f"mail {m.number}"), dict))
        return next(unfinished, "") if self.has_begun else ""

    def note(self) -> str:
        """What I say beside my next calls. Where outputs are masked, only my own words will tell how far I had got."""
        return self.steps.line() if self.view.is_masking and self.steps.finished > self._noted else ""

    def take(self, message: Message) -> None:
        """A turn that the habit did not ask for, as after a compaction or a fork, is seen but not relied on."""
        self.view.absorb(message)
        reading = read(message)
        steps = reading.steps
        made = [action for action, _ in steps]
        if not self._asked or message.role != "assistant":
            return
        if made == self._asked:
            self._go_on([result for _, result in steps], message)
        elif all(subjects := [file_of(action) or word_of(action) for action in self._asked]):
            # More has been masked since I chose where to look, so now I want more. What I did see still counts, unless
            # it is masked before I have the rest. Then only looking at all of it at once will do.
            self._looks_at_once |= not set(subjects).isdisjoint([*reading.files_met, *reading.words_met])
            self._seen = {} if self._looks_at_once else self._seen | dict(steps)
            if not self.wanted:
                self._go_on([self._seen[action] for action in self._asked], message)

    def _go_on(self, results: list[Result], turn: Message) -> None:
        self.has_begun, finished, self._seen = True, self.steps.finished, {}
        try:
            self._asked = list(self._habit.send(results))
        except StopIteration:
            self._asked = []
        if self.steps.finished > finished:
            self.up_to_call = turn.calls[-1].id
