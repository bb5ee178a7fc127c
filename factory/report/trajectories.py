"""A run's sessions as ATIF trajectories, which Harbor and the viewers built on it can open."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from factory.errors import BadInput
from factory.prices import Price
from factory.simulation.record.folder import RunFolder
from factory.simulation.running import make_folder
from factory.transcript.formats.atif import OUR_AGENT
from factory.transcript.formats.contents import time_of
from factory.transcript.messages import Message
from factory.world import events as e
from factory.world.clock import date_at
from factory.world.ledger import usage_of

# The first version that lets a result say that its call failed.
SCHEMA_VERSION = "ATIF-v1.7"

Json = dict[str, Any]


def write_trajectories(run: RunFolder, out: Path) -> list[Path]:
    """Writes `AGENT/SESSION.json` for each session, lost ones too, into a new folder."""
    sessions: defaultdict[tuple[str, str], list[e.Stamped]] = defaultdict(list)
    for event in run.events:
        if isinstance(event, e.MessageAdded | e.TurnEnded | e.ToolRan | e.Compacted):
            sessions[event.agent, event.session].append(event)
    if not sessions:
        raise BadInput(f"{run.path}: has no session to export")
    folder, files = make_folder(out), []
    price, run_id = run.settings_at().price, run.log_sha256[:12]
    agent = {"name": OUR_AGENT, "version": version("factory-sim"), "model_name": run.mind}
    for (member, session), events in sessions.items():
        steps = [{"step_id": n, **step} for n, step in enumerate(_steps(events, price), 1)]
        trajectory = {
            "schema_version": SCHEMA_VERSION,
            "session_id": f"{run_id}-{session}",
            "agent": {**agent, "extra": {"member": member}},
            "steps": steps,
            "final_metrics": _totals(steps),
        }
        files.append(folder / Path(member).name / f"{Path(session).name}.json")
        files[-1].parent.mkdir(exist_ok=True)
        files[-1].write_text(json.dumps(trajectory, indent=1) + "\n")
    return files


def _steps(events: Sequence[e.Stamped], price: Price) -> Iterator[Json]:
    results: defaultdict[int, list[Json]] = defaultdict(list)
    for ran in (event for event in events if isinstance(event, e.ToolRan)):
        result = {"source_call_id": ran.call, "content": ran.output, "extra": {"is_error": ran.failed}}
        results[ran.message].append(result)
    for event in events:
        simulated = date_at(event.t).isoformat()
        if isinstance(event, e.Compacted):
            extra = {"context_management": {"type": "compaction", "boundary": "replace"}}
            yield {"timestamp": simulated, "source": "system", "message": "The context was compacted.", "extra": extra}
        elif isinstance(event, e.MessageAdded | e.TurnEnded):
            message = Message.from_json(event.message)
            step: Json = {
                "timestamp": message.timestamp if time_of(message.timestamp) else simulated,
                "source": "agent" if message.role == "assistant" else message.role,
                "message": message.text,
                "extra": {"name": message.name} if message.name else {},
            }
            if message.calls:
                step["tool_calls"] = [
                    {"tool_call_id": call.id, "function_name": call.name, "arguments": dict(call.arguments)}
                    for call in message.calls
                ]
                step["observation"] = {"results": results[message.number]}
            yield _with_turn(step, event, price) if isinstance(event, e.TurnEnded) else step


def _with_turn(step: Json, turn: e.TurnEnded, price: Price) -> Json:
    outside = turn.outside or {}
    step["extra"] |= {"category": turn.category} | ({"is_sidechain": True} if outside.get("subagent") else {})
    if outside.get("model"):
        step["model_name"] = outside["model"]
    if not outside.get("is_estimate"):
        dollars = outside["dollars"] if outside else usage_of(turn).dollars(price)
        step["metrics"] = {
            "prompt_tokens": turn.prompt_tokens,
            "cached_tokens": turn.cached_tokens,
            "completion_tokens": turn.completion_tokens,
            "extra": {"cache_creation_input_tokens": turn.written_tokens},
        } | ({} if dollars is None else {"cost_usd": dollars})
    return step


def _totals(steps: Sequence[Json]) -> Json:
    totals: Json = {"total_steps": len(steps)}
    for key in ("prompt_tokens", "cached_tokens", "completion_tokens", "cost_usd"):
        if known := [step["metrics"][key] for step in steps if key in step.get("metrics", ())]:
            totals[f"total_{key}"] = sum(known)
    return totals
