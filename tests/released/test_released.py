"""What an earlier release stored must open whole. A sample is added with each format version, and never changed."""

import json
import tarfile
import tomllib
from pathlib import Path

import pytest

from factory.audit.audit import audit
from factory.cli.main import main
from factory.memory.memory import Memory
from factory.profile import load_profile
from factory.simulation.record.folder import RunFolder
from factory.transcript.archive import read_segment
from tests.support import events


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("*.tar.gz")), ids=lambda path: path.name)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_a_run_gives_the_figures_that_it_gave_then(stored, host):
    run = RunFolder(stored / "run")
    then = json.loads((run.path / "result.json").read_text())
    del then["version"]
    then.pop("objections", None)
    assert run.summary.to_json().items() >= then.items()
    assert sum(len(read_segment(path).messages) for path in (run.path / "sessions").iterdir()) > then["turns"]
    assert not audit(run, host).not_checkable


def test_its_memory_and_scenario_still_serve_a_new_run(stored, run):
    with Memory.open(stored / "run/memory") as memory:
        assert "tools/phrasebook.py" in memory.recall("phrasebook not compiled")[0].text
    played = run(stored / "run/inputs/scenario", memory=stored / "run/memory", learning="none", sharing="team")
    assert (played.summary.needs_delivered, played.summary.hazard_hits) == (1, 0)


@pytest.mark.parametrize("name", ["run", "experiment"])
def test_a_report_can_be_made_of_it(stored, name, tmp_path):
    assert main(["report", str(stored / name), "--out", str(tmp_path / "pages")]) == 0
    assert "simulated" in (tmp_path / "pages/index.html").read_text()


def test_its_profile_gives_the_same_parameters(stored):
    (file,) = (stored / "run/inputs/named").glob("*profile.toml")
    then, now = tomllib.loads(file.read_text()), load_profile(str(file))
    assert now.model_dump().items() >= then.items()
    assert now.compaction_keeps_rules in (None, then["compaction_keeps"])


def test_a_profile_of_version_2_still_sets_the_mind_and_its_server(run):
    played = run(mind=f"simulated:{Path(__file__).with_name('profile-2.toml')}", learning="none")
    assert (played.summary.criteria_met, played.settings_at().window_tokens) == (2, 200_000)
    assert min(turn.prompt_tokens for turn in events(played, "turn-end")) > 10_000
