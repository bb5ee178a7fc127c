import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.minds.calls_as_json import CallsAsJson
from factory.transcript.messages import Message, Text, ToolCall
from tests.minds.scripted import BASH, HELLO

AS_JSON = CallsAsJson([BASH])


@settings(derandomize=True, max_examples=50)
@given(st.text())
def test_a_past_turn_is_shown_as_a_reply_that_would_be_accepted(text):
    call = ToolCall("", "bash", {"command": text})
    for part, meaning in ((call, ("", (call,))), (Text(text), (text, ()))):
        shown = AS_JSON.chat([*HELLO, Message("assistant", (part,))])[2]["content"]
        jsonschema.validate(json.loads(shown), AS_JSON.schema())
        assert AS_JSON.read(shown) == meaning


def test_roles_alternate_after_one_system_message():
    turn = Message("assistant", (Text("Two calls."), *[ToolCall("", "bash", {}, output="out")] * 2))
    roles = [record["role"] for record in AS_JSON.chat([*HELLO, HELLO[1], turn, HELLO[0], HELLO[1]])]
    assert roles == ["system", "user", "assistant", "user", "assistant", "user"]


@pytest.mark.parametrize("content", ['{"tool": "bash", "arguments": {"comm', '{"tool": "bash", "arguments": 1}'])
def test_broken_json_is_a_malformed_call(content):
    assert AS_JSON.read(content) == ("", (ToolCall("", "bash", {}, malformed=content),))


def test_a_server_that_ignores_the_schema_is_still_understood():
    assert AS_JSON.read("All done.") == ("All done.", ())
    assert AS_JSON.read('```json\n{"tool": "bash", "arguments": {}}\n```')[1][0].name == "bash"
