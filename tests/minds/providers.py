"""Stand-ins for hosted APIs. Each has a mind behind it, and refuses what its provider is reported to refuse."""

import json
import os
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import count, pairwise
from unittest.mock import patch

from factory.minds.openai.turns import as_they_were
from factory.minds.simulated.mind import SimulatedMind
from factory.profile import load_profile
from factory.scenario.scenario import load_scenario
from factory.transcript.messages import Message, Text, ToolCall
from factory.transcript.mind import Reply, Tool
from factory.transcript.wire import call_to_openai, messages_from_openai, tools_from_openai
from tests.minds.scripted import completion, error, scripted

KEY = "sk-only-for-this-test"


class Refused(Exception):
    def __init__(self, message, status=400):
        self.answer = error(status, message)


def require(holds, message, status=400):
    if not holds:
        raise Refused(message, status)


def signature_of(*content):
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def simulated(scenario="greeter"):
    return SimulatedMind(load_scenario(scenario).bank, load_profile(""), 1)


class Obliging:
    """Calls a tool when it is asked something, and says so when it has the result."""

    def respond(self, messages, tools):
        if not tools or messages[-1].calls:
            return Reply("Done.")
        return Reply(calls=(ToolCall("1", tools[0].name, {"command": "ls"}),))


class Provider:
    path = "/v1"

    def __init__(self, mind=None):
        self.mind = mind or Obliging()
        self.refusals = []
        self.answered = []
        # After so many replies, the account has no credit left.
        self.credit = float("inf")
        self._ids = count()

    def __call__(self, request):
        try:
            require(request["authorization"].endswith(KEY), f"invalid key {request['authorization']}", 401)
            require(len(self.answered) < self.credit, "Your credit balance is too low", 402)
            answer = self.answer(request)
        except Refused as refused:
            self.refusals.append(refused.answer[1]["error"]["message"])
            return refused.answer
        self.answered.append(request)
        return answer

    def spec_at(self, url):
        return self.spec.format(url=url.removesuffix("/v1") + self.path)

    def reply_to(self, messages, tools):
        """The mind's reply, with ids that are the server's own."""
        reply = self.mind.respond(list(as_they_were(messages)), tools)
        return replace(reply, calls=tuple(replace(call, id=f"call_{next(self._ids):08}") for call in reply.calls))


@contextmanager
def serving(provider):
    """Gives the `--mind` for a provider. Every variable that names a server names this one meanwhile."""
    with scripted(provider) as (url, _), pointed_at(url):
        yield provider.spec_at(url)


def pointed_at(url):
    keys = dict.fromkeys(("FACTORY_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"), KEY)
    return patch.dict(os.environ, keys, ANTHROPIC_BASE_URL=url.removesuffix("/v1"), OPENAI_BASE_URL=url)


def replies_in(request):
    return [record for record in request["messages"] if record["role"] == "assistant"]


class Chat(Provider):
    """A server of chat completions with no rules of its own."""

    spec = "openai:{url}#plain"

    def answer(self, request):
        self.check(request)
        tools = tools_from_openai(request)
        reply = self.reply_to(messages_from_openai(request["messages"]), tools)
        message = {"tool_calls": [call_to_openai(call) for call in reply.calls]} if reply.calls else {}
        self.add_reasoning(message, reply.text)
        return completion(reply.text, usage=(reply.prompt_tokens, reply.completion_tokens), **message)

    def check(self, request):
        pass

    def add_reasoning(self, message, text):
        pass


def thought_behind(text, calls):
    return "I thought of " + signature_of(text, [json.loads(call["function"]["arguments"]) for call in calls])


class DeepSeek(Chat):
    spec = "openai:{url}#deepseek"

    def check(self, request):
        require(request.get("tool_choice") != "required", "Thinking mode does not support this tool_choice")
        require("json_schema" not in request.get("response_format", {}), "This response_format type is unavailable now")
        for record in replies_in(request) if "tools" in request else ():
            is_sound = record.get("reasoning_content") in (
                " ",
                thought_behind(record["content"], record.get("tool_calls", ())),
            )
            require(is_sound, "The `reasoning_content` in the thinking mode must be passed back to the API.")

    def add_reasoning(self, message, text):
        message["reasoning_content"] = thought_behind(text, message.get("tool_calls", ()))


