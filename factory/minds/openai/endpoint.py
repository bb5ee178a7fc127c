"""HTTP to a model server: the key, retries, and what a refusal means."""

import json
import os
import re
import socket
import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx

from factory.errors import BadInput
from factory.transcript.mind import MindUnavailable

KEY_VARIABLES = ("FACTORY_API_KEY", "OPENAI_API_KEY")
BACKOFF_SECONDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)

_MAX_RETRY_AFTER_SECONDS = 120
_CONNECT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Refusal(Exception):
    """An error from the server. Servers agree on no layout for one, so it is searched as text."""

    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"HTTP {status}: {' '.join(body.split())[:400]}")
        self.status = status
        self._body = body

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, self._body, re.IGNORECASE) is not None

    @property
    def overflow(self) -> bool:
        return self.status == 413 or (
            self.status != 429
            and self._says(
                "exceed_context_size_error|context_length_exceeded|maximum context length"
                "|maximum model length|prompt is too long|exceeds the (available )?context"
            )
        )

    @property
    def pool_exhausted(self) -> bool:
        """llama-server's shared cache ran out. That fails every active request, so one may fit next time."""
        return self.status >= 500 and self._says("context size (has been|was) exceeded")

    @property
    def unparsable_reply(self) -> bool:
        """The model wrote a call that the server could not read. The same request would do so again."""
        return self._says("failed to parse (input|tool call)|error parsing tool call|tool_use_failed")

    @property
    def lacks_tools(self) -> bool:
        return self._says("does not support tools|tool.call.parser|requires --jinja")

    def rejects(self, field: str) -> bool:
        return self.status in (400, 422) and self._says(rf"\b{field}\b")

    @property
    def is_temporary(self) -> bool:
        lasting = self.status == 501 or self._says("insufficient_quota")
        explained = self.overflow or self.unparsable_reply or self.lacks_tools
        return (self.status in (408, 429) or self.status >= 500) and not lasting and not explained


class Endpoint:
    def __init__(self, url: str, backoff_seconds: Sequence[float] = BACKOFF_SECONDS) -> None:
        self.url = url
        self._backoff_seconds = backoff_seconds
        self._key = _key_from_environment()
        # A queued request is slow, not broken, so reads never time out. Keep-alives find a dead peer.
        options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
        direct = httpx.HTTPTransport(socket_options=options, verify=url.startswith("https:"))
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            # Giving a transport turns off the environment's proxy, which cannot reach this machine.
            transport=direct if urlsplit(url).hostname in _LOOPBACK else None,
        )

    def get(self, url: str) -> Mapping[str, Any]:
        """What the server says of itself at `url`, or nothing if it has no such page."""
        try:
            return self._request("GET", url, None)
        except Refusal:
            return {}

    def complete(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        # ASCII escapes let a lone surrogate from a tool's output through.
        return self._request("POST", f"{self.url}/chat/completions", json.dumps(request))

    def _request(self, method: str, url: str, body: str | None) -> Mapping[str, Any]:
        pauses = iter(self._backoff_seconds)
        while True:
            asked_seconds = 0.0
            try:
                headers = {"Content-Type": "application/json"}
                response = self._client.request(method, url, content=body, headers=headers)
                asked_seconds = _retry_after_seconds(response)
                return self._document(response)
            except httpx.RequestError as error:
                failure: Exception = MindUnavailable(f"cannot reach the model at {self.url}: {error}")
            except Refusal as refusal:
                if not refusal.is_temporary:
                    raise
                failure = refusal
            if (pause := next(pauses, None)) is None:
                raise failure
            time.sleep(max(pause, asked_seconds))

    def _document(self, response: httpx.Response) -> Mapping[str, Any]:
        try:
            document = response.json()
        except (ValueError, RecursionError):
            document = None
        is_sound = isinstance(document, dict) and not document.get("error") and document.get("choices") != []
        if response.is_success and is_sound:
            return dict(document)
        # Some servers quote the key that they refuse.
        body = response.text.replace(self._key, "[key]") if self._key else response.text
        # A gateway may send its upstream's failure, or half a reply, under status 200.
        garbled = response.is_success and response.request.method == "POST"
        raise Refusal(502 if garbled else response.status_code, body)


def _key_from_environment() -> str:
    for name in KEY_VARIABLES:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise BadInput(f"{name} holds characters that no key has")
            return key
    return ""


def _retry_after_seconds(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    return min(float(asked), _MAX_RETRY_AFTER_SECONDS) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0
