import json
import sys

import pytest

from factory.cli.main import main
from tests.minds.providers import STRICT, Chat, pointed_at, serving
from tests.minds.scripted import completion, error, scripted
from tests.minds.served import serve_mind


def test_a_bare_machine_is_told_what_to_install(monkeypatch, tmp_path, capsys):
    main(["doctor"])
    capsys.readouterr()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["doctor"]) == 1
    advice = capsys.readouterr().out
    assert "apt install git" in advice
    assert "npm install" in advice


@pytest.mark.parametrize(("receipt", "tool"), [("uv-receipt.toml", "uv tool"), ("pipx_metadata.json", "pipx")])
def test_a_missing_extra_is_listed_with_a_command_that_keeps_the_others(receipt, tool, monkeypatch, tmp_path, capsys):
    (tmp_path / receipt).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr("factory.extras.find_spec", lambda module: module == "openai" or None)
    main(["doctor"])
    advice = capsys.readouterr().out
    assert f"{tool} install --force '.[anthropic,openai]'" in advice and "OpenAI's library:" not in advice


def check_of(capsys, mind, *options):
    status = main(["doctor", "--mind", mind, "--json", *options])
    check = json.loads(capsys.readouterr().out)["checks"][-1]
    assert check["ok"] or status == 1
    return check


@pytest.mark.parametrize("kind", STRICT)
def test_a_provider_that_a_run_works_on_passes(kind, capsys):
    with serving(kind()) as mind:
        assert check_of(capsys, mind)["remedy"] == ""


def test_the_simulated_mind_passes_in_process_and_served(capsys):
    assert check_of(capsys, "simulated")["ok"]
    with serve_mind("greeter") as url:
        assert check_of(capsys, f"openai:{url}")["remedy"] == ""


@pytest.mark.parametrize(
    ("step", "sign"),
    [
        ("the first mail", "run `ls`"),
        ("a tool's result", "tool_call_id"),
        ("a second mail", "run `pwd`"),
        ("a request for lessons", "Call `remember`"),
        ("a request for a summary", "Sum up"),
    ],
)
def test_a_server_that_refuses_only_a_later_request_fails_there_in_its_own_words(step, sign, capsys):
    provider = Chat()
    with (
        scripted(lambda request: error(400, "Not that.") if sign in json.dumps(request) else provider(request)) as (
            url,
            _,
        ),
        pointed_at(url),
    ):
        remedy = check_of(capsys, f"openai:{url}")["remedy"]
    assert remedy.startswith(f"at {step}:") and "Not that." in remedy


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (error(401, "no key"), "FACTORY_API_KEY"),
        (completion("I would run ls."), "called no tool"),
        (completion("", "length"), "max_reply_tokens"),
        (error(400, "prompt is too long"), "window"),
    ],
)
def test_a_mind_that_could_not_work_is_told_why(answer, advice, capsys):
    with scripted(answer) as (url, _):
        assert advice in check_of(capsys, f"openai:{url}")["remedy"]


def test_the_exchange_has_the_settings_that_the_run_would(capsys):
    with serving(provider := Chat()) as mind:
        check_of(capsys, mind, "--set", "request_fields.top_k=20", "--set", "max_reply_tokens=99")
    assert {(request["top_k"], request["max_tokens"]) for request in provider.answered} == {(20, 99)}


@pytest.mark.parametrize("key", ["minds.builder", "extractor"])
def test_every_named_mind_is_checked(key, capsys):
    with serving(Chat()) as mind, scripted(error(402, "No credit.")) as (url, _):
        check = check_of(capsys, mind, "--set", f"{key}=openai:{url}")
    assert check["name"] == f"{key}=openai" and "No credit." in check["remedy"]


def test_an_extractor_passes_if_it_gives_claims_or_is_no_model(capsys):
    call = {"id": "1", "function": {"name": "record_claims", "arguments": '{"claims": []}'}}
    with scripted(completion(tool_calls=[call])) as (url, requests):
        assert check_of(capsys, "simulated", "--set", f"extractor=openai:{url}")["ok"] and len(requests) == 1
    assert check_of(capsys, "simulated", "--set", "extractor=plain")["name"] == "simulated"
