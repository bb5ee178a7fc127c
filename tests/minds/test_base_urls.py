"""A hosted mind's server is named by the environment, which may be another when a run goes on."""

import os

import pytest

from factory.errors import HostFailure, Interrupted
from factory.minds.base_urls import check_base_urls
from factory.simulation.fork import fork
from factory.simulation.record.comparison import given_differences
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import Amendment
from factory.simulation.running import resume, start
from tests.minds.providers import pointed_at
from tests.minds.scripted import error, scripted

CLAUDE, GPT = "anthropic:claude-test", "responses:gpt-test"
BROKE = error(402, "No credit")


@pytest.fixture
def cut_short(host, tmp_path):
    """Makes a run that stopped at its first call, on a server whose URL has a password and a query."""

    def cut_short(**settings):
        with scripted(BROKE) as (url, _), pointed_at(url), pytest.raises(Interrupted):
            for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
                os.environ[name] = url.replace("//", "//me:hunter2@") + "?token=hunter2"
            start("greeter", {"mind": f"openai:{url}", **settings}, tmp_path / "run", host=host)
        return RunFolder(tmp_path / "run"), url

    return cut_short


@pytest.mark.parametrize("settings", [{"mind": CLAUDE}, {"minds.builder": GPT}, {"extractor": CLAUDE}])
def test_a_run_does_not_go_on_at_another_server(settings, cut_short, host, tmp_path):
    run, first = cut_short(**settings)
    assert list(run.manifest.base_urls.values()) == [first]
    with scripted(BROKE) as (url, requests), pointed_at(url):
        with pytest.raises(HostFailure, match=f"went to '{first}'"):
            resume(run.path, host)
        with pytest.raises(HostFailure, match="_BASE_URL"):
            fork(run.path, Amendment(at=1, settings={"minds.lead": CLAUDE}), tmp_path / "fork", host)
    assert not requests and not (tmp_path / "fork").exists()


def test_a_fork_that_names_its_mind_again_moves_to_the_new_server(cut_short, host, tmp_path):
    run, _ = cut_short(mind=GPT)
    with scripted(BROKE) as (url, requests), pointed_at(url), pytest.raises(Interrupted, match="No credit"):
        fork(run.path, Amendment(at=1, settings={"mind": GPT}), tmp_path / "fork", host)
    assert requests and given_differences(run, RunFolder(tmp_path / "fork"))["OPENAI_BASE_URL"][1] == url


def test_a_turn_that_was_under_way_does_not_go_to_another_server_either(cut_short, host, tmp_path):
    run, _ = cut_short(mind=GPT)
    with scripted(BROKE) as (url, requests), pointed_at(url), pytest.raises(Interrupted, match="OPENAI_BASE_URL"):
        fork(run.path, Amendment(at=len(run.events), settings={"mind": "simulated"}), tmp_path / "fork", host)
    assert not requests


def test_with_no_variable_the_server_is_the_providers_own(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    check_base_urls([CLAUDE], {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"})
    with pytest.raises(HostFailure, match=r"would go to 'https://api\.anthropic\.com'"):
        check_base_urls([CLAUDE], {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
