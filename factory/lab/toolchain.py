"""Finds the Python environment that a project's commands need, so that the sandbox can be shown it."""

import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path


def environments_for(commands: Iterable[str]) -> tuple[str, ...]:
    """Only virtual environments are found. Any other folder may hold secrets, so it has to be named by the user."""
    found: dict[str, None] = {}
    for part in (part for command in commands for part in re.split(r"&&|;|\|", command)):
        program, *arguments = [word for word in part.split() if not re.match(r"\w+=", word)] or [""]
        module = arguments[1].partition(".")[0] if arguments[:1] == ["-m"] and arguments[1:] else ""
        is_python = bool(re.fullmatch(r"python[\d.]*", program))
        if is_python and module not in _RUNNERS:
            continue
        # The user's own PATH comes first, and then the environment that this command runs in.
        candidates = [shutil.which(program), sys.executable if is_python or program in _RUNNERS else None]
        for environment in (Path(path).absolute().parent.parent for path in filter(None, candidates)):
            needed = module if is_python else Path(program).name
            if (environment / "pyvenv.cfg").is_file() and (environment / "bin" / needed).exists():
                found[str(environment)] = None
                break
    return tuple(found)


_RUNNERS = ("pytest", "tox", "nox", "nose2", "coverage")
