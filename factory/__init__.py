"""A laboratory for teams of coding agents.

The names in `__all__` are the public API, and docs/api.md describes them. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from factory.api import Result, run
    from factory.audit.finding import Check, Finding
    from factory.errors import BadInput, Interrupted
    from factory.learner.passage import Passage
    from factory.memory.lessons import Claim
    from factory.opened import open_memory, open_run, run_experiment
    from factory.sessions.boundaries.policies import ContextPolicy, ContextState
    from factory.sessions.shapes.shapes import SessionState, Shape
    from factory.transcript.messages import Message, ToolCall
    from factory.transcript.mind import Mind, Reply, Tool

__all__ = [
    "BadInput",
    "Check",
    "Claim",
    "ContextPolicy",
    "ContextState",
    "Finding",
    "Interrupted",
    "Message",
    "Mind",
    "Passage",
    "Reply",
    "Result",
    "SessionState",
    "Shape",
    "Tool",
    "ToolCall",
    "open_memory",
    "open_run",
    "run",
    "run_experiment",
]

# Each name is imported when it is first used, so that `factory --help` and the learner start quickly.
_HOMES = {
    "api": ("Result", "run"),
    "opened": ("open_memory", "open_run", "run_experiment"),
    "errors": ("BadInput", "Interrupted"),
    "audit.finding": ("Check", "Finding"),
    "learner.passage": ("Passage",),
    "memory.lessons": ("Claim",),
    "sessions.boundaries.policies": ("ContextPolicy", "ContextState"),
    "sessions.shapes.shapes": ("SessionState", "Shape"),
    "transcript.messages": ("Message", "ToolCall"),
    "transcript.mind": ("Mind", "Reply", "Tool"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"factory.{module}"), name)
    raise AttributeError(f"module 'factory' has no attribute {name!r}")
