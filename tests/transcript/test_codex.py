import json

from factory.transcript.formats import open_transcript
from tests.learner.sessions import jsonl


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def call(call_id, name, **arguments):
    return item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))


def output(call_id, state, text):
    return item("function_call_output", call_id=call_id, output=f"Wall time: 1 seconds\n{state}\nOutput:\n{text}")


def tokens(total, prompt):
    last = {"input_tokens": prompt, "cached_input_tokens": 40, "output_tokens": 5}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
    return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


def rollout(tmp_path, *records):
    start = [{"type": "session_meta", "payload": {"id": "s"}}, {"type": "turn_context", "payload": {"model": "m"}}]
    return open_transcript(jsonl(tmp_path / "rollout.jsonl", [*start, *records]))


def test_each_reply_has_its_usage_once_whether_that_comes_before_its_outputs_or_after(tmp_path):
    done = "Process exited with code 0"
    first = item("reasoning"), call("a", "exec_command", cmd="ls"), output("a", done, "x"), tokens(100, 100)
    second = call("b", "exec_command", cmd="pwd"), tokens(250, 150), output("b", done, "y")
    turns = list(rollout(tmp_path, *first, tokens(100, 100), {"type": "compacted"}, *second).turns)
    usages = [(turn.usage.model, turn.usage.input_tokens, turn.usage.cache_read_tokens) for turn in turns]
    assert usages == [("m", 60, 40), ("m", 110, 40)]
    assert [(turn.calls[0].output, bool(turn.compaction)) for turn in turns] == [("x", False), ("y", True)]


def test_a_command_that_outlasts_its_call_ends_as_its_last_poll_says(tmp_path):
    started = call("a", "exec_command", cmd="make"), output("a", "Process running with session ID 7", "one ")
    polled = call("b", "write_stdin", session_id=7), output("b", "Process exited with code 2", "two")
    assert [stored.message.calls[0].output for stored in rollout(tmp_path, *started).messages] == [None]
    make = next(iter(rollout(tmp_path, *started, *polled).messages)).message.calls[0]
    assert (make.output, make.failed) == ("one two", True)


def test_a_patch_names_its_file(tmp_path):
    patch = item("custom_tool_call", call_id="a", name="apply_patch", input="*** Begin Patch\n*** Update File: a.py\n")
    (stored,) = rollout(tmp_path, patch).messages
    assert stored.message.calls[0].arguments["path"] == "a.py"
