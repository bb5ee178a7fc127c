"""A file's calls of a model, each with its usage, cost and times, and with what its tools returned."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from factory.transcript.messages import ToolCall


@dataclass(frozen=True)
class Usage:
    """The tokens of one reply of a model, as the file reports them. The four counts do not overlap."""

    # The reply's last line in the file. An outside message's `number` is its line too.
    line: int
    timestamp: str
    model: str
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int

    @property
    def context_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


@dataclass(frozen=True)
class Compaction:
    # 0 where the file does not say.
    tokens_before: int = 0
    # Whether a person asked for it, in which case it says nothing of the window.
    is_manual: bool = False
    # Where its file has it.
    line: int = 0
    time: float | None = None


@dataclass
class Turn:
    """One call of a model. Times are in seconds, and None where the file has none."""

    # The same wherever this turn is met again: in a copy of the file, a resumed session or a fork.
    id: str
    # Turns of one thread of a file follow one another in one context.
    thread: str
    session: str = ""
    is_subagent: bool = False
    # A subagent's turn as its parent's file shows it in passing. Some of its turns are never shown there.
    is_echo: bool = False
    # Whether it is the call that writes a compaction's summary. Most session files leave those out.
    is_summary: bool = False
    lines: list[int] = field(default_factory=list)
    started: float | None = None
    ended: float | None = None

    usage: Usage | None = None
    # The part of the cache's writes that is kept for an hour.
    hour_write_tokens: int = 0
    dollars: float | None = None

    # What came since the thread's last turn, apart from the outputs of tools.
    compaction: Compaction | None = None
    told_characters: int = 0
    # The reply's text and reasoning.
    said_characters: int = 0
    calls: list[ToolCall] = field(default_factory=list)
    # When each call's result came, by the call's place in `calls`.
    answered: dict[int, float] = field(default_factory=dict)
    # Whether a result held an image, whose tokens no count of characters explains.
    saw_image: bool = False
    # Whether a rule in its context says to run the checks, or not to. Only a run's log shows the rules.
    has_rule_on_checks: bool = False


@dataclass
class Thread:
    """Puts a conversation's lines together into turns. A turn is whole once the next has begun."""

    name: str
    turn: Turn | None = None
    _told_characters: int = 0
    _compaction: Compaction | None = None
    _last_heard: float | None = None
    _whole: list[Turn] = field(default_factory=list)

    def tell(self, characters: int, time: float | None) -> None:
        self._told_characters += characters
        self._last_heard = time

    def compact(self, compaction: Compaction) -> None:
        self._compaction, self._told_characters = compaction, 0

    def reply(self, turn_id: str, line: int, time: float | None) -> Turn:
        """The turn to which a line of a reply belongs. A reply may have several."""
        if not self.turn or self.turn.id != turn_id:
            self._whole += [self.turn] if self.turn else []
            self.turn = Turn(turn_id, self.name, started=self._last_heard)
            self.turn.compaction, self.turn.told_characters = self._compaction, self._told_characters
            self._compaction, self._told_characters, self._last_heard = None, 0, None
        self.turn.lines.append(line)
        self.turn.ended = time
        return self.turn

    def answer(self, call_id: str, output: str, time: float | None, *, has_image: bool = False) -> None:
        self._last_heard = time
        for place, call in enumerate(self.turn.calls if self.turn else ()):
            if self.turn and call.id == call_id and call.output is None:
                self.turn.calls[place] = replace(call, output=output)
                self.turn.saw_image |= has_image
                if time is not None:
                    self.turn.answered[place] = time
                return
        self._told_characters += len(output)

    def take_whole(self) -> list[Turn]:
        whole, self._whole = self._whole, []
        return whole


class Threads(dict[str, Thread]):
    """The threads of one file, by name."""

    def __missing__(self, name: str) -> Thread:
        return self.setdefault(name, Thread(name))

    def turns(self, touched: Iterable[Thread]) -> Iterator[Turn]:
        """The turns, as they become whole. `touched` reads the file, and yields each thread that it has added to."""
        for thread in touched:
            yield from thread.take_whole()
        yield from (thread.turn for thread in self.values() if thread.turn)
