"""The ledger: every token of a run, counted once from its log. Whatever shows tokens or dollars reads it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from factory.prices import KINDS, Price
from factory.world.events import LearnerEnded, Stamped, TurnEnded

LEARNER = "learner"


class Usage(NamedTuple):
    """The tokens of one call or of many. No token is in two of the counts."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def processed(self) -> int:
        """The tokens that the server had to work through: all but those that it read from its cache."""
        return self.input + self.cache_write + self.output

    def dollars(self, price: Price) -> float:
        """The price of one call."""
        prompt_tokens = self.input + self.cache_read + self.cache_write
        return sum(tokens * price.of(kind, prompt_tokens) for kind, tokens in zip(KINDS, self, strict=True)) / 1e6


def usage_of(turn: TurnEnded) -> Usage:
    fresh = turn.prompt_tokens - turn.cached_tokens - turn.written_tokens
    return Usage(fresh, turn.cached_tokens, turn.written_tokens, turn.completion_tokens)


def reported_usage_of(turn: TurnEnded) -> Usage | None:
    """The same with the cache as a real model's own server reported it, if it did."""
    if not turn.reported_cache:
        return None
    read, written = turn.reported_cache
    return Usage(turn.prompt_tokens - read - written, read, written, turn.completion_tokens)


@dataclass
class Account:
    calls: list[Usage] = field(default_factory=list)
    # What imported calls cost, which no price of ours changes. None if the calls were our own.
    paid: float | None = None

    @property
    def usage(self) -> Usage:
        return Usage(*map(sum, zip(*self.calls, strict=True)))

    def dollars(self, price: Price) -> float:
        return round(sum(call.dollars(price) for call in self.calls) if self.paid is None else self.paid, 8)


class Ledger:
    def __init__(self, log: Iterable[Stamped] = ()) -> None:
        self.team = Account()
        self.learner = Account()
        # The calls of real models again, with the cache as their own servers reported it.
        self.reported = Account()
        # The calls that it lacks, but for prompts that were refused as too long, which cost nothing.
        self._unreported = 0
        # The tokens that were processed, by agent and then by category.
        self.processed: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for event in log:
            self.notice(event)

    @property
    def is_all_reported(self) -> bool:
        """Whether `reported` is the whole team's bill."""
        return bool(self.reported.calls) and not self._unreported

    def notice(self, event: Stamped) -> None:
        if isinstance(event, TurnEnded):
            usage, outside = usage_of(event), event.outside
            if outside:
                self.team.paid = (self.team.paid or 0.0) + (outside["dollars"] or 0.0)
            if not (outside and outside["is_estimate"]):
                self.team.calls.append(usage)
            self.processed[event.agent][event.category] += usage.processed
            if reported := reported_usage_of(event):
                self.reported.calls.append(reported)
            elif event.stop != "overflow":
                self._unreported += 1
        elif isinstance(event, LearnerEnded):
            # Each segment is a call of its own, which nothing reads again. The log has only their sum.
            calls, output = len(event.batches), event.output_tokens or 0
            for index in range(calls):
                shares = ((tokens + index) // calls for tokens in (event.tokens - output, 0, 0, output))
                self.learner.calls.append(Usage(*shares))
            self.processed[LEARNER]["consolidating"] += event.tokens
