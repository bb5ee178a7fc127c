"""A GGUF model in this process, through llama-cpp-python."""

import io
import json
import threading
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from factory.errors import BadInput
from factory.extras import how_to_install
from factory.minds.calls_as_json import CallsAsJson
from factory.minds.completion import read_completion
from factory.transcript.messages import Message
from factory.transcript.mind import Reply, Tool

_TEMPERATURE = 0.7
# Inside a JSON string nothing else stops a small model from repeating itself to the output limit.
_REPEAT_PENALTY = 1.1
# llama.cpp's seeds are 32 bits, and the largest asks for a random one.
_SEEDS = 2**32 - 1


class LlamaMind:
    """Takes one call at a time, and keeps the last prompt so that the next reuses the prefix they share."""

    def __init__(self, path: Path, seed: int, window_tokens: int, max_reply_tokens: int) -> None:
        self._model = _load(path, window_tokens)
        self._seed = seed % _SEEDS
        self._max_reply_tokens = max_reply_tokens
        self._lock = threading.Lock()

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        from llama_cpp import LlamaGrammar

        as_json = CallsAsJson(tools)
        schema = as_json.schema()
        # Compiled here, because `response_format` quietly allows any JSON when a schema does not compile.
        grammar = LlamaGrammar.from_json_schema(json.dumps(schema), verbose=False) if schema else None
        with self._lock:
            try:
                completion = self._model.create_chat_completion(
                    as_json.chat(messages),
                    grammar=grammar,
                    max_tokens=self._max_reply_tokens,
                    seed=self._seed,
                    temperature=_TEMPERATURE,
                    repeat_penalty=_REPEAT_PENALTY,
                )
            except ValueError as error:
                if "context window" not in str(error):
                    raise
                return Reply(stop="overflow")
            return read_completion(completion, messages, as_json, self._model.n_ctx())


def _load(path: Path, window_tokens: int) -> Any:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise BadInput(f"{path}: not a GGUF model file")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    try:
        from llama_cpp import Llama
    except ImportError:
        raise BadInput(f"the llama mind needs llama-cpp-python, which compiles: {how_to_install('llama')}") from None
    try:
        # It warns of the window's size even when told to be quiet.
        with redirect_stderr(io.StringIO()):
            metadata = Llama(str(path), vocab_only=True, verbose=False).metadata
            trained = metadata.get(f"{metadata['general.architecture']}.context_length", window_tokens)
            return Llama(str(path), n_ctx=min(window_tokens, int(trained)), n_gpu_layers=-1, verbose=False)
    except (ValueError, KeyError):
        causes = "it may be cut short, newer than llama-cpp-python, or too large for memory"
        raise BadInput(f"{path}: llama.cpp cannot load this model; {causes}") from None
