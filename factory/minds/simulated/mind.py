"""The simulated mind: a pure function from a context to a reply.

A role's habits are a generator that yields actions and is sent their results. To reply, the mind starts the habit
from the mail in hand, feeds it the results that the context already holds, and asks for the first action for which
the context has none. If the context has been cut, the habit skips the steps that the mind noted as done.
"""

import json
from collections.abc import Callable, Sequence

from factory.chance import draw
from factory.errors import BadInput
from factory.minds.simulated import notes
from factory.minds.simulated.actions import Action, Doing, Read, Result, as_call
from factory.minds.simulated.attention import Attention
from factory.minds.simulated.builder import build
from factory.minds.simulated.handler import MailHandler
from factory.minds.simulated.lead import lead
from factory.minds.simulated.reading import read
from factory.minds.simulated.steps import Done, Steps, steps_in
from factory.minds.simulated.validator import validate
from factory.minds.simulated.view import View, occasion_of
from factory.profile import Profile
from factory.scenario.bank import Bank
from factory.transcript.criteria import round_in
from factory.transcript.mail import Mail
from factory.transcript.messages import Message, ToolCall, estimate_tokens
from factory.transcript.mind import Reply, Tool
from factory.transcript.prompts import IDENTITY_FORM, max_tokens_in
from factory.transcript.wire import tools_to_openai

MAX_BOOKMARKS = 256
ROLES: dict[str, Callable[[MailHandler], Doing[None]]] = {"lead": lead, "builder": build, "validator": validate}


class SimulatedMind:
    def __init__(self, bank: Bank | None, profile: Profile, seed: int) -> None:
        self._bank = bank or {}
        self._profile = profile
        self._seed = seed
        self._prefix_tokens = profile.prefix(draw(seed, "prefix"))
        self._bookmarks: dict[tuple[str, ...], _Progress] = {}
        # The tools seldom change from turn to turn, and measuring them costs as much as deciding.
        self._last_offered: tuple[list[Tool] | None, int] = (None, 0)

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        request = read(messages[-1]).contexts if messages else []
        if {"compact", "hand-over", "hand-off", "consolidate"} & set(request):
            view = self._view_of(messages)
            text, calls = self._write_down(messages, view, request)
        else:
            progress = self._progress_through(messages)
            view, actions = progress.view, enumerate(progress.wanted)
            calls = tuple(as_call(action, tools, f"call{len(messages)}x{i}") for i, action in actions)
            text = progress.note() if calls else "I have dealt with the mail in hand."
        said = estimate_tokens(text + "".join(call.name + call.arguments_json for call in calls))
        prompt_tokens = self._prefix_tokens + view.counted(self._tokens_of(tools)) + view.tokens
        return Reply(text, calls, prompt_tokens, view.counted(said) + view.thinking_for(text, calls))

    def _tokens_of(self, tools: Sequence[Tool]) -> int:
        if self._last_offered[0] != list(tools):
            self._last_offered = list(tools), estimate_tokens(json.dumps(tools_to_openai(tools)))
        return self._last_offered[1]

    def _progress_through(self, messages: Sequence[Message]) -> "_Progress":
        # A speed trick: a context that is an earlier one plus a reply carries on from there, which comes to the
        # same as starting again. The key is the whole context, so nothing else can reach a decision.
        key = tuple(message.digest for message in messages)
        goes_on = messages and messages[-1].role == "assistant" and not messages[-1].text
        progress, end = self._bookmarks.pop(key[:-1], None) if goes_on else None, len(messages) - 1
        if progress is None:
            start, end = _mail_in_hand(messages)
            batch = [mail for message in messages[start:end] for mail in read(message).arrived]
            is_redelivered = any("redelivered" in read(message).contexts for message in messages[start:end])
            done, end = _latest_note(messages, batch, end)
            view, steps = self._view_of(messages[:end]), Steps(done)
            habit = self._deal_with(batch, view, is_redelivered, steps)
            progress = _Progress(view, steps, habit, batch, messages[:end])
        for message in messages[end:]:
            progress.take(message)
        if len(self._bookmarks) >= MAX_BOOKMARKS:
            self._bookmarks.clear()
        if progress.wanted:
            self._bookmarks[key] = progress
        return progress

    def _view_of(self, messages: Sequence[Message]) -> View:
        view = View(self._profile, self._seed)
        for message in messages:
            view.absorb(message)
        return view

    def _deal_with(self, batch: list[Mail], view: View, is_redelivered: bool, steps: Steps) -> Doing[None]:
        if batch and view.role not in ROLES:
            lack = f"plays only {', '.join(ROLES)}" if view.role else f"needs `{IDENTITY_FORM}` in its system prompt"
            raise BadInput(f"the simulated mind {lack}")
        resumed = set(steps.done)
        for mail in batch:
            attention = Attention(view, self._profile, self._seed, occasion_of(mail))
            # The first mail is what woke me. The others must still be in mind when I am done with it.
            is_resumed = (name := f"mail {mail.number}") in resumed
            if mail is batch[0] or is_resumed or attention.keeps("answer-every-mail", cue_at=view.mail_at[mail.number]):
                handler = MailHandler(mail, view, attention, self._bank, batch, is_redelivered, steps, is_resumed)
                yield from steps.take(name, ROLES[view.role](handler))

    def _write_down(
        self, messages: Sequence[Message], view: View, request: list[str]
    ) -> tuple[str, tuple[ToolCall, ...]]:
        last = view.mails[max(view.mails)] if view.mails else Mail(0, "", "", "", "")
        attention = Attention(
            view, self._profile, self._seed, (last.need, last.status, round_in(last.subject), *request)
        )
        if "consolidate" in request:
            return "", (ToolCall(f"call{len(messages)}", "remember", notes.lessons(view, attention)),)
        if "hand-off" in request:
            return notes.handoff(view, attention), ()
        progress = self._progress_through(messages[:-1])
        # A fresh session has none of this one's calls.
        done = progress.steps.line(up_to_call=progress.up_to_call if "compact" in request else "")
        need = progress.need_in_hand if view.role == "lead" else ""
        return notes.summary(
            view, attention, done if progress.has_begun else "", need, max_tokens_in(messages[-1].text)
        ), ()


