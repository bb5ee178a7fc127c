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
from factory.minds.simulated.actions import Doing, as_call
from factory.minds.simulated.attention import Attention
from factory.minds.simulated.builder import build
from factory.minds.simulated.handler import MailHandler
from factory.minds.simulated.lead import lead
from factory.minds.simulated.progress import Progress, latest_note, mail_in_hand
from factory.minds.simulated.reading import read
from factory.minds.simulated.steps import Steps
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
        self._bookmarks: dict[tuple[str, ...], Progress] = {}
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

    def _progress_through(self, messages: Sequence[Message]) -> Progress:
        # A speed trick: a context that is an earlier one plus a reply carries on from there, which comes to the
        # same as starting again. The key is the whole context, so nothing else can reach a decision.
        key = tuple(message.digest for message in messages)
        goes_on = messages and messages[-1].role == "assistant" and not messages[-1].text
        progress, end = self._bookmarks.pop(key[:-1], None) if goes_on else None, len(messages) - 1
        if progress is None:
            start, end = mail_in_hand(messages)
            batch = [mail for message in messages[start:end] for mail in read(message).arrived]
            is_redelivered = any("redelivered" in read(message).contexts for message in messages[start:end])
            done, end = latest_note(messages, batch, end)
            view, steps = self._view_of(messages[:end]), Steps(done)
            habit = self._deal_with(batch, view, is_redelivered, steps)
            progress = Progress(view, steps, habit, batch, messages[:end])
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
