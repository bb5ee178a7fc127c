"""An import keeps the usage, cost and times of its sessions."""

import json
from dataclasses import replace

import pytest
from pytest import approx

from factory.audit.audit import audit
from factory.audit.finding import Cost
from factory.audit.importing.assembly import import_run
from factory.cli.main import main
from tests.calibration.sessions import DAY, DAY_DOLLARS, START, Call, calibrated, claude_code, pi
from tests.learner.sessions import jsonl
from tests.support import events

in_each_format = pytest.mark.parametrize("written", [claude_code, pi])
LOOK = {"tool": "Read", "arguments": {"path": "a.py"}, "returned": "def read_the_settings():\n" * 20}


@pytest.fixture
def ada(tmp_path):
    return tmp_path / "sessions/ada"


def imported(ada):
    return import_run(ada.parent, None, None, ada.parent.with_name("run"), {})


@in_each_format
def test_each_turn_keeps_its_tokens_and_times(written, ada):
    written(ada / "day.jsonl", DAY)
    run = imported(ada)
    turns = events(run, "turn-end")
    assert [(t.prompt_tokens, t.cached_tokens, t.written_tokens, t.completion_tokens, t.seconds) for t in turns] == [
        (call.read + call.write, call.read, call.write, 100, 4) for call in DAY
    ]
    assert [turn.t - turns[0].t for turn in turns] == [0, 104, 708, 713, 718]
    assert [tool.seconds for tool in events(run, "tool")] == [100, 600, 1, 1, 1]
    assert (run.summary.dollars, run.summary.compactions) == (approx(DAY_DOLLARS), 1)


@in_each_format
def test_a_recorded_cost_is_kept_and_a_copy_of_the_file_adds_nothing(written, ada):
    for folder in (ada, ada / "backup"):
        written(folder / "day.jsonl", [replace(call, dollars=0.5) for call in DAY])
    summary = imported(ada).summary
    assert (summary.turns, summary.dollars) == (5, 2.5)


@in_each_format
def test_an_imported_run_has_the_bill_of_its_files(written, ada):
    written(ada / "day.jsonl", DAY)
    assert calibrated(imported(ada).path).measured.bill == calibrated(ada).measured.bill


@in_each_format
def test_the_tax_of_a_boundary_is_the_recorded_cost_of_reading_again_after_it(written, ada):
    written(ada / "monday.jsonl", [Call(write=5_000, **LOOK), Call(5_000, 200)])
    again = [Call(write=5_000, seconds=6, **LOOK), Call(5_000, 700, **LOOK), Call(5_700, 300)]
    compacted = [Call(4_000, 900, after_compaction=True, **LOOK), Call(4_900, 300), Call(5_200, 300, **LOOK)]
    written(ada / "tuesday.jsonl", again + compacted, start=START + 86_400)
    taxes = [boundary.tax["rederiving_context"] for boundary in audit(imported(ada)).boundaries]
    assert taxes == [Cost(turns=1, seconds=6, tokens=5_100), Cost(turns=1, seconds=4, tokens=1_000)]


def test_without_usage_the_tax_is_not_checkable_rather_than_nothing(ada):
    jsonl(ada / "day.jsonl", [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}])
    run = imported(ada)
    assert (audit(run).to_json()["boundary_tax"], run.summary.dollars) == ("not checkable", 0)


def test_the_command_reports_the_cost_and_the_turns_that_it_leaves_out(ada, tmp_path, capsys):
    pi(ada / "day.jsonl", [*DAY, Call(fresh=9, model="homemade-7")])
    assert main(["import", "--sessions", str(ada.parent), "--out", str(tmp_path / "run"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["dollars"], printed["unpriced_turns"], printed["usage"]["input"]) == (approx(DAY_DOLLARS), 1, 9)
