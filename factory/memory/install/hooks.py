"""What makes Pi and Claude Code run `factory memory hook` when a session ends."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from factory.errors import BadInput, json_fault
from factory.memory.install.changes import Change, rewrite, text_of
from factory.memory.install.target import CLAUDE_CODE, PI, Target

_EVENT = "SessionEnd"
# Claude Code gives this event 1.5 seconds unless it is told more.
_TIMEOUT_SECONDS = 30


def command(target: Target, options: Sequence[str] = ()) -> list[str]:
    """The hook's words. They need no PATH, and `-P` keeps a project's own `factory` folder from being imported."""
    where = ["--project", str(target.project.resolve())] if target.project else ["--personal"]
    choices = [f"--tool={tool}" for tool in target.tools] + [f"--agent={name}" for name in sorted(target.owners or ())]
    return [sys.executable, "-P", "-m", "factory", *_signature(target), *where, *choices, *options]


def changes(target: Target, words: Sequence[str] | None) -> list[Change]:
    """Makes this memory's hook run these words, or with none takes it out."""
    found = []
    if PI in target.tools:
        source = files(__package__).joinpath("pi_hook.ts").read_text().replace("__COMMAND__", json.dumps(words))
        extension = target.folder_of(PI) / "extensions" / f"factory-{target.sender[:8]}.ts"
        found += rewrite(extension, source if words else "")
    if CLAUDE_CODE in target.tools:
        # The command has paths of this machine, so it stays out of the settings that a team shares.
        file = target.folder_of(CLAUDE_CODE) / ("settings.local.json" if target.project else "settings.json")
        found += rewrite(file, _with_hook(file, f" {shlex.join(_signature(target))} ", words))
    return found


def _signature(target: Target) -> list[str]:
    return ["memory", "hook", "--memory", str(target.memory.path.resolve())]


def _with_hook(file: Path, signature: str, words: Sequence[str] | None) -> str:
    text = text_of(file)
    settings, groups = _parsed(file, text)
    ours = [(group, hook) for group in groups for hook in group["hooks"] if signature in str(hook.get("command"))]
    line = shlex.join(words or ())
    if [hook["command"] for _, hook in ours] == ([line] if words else []):
        return text
    for group, hook in ours:
        group["hooks"].remove(hook)
        if not group["hooks"]:
            groups.remove(group)
    if words:
        groups.append({"hooks": [{"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}]})
    events = settings.setdefault("hooks", {})
    events[_EVENT] = groups
    for table, key in ((events, _EVENT), (settings, "hooks")):
        if not table[key]:
            del table[key]
    if not settings and not file.is_symlink():
        return ""
    indent = re.search(r"(?m)^[ \t]+(?=\")", text)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _parsed(file: Path, text: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The settings, and their groups of hooks for the event."""
    try:
        settings = json.loads(text.removeprefix("\ufeff").rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise BadInput(f"{file}:{error.lineno}: not JSON: {json_fault(error)}; nothing was changed") from None
    events = settings.get("hooks", {}) if isinstance(settings, dict) else None
    groups = events.get(_EVENT, []) if isinstance(events, dict) else None
    if not _are_tables(groups) or not all(_are_tables(group.get("hooks")) for group in groups or ()):
        raise BadInput(f'{file}: hooks.{_EVENT}: expected a list of {{"hooks": [...]}}; nothing was changed')
    return settings, groups or []


def _are_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
