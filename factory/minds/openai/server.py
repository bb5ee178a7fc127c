"""Any mind as an OpenAI-compatible model."""

import json
import socketserver
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any

from factory.errors import BadInput
from factory.minds.openai.turns import as_they_were
from factory.transcript.mind import Mind, MindUnavailable, Reply
from factory.transcript.wire import call_to_openai, messages_from_openai, tools_from_openai

MAX_REQUEST_BYTES = 32 * 1024 * 1024

_STOP_POLL_SECONDS = 0.02


class MindServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, mind: Mind, model: str, host: str = "127.0.0.1", port: int = 0) -> None:
        self.mind = mind
        self.model = model
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError) as error:
            raise BadInput(f"cannot listen on {host}:{port}: {error}") from None
        self.url = f"http://{host}:{self.server_address[1]}/v1"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serving(mind: Mind, model: str) -> Iterator[str]:
    """Serves `mind` on a free loopback port for the length of the block, and gives its URL."""
    with MindServer(mind, model) as server:
        threading.Thread(target=server.serve_forever, args=(_STOP_POLL_SECONDS,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


class _Rejected(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status = status
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self.document = {"error": {"message": message, "type": kind, "code": code}}


class _Handler(BaseHTTPRequestHandler):
    server: MindServer
    protocol_version = "HTTP/1.1"
    # Otherwise each reply's body waits 40 ms for the acknowledgement of its headers.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self._route == "/v1/models":
            card = {"id": self.server.model, "object": "model", "created": 0, "owned_by": "factory"}
            self._send(200, json.dumps({"object": "list", "data": [card]}))
        else:
            self._reject(_no_such_path())

    def do_POST(self) -> None:
        try:
            request = self._read_request()
            completion = _completion(self._respond(request), self.server.model)
        except _Rejected as rejected:
            self._reject(rejected)
            return
        if request.get("stream"):
            events = [*map(json.dumps, _chunks(completion)), "[DONE]"]
            self._send(200, "".join(f"data: {event}\n\n" for event in events), "text/event-stream")
        else:
            self._send(200, json.dumps(completion))

    def log_message(self, format: str, *args: Any) -> None:
        """A run makes hundreds of requests, and keeps its own record of them."""

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0].rstrip("/")

    def _read_request(self) -> Mapping[str, Any]:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            raise _Rejected(411, "length_required", "the request needs a Content-Length")
        if len(length) > 12 or int(length) > MAX_REQUEST_BYTES:
            raise _Rejected(413, "too_large", f"the request is over {MAX_REQUEST_BYTES:,} bytes")
        body = self.rfile.read(int(length))
        if self._route != "/v1/chat/completions":
            raise _no_such_path()
        try:
            request = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise _Rejected(400, "invalid_json", f"the body is not JSON: {error}") from None
        if not (isinstance(request, dict) and isinstance(request.get("messages"), list) and request["messages"]):
            raise _Rejected(400, "invalid_request", "the body needs a list of `messages`")
        return request

    def _respond(self, request: Mapping[str, Any]) -> Reply:
        try:
            messages = list(as_they_were(messages_from_openai(request["messages"])))
            tools = [] if request.get("tool_choice") == "none" else tools_from_openai(request)
        except (LookupError, TypeError, AttributeError) as error:
            raise _Rejected(400, "invalid_request", f"a message or tool is malformed: {error!r}") from None
        try:
            reply = self.server.mind.respond(messages, tools)
        except MindUnavailable as error:
            raise _Rejected(503, "unavailable", str(error)) from None
        except BadInput as error:
            raise _Rejected(400, "invalid_request", str(error)) from None
        except Exception as error:
            raise _Rejected(500, "mind_failed", f"the mind failed: {error!r}") from None
        if reply.stop == "overflow":
            raise _Rejected(400, "context_length_exceeded", "the input exceeds the context window")
        return reply

    def _reject(self, rejected: _Rejected) -> None:
        # Part of the request may be unread, so the connection cannot carry another.
        self.close_connection = True
        self._send(rejected.status, json.dumps(rejected.document))

    def _send(self, status: int, body: str, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body.encode("ascii"))


def _no_such_path() -> _Rejected:
    return _Rejected(404, "not_found", "this server has GET /v1/models and POST /v1/chat/completions")


def _completion(reply: Reply, model: str) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.calls:
        message["tool_calls"] = [call_to_openai(call) for call in reply.calls]
    finish = "length" if reply.stop == "length" else "tool_calls" if reply.calls else "stop"
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": reply.prompt_tokens,
            "completion_tokens": reply.completion_tokens,
            "total_tokens": reply.prompt_tokens + reply.completion_tokens,
        },
    }


def _chunks(completion: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The same reply as a stream: its text, each call, then the reason it ended with its usage."""
    (choice,) = completion["choices"]
    head = {key: completion[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    calls = enumerate(choice["message"].get("tool_calls", ()))
    deltas = [
        {"role": "assistant", "content": choice["message"]["content"]},
        *({"tool_calls": [{"index": index, **call}]} for index, call in calls),
    ]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield {**head, "choices": [last], "usage": completion["usage"]}