def _mail_in_hand(messages: Sequence[Message]) -> tuple[int, int]:
    """The last unbroken run of user messages that brought mail."""
    end = next((index + 1 for index in reversed(range(len(messages))) if read(messages[index]).arrived), 0)
    start = end
    while start and messages[start - 1].role == "user":
        start -= 1
    return start, end


def _latest_note(messages: Sequence[Message], batch: list[Mail], end: int) -> tuple[Done, int]:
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


class _Progress:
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
        # The calls that the habit waits for, and the results of any reads among them that I have made.
        self._asked: list[Action] = list(next(habit, ()))
        self._read: dict[Action, Result] = {}
        self._noted = steps.finished

    @property
    def wanted(self) -> list[Action]:
        return [action for action in self._asked if action not in self._read]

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
        steps = read(message).steps
        made = [action for action, _ in steps]
        if not self._asked or message.role != "assistant":
            return
        if made == self._asked:
            self._go_on([result for _, result in steps], message)
        elif all(isinstance(action, Read) for action in self._asked):
            # More has been masked since I chose what to read, so now I want more. What I did read still counts.
            self._read |= {action: result for action, result in steps if action in self._asked}
            if not self.wanted:
                self._go_on([self._read[action] for action in self._asked], message)

    def _go_on(self, results: list[Result], turn: Message) -> None:
        self.has_begun, finished, self._read = True, self.steps.finished, {}
        try:
            self._asked = list(self._habit.send(results))
        except StopIteration:
            self._asked = []
        if self.steps.finished > finished:
            self.up_to_call = turn.calls[-1].id
