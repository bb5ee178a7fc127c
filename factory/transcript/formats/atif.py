"""ATIF, Harbor's Agent Trajectory Interchange Format: one JSON document, in which a step is a message with its results.

The format leaves failures, cache writes and the working folder to `extra`. The keys read there are those that Harbor's
own converters write.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factory.errors import BadInput
from factory.transcript.formats import codex, speakers
from factory.transcript.formats.contents import StoredMessage, Transcript, seconds_of
from factory.transcript.formats.documents import Entries
from factory.transcript.formats.lines import Lines, Record, amount, blocks_of, count, string, table, text_of
from factory.transcript.formats.pairing import transcript_of
from factory.transcript.formats.turns import Compaction, Thread, Threads, Usage
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall, split_contexts
from factory.transcript.text import digest, one_line

NAME = "ATIF"
# The agent's name in the trajectories that `factory export` writes.
OUR_AGENT = "factory"

_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF-')
# With sorted keys, the agent and its tools' definitions come before the version.
_BYTES_TO_DETECT = 256 * 1024
_ERROR_FLAGS = ("is_error", "tool_result_is_error")


def holds(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(_VERSION.search(file.read(_BYTES_TO_DETECT)))
    except OSError:
        return False


def recognises(document: object) -> bool:
    return string(table(document).get("schema_version")).startswith("ATIF-")


def read(path: Path, document: object) -> Transcript:
    root = table(document)
    if not root["schema_version"].startswith("ATIF-v1."):
        raise BadInput(f"{path}: schema_version: {root['schema_version'][:40]!r} is not known; expected ATIF-v1.x")
    if not isinstance(root.get("steps"), list):
        raise BadInput(f"{path}: steps: expected a list")
    agent = table(root.get("agent"))
    extra, is_ours = table(agent.get("extra")), agent.get("name") == OUR_AGENT
    # Harbor gives every file the same name, and the trials of a task the same first words.
    first = table(next(iter(root["steps"]), None))
    run = digest(root.get("session_id") or path.resolve(), root.get("trajectory_id"), first.get("timestamp"))
    steps = Entries(path, list(_steps(root, run, is_subagent=False)))
    folder = string(extra.get("cwd")) or text_of(blocks_of(extra.get("cwds"))[:1])
    transcript = transcript_of(steps, run, _messages(steps, is_ours), _follow, folder)
    return replace(transcript, id=replace(transcript.id, agent=_our_member(extra) if is_ours else ""))


def _our_member(extra: Record) -> str:
    """The team member whose session it was. The name becomes a folder's, so it must be a plain one."""
    name = string(extra.get("member"))
    return name if re.fullmatch(r"[\w-]{1,64}", name) else ""


def _steps(trajectory: Record, thread: str, is_subagent: bool) -> Iterator[object]:
    """Its steps and then its subagents', each with its thread and its model."""
    model, listed = table(trajectory.get("agent")).get("model_name"), trajectory.get("steps")
    for step in listed if isinstance(listed, list) else ():
        if isinstance(step, dict):
            is_aside = bool(table(step.get("extra")).get("is_sidechain"))
            known = {"thread": f"{thread} aside" if is_aside else thread, "is_subagent": is_subagent or is_aside}
            yield {**step, **known, "model_name": step.get("model_name") or model}
        else:
            yield step
    for place, inner in enumerate(blocks_of(trajectory.get("subagent_trajectories"))):
        yield from _steps(inner, f"{thread} {place}", is_subagent=True)


def _results(step: Record) -> list[Record]:
    return blocks_of(table(step.get("observation")).get("results"))


