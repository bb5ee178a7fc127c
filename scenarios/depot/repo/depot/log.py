"""Notices for whoever watches the terminal. They go to stderr and are no part of a command's output."""

import os
import sys

LEVELS = {"debug": 10, "info": 20, "warning": 30, "quiet": 100}


class Logger:
    """Says each thing once in a process, since a script may run the same command many times."""

    def __init__(self, name):
        self.name = name
        self._said = set()

    def debug(self, message):
        self._write("debug", message)

    def info(self, message):
        self._write("info", message)

    def warning(self, message):
        self._write("warning", message)

    def deprecated(self, old, new):
        self.warning(f"DeprecationWarning: '{old}' will be removed in 3.0, use '{new}' instead")

    def _write(self, level, message):
        if message in self._said or LEVELS[level] < threshold():
            return
        self._said.add(message)
        sys.stderr.write(f"[{level}] {self.name}: {message}\n")


def threshold():
    """DEPOT_LOG names the lowest level that is shown."""
    return LEVELS.get(os.environ.get("DEPOT_LOG", "info").lower(), LEVELS["info"])
