"""How much room a folder takes, kept up to date without walking it after every command."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# What a file counts for beside its content. ext4 has one inode for so many bytes, so both run out together.
BYTES_PER_FILE = 16 * 1024

_MIN_SECONDS_BETWEEN_WALKS = 1.0
_MAX_SHARE_OF_TIME = 0.02
_FILES_BETWEEN_PAUSES = 2_000


def room_for(file: os.stat_result) -> int:
    return file.st_blocks * 512 + BYTES_PER_FILE


def used_on(path: str | Path) -> int:
    """The room that is taken on a whole file system."""
    try:
        system = os.statvfs(path)
    except OSError:
        return 0
    return (system.f_blocks - system.f_bfree) * system.f_frsize + (system.f_files - system.f_ffree) * BYTES_PER_FILE


class DiskUse:
    """A folder cannot have grown by more than its file system did, which costs one system call to learn.

    Others may free room at the same moment, and some file systems report late, so it is also walked now and then.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.measured_bytes = 0
        self._grown_bytes = 0
        self._seconds_to_walk = _MIN_SECONDS_BETWEEN_WALKS
        self.resume()

    def resume(self) -> None:
        """Call it as a command starts. What happened on the file system since the last one was not a command's."""
        self._used_bytes, self._asked_at = used_on(self._folder), time.monotonic()

    def may_exceed(self, limit_bytes: int) -> bool:
        used_bytes, asked_at = self._used_bytes, self._asked_at
        self.resume()
        self._grown_bytes += max(0, self._used_bytes - used_bytes)
        self._seconds_to_walk -= self._asked_at - asked_at
        return self.measured_bytes + self._grown_bytes > limit_bytes or self._seconds_to_walk <= 0

    def measure(self, is_called_off: Callable[[], bool] = lambda: False) -> int:
        """Walks the folder, following no link. A long walk asks now and then whether it is still wanted."""
        started, total, files, waiting = time.monotonic(), 0, 0, [str(self._folder)]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    with suppress(OSError):
                        total += room_for(entry.stat(follow_symlinks=False))
                        waiting += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                    files += 1
                    if files % _FILES_BETWEEN_PAUSES == 0 and is_called_off():
                        return total
        self.measured_bytes, self._grown_bytes = total, 0
        self._seconds_to_walk = max(_MIN_SECONDS_BETWEEN_WALKS, (time.monotonic() - started) / _MAX_SHARE_OF_TIME)
        return total
