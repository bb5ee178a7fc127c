import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from factory.cli.main import main
from factory.cli.terminal.experiment_text import cost_text
from factory.errors import BadInput, Interrupted
from factory.experiments.analyse.results import read_results
from factory.experiments.analyse.rows import read_rows
from factory.experiments.execute.estimating import Cost, estimate
from factory.experiments.execute.running import Resources, run_plan
from factory.experiments.plan.planning import Overrides, planned
from factory.experiments.plan.trial import Permissions
from factory.report import experiment_plots as plots
from factory.report.writing import write_report
from factory.simulation.record.folder import RunFolder
from tests.support import events

FILE = """
scenario = "greeter"
seeds = 2
curves = true
winners = "told"
metrics = ["sim_seconds", "hazard_hits", "findings"]
settings = { learning = "none" }
factors.told = { nothing = {}, "=all <&> $of$ it" = { control = "oracle" } }
"""
QUICK = Resources(workers=1, permissions=Permissions(sandbox=False))


def experiment(folder, text=FILE, resources=QUICK, overrides=None):
    (folder / "e.toml").write_text(text)
    with planned(folder / "e.toml", overrides) as plan:
        return run_plan(plan, folder / "out", resources)


def files_of(folder):
    return [(folder / "out" / name).read_bytes() for name in ("experiment.json", "results.csv")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    experiment(folder)
    return folder


def test_a_contrast_is_the_mean_difference_of_runs_that_anyone_can_repeat(finished, run):
    results, rows = read_results(finished / "out"), list(read_rows(finished / "out"))
    times = [row.metrics["sim_seconds"] for row in rows]
    assert results.contrasts[0].difference == pytest.approx((times[2] + times[3] - times[0] - times[1]) / 2)
    assert results.contrasts[0].differs_in == ("control",)
    assert [arm.control for arm in results.arms] == [None, "oracle"]
    assert rows[1].log_sha256 == run(learning="none", seed=2).log_sha256
    assert RunFolder(finished / "out" / rows[1].folder).log_sha256 == rows[1].log_sha256
    assert not list(finished.glob("out/runs/*/*/agents"))


def test_a_command_for_runs_says_what_to_do_with_an_experiment(finished, capsys):
    assert main(["resume", str(finished / "out")]) == 2
    assert "the command that started it takes it up again" in capsys.readouterr().err


def test_only_the_runs_that_are_to_be_kept_reach_the_folder(tmp_path):
    experiment(tmp_path, 'keep = "first"' + FILE)
    assert [run.parent.name for run in tmp_path.glob("out/runs/*/*/result.json")] == ["1", "1"]
    assert len(list(read_rows(tmp_path / "out"))) == 4


def test_a_name_that_looks_like_a_formula_stays_text(finished):
    assert "\n'=all" in (finished / "out/results.csv").read_text()
    assert list(read_rows(finished / "out"))[-1].arm == "=all <&> $of$ it"


def test_plots_are_the_same_each_time_and_name_the_mind(finished):
    results = read_results(finished / "out")
    drawn = [plot(results, "sim_seconds") for plot in (plots.means_plot, plots.contrasts_plot, plots.curves_plot)]
    assert drawn[0] == plots.means_plot(results, "sim_seconds")
    for svg in (*drawn, plots.winners_plot(results, results.winner_maps[0])):
        text = "".join(ElementTree.fromstring(svg).itertext())
        assert "Mind: simulated" in text
        assert "=all <&> $of$ it" in text


def test_an_interrupted_experiment_goes_on_with_two_workers_to_the_same_bytes(finished, tmp_path):
    def interrupt(done, total, failed):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted, match="goes on"):
        experiment(tmp_path, resources=replace(QUICK, on_progress=interrupt))
    with (tmp_path / "out/e.trials.jsonl").open("a") as journal:
        journal.write('{"half a li')
    seen = []
    experiment(tmp_path, resources=replace(QUICK, workers=2, on_progress=lambda done, *_: seen.append(done)))
    assert seen == [2, 3, 4]
    assert files_of(tmp_path) == files_of(finished)


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(finished, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host=127.0.0.1", "--nthreads=1"]
        options = ["--no-nanny", "--no-dashboard", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL)]

        def replace_the_worker(done, total, failed):
            if done == 1:
                workers[0].kill()
                workers.append(subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL))

        try:
            experiment(tmp_path, resources=replace(QUICK, scheduler=address, on_progress=replace_the_worker))
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()
    assert workers[0].returncode == -9
    assert files_of(tmp_path) == files_of(finished)


