"""A model server that answers from a script, for the faults that a real one cannot be made to show."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from factory.transcript.messages import Message, Text
from factory.transcript.mind import Tool

BASH = Tool(
    "bash",
    "Run a shell command.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)
HELLO = [Message("system", (Text("You are terse."),)), Message("user", (Text("List the files."),))]
DROP = "drop the connection"


def completion(content="ok", finish="stop", usage=(10, 2), **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return 200, {"choices": [choice], **counts}


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


@contextmanager
def scripted(*answers, pages=None):
    """Gives the URL and a list that fills with the requests. The last answer repeats.

    An answer may be a function of the request.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(*((200, pages[self.path]) if self.path in (pages or ()) else (404, {})))

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({**body, "authorization": self.headers["Authorization"] or self.headers["X-Api-Key"]})
            answer = answers[min(len(requests), len(answers)) - 1]
            answer = answer(requests[-1]) if callable(answer) else answer
            if answer != DROP:
                self.answer(*answer)

        def answer(self, status, document, headers=()):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
