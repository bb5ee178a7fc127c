"""Joins each tool call with its result, which comes on a later line, out of order or never."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace

from factory.transcript.formats.contents import SessionId, StoredMessage, Transcript, project_at
from factory.transcript.formats.lines import Lines
from factory.transcript.formats.turns import Thread, Threads
from factory.transcript.messages import ToolCall
from factory.transcript.text import digest

# A call whose result has not come within this many messages has none.
MAX_WAITING = 64


@dataclass(frozen=True)
class Result:
    """The output of a tool call, on a line of its own."""

    call_id: str
    output: str
    failed: bool
    line: int


@dataclass
class _Waiting:
    stored: StoredMessage
    # Counts the model's replies. Parallel calls can come as several messages of one reply.
    reply: int
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def open_ids(self) -> list[str]:
        return [c.id for c in self.stored.message.calls if c.output is None and c.id not in self.results]

    def joined(self) -> StoredMessage:
        if not self.results:
            return self.stored
        old = self.stored.message
        parts = tuple(
            replace(part, output=result.output, failed=result.failed)
            if isinstance(part, ToolCall) and (result := self.results.get(part.id))
            else part
            for part in old.parts
        )
        lines = {call_id: result.line for call_id, result in self.results.items()}
        # A message that was read before its results were written is new again once they are.
        mark = digest(self.stored.mark, len(lines))
        return replace(self.stored, message=replace(old, parts=parts), mark=mark, output_lines=lines)


def transcript_of(
    lines: Lines,
    run: str,
    stream: Iterable[StoredMessage | Result],
    follow: Callable[[Lines, Threads], Iterable[Thread]] = lambda _lines, _threads: (),
    folder: str = "",
) -> Transcript:
    """The transcript of an outside file, from its messages and results in the order of their lines.

    `follow` reads the file again for its turns. It adds each line to one of the threads, and yields that.
    """
    again, threads = copy(lines), Threads()
    return Transcript(
        SessionId(lines.name, run, project=project_at(folder)),
        _paired(stream),
        threads.turns(follow(again, threads)),
        unreadable=lambda: max(lines.unreadable, again.unreadable),
        damage=again.damage,
        notes=lambda: sorted(lines.notes),
    )


def _paired(stream: Iterable[StoredMessage | Result]) -> Iterator[StoredMessage]:
    waiting: deque[_Waiting] = deque()
    reply, was_replying = 0, False
    for found in stream:
        is_replying = isinstance(found, StoredMessage) and found.message.role == "assistant"
        reply += is_replying and not was_replying
        was_replying = is_replying
        if isinstance(found, StoredMessage):
            waiting.append(_Waiting(found, reply))
        elif caller := next((w for w in reversed(waiting) if found.call_id in w.open_ids), None):
            caller.results[found.call_id] = found
        while waiting and (len(waiting) > MAX_WAITING or not waiting[0].open_ids):
            yield waiting.popleft().joined()
    # The last reply's results may still be on their way. None is read before those of the calls ahead of it.
    is_held = False
    for left in waiting:
        is_held = is_held or (left.reply == reply and bool(left.open_ids))
        yield left.stored if is_held else left.joined()
