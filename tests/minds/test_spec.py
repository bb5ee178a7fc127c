import pytest

from factory.errors import BadInput
from factory.minds.spec import build_mind, parse_spec
from tests.puppets import MIND


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("simulated", "simulated"),
        (" Simulated:profiles/weak.toml ", "simulated:weak.toml"),
        ("llama:/models/smollm2.gguf", "llama:smollm2.gguf"),
        ("openai:http://127.0.0.1:8123/v1/", "openai"),
        ("openai:https://example.test/v1#Qwen/Qwen3-8B", "openai:Qwen/Qwen3-8B"),
        ("openai:https://example.test/v1beta/openai/#gemini-3-pro", "openai:gemini-3-pro"),
        ("openai:https://example.test/api/paas/v4#glm", "openai:glm"),
        ("openai:https://example.test#deepseek-chat", "openai:deepseek-chat"),
        ("Anthropic: claude-sonnet-4-6", "anthropic:claude-sonnet-4-6"),
        ("responses:gpt-5.6", "responses:gpt-5.6"),
        ("pi:http://localhost:1/v1#/models/m.gguf", "pi:m.gguf"),
        ("/somewhere/mine.py:Parrot", "mine.py:Parrot"),
    ],
)
def test_a_label_is_the_same_on_every_machine(text, label):
    assert parse_spec(text).label == label


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("simulatd", "did you mean 'simulated'"),
        ("", "a mind is"),
        ("llama:", "model file"),
        ("model.gguf", "llama:model.gguf"),
        ("mine.py", "name the class"),
        ("http://localhost/v1", "openai:"),
        ("openai:localhost:8080/v1", "http://"),
        ("openai:http://localhost:8080", "ends in /v1"),
        ("openai:http://localhost/v1/chat/completions", "without /chat/completions"),
        ("openai:gpt-5.6", "responses:MODEL"),
        ("anthropic", "anthropic:MODEL"),
        ("responses:https://me:secret@example.test/v1#m", "OPENAI_BASE_URL"),
        ("pi:http://localhost:port/v1", "valid host and port"),
        ("openai:https://me:secret@example.test/v1", "FACTORY_API_KEY"),
        ("openai:https://example.test/v1?key=secret", "FACTORY_API_KEY"),
    ],
)
def test_a_faulty_spec_says_how_to_mend_it_and_repeats_no_secret(text, advice):
    with pytest.raises(BadInput, match=advice) as raised:
        parse_spec(text)
    assert "secret" not in str(raised.value)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        build_mind(f"llama:{tmp_path}/m.gguf")
    (tmp_path / "m.gguf").write_text("<html>")
    with pytest.raises(BadInput, match="not a GGUF"):
        build_mind(f"llama:{tmp_path}/m.gguf")


def test_a_class_of_the_users_is_a_mind_if_it_responds(tmp_path):
    source = "class Counter:\n    def respond(self, messages, tools): return len(messages)\nclass Mute: ..."
    (tmp_path / "mine.py").write_text(source)
    assert build_mind(f"{tmp_path}/mine.py:Counter").respond([1, 2], []) == 2
    with pytest.raises(BadInput, match="respond"):
        build_mind(f"{tmp_path}/mine.py:Mute")


def test_a_mind_that_cannot_use_request_fields_says_so(caplog):
    build_mind(MIND, request_fields={"temperature": 0})
    assert "request_fields does nothing" in caplog.text
