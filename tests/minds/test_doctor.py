import json

from factory.cli.main import main
from tests.minds.scripted import completion, error, scripted


def test_a_bare_machine_is_told_what_to_install(monkeypatch, tmp_path, capsys):
    main(["doctor"])
    capsys.readouterr()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["doctor"]) == 1
    advice = capsys.readouterr().out
    assert "apt install git" in advice
    assert "npm install" in advice


def test_a_named_mind_is_called(capsys):
    for answer, works in ((completion('{"ready": true}'), True), (error(401, "no key"), False)):
        with scripted(answer) as (url, _):
            status = main(["doctor", "--mind", f"openai:{url}", "--json"])
        check = json.loads(capsys.readouterr().out)["checks"][-1]
        assert (check["name"], check["ok"]) == ("openai", works)
    assert status == 1
    assert "FACTORY_API_KEY" in check["remedy"]
