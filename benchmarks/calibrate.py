"""What `factory calibrate` takes to read 300 MB of sessions and write their profile.

The files are made up, in Claude Code's format. Reading takes time by the turn, and they have one in every 3 kB.
"""

import json
import random
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.bench import spent_on

MEGABYTES = 300
_COMPACT_AT_TOKENS = 160_000
_PREFIX_TOKENS = 20_000


def a_call(rng: random.Random) -> tuple[str, dict[str, str]]:
    path = f"src/module_{rng.randrange(400)}.py"
    calls = [
        ("Read", {"file_path": path}),
        ("Grep", {"pattern": f"name_{rng.randrange(10**6)}"}),
        ("Edit", {"file_path": path, "old_string": "a = 1\n" * 20, "new_string": "a = 2\n" * 30}),
        ("Bash", {"command": f"cd app && pytest tests -k case_{rng.randrange(10**6)} 2>&1 | tail -40"}),
        ("Bash", {"command": f"git add {path} && git commit -m 'Change {rng.randrange(10**6)}'"}),
    ]
    return rng.choices(calls, [30, 20, 25, 20, 5])[0]


def a_session(name: str, rng: random.Random) -> Iterator[dict[str, Any]]:
    """A reply takes two lines and a result is stored twice, as Claude Code does it. It never ends."""
    now, cached, added, lines = 1_770_000_000.0, 0, _PREFIX_TOKENS, count()

    def line(kind: str, **fields: Any) -> dict[str, Any]:
        when, number = datetime.fromtimestamp(now, UTC).isoformat(), next(lines)
        links = {"sessionId": name, "uuid": f"{name}-{number}", "parentUuid": f"{name}-{number - 1}"}
        return {"type": kind, "timestamp": when, **links, **fields}

    yield line("user", message={"role": "user", "content": "Fix the failing test."})
    for turn in count():
        if cached > _COMPACT_AT_TOKENS:
            yield line("system", subtype="compact_boundary", compactMetadata={"trigger": "auto", "preTokens": cached})
            cached, added = _PREFIX_TOKENS, 8_000
        (tool, arguments), written = a_call(rng), rng.randrange(80, 400)
        now += 2 + written / 70
        usage = {"input_tokens": 0, "cache_read_input_tokens": cached, "cache_creation_input_tokens": added}
        reply = {"id": f"{name}-{turn}", "model": "claude-sonnet-4-5", "usage": usage | {"output_tokens": written}}
        call = {"type": "tool_use", "id": f"call-{turn}", "name": tool, "input": arguments}
        for block in ({"type": "text", "text": "Now the next step."}, call):
            yield line("assistant", message={**reply, "role": "assistant", "content": [block]})

        now += rng.expovariate(1 / 2)
        output = f"src/module_{rng.randrange(400)}.py:12: total = count + 1\n" * int(rng.lognormvariate(2.5, 1))
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        yield line("user", message={"role": "user", "content": [result]}, toolUseResult=output)
        cached, added = cached + added, written + len(output) // 3


def write_sessions(folder: Path, files: int) -> None:
    folder.mkdir()
    for number in range(files):
        with (folder / f"{number}.jsonl").open("w") as file:
            left = MEGABYTES * 10**6 // files
            for record in a_session(f"session-{number}", random.Random(number)):
                if (left := left - file.write(json.dumps(record) + "\n")) <= 0:
                    break


def measure() -> list[tuple[str, str, str]]:
    rows = []
    for files, what in ((300, "300 files"), (1, "one file")):
        with tempfile.TemporaryDirectory() as folder:
            write_sessions(sessions := Path(folder, "sessions"), files)
            spent = spent_on("calibrate", str(sessions), "--out", f"{folder}/profile.toml", "--no-simulation")
        figures = f"{spent.seconds:.1f} s ({spent.cpu_seconds:.1f} s of CPU), {spent.peak_megabytes:.0f} MB"
        rows.append((f"`calibrate` on {MEGABYTES} MB of sessions in {what}", figures, "30 s, 300 MB"))
    return rows