def test_an_arm_that_was_scored_on_fewer_needs_is_named(tmp_path):
    results = experiment(tmp_path, 'scenario = "chores"\nseeds = 1\nfactors.stop_after_tasks = [0, 1]')
    [warning] = results.warnings
    assert results.arms[1].name in warning and "a need never arrived" in warning


def test_a_run_that_fails_is_counted_and_never_looks_fast(tmp_path):
    (tmp_path / "broken.py").write_text("class Mind:\n    def respond(self, *_, **__):\n        raise OSError('no')\n")
    levels = '{ whole = {}, cut = { max_turns = 3 }, broken = { mind = "broken.py:Mind" } }'
    results = experiment(tmp_path, f'scenario = "greeter"\nseeds = 1\nsettings.learning = "none"\nfactors.f = {levels}')
    whole, cut, _ = (row.metrics.get("sim_seconds") for row in read_rows(tmp_path / "out"))
    assert cut < whole
    assert [arm.outcomes for arm in results.arms] == [{"done": 1}, {"budget": 1}, {"error": 1}]
    assert [arm.means["sim_seconds"].mean for arm in results.arms] == pytest.approx([whole] * 3)
    assert [arm.means["delivery"].mean for arm in results.arms][1:] == [0, 0]
    assert (results.failed, len(results.warnings)) == (2, 2)
    assert all(c.sentence.startswith("Every run of 'broken'") == ("broken" in (c.a, c.b)) for c in results.contrasts)


