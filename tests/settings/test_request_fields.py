import pytest

from factory.errors import BadInput
from factory.settings import Settings, parse_assignment
from factory.simulation.fork import fork
from factory.simulation.record.manifest import Amendment
from tests.minds.providers import Chat, serving, simulated
from tests.settings.promises import covers


def given(*assignments):
    return Settings().changed(dict(map(parse_assignment, assignments)))


@covers("request_fields")
def test_the_fields_are_in_every_request_and_a_fork_that_changes_them_asks_again(run, host, tmp_path):
    with serving(provider := Chat(simulated())) as mind:
        parent = run(mind=mind, max_turns=2, slots=1, learning="none", request_fields={"top_k": 20, "seed": None})
        fork(parent.path, Amendment(at=0, settings={"request_fields.top_k": 5}), tmp_path / "fork", host)
    assert [(request["top_k"], "seed" in request) for request in provider.answered] == [(20, False)] * 2 + [
        (5, False)
    ] * 2


def test_a_value_is_json_where_it_can_be_and_stays_what_it_is_when_stored():
    settings = given(
        "request_fields.temperature=0.2",
        'request_fields.user="7"',
        "request_fields.reasoning.effort=high",
        'request_fields.thinking={"type": "adaptive"}',
    )
    fields = {"temperature": 0.2, "user": "7", "reasoning": {"effort": "high"}, "thinking": {"type": "adaptive"}}
    assert settings.request_fields == Settings().amended(settings.model_dump(mode="json")).request_fields == fields
    changed = settings.changed({"request_fields.reasoning.summary": "auto"})
    assert changed.request_fields["reasoning"] == {"effort": "high", "summary": "auto"}


def test_fields_under_a_kind_of_mind_go_to_that_kind_alone():
    settings = given("request_fields.top_p=1", "request_fields.anthropic.top_k=5")
    assert settings.request_fields_of("anthropic") == {"top_p": 1, "top_k": 5}
    assert settings.request_fields_of("openai") == {"top_p": 1}


@pytest.mark.parametrize(
    ("assignment", "advice"),
    [
        ("request_fields.stream=true", "for factory itself"),
        ("request_fields.openai.api_key=secret", "belongs in the environment"),
        ("request_fields.anthropic=1", "a table"),
        ("request_fields.thinking={type: adaptive}", "not valid JSON"),
        ("request_fields.top_p=NaN", "request_fields"),
        ("request_fields=3", "request_fields"),
    ],
)
def test_a_field_that_cannot_be_sent_or_stored_is_refused(assignment, advice):
    with pytest.raises(BadInput, match=advice) as raised:
        given(assignment)
    assert "secret" not in str(raised.value)
