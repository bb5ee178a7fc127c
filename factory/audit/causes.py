"""Where a run's time and dollars went, as causes that add up to the whole.

Time is split along the critical path: the chain of turns, tool calls and mails that the end of the run had to wait for.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from factory.audit.steps import command_in
from factory.scenario.tables import Hazard
from factory.settings import Settings
from factory.simulation.record.attribution import calls_behind
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.transcript.commands import orients
from factory.transcript.mail import CUSTOMER, need_of
from factory.transcript.messages import ToolCall
from factory.world import events as e
from factory.world.ledger import usage_of
from factory.world.serving import speed

# Each cause's key, and its name for a reader.
CAUSES = {
    "work": "the work itself",
    "hazards": "hazards",
    "rework": "rework",
    "exploring": "exploring and re-orienting",
    "queueing": "queueing",
    "deep_contexts": "deep contexts",
    "cache_misses": "cache misses",
    "compaction": "compaction",
    "consolidation": "consolidation",
    "customer": "waiting for the customer",
    "stalls": "lost sessions and silence",
}
MOST = 0.7
_UPKEEP = {"compacting": "compaction", "consolidating": "consolidation"}
_SAME_INSTANT_SECONDS = 1e-6

Split = dict[str, float]


@dataclass(frozen=True)
class _Span:
    """A wait for a slot, a turn or a tool call."""

    session: str
    start: float
    end: float
    seconds: Split
    # The mails in hand when it began, and when they were taken.
    taken: e.MailTaken | None


def chief_causes(difference: Mapping[str, float]) -> list[tuple[str, float]]:
    """The fewest causes, up to three, that make up most of a difference, the largest first."""
    total = sum(difference.values())
    along = sorted((pair for pair in difference.items() if pair[1] * total > 0), key=lambda pair: -abs(pair[1]))
    shares = accumulate(amount / total for _, amount in along[:3])
    return along[: 1 + sum(share < MOST for share in shares)][:3]


def causes_of(run: RunFolder) -> dict[str, Split]:
    """The split of `sim_seconds`, and that of the team's `dollars`."""
    reader = _Reader(run)
    for event in run.events:
        reader.notice(event)
    return {"sim_seconds": _Path(run, reader.spans).split(), "dollars": dict.fromkeys(CAUSES, 0.0) | reader.dollars}


