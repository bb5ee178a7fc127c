import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.errors import BadInput
from factory.minds.openai.mind import OpenAIMind
from factory.minds.openai.server import MindServer, serving
from factory.transcript.messages import Message, Text, ToolCall
from factory.transcript.mind import Reply
from tests.minds.scripted import BASH, HELLO

CALL = ToolCall("a", "bash", {"command": "ls"})


def mind_of(respond):
    return SimpleNamespace(respond=respond)


@pytest.fixture(scope="module")
def url():
    with serving(mind_of(lambda *_: Reply("Looking.", (CALL,), 7, 3)), "fixed") as url:
        yield url


def post(url, **request):
    return httpx.post(f"{url}/chat/completions", trust_env=False, verify=False, **request)


def test_a_mind_sees_and_says_the_same_over_http():
    exchange = {}

    def respond(messages, tools):
        exchange["seen"] = messages, tools
        return exchange["reply"]

    with serving(mind_of(respond), "echo") as url:
        remote = OpenAIMind(url)

        @settings(derandomize=True, max_examples=40, deadline=None)
        @given(st.text(min_size=1), st.dictionaries(st.text(), st.text() | st.integers()), st.integers(0, 10**6))
        def check(text, arguments, tokens):
            past = Message("assistant", (Text(text), ToolCall("p", "bash", arguments, output=text)))
            exchange["reply"] = Reply(text, (ToolCall("n", "bash", arguments),), tokens, tokens // 2)
            assert remote.respond([*HELLO, past], [BASH]) == exchange["reply"]
            assert exchange["seen"] == ([*HELLO, past], [BASH])

        check()


@pytest.mark.parametrize("reply", [Reply(stop="overflow"), Reply("cut", (), 5, 5, "length")])
def test_the_reason_for_stopping_survives(reply):
    with serving(mind_of(lambda *_: reply), "m") as url:
        assert OpenAIMind(url).respond(HELLO, []) == reply


def test_calls_overlap():
    together = threading.Barrier(3, timeout=20)
    with serving(mind_of(lambda *_: Reply(str(together.wait()))), "m") as url, ThreadPoolExecutor(3) as pool:
        remote = OpenAIMind(url, backoff_seconds=())
        assert set(pool.map(lambda _: remote.respond(HELLO, []).text, range(3))) == {"0", "1", "2"}


def test_a_stream_carries_text_calls_and_usage(url):
    response = post(url, json={"messages": [{"role": "user", "content": "hi"}], "stream": True})
    *events, done = (event.removeprefix("data: ") for event in response.text.strip().split("\n\n"))
    text, call, last = map(json.loads, events)
    assert (response.headers["Content-Type"], done) == ("text/event-stream", "[DONE]")
    assert text["choices"][0]["delta"]["content"] == "Looking."
    assert call["choices"][0]["delta"]["tool_calls"][0]["function"]["name"] == "bash"
    assert (last["choices"][0]["finish_reason"], last["usage"]["total_tokens"]) == ("tool_calls", 10)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"messages": [1]}', b'{"messages": [{"role": "king"}]}'],
    ids=lambda body: repr(body[:30]),
)
def test_a_bad_request_gets_an_error_that_says_why(url, body):
    response = post(url, content=body)
    assert response.status_code == 400
    assert response.json()["error"]["message"]


def test_a_port_in_use_is_bad_input(url):
    with pytest.raises(BadInput, match="cannot listen"):
        MindServer(mind_of(None), "m", port=urlsplit(url).port)
