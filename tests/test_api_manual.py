import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import factory as api
from tests.puppets import mail, play
from tests.support import events, factory

MANUAL = (Path(__file__).parents[1] / "docs/api.md").read_text()


@pytest.fixture
def examples(tmp_path):
    classes = re.findall(r"(?s)```python\n(import factory\n\nclass .*?)```", MANUAL)
    (tmp_path / "mine.py").write_text("\n".join(classes))
    return tmp_path / "mine.py"


def test_every_public_name_exists_and_is_in_the_manual():
    assert [name for name in api.__all__ if not (getattr(api, name) and name in MANUAL)] == []


def test_the_manuals_mind_runs(run, examples):
    played = run(mind=f"{examples}:Idler", max_reminders=0, learning="none")
    assert "bye.py" in events(played, "tool")[0].output and played.summary.mind == "mine.py:Idler"


def test_the_manuals_extractor_and_check_run(run, examples):
    script = {"lead": [[mail("validator", "note", "greet", "TODO: FEED THE GOLDFISH")]]}
    played = play(run, script, learning="learner", extractor=f"{examples}:Todos")
    assert "GOLDFISH" in factory("memory", "list", "--kind", "fact", "--memory", played.path / "memory").stdout
    audited = json.loads(factory("audit", played.path, "--check", f"{examples}:Shouting", "--json").stdout)
    assert audited["rates"]["shouting"]["count"] == 1


def test_the_manuals_context_policy_runs(run, examples):
    played = run(context_policy=f"{examples}:Lean", shape="long-running", learning="none")
    assert events(played, "mask") and events(played, "session-end", reason="handover")
    assert played.summary.needs_delivered == 1


def test_the_manuals_notebook_runs_as_a_plain_script(tmp_path):
    [code] = re.findall(r"(?s)```python\n(import factory\n\nexperiment = .*?)```", MANUAL)
    checks = """
assert len(experiment.rows) == 4 and all(isinstance(row["sim_seconds"], float) for row in experiment.rows)
for contrast in (c for c in experiment.results["contrasts"] if c["metric"] in ("sim_seconds", "dollars")):
    assert abs(sum(contrast["causes"].values()) - contrast["difference"]) < 1e-6
assert len(experiment.results["ranking"]["sim_seconds"]) == 2
"""
    (tmp_path / "notebook.py").write_text(code.replace("workers=1", "workers=2") + checks)
    ran = subprocess.run([sys.executable, "notebook.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "run-end" in ran.stdout and "phrasebook" in ran.stdout
