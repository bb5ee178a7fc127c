"""Small session files whose every token and second a test has chosen."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from factory.calibration.sessions.calibration import calibrate
from factory.calibration.sessions.reading import read_sessions
from factory.calibration.sessions.repricing import tariff_from
from tests.learner.sessions import jsonl

# Dollars a million tokens of MODEL.
INPUT, READ, WRITE, HOUR_WRITE, OUTPUT = 3, 0.3, 3.75, 6, 15
MODEL = "claude-sonnet-4-5"
START = 1_770_000_000
# 100 tokens, by the estimate of four characters to one.
TASK = "t" * 400


@dataclass(frozen=True)
class Call:
    """A call of a model, which asks for one tool."""

    read: int = 0
    write: int = 0
    fresh: int = 0
    output: int = 100
    # From the end of the previous reply, which is when the tool ran, and then until the end of this one.
    pause: float = 1
    seconds: float = 4
    is_for_an_hour: bool = False
    after_compaction: bool = False
    model: str = MODEL
    dollars: float | None = None
    said: str = "Next."
    tool: str = "Bash"
    arguments: dict = field(default_factory=lambda: {"command": "make"})
    returned: str = "ok"


# A prefix of 10,000 tokens, and one of each thing that makes a call dear.
DAY = (
    Call(write=10_100),
    Call(read=10_100, write=900, pause=100),
    Call(write=12_000, pause=600),
    Call(read=10_000, write=3_000),
    Call(read=10_000, write=500, after_compaction=True),
)
DAY_DOLLARS = (30_100 * READ + 26_500 * WRITE + 500 * OUTPUT) / 1e6


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def timed(calls, now):
    """Each call with its number, its start, its end and the time of its tool's result."""
    for number, (call, following) in enumerate(zip(calls, [*calls[1:], Call()], strict=True)):
        yield number, call, now, now + call.seconds, (now := now + call.seconds + following.pause)


def claude_code(path, calls, task=TASK, start=START, **marks):
    """The session's id is the file's name. As in a real file, a reply has a line for each block."""
    lines = []

    def add(kind, time, **fields):
        links = {"sessionId": path.stem, "uuid": f"{path.stem}-{len(lines)}", "parentUuid": "earlier"}
        lines.append({"type": kind, "timestamp": stamp(time), **links, **marks, **fields})

    add("user", start, message={"role": "user", "content": task})
    for number, call, began, ended, answered in timed(calls, start):
        if call.after_compaction:
            add("system", began, subtype="compact_boundary", compactMetadata={"trigger": "auto"})
        usage = {
            "input_tokens": call.fresh,
            "cache_read_input_tokens": call.read,
            "cache_creation_input_tokens": call.write,
            "cache_creation": {"ephemeral_1h_input_tokens": call.write * call.is_for_an_hour},
        }
        use = {"type": "tool_use", "id": f"call-{number}", "name": call.tool, "input": call.arguments}
        for block, output in (({"type": "text", "text": call.said}, min(1, call.output)), (use, call.output)):
            reply = {"id": f"{path.stem}-{number}", "role": "assistant", "model": call.model, "content": [block]}
            add("assistant", ended, message={**reply, "usage": usage | {"output_tokens": output}}, costUSD=call.dollars)
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": call.returned}
        add("user", answered, message={"role": "user", "content": [result]})
    return jsonl(path, lines)


def pi(path, calls, task=TASK, start=START):
    lines = [{"type": "session", "id": path.stem}]

    def add(time, **message):
        lines.append({"type": "message", "timestamp": stamp(time), "message": message})

    add(start, role="user", content=task)
    for number, call, began, ended, answered in timed(calls, start):
        if call.after_compaction:
            lines.append({"type": "compaction", "timestamp": stamp(began), "summary": ""})
        usage = {"input": call.fresh, "cacheRead": call.read, "cacheWrite": call.write, "output": call.output}
        usage |= {"cacheWrite1h": call.write * call.is_for_an_hour, "cost": {"total": call.dollars}}
        use = {"type": "toolCall", "id": f"call-{number}", "name": call.tool.lower(), "arguments": call.arguments}
        content = [{"type": "text", "text": call.said}, use]
        add(ended, role="assistant", model=call.model, content=content, usage=usage, timestamp=round(began * 1000))
        add(answered, role="toolResult", toolCallId=use["id"], content=call.returned)
    return jsonl(path, lines)


def calibrated(*paths, lifetimes=(), prices=()):
    return calibrate(read_sessions(paths), lifetimes, map(tariff_from, prices))
