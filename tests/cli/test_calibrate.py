import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from pytest import approx

from factory.cli.main import main
from tests.calibration.sessions import DAY, DAY_DOLLARS, READ, WRITE, Call, claude_code, pi
from tests.learner.sessions import jsonl
from tests.support import COMMAND, factory

ON_GREETER = ("--scenario", "greeter", "--no-sandbox")


@pytest.fixture
def day(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return claude_code(tmp_path / "day.jsonl", DAY)


@pytest.fixture
def calibrate(day, capsys):
    def calibrate(*arguments, out="mine.toml", exits=0):
        assert main(["calibrate", *map(str, arguments), "--out", out, "--no-simulation"]) == exits
        printed = capsys.readouterr()
        assert not (exits and printed.out)
        return json.loads(printed.out) if "--json" in arguments else printed.err if exits else printed.out

    return calibrate


def test_json_has_what_the_files_record(day, calibrate):
    result = calibrate(day, "--json")
    assert {key: result["measured"][key] for key in ("sessions", "turns", "context_tokens", "dollars", "usage")} == {
        "sessions": 1,
        "turns": 5,
        "context_tokens": {"start_median": 10_100, "peak": 13_000},
        "dollars": approx(DAY_DOLLARS),
        "usage": {"input": 0, "cache_read": 30_100, "cache_write": 26_500, "output": 500},
    }
    assert result["simulated"] is None


def test_the_profile_is_run_on_the_scenario_and_shown_beside_what_was_measured(day):
    text = factory("calibrate", day, "--out", "new/mine.toml", *ON_GREETER).stdout
    assert text.index("They cost $0.116") < text.index("Arithmetic:") < text.index("Simulation:")
    assert "in 1 run of greeter" in text and "measured  simulated mind" in text
    assert text.endswith("factory run greeter --mind simulated:new/mine.toml\n")


def test_each_seed_is_one_run_with_the_fitted_prefix(day):
    printed = factory("calibrate", day, "--out", "mine.toml", "--seeds", 2, "--json", *ON_GREETER)
    simulated = json.loads(printed.stdout)["simulated"]
    assert (simulated["scenario"], len(simulated["outcomes"]), printed.stderr) == ("greeter", 2, "")
    assert simulated["context_tokens"]["start_median"] == approx(10_100, rel=0.1)


def test_a_lifetime_is_priced_beside_the_usual_ones_and_price_lists_in_place_of_them(day, calibrate):
    prices = ["--prices", "0, 0, 0, 1000", "--prices", "anthropic:claude-sonnet-4-5"]
    repriced = calibrate(day, "--json", "--cache-seconds", 60, *prices)["repriced"]
    assert list(repriced["cache_seconds"]) == ["0", "60", "300", "3600"]
    assert repriced["cache_seconds"]["60"] == approx(DAY_DOLLARS + 10_100 * (WRITE - READ) / 1e6)
    assert repriced["prices"] == {"0, 0, 0, 1000": 0.5, "anthropic:claude-sonnet-4-5": approx(DAY_DOLLARS)}


@pytest.mark.parametrize("is_told", [True, False])
def test_misses_are_put_down_to_new_messages_only_if_they_come_with_them(is_told, day, calibrate):
    lines = pi(day, [Call(write=10_000 + 100 * turn) for turn in range(5)]).read_text().splitlines(keepends=True)
    message = lines[1] * is_told
    day.write_text("".join(line + message * ("toolResult" in line) for line in lines))
    assert ("4 of the other misses came with a new message" in calibrate(day)) == is_told


def test_a_terminal_shows_a_bar_while_files_are_read(day):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "calibrate", day, "--out", "mine.toml", "--no-simulation", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
            while more := file.read(4096):
                shown += more
        assert json.load(process.stdout)["measured"]["turns"] == 5
    assert b"reading" in shown and f"/{day.stat().st_size / 1000:.1f} kB".encode() in shown


@pytest.mark.parametrize("written", [claude_code, pi])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-8", "\n\n \n"), ("utf-16", "\r\n")])
def test_a_file_reads_the_same_however_it_was_saved(written, encoding, line_end, day, calibrate):
    day.write_bytes(written(day, DAY).read_text().strip().replace("\n", line_end).encode(encoding))
    result = calibrate(day, "--json")
    assert (result["measured"]["dollars"], result["files"]["skipped_lines"]) == (approx(DAY_DOLLARS), [])


def test_damaged_lines_are_named_and_the_rest_is_read(day, calibrate):
    lines = day.read_text().splitlines()
    day.write_text("\n".join([*lines[:3], lines[3][:40], "[]", *lines[4:-1], lines[-1][:40]]))
    text = calibrate("day.jsonl")
    assert "Skipped day.jsonl:4: not a JSON object, nor 1 later line\n" in text
    assert f"Skipped day.jsonl:{len(lines) + 1}: the last line is cut short\n" in text
    assert "They cost $0.116" in text


def test_a_folder_may_hold_other_files_and_sessions_that_have_not_begun(day, calibrate):
    jsonl(day.with_name("prices.jsonl"), [{"apples": 3}])
    jsonl(day.with_name("new.jsonl"), [{"type": "api-request-route"}])
    day.with_name("empty.jsonl").touch()
    day.with_name("notes.md").write_text("Notes")
    result = calibrate(".", "--json")
    (skipped,) = result["files"]["skipped"]
    assert skipped.startswith("prices.jsonl: not a session") and result["measured"]["turns"] == 5


def test_sessions_without_usage_have_no_bill_and_say_so(day, calibrate):
    text = calibrate(jsonl(day, [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]))
    assert "No tokens are recorded for 1 turn." in text and "$" not in text


def test_plain_chat_counts_cached_tokens_once_and_takes_counts_with_a_point(day, calibrate):
    usage = {"prompt_tokens": 900.0, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 600}}
    measured = calibrate(jsonl(day, [{"role": "assistant", "content": "Hi", "usage": usage}]), "--json")["measured"]
    assert measured["usage"] == {"input": 300, "cache_read": 600, "cache_write": 0, "output": 30}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "day.jsonl: empty"),
        ('{"type": "user", "mess', "day.jsonl:1: the last line is cut short"),
        ('{"type": "sess\n{"type": "message"}\n', "day.jsonl:1: not a JSON object"),
        ('{"apples": 3}\n', "day.jsonl: not a session"),
        ('{"role": "user", "content": "Hello"}\n', "day.jsonl: no reply of a model"),
        ('{"type": "session", "version": 9}\n', "day.jsonl:1: Pi session version 9"),
    ],
)
def test_a_file_with_nothing_to_measure_is_refused_with_the_cause(content, complaint, day, calibrate):
    day.write_text(content)
    assert complaint in calibrate("day.jsonl", exits=2)
    assert not day.with_name("mine.toml").exists()


