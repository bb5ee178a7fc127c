"""The text after `--mind`, and the mind that it names."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, Literal, cast
from urllib.parse import urlsplit

from factory import extensions
from factory.errors import BadInput, HostFailure, unknown
from factory.extensions import entry_points_of
from factory.extras import how_to_install, is_installed
from factory.minds.connections import key_in
from factory.transcript.mind import Mind

if TYPE_CHECKING:
    from factory.scenario.bank import Bank

Kind = Literal["simulated", "llama", "openai", "anthropic", "responses", "pi", "custom"]

FORMS = "simulated[:PROFILE], llama:FILE.gguf, openai:URL, anthropic:MODEL, responses:MODEL, pi:URL or FILE.py:Class"
_EXAMPLE_URL = "http://127.0.0.1:8080/v1"
_BUILT_IN = ("simulated", "llama", "openai", "anthropic", "responses", "pi")
# The minds that go through a provider's own library. Its extra has its name, and its variables start with that.
_LIBRARIES = {"anthropic": "anthropic", "responses": "openai"}
_KEYS = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "responses": ("OPENAI_API_KEY",)}


class UnknownMind(BadInput):
    """The text has the form of no mind."""


@dataclass(frozen=True)
class MindSpec:
    kind: Kind
    # A profile, a file, a model, a URL with perhaps `#MODEL`, or the reference to a user's class.
    argument: str = ""

    @property
    def url(self) -> str:
        return self.argument.partition("#")[0].rstrip("/")

    @property
    def model(self) -> str:
        """The model named after `#`. When empty, the server's first is used."""
        return self.argument.partition("#")[2]

    @property
    def label(self) -> str:
        """A name for logs. It holds no folder, host or port, so it is the same on every machine."""
        if self.kind in ("openai", "pi"):
            detail = PurePath(self.model).name if self.model.startswith("/") else self.model
        else:
            detail = PurePath(self.argument).name
        if self.kind == "custom":
            return detail
        return f"{self.kind}:{detail}" if detail else self.kind

    def check_installed(self) -> None:
        if (library := _LIBRARIES.get(self.kind)) and not is_installed(library):
            raise BadInput(f"the {self.kind} mind needs the package {library}: {how_to_install(library)}")

    def check_key(self) -> None:
        if (variables := _KEYS.get(self.kind)) and not key_in(*variables):
            raise HostFailure(f"there is no key for {self.label}; put it in {variables[0]}")


def parse_spec(text: str) -> MindSpec:
    """Checks the form alone: it opens no model and sends no request."""
    text = text.strip()
    head, _, argument = text.partition(":")
    kind, argument = head.strip().lower(), argument.strip()
    if kind == "simulated":
        return MindSpec("simulated", argument)
    if kind == "llama":
        if not argument:
            raise BadInput("the llama mind needs a model file, as in llama:model.gguf")
        return MindSpec("llama", argument)
    if kind in _LIBRARIES:
        if not re.fullmatch(r"[!-~]+", argument) or "://" in argument:
            server = f"{_LIBRARIES[kind].upper()}_BASE_URL"
            raise BadInput(f"the {kind} mind needs a model's name, as in {kind}:MODEL; another server goes in {server}")
        return MindSpec(cast(Kind, kind), argument)
    if kind in ("openai", "pi"):
        spec = MindSpec(cast(Kind, kind), argument)
        _check_url(spec)
        return spec
    if re.fullmatch(r".+\.py:\w+", text):
        return MindSpec("custom", text)
    if kind in ("http", "https"):
        raise BadInput(f"a URL needs its kind of mind in front, as in openai:{_EXAMPLE_URL}")
    if text.lower().endswith(".gguf") and not argument:
        raise BadInput(f"a model file needs its kind of mind in front: llama:{text}")
    if text.endswith(".py"):
        raise BadInput(f"name the class too, as in {text}:MyMind")
    installed = entry_points_of("mind")
    if text in installed:
        return MindSpec("custom", text)
    raise UnknownMind(f"{unknown('mind', head, [*_BUILT_IN, *installed])}\na mind is {FORMS}")


def build_mind(
    text: str,
    *,
    seed: int = 0,
    window_tokens: int = 98304,
    max_reply_tokens: int = 4096,
    bank: "Bank | None" = None,
    request_fields: Mapping[str, Any] | None = None,
) -> Mind:
    """The mind that a text names. Only the simulated one gets the bank, and for `pi:` it is Pi's model."""
    spec = parse_spec(text)
    if request_fields and spec.kind in ("llama", "custom"):
        logging.getLogger(__name__).warning("%s sends no requests, so request_fields does nothing for it", spec.label)
    if spec.kind == "simulated":
        from factory.minds.simulated.mind import SimulatedMind
        from factory.profile import load_profile

        return SimulatedMind(bank, load_profile(spec.argument), seed)
    if spec.kind == "llama":
        from factory.minds.llama import LlamaMind

        return LlamaMind(Path(spec.argument).expanduser(), seed, window_tokens, max_reply_tokens)
    if spec.kind == "custom":
        return _build_custom(spec.argument)
    spec.check_installed()
    if spec.kind == "anthropic":
        from factory.minds.hosted.anthropic import AnthropicMind

        return AnthropicMind(spec.argument, max_reply_tokens, request_fields or {})
    if spec.kind == "responses":
        from factory.minds.hosted.responses import ResponsesMind

        return ResponsesMind(spec.argument, max_reply_tokens, request_fields or {})
    from factory.minds.openai.mind import OpenAIMind

    return OpenAIMind(spec.url, spec.model, seed=seed, max_reply_tokens=max_reply_tokens, fields=request_fields)


def _build_custom(reference: str) -> Mind:
    mind_class = extensions.load("mind", reference)
    if not hasattr(mind_class, "respond"):
        raise BadInput(f"{reference}: a mind needs a method respond(messages, tools)")
    try:
        return cast(Mind, mind_class())
    except Exception as error:
        raise BadInput(f"{reference}: cannot be made with no arguments: {error!r}") from None


def _check_url(spec: MindSpec) -> None:
    # No message repeats the URL, because a faulty one may hold a key.
    needs = f"the {spec.kind} mind needs a URL"
    example = f"as in {spec.kind}:{_EXAMPLE_URL}"
    try:
        parts = urlsplit(spec.url)
        port = parts.port
    except ValueError:
        raise BadInput(f"{needs} with a valid host and port, {example}") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        hosted = "; OpenAI's own models are responses:MODEL" if spec.kind == "openai" else ""
        raise BadInput(f"{needs} that starts with http:// or https:// and a host, {example}{hosted}")
    if "@" in parts.netloc or parts.query:
        raise BadInput(f"{needs} with no password or query; put the key in FACTORY_API_KEY")
    if re.search(r"[\x00-\x20\x7f]", spec.url):
        raise BadInput(f"{needs} with no spaces, {example}")
    if parts.path.endswith("/chat/completions"):
        raise BadInput(f"{needs} without /chat/completions, {example}")
    # Hosted APIs have all manner of paths, or none. A local server with none is nearly always a slip.
    if not parts.path and parts.scheme == "http":
        raise BadInput(f"{needs} with the API's path, which as a rule ends in /v1, {example}; #MODEL names a model")