def _calls(step: Record) -> list[ToolCall]:
    calls = [
        ToolCall(string(raw.get("tool_call_id")), string(raw.get("function_name")), table(raw.get("arguments")))
        for raw in blocks_of(step.get("tool_calls"))
    ]
    results = _results(step)
    # Harbor's own agent types several commands into a terminal, and sees one screen for them all.
    if typed := [call for call in calls if "keystrokes" in call.arguments]:
        command = "".join(string(call.arguments["keystrokes"]) for call in typed).strip()
        screen = "\n".join(text_of(result.get("content")) for result in results) if results else None
        return [ToolCall(typed[0].id, typed[0].name, {"command": command}, screen)]
    for result in results:
        waiting = (n for n, call in enumerate(calls) if call.output is None)
        place = next((n for n in waiting if result.get("source_call_id") in (calls[n].id, None)), None)
        if place is not None:
            failed = any(table(result.get("extra")).get(flag) is True for flag in _ERROR_FLAGS)
            calls[place] = replace(calls[place], output=text_of(result.get("content")), failed=failed)
    return calls


def _messages(steps: Lines, is_ours: bool) -> Iterator[StoredMessage]:
    for number, step in steps:
        source, extra, text = step.get("source"), table(step.get("extra")), text_of(step.get("message"))
        if source not in ("system", "user", "agent"):
            steps.unreadable += 1
            continue
        if step.get("is_copied_context") or _is_summary(step):
            continue
        name, timestamp = one_line(string(extra.get("name")), 60) or None, string(step.get("timestamp"))
        if source == "agent":
            calls = _calls(step)
            if sum(call.output is not None for call in calls) < sum(bool(r.get("content")) for r in _results(step)):
                steps.notes.add("observations that answer no tool call were skipped")
            message = Message("assistant", (*([Text(text)] if text else []), *calls), name, number, timestamp)
        else:
            parts = _our_parts(text) if is_ours else _parts(text, source == "user" and not step["is_subagent"])
            message = Message("user" if source == "user" else "system", parts, name, number, timestamp)
        mark = digest("atif", step["thread"], step.get("step_id") or number, message.digest)
        is_flagged = any(flag in table(result.get("extra")) for result in _results(step) for flag in _ERROR_FLAGS)
        yield StoredMessage(message, mark, flags_failures=is_flagged)


def _parts(text: str, may_be_the_persons: bool) -> tuple[Part, ...]:
    """A trajectory that was converted from Claude Code or Codex still has their harness's words as the user's."""
    return (
        speakers.parts_in(text) if may_be_the_persons and not codex.is_harness(text) else (ContextRef("harness", text),)
    )


def _our_parts(text: str) -> tuple[Part, ...]:
    said, contexts = split_contexts(text)
    return (*contexts, *([Text(said.strip())] if said.strip() else []))


def _is_summary(step: Record) -> bool:
    return table(step.get("extra")).get("category") == "compacting"


def _follow(steps: Lines, threads: Threads) -> Iterator[Thread]:
    for number, step in steps:
        thread, time = threads[step["thread"]], seconds_of(step.get("timestamp"))
        text = text_of(step.get("message"))
        if step.get("is_copied_context"):
            continue
        if table(table(step.get("extra")).get("context_management")).get("type") == "compaction":
            thread.compact(Compaction(line=number, time=time))
        elif step.get("source") == "user":
            thread.tell(len(text), time)
        elif step.get("source") == "agent" and step.get("llm_call_count") != 0:
            turn = thread.reply(digest(thread.name, number, step.get("timestamp"), text), number, time)
            turn.session, turn.is_subagent, turn.is_summary = thread.name, step["is_subagent"], _is_summary(step)
            turn.said_characters, turn.calls = len(text) + len(string(step.get("reasoning_content"))), _calls(step)
            if metrics := table(step.get("metrics")):
                turn.usage, turn.dollars = _usage(number, step, metrics), amount(metrics.get("cost_usd"))
        yield thread


def _usage(number: int, step: Record, metrics: Record) -> Usage:
    """ATIF's prompt includes what was read from the cache and what was written to it."""
    cached = count(metrics.get("cached_tokens"))
    written = count(table(metrics.get("extra")).get("cache_creation_input_tokens"))
    fresh, output = (
        count(count(metrics.get("prompt_tokens")) - cached - written),
        count(metrics.get("completion_tokens")),
    )
    return Usage(number, string(step.get("timestamp")), string(step["model_name"]), fresh, cached, written, output)