def test_runs_made_with_different_tools_are_not_compared_silently(finished, tmp_path):
    lines = [json.loads(line) for line in (finished / "out/e.trials.jsonl").read_text().splitlines()]
    lines[0]["frame"]["git"] = "1.0"
    (tmp_path / "out").mkdir()
    (tmp_path / "out/e.trials.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "confounded by git" in experiment(tmp_path).answer


def test_a_folder_with_anything_else_in_it_is_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine").touch()
    with pytest.raises(BadInput, match="never overwritten"):
        experiment(tmp_path)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_newer_results_are_refused(tmp_path):
    (tmp_path / "experiment.json").write_text('{"version": 2}')
    with pytest.raises(BadInput, match="newer release"):
        read_results(tmp_path)


def test_every_arm_of_overnight_shares_one_past_and_stops_at_the_next_close(run, tmp_path):
    parent = run("chores", learning="none")
    with planned("overnight", Overrides({"start": f"{parent.path}@40", "seeds": 1})) as plan:
        run_plan(plan, tmp_path / "out", QUICK)
    rows = list(read_rows(tmp_path / "out"))
    assert [(row.outcome, row.metrics["needs_delivered"]) for row in rows] == [("stopped", 1)] * 2
    for row in rows:
        lines = (tmp_path / "out" / row.folder / "events.jsonl").read_text().splitlines()
        assert lines[:40] == parent.log_path.read_text().splitlines()[:40]


def test_forgetting_a_trained_lesson_brings_its_hazard_back(tmp_path):
    text = """
    scenario = "greeter"
    seeds = 1
    settings = { trained_on = "greeter", sharing = "team", profile = { recall_near = 1 } }
    factors.without = [[], ["phrasebook"]]
    """
    whole, without = experiment(tmp_path, text).arms
    assert whole.means["hazard_hits"].mean == 0 < without.means["hazard_hits"].mean
    skill = next(lesson for lesson in whole.lineage if "phrasebook" in lesson.text)
    assert skill.learned_by
    assert skill.used_by


def test_a_planted_lesson_is_followed_as_far_as_it_is_shared(tmp_path):
    text = """
    scenario = "greeter"
    seeds = 1
    settings.learning = "none"
    settings.profile = { recall_near = 1, slip_rate = 0 }
    settings.planted = [{ owner = "builder-1", rule = "Always run `git stash list` before `python3 -m unittest`." }]
    factors.sharing = ["private", "role", "team"]
    """
    arms = experiment(tmp_path, text).arms
    assert [arm.means["followers"].mean for arm in arms] == [1, 2, 3]
    assert [arm.means["paid_twice"].mean for arm in arms] == [2, 2, 2]


def test_the_command_prints_one_document_and_a_dry_run_writes_nothing(finished, tmp_path, capsys):
    command = ["experiment", str(finished / "e.toml"), "--json", "--no-sandbox", "--out"]
    assert main([*command, str(finished / "out")]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["runs"], document["failed"], document["mind"]) == (4, 0, "simulated")
    assert {"metric", "a", "b", "difference", "ci95"} <= set(document["contrasts"][0])
    assert main([*command, str(tmp_path / "out"), "--dry-run", "--seeds", "50", "--profiles", "12"]) == 0
    assert json.loads(capsys.readouterr().out)["runs"] == 2 * 50 + 2 * 12
    assert not (tmp_path / "out").exists()


def test_a_short_dry_run_is_told_in_units_that_show_it():
    cost = Cost(
        "simulated", arms=2, runs=2, core_seconds=4.2, model_seconds=900, tokens=5_000, disk_bytes=300_000, dollars=2
    )
    assert "4s of one core, and under 1 MB of disk" in cost_text(cost)
    assert "5,000 uncached tokens, $2.00 and 15m" in cost_text(cost)


def test_a_dry_run_of_a_late_fork_counts_only_what_follows_the_past(run, tmp_path):
    parent = run(learning="none")
    late = events(parent, "turn-end")[-5]
    (tmp_path / "e.toml").write_text(f'start = "{parent.path}@{late.seq}"\nseeds = 1\nfactors.slots = [2, 3]')
    with planned(tmp_path / "e.toml") as plan:
        cost = estimate(plan, QUICK.permissions)
    assert 0 < cost.tokens / cost.runs < sum(parent.summary.tokens.values()) / 4
    assert cost.model_seconds / cost.runs == pytest.approx(parent.summary.sim_seconds - late.t, rel=0.5)


def test_one_seed_shows_no_interval_in_the_terminal_or_on_a_page(finished, host, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    shutil.copy(finished / "out/e.trials.jsonl", tmp_path / "out")
    assert main(["experiment", str(finished / "e.toml"), "--seeds=1", "--no-sandbox", f"--out={tmp_path}/out"]) == 0
    pages = write_report([tmp_path / "out"], tmp_path / "pages", host).parent
    for text in (capsys.readouterr().out, (pages / "index.html").read_text(), (pages / "metric-1.html").read_text()):
        assert "1 seed an arm" in text and "no interval" in text
        assert not re.search(r"\b1 (seeds|runs)|95% interval", text)
    contrast = read_results(tmp_path / "out").contrasts[0]
    assert contrast.ci95 == (contrast.difference, contrast.difference)


def test_arms_can_use_a_profile_and_a_server_from_files_and_differ_only_in_what_was_chosen(tmp_path, run):
    (tmp_path / "mine.toml").write_text("version = 1\nslip_rate = 0.5\n")
    (tmp_path / "slow.toml").write_text("version = 1\nslots = 1\n")
    mind = f"simulated:{tmp_path}/mine.toml"
    text = 'scenario = "greeter"\nseeds = 1\nfactors.server = ["hosted", "slow.toml"]'
    results = experiment(tmp_path, text, overrides=Overrides(settings={"mind": mind}))
    alone = run(mind=mind, server=f"{tmp_path}/slow.toml")
    assert results.arms[1].means["sim_seconds"].mean == alone.summary.sim_seconds
    assert results.recommendation.differs_in == ("server",)
