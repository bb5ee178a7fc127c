"""HTTP to a model server: the key, and retries."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import httpx

from factory.minds.connections import client_for, key_in
from factory.minds.refusals import Refusal, status_in
from factory.minds.retries import BACKOFF_SECONDS, with_retries
from factory.transcript.mind import MindUnavailable

KEY_VARIABLES = ("FACTORY_API_KEY", "OPENAI_API_KEY")

# The `finish_reason`s of a reply that the server itself broke off.
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")


class Endpoint:
    def __init__(self, url: str, backoff_seconds: Sequence[float] = BACKOFF_SECONDS) -> None:
        self.url = url
        self._backoff_seconds = backoff_seconds
        self._key = key_in(*KEY_VARIABLES)
        self._client: httpx.Client = client_for(url, httpx)
        self._client.headers.update({"Authorization": f"Bearer {self._key}"} if self._key else {})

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
        def attempt() -> Mapping[str, Any]:
            try:
                response = self._client.request(method, url, content=body, headers={"Content-Type": "application/json"})
            except httpx.RequestError as error:
                raise MindUnavailable(f"cannot reach the model at {self.url}: {error}") from None
            return self._document(response)

        return with_retries(attempt, self.url, self._backoff_seconds)

    def _document(self, response: httpx.Response) -> Mapping[str, Any]:
        try:
            document = response.json()
        except (ValueError, RecursionError):
            document = None
        if response.is_success and isinstance(document, dict) and not _tells_of_failure(document):
            return document
        # A gateway may send its upstream's failure, or half a reply, under status 200.
        garbled = response.is_success and response.request.method == "POST"
        means = (status_in(document) or 502) if garbled else None
        raise Refusal(response.status_code, response.text, [self._key], response.headers, means)


def _tells_of_failure(document: Mapping[str, Any]) -> bool:
    match document:
        case {"choices": []}:
            return True
        case {"choices": [dict(choice), *_]} if choice.get("error") or choice.get("finish_reason") in _BROKEN_OFF:
            return True
    return bool(document.get("error"))