class _Reader:
    """Cuts a log into spans, and gives each second and dollar its cause."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._settings, self._price = run.settings_at(-1), run.settings_at().price
        hazards = {hazard.id: hazard for hazard in run.scenario.spec.hazards} if run.scenario else {}
        self._hits = {hit.tool_event: hazards.get(hit.hazard) for hit in of_kind(run.events, e.HazardHit)}
        self._statuses = {mail.number: mail.status for mail in of_kind(run.events, e.MailSent)}
        self._calls: defaultdict[tuple[str, int], list[ToolCall]] = defaultdict(list)
        for ran in of_kind(run.events, e.ToolRan):
            self._calls[ran.session, ran.message].append(ToolCall(ran.call, ran.name, ran.arguments))
        # By session.
        self._taken: dict[str, e.MailTaken] = {}
        self._trap: dict[str, Hazard | None] = {}
        self._is_rework: dict[str, bool] = {}
        self._activity: dict[str, str] = {}
        self._prompt_tokens: dict[str, int] = {}
        # By agent, in the order of their ends.
        self.spans: defaultdict[str, list[_Span]] = defaultdict(list)
        self.dollars: defaultdict[str, float] = defaultdict(float)

    def notice(self, event: e.Stamped) -> None:
        if isinstance(event, e.Amended):
            self._settings = self._run.settings_at(event.seq)
        elif isinstance(event, e.MailTaken):
            self._taken[event.session], self._trap[event.session] = event, None
            self._is_rework[event.session] = any(self._statuses.get(n) in ("rework", "fail") for n in event.mails)
        elif isinstance(event, e.Compacted):
            self._prompt_tokens.pop(event.session, None)
        elif isinstance(event, e.TurnStarted):
            self._add(event, event.t - event.queued_seconds, {"queueing": event.queued_seconds})
        elif isinstance(event, e.TurnEnded):
            self._turn(event)
        elif isinstance(event, e.ToolRan):
            self._call(event)

    def _add(self, event: e.InSession, start: float, seconds: Split) -> None:
        if (length := sum(seconds.values())) > 0:
            span = _Span(event.session, start, start + length, seconds, self._taken.get(event.session))
            self.spans[event.agent].append(span)

    def _turn(self, turn: e.TurnEnded) -> None:
        activity = self._activity[turn.session] = self._activity_of(turn)
        usage, price = usage_of(turn), self._price
        dollars = (turn.outside["dollars"] or 0.0) if turn.outside else usage.dollars(price)
        if turn.category in _UPKEEP or turn.outside:
            self.dollars[activity] += dollars
            self._add(turn, turn.t - turn.seconds, {activity: turn.seconds})
            return
        # What the session's last call had sent, and the server had to read again.
        missed = max(min(self._prompt_tokens.get(turn.session, 0), turn.prompt_tokens) - turn.cached_tokens, 0)
        self._prompt_tokens[turn.session] = turn.prompt_tokens
        read, paid = (price.of(k, turn.prompt_tokens) for k in ("cache_read", "cache_write" if usage[2] else "input"))
        carried, lost = (turn.cached_tokens + missed) * read / 1e6, missed * (paid - read) / 1e6
        for cause, amount in (("deep_contexts", carried), ("cache_misses", lost), (activity, dollars - carried - lost)):
            self.dollars[cause] += amount
        self._add(turn, turn.t - turn.seconds, _seconds_of(turn, missed, activity, self._settings))

    def _activity_of(self, turn: e.TurnEnded) -> str:
        calls = self._calls[turn.session, turn.message["number"]]
        if turn.category in _UPKEEP:
            return _UPKEEP[turn.category]
        if self._trap.get(turn.session):
            return "hazards"
        if calls and all(map(orients, calls)):
            return "exploring"
        return "rework" if self._is_rework.get(turn.session) else "work"

    def _call(self, ran: e.ToolRan) -> None:
        seconds = self._settings.tool_seconds or 0.0 if ran.seconds is None else ran.seconds
        self._add(
            ran, ran.t, {"hazards" if ran.seq in self._hits else self._activity.get(ran.session, "work"): seconds}
        )
        trap = self._hits.get(ran.seq, self._trap.get(ran.session))
        is_past = trap and trap.command in command_in(ran) and not trap.is_shown_in(ran.output)
        self._trap[ran.session] = None if is_past or ran.name == "send_mail" else trap
        if "\nCONFLICT (" in f"\n{ran.output}":
            self._is_rework[ran.session] = True


def _seconds_of(turn: e.TurnEnded, missed: int, activity: str, settings: Settings) -> Split:
    """A turn's time, by taking away one handicap after another: other calls, cache misses, and depth."""

    def alone(cached: int) -> float:
        reading = speed.prompt_seconds(settings, cached, turn.prompt_tokens - cached)
        return reading + speed.reply_seconds(settings, turn.prompt_tokens, turn.completion_tokens)

    cached = turn.cached_tokens + missed
    shallow = speed.prompt_seconds(settings, 0, turn.prompt_tokens - cached)
    shallow += speed.reply_seconds(settings, 0, turn.completion_tokens)
    solo, warm, least = (min(seconds, turn.seconds) for seconds in (alone(turn.cached_tokens), alone(cached), shallow))
    return {
        "queueing": turn.seconds - solo,
        "cache_misses": solo - warm,
        "deep_contexts": warm - least,
        activity: least,
    }


