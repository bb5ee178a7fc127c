import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from factory.minds.openai.turns import alternating, as_they_were
from factory.transcript.mail import Mail
from factory.transcript.messages import ContextRef, Message, Text, ToolCall
from factory.transcript.wire import messages_from_openai, messages_to_openai

words = st.text("ab \n", min_size=1, max_size=8)
mails = words.map(lambda body: Message("user", (Text(Mail(1, "lena", "bea", "Hi", body).render()),), "lena"))
notices = st.lists(st.builds(ContextRef, st.just("news"), words), min_size=1, max_size=2)
calls = st.builds(ToolCall, st.uuids().map(str), st.just("bash"), st.just({}), words)
replies = st.tuples(st.lists(st.builds(Text, words), max_size=1), st.lists(calls, max_size=2))
contexts = st.lists(
    mails
    | notices.map(lambda parts: Message("user", tuple(parts)))
    | replies.map(lambda parts: Message("assistant", (*parts[0], *parts[1]))),
    max_size=8,
).map(lambda messages: [Message("system", (Text("Be good."),)), *messages])


@given(contexts)
def test_any_context_is_sent_with_roles_that_alternate_no_name_and_no_empty_turn(context):
    records = messages_to_openai(alternating(context))
    counted = [r["role"] for r in records if r["role"] in ("user", "assistant") and "tool_calls" not in r]
    assert all(first != second for first, second in pairwise(["assistant", *counted]))
    assert all((record["content"] or "tool_calls" in record) and "name" not in record for record in records)


@given(contexts)
def test_a_served_mind_reads_the_context_as_it_was(context):
    received = messages_from_openai(json.loads(json.dumps(messages_to_openai(alternating(context)))))
    assert [(m.role, m.text, m.calls) for m in as_they_were(received)] == [(m.role, m.text, m.calls) for m in context]


@given(contexts)
def test_what_was_sent_before_a_reply_stays_the_same_so_that_a_cache_holds(context):
    for place in (place for place, message in enumerate(context) if message.role == "assistant"):
        sent = alternating(context[:place])
        assert alternating(context)[: len(sent)] == sent
