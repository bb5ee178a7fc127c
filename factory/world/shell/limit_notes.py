"""The last line of a command that ran into a limit, beside the functions that read it back."""

import re

TOO_MUCH_OUTPUT = "[stopped: too much output]"

_NOTE = re.compile(r"(?m)^\[(?:stopped: |stopped after the limit of |over the limit: ).*\](?=\s*\Z|\n\nCommand exited)")
# Words of a note, and the setting behind it.
_SETTINGS = {
    "processes": "command_processes",
    "MB of disk": "command_disk_megabytes",
    "seconds": "command_timeout_seconds",
}


def stopped(excess: str) -> str:
    return f"[stopped: {excess}]"


def out_of_time(seconds: float) -> str:
    return f"[stopped after the limit of {seconds:g} seconds]"


def over_at_end(excess: str) -> str:
    return f"[over the limit: {excess}]"


def note_in(output: str) -> str:
    """The note that ends the output of a command or a tool call, if there is one."""
    found = _NOTE.search(output)
    return found[0] if found else ""


def setting_behind(output: str) -> str:
    """The setting whose limit a command ran into, if a setting has it."""
    return next((setting for words, setting in _SETTINGS.items() if words in note_in(output)), "")
