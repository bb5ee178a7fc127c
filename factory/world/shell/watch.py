"""Holds one command to its limits on processes and disk, by looking at it many times a second.

The kernel's own limits do not serve: root is exempt from that on processes, and a quota on disk needs an administrator.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from factory.settings import Settings
from factory.world.shell import processes, sandbox
from factory.world.shell.disk_use import BYTES_PER_FILE, DiskUse, room_for, used_on

LOOK_SECONDS = 0.025

# So many busy processes would leave this one little time in which to stop them.
_CROWD = 256
_LOWEST_PRIORITY = 19
# In a full folder, a command may use this share of the limit while it runs. Even `git status` writes a lock file.
_WORKING_SHARE = 1 / 16


class Watch:
    def __init__(
        self, settings: Settings, disk: DiskUse, sandboxed: bool, leaders: Callable[[], Sequence[int]]
    ) -> None:
        """`leaders` gives the first process of the command, and of whatever else works on its behalf."""
        self._max_threads = settings.command_processes
        self._megabytes = settings.command_disk_megabytes
        self._limit_bytes = self._megabytes * 1024**2
        if 0 < self._limit_bytes < disk.measured_bytes:
            disk.measure()  # what the file tools or a dying command have added since is not this command's doing
        # A folder that is too large already may stay so, or the agent could not even delete from it.
        self._ceiling_bytes = max(self._limit_bytes, disk.measured_bytes)
        self._running_ceiling_bytes = max(
            self._limit_bytes, disk.measured_bytes + int(self._limit_bytes * _WORKING_SHARE)
        )
        self._disk = disk
        self._sandboxed = sandboxed
        self._leaders = leaders
        self._processes: set[int] = set()
        self._is_crowded = False
        self._next_look = time.monotonic() + LOOK_SECONDS
        disk.resume()

    def excess(self) -> str:
        """What the running command has exceeded, in words for the agent. Nothing if it may go on."""
        if time.monotonic() < self._next_look or not (self._max_threads or self._limit_bytes):
            return ""
        self._next_look = time.monotonic() + LOOK_SECONDS
        self._count()
        on_disk = self._excess_on_disk() if self._limit_bytes and not self._is_crowded else ""
        return f"more than {self._max_threads:,} processes and threads at once" if self._is_crowded else on_disk

    def excess_at_end(self, *, was_stopped: bool) -> str:
        """The same for what the command has left behind."""
        if not self._limit_bytes:
            return ""
        is_unsure = was_stopped or self._disk.may_exceed(self._limit_bytes)
        return self._folder_is_full if is_unsure and self._disk.measure() > self._ceiling_bytes else ""

    def _count(self) -> bool:
        """Finds the command's threads, and says whether they are too many."""
        most = self._max_threads + sandbox.OWN_PROCESSES * self._sandboxed
        threads = list(islice(processes.threads_under(self._leaders()), most + 1 if self._max_threads else None))
        self._processes, self._is_crowded = set(threads), bool(self._max_threads) and len(threads) > most
        for leader in self._leaders() if len(self._processes) > _CROWD else ():
            with suppress(OSError):
                os.setpriority(os.PRIO_PGRP, leader, _LOWEST_PRIORITY)
        return self._is_crowded

    def _excess_on_disk(self) -> str:
        in_memory = processes.private_mounts_of(self._processes, sandbox.IN_MEMORY) if self._sandboxed else ()
        temporary_bytes = sum(map(used_on, in_memory))
        if self._disk.may_exceed(self._running_ceiling_bytes):
            if self._disk.measure(self._count) > self._running_ceiling_bytes:
                return self._folder_is_full
            temporary_bytes = max(temporary_bytes, sum(map(room_for, processes.deleted_files_of(self._processes))))
        return f"its temporary files take {self._too_much}" if temporary_bytes > self._limit_bytes else ""

    @property
    def _folder_is_full(self) -> str:
        return f"the files in the workspace take {self._too_much}. Delete some before you write more"

    @property
    def _too_much(self) -> str:
        return f"more than {self._megabytes:,} MB of disk, counting {BYTES_PER_FILE // 1024} KB extra for each file"
