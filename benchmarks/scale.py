"""The cost of a turn with ten times the needs, and with ten times the agents."""

import resource
import shutil
import time
from pathlib import Path

import tomli_w

from benchmarks.bench import Bench, bench
from factory.bundled import SCENARIOS

NEEDS = 4
_TEST = """import unittest
import part{n}
class Test(unittest.TestCase):
    def test(self):
        assert part{n}.VALUE == {value}
"""


def measure() -> list[tuple[str, str, str]]:
    with bench() as b:
        _cost(b, 1, 4)
        base, needs, agents = _cost(b, NEEDS, 4), _cost(b, 10 * NEEDS, 4), _cost(b, 10 * NEEDS, 40)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [
        (
            f"a turn with {10 * NEEDS} needs, against {NEEDS}",
            f"{needs / base:.2f} times ({needs * 1000:.1f} ms)",
            "1.5 times",
        ),
        ("a turn with 40 agents, against 4", f"{agents / needs:.2f} times, {megabytes:.0f} MB", "1.5 times, 1 GB"),
    ]


def _cost(b: Bench, needs: int, agents: int) -> float:
    scenario = _scenario(b.folder / f"scenario-{needs}-{agents}", needs, agents)
    started = time.perf_counter()
    summary = b.run(scenario, slots=agents // 2, seed=needs + agents).summary
    assert summary.needs_delivered > 0.8 * needs
    return (time.perf_counter() - started) / summary.turns


def _scenario(folder: Path, needs: int, agents: int) -> Path:
    """Each need adds two modules and their tests. A larger team has more needs under way at once."""
    shutil.copytree(SCENARIOS / "greeter/repo", folder / "repo")
    for part in ("hidden", "bank"):
        (folder / part).mkdir()
    bank = {}
    for n in range(2 * needs):
        (folder / f"hidden/accept{n}.py").write_text(_TEST.format(n=n, value=1))
        bank[f"part-{n}"] = {
            "edits": [{"file": f"part{n}.py", "new": "VALUE = <<value>>\n"}],
            "test_file": f"tests/test_part{n}.py",
            "test": _TEST.format(n=n, value="<<value>>"),
            "right": {"fill": {"value": "1"}},
            "wrong": [{"fill": {"value": "2"}}],
        }
    roles = ["lead", *["validator"] * (agents // 4), *["builder"] * (agents - 1 - agents // 4)]
    at_once = agents // 4
    spec = {
        "name": "scale",
        "checks": ["python3 -m unittest"],
        "hidden_command": "python3 -m unittest {tests}",
        "hermetic": True,
        "team": [{"name": f"{role}-{n}", "role": role} for n, role in enumerate(roles)],
        "needs": [
            {
                "id": f"need-{n}",
                "title": "Two more parts",
                **({"after": f"need-{n - at_once}"} if n >= at_once else {}),
                "criteria": [
                    {"id": f"part-{k}", "text": "Its value is 1.", "test": f"accept{k}"} for k in (2 * n, 2 * n + 1)
                ],
            }
            for n in range(needs)
        ],
    }
    (folder / "scenario.toml").write_text(tomli_w.dumps(spec))
    (folder / "bank/parts.toml").write_text(tomli_w.dumps({"criteria": bank}))
    return folder
