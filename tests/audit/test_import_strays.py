import json

from factory.cli.main import main
from tests.learner.sessions import claude, jsonl


def imported(tmp_path, capsys, *options):
    assert main(["import", *map(str, options), "--out", str(tmp_path / "run"), "--json"]) == 0
    printed = capsys.readouterr()
    return json.loads(printed.out), printed.err


def test_a_stray_file_among_sessions_is_named_and_skipped(tmp_path, capsys, caplog):
    jsonl(tmp_path / "s/ann.jsonl", [claude("user", "Add the export.", "1"), claude("assistant", "Done.", "2")])
    jsonl(tmp_path / "s/prices.jsonl", [{"apples": 3}])
    result, errors = imported(tmp_path, capsys, "--sessions", tmp_path / "s")
    assert result["sessions"] == 1 and "prices.jsonl" in errors + caplog.text


def test_a_teams_inbox_is_mail(tmp_path, capsys):
    letter = {"from": "kit", "text": "The export is in.", "timestamp": "2026-03-01T10:00:00.000Z"}
    jsonl(tmp_path / "inboxes/team-lead.json", [[letter]])
    assert imported(tmp_path, capsys, "--mail", tmp_path / "inboxes")[0]["mails"] == 1
    assert "The export is in." in next((tmp_path / "run/mail/team-lead/new").iterdir()).read_text()