class _Path:
    """Walks back from the run's end, always to what had held the next step up."""

    def __init__(self, run: RunFolder, spans: dict[str, list[_Span]]) -> None:
        self._run = run
        self._spans = {agent: sorted(own, key=lambda span: span.end) for agent, own in spans.items()}
        self._mails = {mail.number: mail for mail in of_kind(run.events, e.MailSent)}
        self._senders = calls_behind(run.events)

    def split(self) -> Split:
        seconds = dict.fromkeys(CAUSES, 0.0)
        for cause, amount in self._steps():
            seconds[cause] += amount
        return seconds

    def _steps(self) -> Iterator[tuple[str, float]]:
        now = self._run.events[-1].t if self._run.events else 0.0
        # With no agent, the path goes on with whoever was last at work.
        agent, session, was_consolidating = "", "", False
        while now > _SAME_INSTANT_SECONDS:
            agent, span = self._last_span(agent, session, now)
            if not span:
                yield "stalls" if agent else "customer", now
                return
            if span.end < now - _SAME_INSTANT_SECONDS and was_consolidating:
                # An idle agent consolidates when a task closes, so it was waiting for whoever closed that.
                agent, session, was_consolidating = "", "", False
                continue
            was_consolidating = "consolidation" in span.seconds or (
                was_consolidating and set(span.seconds) == {"queueing"}
            )
            yield "stalls", max(now - span.end, 0)
            share = (min(span.end, now) - span.start) / (span.end - span.start)
            yield from ((cause, share * amount) for cause, amount in span.seconds.items())
            now, session = span.start, span.session
            mail = self._awaited(span)
            while mail and mail.sender == CUSTOMER:
                mail = self._prompting(mail)
                yield "customer", now - (mail.t if mail else 0)
                now = mail.t if mail else 0
            if mail:
                call = self._senders.get(mail.seq)
                agent, session = mail.sender, call.session if call else ""

    def _last_span(self, agent: str, session: str, now: float) -> tuple[str, _Span | None]:
        """The span that was under way just before now, or else the last to end. The same session's comes first."""
        found = []
        for name in [agent] if agent in self._spans else self._spans:
            spans = self._spans[name]
            place = bisect_left(spans, now - _SAME_INSTANT_SECONDS, key=lambda span: span.end)
            nearby = (
                span for span in spans[max(place - 1, 0) : place + 32] if span.start < now - _SAME_INSTANT_SECONDS
            )
            found += [(name, span) for span in nearby]

        def rank(entry: tuple[str, _Span]) -> tuple[bool, bool, float]:
            span = entry[1]
            return span.end > now - _SAME_INSTANT_SECONDS, span.session == session, -abs(now - span.end)

        return max(found, key=rank, default=("", None))

    def _awaited(self, span: _Span) -> e.MailSent | None:
        """The mail whose arrival started a span, if the agent was free and only lacked that."""
        taken = span.taken
        if not taken or abs(taken.t - span.start) > _SAME_INSTANT_SECONDS:
            return None
        mails = (self._mails[number] for number in taken.mails if number in self._mails)
        return next((mail for mail in mails if abs(mail.t - taken.t) <= _SAME_INSTANT_SECONDS), None)

    def _prompting(self, mail: e.MailSent) -> e.MailSent | None:
        """The earlier mail that the customer had waited for before it wrote this one."""
        scenario = self._run.scenario
        need = next((need for need in scenario.spec.needs if need.id == mail.task), None) if scenario else None
        earlier = [other for other in self._mails.values() if other.seq < mail.seq]
        if mail.status == "question" or not need:
            return earlier[-1] if earlier else None
        if mail.status != "need":
            own = [m for m in earlier if need_of(m.task) == need.id and CUSTOMER in (m.sender, m.to)]
            return own[-1] if own else None
        closings = [m for m in earlier if (m.task, m.status) == (need.after, "closed")][-1:]
        firsts = (
            next((m for m in earlier if (need_of(m.task), m.status) == awaited), None)
            for awaited in ((need.once_assigned, "assign"), (need.once_done, "done"))
        )
        return max((*closings, *filter(None, firsts)), key=lambda other: other.seq, default=None)
