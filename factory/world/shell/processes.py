"""What Linux's /proc tells of a running command. On other systems it seems to have no processes."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress


def can_be_counted() -> bool:
    return os.path.exists("/proc/thread-self/children")


def threads_under(roots: Iterable[int]) -> Iterator[int]:
    """For each thread of these processes and their descendants, the id of its process.

    In the sandbox an orphan goes to bubblewrap's own first process, and so is still among them.
    """
    waiting = list(roots)
    while waiting:
        process = waiting.pop()
        for thread in _listing(f"/proc/{process}/task"):
            yield process
            with suppress(OSError), open(f"/proc/{process}/task/{thread}/children", "rb", buffering=0) as children:
                waiting += map(int, children.readall().split())


def deleted_files_of(processes: Iterable[int]) -> Iterable[os.stat_result]:
    """The files that have no name any more, and take up room for as long as these processes keep them open."""
    found = {}
    for process in processes:
        for descriptor in _listing(f"/proc/{process}/fd"):
            with suppress(OSError):
                if not (file := os.stat(f"/proc/{process}/fd/{descriptor}")).st_nlink:
                    found[file.st_dev, file.st_ino] = file
    return found.values()


def private_mounts_of(processes: Collection[int], folders: Iterable[str]) -> Iterator[str]:
    """Paths from outside to the file systems that a sandbox has of its own at these places."""
    for folder in folders:
        seen = {os.stat(folder).st_dev} if os.path.exists(folder) else set()
        for process in processes:
            with suppress(OSError):
                path = f"/proc/{process}/root{folder}"
                if (device := os.lstat(path).st_dev) not in seen:
                    seen.add(device)
                    yield path


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:  # the process has gone
        return []
