"""How an episode tells of a tool call, and how a hit shows its status, each form beside its reader."""

import re

from factory.transcript.commands import effect_of

_EDITED = "Edited "
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_OUTPUT = re.compile(r"`(?P<command>.{1,200}?)` printed: |(?P<tool>[\w.-]{1,80}) returned: ")


def ran(command: str, output: str) -> str:
    return f"`{command}` printed: {output}" if output else f"Ran `{command}`"


def failed(command: str, errors: str) -> str:
    return f"`{command}` failed, printing: {errors}"


def returned(tool: str, output: str) -> str:
    return f"{tool} returned: {output}"


def edited(path: str) -> str:
    return f"{_EDITED}{path}"


def command_in(episode: str) -> str:
    """The command that an episode tells of, or as much of it as it holds. Otherwise empty."""
    found = re.match(r"`(.+?)…?` (?:printed|failed, printing): |Ran `(.+?)…?`$", episode)
    return found[1] or found[2] if found else ""


def error_in(episode: str) -> str:
    """What the command of an episode printed as it failed. Otherwise empty."""
    return episode.partition("` failed, printing: ")[2] if episode.startswith("`") else ""


def path_in(episode: str) -> str:
    """The file whose edit an episode tells of. Otherwise empty."""
    return episode.removeprefix(_EDITED) if episode.startswith(_EDITED) else ""


def action_in(episode: str) -> str:
    """A key that all outputs of one command share, whatever text it quotes, as do all edits. Otherwise empty."""
    if found := _OUTPUT.match(episode):
        return _QUOTED.sub("", found["command"] or found["tool"])
    return _EDITED if episode.startswith(_EDITED) else ""


def is_look(episode: str) -> bool:
    """Whether an episode is the output of something that only looked."""
    found = _OUTPUT.match(episode)
    return found is not None and (not found["command"] or effect_of(found["command"]) == "look")


def in_project(text: str, project: str) -> str:
    return f"In {project}: {text}" if project else text


def with_status(hit: str, status: str, valid_to: str) -> str:
    until = f"; held until {valid_to[:10]}" if valid_to else ""
    return hit if status == "active" else f"{hit} [{status}{until}]"


def without_retired(hits: str) -> str:
    return re.sub(r"(?m)^.*\[retired(?:;[^\]\n]*)?\]$", "", hits)
