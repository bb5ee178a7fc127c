"""What the frame adds to a turn, beside two peers: 200 calls of a tool that reads a small file, with the log on."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from benchmarks.bench import bench
from factory.minds.simulated.mind import SimulatedMind
from factory.simulation.host import Host
from factory.transcript.messages import Message, ToolCall
from factory.transcript.mind import Reply, Tool
from factory.world.cache import cache_folder
from factory.world.events import Stamped, TurnStarted

TURNS = 200
# Each peer's package, and the Python that it needs.
PEERS = {"inspect": ("inspect-ai==0.3.298", "3.11"), "concordia": ("gdm-concordia==2.4.0", "3.12")}


def measure() -> list[tuple[str, str, str]]:
    peers = {name: _peer_seconds(name) for name in PEERS}
    ours = min(_our_seconds() for _ in range(3))
    rows = [
        (f"  {PEERS[name][0]}", f"{s * 1000:.2f} ms" if s else "could not be installed", "")
        for name, s in peers.items()
    ]
    fastest = min(filter(None, peers.values()), default=None)
    ratio = f", {fastest / ours:.1f} times lower" if fastest else ""
    return [
        ("overhead per turn, with a no-op mind", f"{ours * 1000:.2f} ms{ratio}", "10 times lower than the faster peer"),
        *rows,
    ]


def _no_op(_: object, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
    # Two files by turns, or the loop would be stopped as stuck.
    path = ("bye.py", "README.md")[len(messages) % 2]
    return Reply(calls=(ToolCall("1", "read", {"path": path}),), prompt_tokens=1, completion_tokens=1)


def _our_seconds() -> float:
    starts: list[float] = []

    def note(event: Stamped) -> None:
        if isinstance(event, TurnStarted):
            starts.append(time.perf_counter())

    with bench() as b, mock.patch.object(SimulatedMind, "respond", _no_op):
        host = Host(sandbox=False, on_event=note)
        b.run(host=host, learning="none", max_turns=TURNS + 1, max_turns_per_batch=2 * TURNS)
    assert len(starts) == TURNS + 1
    return (starts[-1] - starts[0]) / TURNS


def _peer_seconds(name: str) -> float | None:
    package, version = PEERS[name]
    environment = cache_folder() / "peers" / name
    python, uv = environment / "bin/python", [Path(sys.executable).with_name("uv"), "--quiet", "--system-certs"]
    create = [*uv, "venv", "--python", version, environment]
    if not sys.version.startswith(version) and shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", f"python={version}"]
    steps = [*([] if python.exists() else [create]), [*uv, "pip", "install", "--python", python, package]]
    if any(subprocess.run(step, stdout=subprocess.DEVNULL, check=False).returncode for step in steps):
        return None
    loop = Path(__file__).with_name("peers") / f"{name}_loop.py"
    unhindered = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    return float(subprocess.check_output([python, loop, str(TURNS)], env=unhindered).split()[-1])
