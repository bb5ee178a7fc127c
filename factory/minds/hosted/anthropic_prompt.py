"""A context and its tools as the Messages API wants them, with Claude's thinking and the marks for its cache."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from factory.transcript.messages import Message
from factory.transcript.mind import Tool

_Block = dict[str, Any]


class Prompt:
    def __init__(
        self, messages: Sequence[Message], tools: Sequence[Tool], source: str, sends_moved: bool, forces_tools: bool
    ) -> None:
        """Thinking has moved if anything before it has changed, as by a summary, a masked output or other tools.

        Newer models refuse it then.
        """
        # The replies whose thinking goes back, and whether any of that has moved.
        self.with_thinking: list[Message] = []
        self.has_moved_thinking = False
        self._system = [block for message in messages if message.role == "system" for block in _text(message.text)]
        required = [tool for tool in tools if tool.required]
        self._tools = _tool_fields(required or tools, messages, is_forced=bool(required) and forces_tools)
        self._turns: list[dict[str, Any]] = []
        self._hash = sha256(json.dumps([self._tools.get("tools"), self._system]).encode())
        for message in messages:
            if message.role == "user":
                self._add("user", _text(message.text))
            elif message.role == "assistant":
                kept = message.reasoning_from(source)
                has_moved = kept.get("after") != self.digest
                if goes_back := bool(kept) and (sends_moved or not has_moved):
                    self.with_thinking.append(message)
                    self.has_moved_thinking |= has_moved
                self._add_reply(message, kept.get("blocks", []) if goes_back else [])
        if required and not forces_tools:
            self._add("user", _text(f"Answer with a call to {' or '.join(tool.name for tool in required)}."))

    @property
    def digest(self) -> str:
        """Identifies all that the model reads before its next reply."""
        return self._hash.hexdigest()[:24]

    def fields(self, cache_mark: object) -> dict[str, Any]:
        """Marks the system prompt, which sessions share, this request's end, and the end of the one before it.

        The server looks only twenty blocks back from a mark, and one turn's calls and results may be more.
        """
        system = list(self._system)
        turns = [{**turn, "content": list(turn["content"])} for turn in self._turns]
        of_the_user = [turn["content"] for turn in turns if turn["role"] == "user"]
        for blocks in filter(None, (system, *of_the_user[-2:]) if cache_mark else ()):
            blocks[-1] = {**blocks[-1], "cache_control": cache_mark}
        return {**self._tools, **({"system": system} if system else {}), "messages": turns}

    def _add_reply(self, reply: Message, as_received: list[_Block]) -> None:
        """A reply with thinking goes back block for block, and so under the server's own ids."""
        ids = [block["id"] for block in as_received if block["type"] == "tool_use"]
        if as_received and len(ids) == len(reply.calls) and (reply.text or reply.calls):
            self._add("assistant", [block for block in as_received if block.get("text", "?").strip()])
        else:
            ids = [call.id for call in reply.calls]
            uses = [
                {"type": "tool_use", "id": c.id, "name": c.name or "unnamed", "input": dict(c.arguments)}
                for c in reply.calls
            ]
            self._add("assistant", [*_text(reply.text), *uses])
        outputs = zip(ids, (call.output or "(no output)" for call in reply.calls), strict=True)
        self._add("user", [{"type": "tool_result", "tool_use_id": id_, "content": output} for id_, output in outputs])

    def _add(self, role: str, blocks: list[_Block]) -> None:
        if blocks and (not self._turns or self._turns[-1]["role"] != role):
            self._turns.append({"role": role, "content": []})
        for block in blocks:
            self._turns[-1]["content"].append(block)
            self._hash.update(json.dumps([role, block], sort_keys=True).encode())


def _text(text: str) -> list[_Block]:
    """The API refuses a block that is blank."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _tool_fields(tools: Sequence[Tool], messages: Sequence[Message], is_forced: bool) -> dict[str, Any]:
    if tools:
        offered = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]
        return {"tools": offered, **({"tool_choice": {"type": "any"}} if is_forced else {})}
    # A summary is asked for with no tools, but gateways refuse past calls unless some are declared.
    names = sorted({call.name for message in messages for call in message.calls if call.name.isidentifier()})
    declared = [{"name": name, "input_schema": {"type": "object"}} for name in names]
    return {"tools": declared, "tool_choice": {"type": "none"}} if declared else {}
