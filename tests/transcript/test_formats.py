import codecs
import json

import pytest

from factory.transcript.formats import open_transcript
from factory.transcript.formats.contents import time_of
from factory.transcript.formats.turns import Usage
from tests.learner.sessions import agent, jsonl, segment, user

NOON = "2026-03-01T12:00:00.000Z"


def pi_reply(entry, parent, output):
    usage = {"input": 10, "output": output, "cacheRead": 900, "cacheWrite": 40, "totalTokens": 950 + output}
    message = {
        "role": "assistant",
        "content": [{"type": "text", "text": entry}],
        "provider": "anthropic",
        "model": "sonnet",
        "usage": {**usage, "cost": {"total": 0.01}},
        "stopReason": "stop",
    }
    return {"type": "message", "id": entry, "parentId": parent, "timestamp": NOON, "message": message}


def claude_line(uuid, reply, block, output, model="opus"):
    usage = {"input_tokens": 2, "cache_creation_input_tokens": 70, "cache_read_input_tokens": 800}
    message = {"id": reply, "role": "assistant", "model": model, "content": [block]}
    message["usage"] = {**usage, "output_tokens": output, "service_tier": "standard"}
    return {"type": "assistant", "uuid": uuid, "sessionId": "one", "timestamp": NOON, "message": message}


def claude_call(name):
    return {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "ls"}}


def claude_result(name, text):
    content = [{"type": "tool_result", "tool_use_id": name, "content": text}]
    return {"type": "user", "uuid": f"r{name}", "message": {"role": "user", "content": content}}


def test_pis_usage_includes_a_reply_on_an_abandoned_branch(tmp_path):
    records = [{"type": "session", "id": "one", "version": 3}, pi_reply("a", None, 5), pi_reply("b", None, 7)]
    transcript = open_transcript(jsonl(tmp_path / "s.jsonl", records))
    assert [(stored.message.text, stored.message.timestamp) for stored in transcript.messages] == [("b", NOON)]
    assert list(transcript.usage) == [
        Usage(2, NOON, "sonnet", 10, 900, 40, 5),
        Usage(3, NOON, "sonnet", 10, 900, 40, 7),
    ]


def test_a_claude_code_reply_on_several_lines_counts_once_with_its_final_output(tmp_path):
    thinking = claude_line("1", "msg_1", {"type": "thinking", "thinking": "Hm."}, 2)
    records = [
        thinking,
        claude_line("2", "msg_1", claude_call("a"), 2),
        claude_result("a", "x"),
        claude_line("3", "msg_1", claude_call("b"), 90),
        claude_result("b", "y"),
        claude_line("4", "msg_2", {"type": "text", "text": "Done."}, 4),
        claude_line("5", "msg_3", {"type": "text", "text": "API Error"}, 0, model="<synthetic>"),
        thinking,
    ]
    usage = open_transcript(jsonl(tmp_path / "s.jsonl", records)).usage
    assert list(usage) == [Usage(4, NOON, "opus", 2, 800, 70, 90), Usage(6, NOON, "opus", 2, 800, 70, 4)]


def test_a_chats_cached_tokens_are_not_also_counted_as_input(tmp_path):
    usage = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 64}}
    records = [
        {"role": "assistant", "content": "Hello.", "model": "gpt", "usage": usage, "timestamp": NOON},
        {"role": "assistant", "content": "This one reports nothing."},
        {"role": "assistant", "content": "Odd.", "usage": {"prompt_tokens": "many", "completion_tokens": None}},
        {"role": "narrator"},
    ]
    transcript = open_transcript(jsonl(tmp_path / "s.jsonl", records))
    assert len(list(transcript.messages)) == 3
    assert list(transcript.usage) == [Usage(1, NOON, "gpt", 36, 64, 0, 9), Usage(3, "", "", 0, 0, 0, 0)]
    assert transcript.unreadable() == 1


def test_a_segment_of_our_archive_reports_no_usage_and_leads_to_the_earlier_ones(tmp_path):
    segment(tmp_path, 1, [user("First.")], session="ada-1")
    transcript = open_transcript(segment(tmp_path, 2, [agent("Second.")], session="ada-1", index=2, start=2))
    assert [stored.message.text for stored in (*transcript.earlier, *transcript.messages)] == ["First.", "Second."]
    assert not list(transcript.usage)


def test_a_long_output_is_given_whole(tmp_path):
    records = [claude_line("1", "msg_1", claude_call("a"), 2), claude_result("a", "word " * 9000)]
    (stored,) = open_transcript(jsonl(tmp_path / "s.jsonl", records)).messages
    assert stored.message.calls[0].output == "word " * 9000


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"\0\0\0\0\0\n", "utf-8"),
    ],
)
def test_a_file_opens_after_a_byte_order_mark_or_a_line_of_nuls(tmp_path, start, encoding):
    line = json.dumps({"role": "user", "content": "Café"}, ensure_ascii=False)
    (tmp_path / "s.jsonl").write_bytes(start + line.encode(encoding))
    assert [stored.message.text for stored in open_transcript(tmp_path / "s.jsonl").messages] == ["Café"]


def test_times_are_in_utc_whatever_zone_the_file_gives():
    assert time_of("2026-03-01T21:00:00+09:00") == time_of("2026-03-01T12:00:00") == time_of(NOON)
    assert time_of("yesterday") is None