class Gemini(Chat):
    spec, path = "openai:{url}#gemini", "/v1beta/openai/"

    def __call__(self, request):
        status, document = super().__call__(request)
        return status, document if status == 200 else [document]

    def check(self, request):
        require("seed" not in request, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')
        for calls in filter(None, (record.get("tool_calls") for record in replies_in(request))):
            signature = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            require(signature, "Function call is missing a thought_signature in functionCall parts.")
            require(
                signature in (thought_behind("", calls), "skip_thought_signature_validator"), "Corrupted signature."
            )

    def add_reasoning(self, message, text):
        if calls := message.get("tool_calls"):
            calls[0]["extra_content"] = {"google": {"thought_signature": thought_behind("", calls)}}


class Mistral(Chat):
    spec = "openai:{url}#devstral"

    def check(self, request):
        records = request["messages"]
        extra = {field for record in records for field in record} - {"role", "content", "tool_calls", "tool_call_id"}
        require(not extra, f"extra_forbidden: {sorted(extra)}", 422)
        counted = [r["role"] for r in records if r["role"] in ("user", "assistant") and not r.get("tool_calls")]
        require(all(a != b for a, b in pairwise(["assistant", *counted])), "conversation roles must alternate", 500)
        for record in replies_in(request):
            require(record["content"] or record.get("tool_calls"), "Assistant message must have content or tool_calls")
            for call in record.get("tool_calls", ()):
                require(len(call["id"]) == 9 and call["id"].isalnum(), "Tool call id must be a-z, A-Z, 0-9, 9 long")


class NewestOpenAI(Chat):
    spec = "openai:{url}#gpt-5.6"

    def check(self, request):
        require("max_tokens" not in request, "Unsupported parameter. Use 'max_completion_tokens' instead.")
        may_call = "tools" not in request or request.get("reasoning_effort") == "none"
        require(may_call, "Function tools with reasoning_effort are not supported in /v1/chat/completions.")


class Anthropic(Provider):
    """A newer model: it always thinks, cannot be made to call a tool, and ties its thinking to all that came before."""

    spec = "anthropic:claude-test"

    def __init__(self, mind=None):
        super().__init__(mind)
        self._cached = set()

    def answer(self, request):
        require(request.get("tool_choice", {}).get("type") != "any", 'tool_choice: type "any" is not supported')
        turns = request["messages"]
        require([turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"], "roles")
        for reply, results in zip(turns[1::2], turns[2::2], strict=True):
            uses = [block["id"] for block in reply["content"] if block["type"] == "tool_use"]
            require([block.get("tool_use_id") for block in results["content"][: len(uses)]] == uses, "no tool_result")
            require(not uses or "tools" in request, "Requests which include `tool_use` blocks must define `tools`.")
        end, usage = self._read_prompt(request)
        offered = [] if request.get("tool_choice") else request.get("tools", [])
        reply = self.reply_to(self._messages_in(request), [Tool(t["name"], "", t["input_schema"]) for t in offered])
        content = [
            {"type": "thinking", "thinking": "Let me see.", "signature": end},
            *([{"type": "text", "text": reply.text}] if reply.text else []),
            *({"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.calls),
        ]
        stop = "tool_use" if reply.calls else "end_turn"
        return 200, {
            "content": content,
            "stop_reason": stop,
            "usage": usage | {"output_tokens": reply.completion_tokens},
        }

    def _read_prompt(self, request):
        """Checks each block. The cache is written at the marks, and read up to twenty blocks before one."""
        blocks = [*request.get("system", ()), *(block for turn in request["messages"] for block in turn["content"])]
        prefixes, marks = [(signature_of(request.get("tools")), len(json.dumps(request.get("tools"))) // 4)], []
        for place, marked in enumerate(blocks, 1):
            block, (before, tokens) = {k: v for k, v in marked.items() if k != "cache_control"}, prefixes[-1]
            require(block.get("text", "?").strip(), "text content blocks must be non-empty")
            is_bound = block.get("signature", before) == before
            require(
                is_bound, "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
            )
            prefixes.append((signature_of(before, block), tokens + len(json.dumps(block)) // 4))
            marks += [place] * ("cache_control" in marked)
        require(len(marks) <= 4, "A maximum of 4 blocks with cache_control may be provided.")
        reach = [prefix for mark in marks for prefix in prefixes[max(mark - 19, 0) : mark + 1]]
        read = max((tokens for digest, tokens in reach if digest in self._cached), default=0)
        self._cached.update(prefixes[mark][0] for mark in marks)
        written = prefixes[marks[-1]][1] - read if marks else 0
        cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return prefixes[-1][0], {"input_tokens": prefixes[-1][1] - read - written, **cache}

    def _messages_in(self, request):
        messages = [Message("system", (Text(block["text"]),)) for block in request.get("system", ())]
        blocks = [block for turn in request["messages"] for block in turn["content"]]
        outputs = {block["tool_use_id"]: block["content"] for block in blocks if "tool_use_id" in block}
        for turn in request["messages"]:
            texts = [Text(block["text"]) for block in turn["content"] if block["type"] == "text"]
            uses = [block for block in turn["content"] if block["type"] == "tool_use"]
            if turn["role"] == "assistant":
                calls = [ToolCall(use["id"], use["name"], use["input"], outputs[use["id"]]) for use in uses]
                messages.append(Message("assistant", (*texts, *calls)))
            else:
                # The simulated mind looks for a request in the last message, and needs no word on how to answer it.
                messages += [Message("user", (text,)) for text in texts if not text.text.startswith("Answer with")]
        return messages


class Responses(Provider):
    spec = "responses:gpt-test"

    def __init__(self, mind=None):
        super().__init__(mind)
        self._led_to = {}
        self._cached = set()

    def answer(self, request):
        items = request["input"]
        require(request["store"] is False, "This organization may store nothing.")
        for before, item in pairwise([{}, *items, {}]):
            if before.get("type") == "reasoning":
                require(before.get("encrypted_content") == signature_of(before["id"]), "invalid_encrypted_content")
                require(self._led_to[before["id"]] == item.get("id"), "provided without its required following item")
            elif item.get("id") in self._led_to.values():
                raise Refused("Item was provided without its required 'reasoning' item")
        asked, answered = (
            [i["call_id"] for i in items if i.get("type") == kind] for kind in ("function_call", "function_call_output")
        )
        require(asked == answered, "No tool output found for function call")
        tools = [Tool(tool["name"], tool["description"], tool["parameters"]) for tool in request.get("tools", ())]
        reply = self.reply_to(messages_from_openai(self._as_chat(items)), tools)
        return 200, {
            "status": "completed",
            "output": self._output(reply, request),
            "usage": self._usage(reply, request),
        }

    def _output(self, reply, request):
        said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
        calls = [
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments_json}
            for c in reply.calls
        ]
        output = [{**item, "id": f"item_{next(self._ids)}"} for item in [said] * bool(reply.text) + calls]
        thought = {"type": "reasoning", "id": f"rs_{next(self._ids)}", "summary": []}
        self._led_to[thought["id"]] = output[0]["id"]
        if "reasoning.encrypted_content" in request.get("include", ()):
            thought["encrypted_content"] = signature_of(thought["id"])
        return [thought, *output]

    def _usage(self, reply, request):
        digest, tokens, read = signature_of(request["prompt_cache_key"], request.get("tools")), 0, 0
        for item in request["input"]:
            digest, tokens = signature_of(digest, item), tokens + len(json.dumps(item)) // 4
            read = tokens if digest in self._cached else read
        self._cached.add(digest)
        return {
            "input_tokens": tokens,
            "input_tokens_details": {"cached_tokens": read},
            "output_tokens": reply.completion_tokens,
        }

    def _as_chat(self, items):
        records = []
        for item in items:
            if item.get("type") == "function_call_output":
                records.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif item.get("type") == "function_call":
                records += [] if records[-1]["role"] == "assistant" else [{"role": "assistant"}]
                records[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": item})
            elif "role" in item:
                records.append({"role": item["role"], "content": item["content"]})
        return records


STRICT = (DeepSeek, Gemini, Mistral, NewestOpenAI, Anthropic, Responses)
REASONING = (DeepSeek, Gemini, Anthropic, Responses)
