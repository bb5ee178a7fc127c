import json
import shutil

from factory.authoring.blind_spots import blind_spots
from factory.scenario.scenario import load_scenario
from tests.support import factory, scenario_copy


def kinds(folder, host):
    return [spot.kind for spot in blind_spots(load_scenario(folder), host, (), is_sound=True)]


def test_check_warns_of_what_a_scenario_cannot_show_and_still_passes(tmp_path):
    file = scenario_copy(tmp_path) / "scenario.toml"
    file.write_text(file.read_text().partition("[[hazards]]")[0].replace('checks = ["python3 -m unittest"]', ""))
    result = factory("scenario", "check", file, "--no-sandbox", "--json")
    warnings = [warning["kind"] for warning in json.loads(result.stdout)["warnings"]]
    assert (result.returncode, warnings) == (0, ["no-overlap", "nothing-to-learn", "never-near-the-window"])


def test_overlapping_needs_with_hazards_and_a_small_window_draw_no_warning(tmp_path, host):
    assert kinds(scenario_copy(tmp_path, "\n[settings]\nwindow_tokens = 24000\n", "hub"), host) == []


def test_needs_that_arrive_far_apart_do_not_overlap(tmp_path, host):
    later = '\n[[needs]]\nid = "later"\ntitle = "Later"\nat_seconds = %d\n'
    assert "no-overlap" in kinds(scenario_copy(tmp_path / "far", later % 1_000_000), host)
    assert "no-overlap" not in kinds(scenario_copy(tmp_path / "near", later % 1), host)


def test_a_window_that_could_not_be_measured_is_said_to_be_so(tmp_path, host):
    shutil.rmtree((folder := scenario_copy(tmp_path)) / "bank")
    assert "window-not-measured" in kinds(folder, host)


def test_rules_that_lie_in_the_repository_are_said_to_reach_no_session(tmp_path, host):
    folder = scenario_copy(tmp_path)
    (folder / "repo/AGENTS.md").write_text("- Always push.\n")
    assert "rules-not-given" in kinds(folder, host)
    shutil.copy(folder / "repo/AGENTS.md", folder)
    assert "rules-not-given" not in kinds(folder, host)
