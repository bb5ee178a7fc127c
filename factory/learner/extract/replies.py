"""A model extractor's replies. They are recorded, so that a retry or a replay asks nothing twice."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from factory.appending import Appender
from factory.learner.service.report import ExtractionFailed
from factory.transcript.messages import Message
from factory.transcript.mind import Mind, Reply, Tool
from factory.transcript.replies import Request, line_for, read_replies
from factory.transcript.wire import messages_to_openai, tools_to_openai


def claims_in(reply: Reply) -> list[object] | None:
    claims = reply.calls[0].arguments.get("claims") if reply.calls else None
    return claims if isinstance(claims, list) else None


class RecordedMind:
    """A mind that answers from the file of replies where it can, and adds to that file where it cannot."""

    def __init__(self, mind: str | Mind, replies: Path, live: bool) -> None:
        """A mind that is given by its spec is opened only once a reply is needed."""
        self._mind, self._file, self._live = mind, replies, live
        # A damaged line costs only a second request.
        self._replies = {request.key: reply for request, reply in read_replies(replies, skip_damaged=True)}

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        request = json.dumps([messages_to_openai(messages), tools_to_openai(tools)], sort_keys=True)
        key = hashlib.sha256(request.encode()).hexdigest()
        if key in self._replies:
            recorded = self._replies[key]
            # A retry asks again where the reply was of no use.
            if not self._live or recorded.stop != "done" or claims_in(recorded) is not None:
                return recorded
        if not self._live:
            raise ExtractionFailed(f"no reply was recorded for request {key[:12]}")
        reply = (_mind(self._mind) if isinstance(self._mind, str) else self._mind).respond(messages, tools)
        self._replies[key] = reply
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(Appender(self._file)) as file:
            file.add(line_for(Request(key=key), reply))
        return reply


@lru_cache(maxsize=1)
def _mind(spec: str) -> Mind:
    from factory.minds.spec import build_mind

    return build_mind(spec)
