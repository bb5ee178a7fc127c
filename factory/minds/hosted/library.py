"""What Anthropic's library and OpenAI's have in common: where they find the server, and how they fail."""

import json
import os
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import httpx2

from factory.minds.base_urls import address_in
from factory.minds.connections import client_for
from factory.minds.refusals import Refusal, status_in, warn_once, without_keys
from factory.minds.retries import BACKOFF_SECONDS, with_retries
from factory.transcript.mind import MindUnavailable, Reply


class Library:
    def __init__(self, module: ModuleType, key: str) -> None:
        self._module = module
        self._key = key
        self._prefix = module.__name__.upper()
        if not key:
            raise MindUnavailable(f"there is no key for the model; put it in {self._prefix}_API_KEY")
        self._url = os.environ.get(f"{self._prefix}_BASE_URL")
        self._server = f"the {module.__name__} API" if self._url is None else address_in(f"{self._prefix}_BASE_URL")

    def client_options(self) -> dict[str, Any]:
        client = client_for(self._url or "", httpx2)
        # The libraries' own retries wait in silence, and do not read why a request failed.
        return {"http_client": client, "timeout": client.timeout, "max_retries": 0}

    def send(self, create: Callable[..., Any], request: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
        """The server's answer to a request, with the user's fields in place of ours. One that is None is left out."""
        # The libraries cannot encode a lone surrogate from a tool's output, nor a NaN in a call.
        encodable = json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"), parse_constant=str)
        extra = {name: self._module.omit if value is None else value for name, value in fields.items()}
        arguments = {**encodable, "extra_body": extra}
        return with_retries(lambda: self._attempt(create, arguments), self._server, BACKOFF_SECONDS)

    def _attempt(self, create: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            response = create(**arguments).http_response
        except self._module.APIStatusError as error:
            raise Refusal(error.status_code, error.response.text, [self._key], error.response.headers) from None
        except self._module.APIError as error:
            cause = without_keys(str(error.__cause__ or error), [self._key])
            raise MindUnavailable(f"cannot reach {self._server}: {cause}") from None
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        # A failure may come under status 200, from a gateway or as a response that has failed.
        if not isinstance(answer, dict) or answer.get("error"):
            words = json.dumps(answer["error"]) if isinstance(answer, dict) else response.text
            raise Refusal(response.status_code, words, [self._key], response.headers, status_in(answer))
        return answer

    def reply_to(self, refusal: Refusal) -> Reply:
        """An overflow. Any other refusal that a mind cannot avoid stops the run."""
        if refusal.overflow:
            warn_once(f"a prompt did not fit the model's window. {self._server} answered {refusal}")
            return Reply(stop="overflow")
        hint = f"; put a valid key in {self._prefix}_API_KEY" if refusal.status == 401 else ""
        raise MindUnavailable(f"{self._server} answered {refusal}{hint}") from None

    def unreadable(self, answer: Mapping[str, Any]) -> MindUnavailable:
        words = without_keys(json.dumps(answer), [self._key])
        return MindUnavailable(f"{self._server} answered with no reply in it: {words:.400}")
