"""Which page of a run's report shows each event, and which events lead to one another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from factory.audit.steps import command_in
from factory.simulation.record.attribution import calls_behind
from factory.transcript.mail import need_of
from factory.world import events as e

EVENTS_A_PAGE = 2_500
# A page of a transcript ends at a compaction, or with the first turn after this many events.
EVENTS_A_STRETCH = 1_500
MAILS_A_PAGE = 200


@dataclass
class Stretch:
    """One page of a session's transcript."""

    page: str
    agent: str
    session: str
    events: list[e.InSession] = field(default_factory=list)


@dataclass
class Thread:
    """One page of the mail on a need and its tasks."""

    page: str
    need: str
    mails: list[e.MailSent] = field(default_factory=list)


class Places:
    """Page names come from numbers in the log, never from its text, and stay as they are when the log grows."""

    def __init__(self, log: Sequence[e.Stamped]) -> None:
        self.stretches: defaultdict[str, list[Stretch]] = defaultdict(list)
        self.threads: list[Thread] = []
        self.mails: dict[int, e.MailSent] = {}
        # By mail: the turn that wrote it, and each time that it was taken up.
        self.writings: dict[int, e.TurnEnded] = {}
        self.readings: defaultdict[int, list[e.MailTaken]] = defaultdict(list)
        # The mails and pushes that came of a turn or a call, by its event.
        self.effects: defaultdict[int, list[e.MailSent | e.Pushed]] = defaultdict(list)
        # By a push's event: the call that made it, and that session's next mail. By a mail's event: those pushes.
        self.pushers: dict[int, e.ToolRan] = {}
        self.mail_after: dict[int, e.MailSent] = {}
        self.pushes_before: dict[int, list[e.Pushed]] = {}
        # For a session that was lost or handed over, where its work went on. For that one, the ends that led to it.
        self.successors: dict[str, e.InSession] = {}
        self.predecessors: defaultdict[str, list[e.SessionEnded]] = defaultdict(list)
        self._unreported: defaultdict[str, list[e.Pushed]] = defaultdict(list)
        self._pages: dict[int, str] = {}
        self._messages: dict[tuple[str, int], e.InSession] = {}
        self._open_threads: dict[str, Thread] = {}
        self._calls_behind = calls_behind(log)
        self._last_turns: dict[str, e.TurnEnded] = {}
        for event in log:
            if isinstance(event, e.InSession):
                self._place_in_session(event)
            elif isinstance(event, e.MailSent):
                self._place_mail(event)
            elif isinstance(event, e.Pushed):
                self._place_push(event)
        self._find_successors()

    def page_of(self, seq: int) -> str:
        return self._pages.get(seq) or log_page(seq)

    def of(self, seq: int) -> str:
        """The fullest view of an event: its transcript, thread or diff, or else its line of the log."""
        return f"{self.page_of(seq)}#e{seq}"

    def in_log(self, seq: int) -> str:
        return f"{log_page(seq)}#e{seq}"

    def message(self, session: str, number: int) -> e.InSession | None:
        return self._messages.get((session, number))

    def _place_in_session(self, event: e.InSession) -> None:
        stretches = self.stretches[event.session]
        if not stretches or _begins_a_page(event, stretches[-1]):
            stretches.append(Stretch(f"session-{event.seq:d}.html", event.agent, event.session))
        stretches[-1].events.append(event)
        if not isinstance(event, e.TurnQueued):
            self._pages[event.seq] = stretches[-1].page
        if isinstance(event, e.MessageAdded | e.TurnEnded):
            self._messages[event.session, event.message["number"]] = event
        if isinstance(event, e.TurnEnded):
            self._last_turns[event.session] = event
        elif isinstance(event, e.MailTaken):
            for number in dict.fromkeys(event.mails):
                self.readings[number].append(event)

    def _place_mail(self, mail: e.MailSent) -> None:
        thread = self._open_threads.get(need := need_of(mail.task))
        if thread is None or len(thread.mails) == MAILS_A_PAGE:
            thread = self._open_threads[need] = Thread(f"thread-{mail.seq:d}.html", need)
            self.threads.append(thread)
        thread.mails.append(mail)
        self.mails[mail.number] = mail
        turn = self._last_turns.get(call.session) if (call := self._calls_behind.get(mail.seq)) else None
        if turn and any(part.get("name") == "send_mail" for part in turn.message["parts"]):
            self.writings[mail.number] = turn
            self.effects[turn.seq].append(mail)
            pushes = self.pushes_before[mail.seq] = self._unreported.pop(turn.session, [])
            self.mail_after |= {push.seq: mail for push in pushes}
        self._pages[mail.seq] = thread.page

    def _place_push(self, push: e.Pushed) -> None:
        self._pages[push.seq] = f"push-{push.seq:d}.html"
        # An imported push is dated by its commit, so the call before it may have had nothing to do with it.
        if (call := self._calls_behind.get(push.seq)) and (call.head or "git" in command_in(call)):
            self.pushers[push.seq] = call
            self.effects[call.seq].append(push)
            self._unreported[call.session].append(push)

    def _find_successors(self) -> None:
        """The session that took up the mail in hand again or, with none in hand, the agent's next."""
        starts = [stretches[0].events[0] for stretches in self.stretches.values()]
        for place, stretches in enumerate(self.stretches.values()):
            events = [event for stretch in stretches for event in stretch.events]
            ends = (event for event in events if isinstance(event, e.SessionEnded))
            if not (end := next((end for end in ends if end.lost or end.reason == "handover"), None)):
                continue
            in_hand = next((event.mails for event in reversed(events) if isinstance(event, e.MailTaken)), [])
            again = (reading for number in in_hand for reading in self.readings[number])
            candidates = chain(again, islice(starts, place, None))
            if successor := next((c for c in candidates if c.agent == end.agent and c.seq > end.seq), None):
                self.successors[end.session] = successor
                self.predecessors[successor.session].append(end)


def log_page(seq: int) -> str:
    return f"events-{(seq - 1) // EVENTS_A_PAGE + 1:d}.html"


def _begins_a_page(event: e.InSession, stretch: Stretch) -> bool:
    if isinstance(event, e.Compacted):
        return True
    if len(stretch.events) < EVENTS_A_STRETCH:
        return False
    # An imported session records only the end of each turn.
    is_bare_reply = isinstance(event, e.TurnEnded) and not isinstance(stretch.events[-1], e.TurnStarted)
    return is_bare_reply or isinstance(event, e.TurnStarted)
