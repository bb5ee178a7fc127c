"""The fast path for commands that a scenario declares to depend on the working files alone.

Such a command is a function from files to an output and changed files. Its result is looked up in the cache, or
else worked out in a fork of a warm interpreter. Either way its writes are made, and the log is the same.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from factory.world.fast.cache import ResultCache

MAX_FILES = 2_000
MAX_BYTES = 4 * 1024 * 1024
# Stands for the working folder in a stored output, so that one agent's result serves another.
HERE = "\0here\0"

# By path: whether the file is executable, and its bytes as Latin-1 text. A folder has no text.
Snapshot = dict[str, tuple[bool, str | None]]

_PLAIN_PYTHON = re.compile(r"python3? +(?:-m +[\w.]+|[\w][\w./-]*\.py)(?: +[\w./=:,@+-]+)*")


@dataclass(frozen=True)
class Effect:
    exit_code: int
    output: str
    written: Snapshot
    removed: list[str]


def run_hermetic(
    command: str, folder: Path, cache: ResultCache, compute: Callable[[list[str], Snapshot], Effect | None]
) -> Effect | None:
    """None if the command or the folder is not plain enough, and it has to be run the ordinary way."""
    if not _PLAIN_PYTHON.fullmatch(command) or (files := snapshot(folder)) is None:
        return None
    key = sha256(json.dumps([sys.version, sys.base_prefix, command, sorted(files.items())]).encode()).digest()
    if stored := cache.get(key):
        effect = Effect(**json.loads(stored))
    elif computed := compute(command.split()[1:], files):
        effect = computed
        cache.put(key, json.dumps(vars(effect)).encode())
    else:
        return None
    apply(folder, effect.written, effect.removed)
    return effect


def snapshot(folder: Path) -> Snapshot | None:
    """Every working file, ignored ones too: a generated file can turn failure into success.

    `os` is used in place of pathlib, which costs three times as much here.
    """
    files: Snapshot = {}
    room, pending = MAX_BYTES, [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(f"{folder}/{prefix}") as entries:
            for entry in entries:
                path = prefix + entry.name
                if path == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    files[path] = (True, None)
                    pending.append(path + "/")
                    continue
                status = entry.stat(follow_symlinks=False)
                room -= status.st_size
                if not entry.is_file(follow_symlinks=False) or room < 0 or len(files) > MAX_FILES:
                    return None
                descriptor = os.open(entry.path, os.O_RDONLY)
                files[path] = (
                    bool(status.st_mode & 0o100),
                    os.read(descriptor, status.st_size).decode("latin-1"),
                )
                os.close(descriptor)
    return files


def difference(before: Snapshot, after: Snapshot) -> tuple[Snapshot, list[str]]:
    """What to write and what to remove."""
    written = {path: file for path, file in after.items() if before.get(path) != file}
    changed_kind = [path for path in written if path in before and None in (before[path][1], after[path][1])]
    return written, [path for path in before if path not in after] + changed_kind


def apply(folder: Path, written: Snapshot, removed: list[str]) -> None:
    for path in sorted(removed, reverse=True):
        (folder / path).rmdir() if (folder / path).is_dir() else (folder / path).unlink()
    for path, (is_executable, text) in sorted(written.items()):
        if text is None:
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(text.encode("latin-1"))
            (folder / path).chmod(0o755 if is_executable else 0o644)