@pytest.mark.parametrize(
    ("arguments", "out", "complaint"),
    [
        (["gone"], "mine.toml", "gone: no such file or folder"),
        (["bare"], "mine.toml", "bare: no .jsonl file was found"),
        (["day.jsonl"], "day.jsonl", "day.jsonl: already exists"),
        (["day.jsonl"], "mine.txt", "mine.txt: the name of a profile must end in .toml"),
        (["day.jsonl"], "day.jsonl/mine.toml", "day.jsonl/mine.toml: cannot be written"),
        (["day.jsonl", "--seeds", 0], "mine.toml", "--seeds must be from 1"),
        (["day.jsonl", "--cache-seconds", -1], "mine.toml", "--cache-seconds must be from 0"),
        (["day.jsonl", "--prices", "1,2"], "mine.toml", "--prices 1,2: not four prices"),
        (["day.jsonl", "--prices", "1,2,nan,4"], "mine.toml", "not four prices"),
        (["day.jsonl", "--prices", "homemade-7"], "mine.toml", "does not know this model"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, out, complaint, day, calibrate):
    day.with_name("bare").mkdir()
    assert complaint in calibrate(*arguments, out=out, exits=2)


def test_an_unknown_scenario_is_refused_before_a_profile_is_written(day, capsys):
    assert main(["calibrate", str(day), "--out", "mine.toml", "--scenario", "depto"]) == 2
    assert "depot" in capsys.readouterr().err and not day.with_name("mine.toml").exists()
