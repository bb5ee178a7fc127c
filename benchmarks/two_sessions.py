"""What the graph adds to recall, on questions whose answer lies in another session than their words do.

    python -m benchmarks.two_sessions [--tuning] [FOLDER...]

The sessions in each folder are learned too, as hay among which to find the answers.
"""

import json
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from unittest import mock

from factory.learner.service.worker import learn
from factory.memory.lessons import Hit
from factory.memory.memory import Memory
from factory.memory.search import hops
from factory.transcript.formats import session_files

TOP = 10


def messages_of(session: str) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(session.splitlines()):
        kind, _, text = line.partition(": ")
        if kind in ("user", "agent"):
            yield {"role": "user" if kind == "user" else "assistant", "content": text}
            continue
        command, _, output = text.partition(" =>")
        name, arguments = ("edit", {"path": text}) if kind == "edit" else ("bash", {"command": command})
        call = {"id": str(number), "function": {"name": name, "arguments": json.dumps(arguments)}}
        yield {"role": "assistant", "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": str(number), "content": output.strip(), "is_error": kind == "failed"}


def with_graph(memory: Memory, question: str) -> list[Hit]:
    return memory.recall(question, top=TOP)


def without_graph(memory: Memory, question: str) -> list[Hit]:
    with mock.patch.object(hops, "MAX_HOPS", 0):
        return memory.recall(question, top=TOP)


def asking_twice(memory: Memory, question: str) -> list[Hit]:
    """What a reader could do without the graph: keep half the hits, and search again by the words of the best three."""
    first = without_graph(memory, question)[: TOP // 2]
    second = without_graph(memory, " ".join(hit.text.removeprefix(f"{hit.person}: ") for hit in first[:3]))
    return [*first, *(hit for hit in second if hit.id not in {known.id for known in first})][:TOP]


WAYS: dict[str, Callable[[Memory, str], list[Hit]]] = {
    "with the graph": with_graph,
    "without": without_graph,
    "without, asking twice": asking_twice,
}


def measure(hay: Sequence[Path] = (), sets: Sequence[str] = ("tuning", "held_out")) -> list[tuple[str, str, str]]:
    stories = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    rows = []
    with tempfile.TemporaryDirectory() as scratch, Memory.open(Path(scratch) / "m", create=True) as memory:
        for number, session in enumerate(s for story in chain(*stories.values()) for s in story["sessions"]):
            lines = "".join(json.dumps(message) + "\n" for message in messages_of(session))
            (Path(scratch) / f"s{number:03}.jsonl").write_text(lines)
        learn(memory, session_files([*hay, Path(scratch)]))
        for name in sets:
            found = {
                way: sum(any(s["answer"] in hit.text for hit in ask(memory, s["question"])) for s in stories[name])
                for way, ask in WAYS.items()
            }
            ours, *others = (f"{count} {way}" for way, count in found.items())
            rows.append(
                (f"two-session answers in the top {TOP}, of {len(stories[name])} {name}", ours, "; ".join(others))
            )
    return rows


if __name__ == "__main__":
    folders = [Path(argument) for argument in sys.argv[1:] if argument != "--tuning"]
    for row in measure(folders, ["tuning"]) if "--tuning" in sys.argv else measure(folders):
        print(*row, sep="  |  ")
