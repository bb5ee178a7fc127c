"""Experiments whose runs are paid for, on a provider that is a loopback server."""

import json
from types import SimpleNamespace

import pytest

from factory.cli.main import main
from factory.experiments.analyse.results import read_results
from factory.experiments.analyse.rows import read_rows
from factory.simulation.record.folder import RunFolder
from tests.minds.providers import Anthropic, serving, simulated

FILE = """
scenario = "greeter"
seeds = 1
keep = "failed"
metrics = ["dollars", "reported_dollars"]
settings = { learning = "none", stop_after_tasks = 1 }
"""
SLOTS = "factors.slots = [1, 2]"


def experiment(folder, factors, *options):
    (folder / "e.toml").write_text(FILE + factors)
    return main(["experiment", str(folder / "e.toml"), "--no-sandbox", f"--out={folder}/out", *options])


def journal_of(folder):
    return [json.loads(line) for line in (folder / "out/e.trials.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def topped_up(tmp_path_factory):
    """An experiment that ran out of credit and was given again."""
    folder, provider = tmp_path_factory.mktemp("paid"), Anthropic(simulated())
    provider.credit = 5
    with serving(provider) as mind:
        first = experiment(folder, SLOTS, "--mind", mind)
        provider.credit = float("inf")
        second = experiment(folder, SLOTS, "--mind", mind)
    return SimpleNamespace(out=folder / "out", statuses=(first, second), calls=len(provider.answered))


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_providers_failure_stops_the_experiment_in_its_words_and_is_no_result(workers, tmp_path, capsys):
    provider = Anthropic(simulated())
    provider.credit = 0
    with serving(provider) as mind:
        assert experiment(tmp_path, SLOTS, "--mind", mind, "--workers", workers) == 2
    said = capsys.readouterr().err
    assert "credit balance is too low" in said and "The same command goes on" in said
    assert not journal_of(tmp_path) and not (tmp_path / "out/experiment.json").exists()


def test_a_missing_key_is_no_result_either(tmp_path, capsys, monkeypatch):
    with serving(Anthropic()) as mind:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "")
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "")
        assert experiment(tmp_path, SLOTS, "--mind", mind) == 2
        monkeypatch.undo()
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().err and not journal_of(tmp_path)


def test_the_same_command_goes_on_and_pays_for_no_call_twice(topped_up):
    assert topped_up.statuses == (2, 0)
    assert read_results(topped_up.out).failed == 0
    assert sum(row.metrics["turns"] for row in read_rows(topped_up.out)) == topped_up.calls


def test_paid_runs_are_kept_and_compared_on_their_servers_own_count(topped_up):
    for row, arm in zip(read_rows(topped_up.out), read_results(topped_up.out).arms, strict=True):
        summary = RunFolder(topped_up.out / row.folder).summary
        assert arm.means["reported_dollars"].mean == summary.reported_dollars != summary.dollars


def test_a_run_with_no_count_of_a_servers_is_not_given_another_runs(tmp_path):
    with serving(Anthropic(simulated())) as mind:
        assert experiment(tmp_path, f'factors.mind = ["simulated", "{mind}"]') == 0
    results, rows = read_results(tmp_path / "out"), list(read_rows(tmp_path / "out"))
    assert [("reported_dollars" in row.metrics, bool(row.folder)) for row in rows] == [(False, False), (True, True)]
    assert results.compared == ("dollars",) and "so it is not compared" in results.warnings[-1]
