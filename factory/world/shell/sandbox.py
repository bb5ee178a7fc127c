"""The bubblewrap sandbox: no network, no other processes, and no files but those that are named."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from factory.world.host_failures import stop_if_host_failed

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache")
_SCRATCH_BYTES = 512 * 1024 * 1024
# The folders that a command has to itself, in memory. /dev holds /dev/shm.
IN_MEMORY = ("/tmp", "/dev")
# bubblewrap has one process outside the sandbox and one inside.
OWN_PROCESSES = 2

_INSTALL = "apt install bubblewrap. It runs only on Linux; see docs/models.md for other systems"
_ON_UBUNTU = """On Ubuntu 24.04, AppArmor denies it the rights that it needs until you load its profile:
  sudo apt install apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
_IN_A_CONTAINER = """A container must let it make namespaces and mount /proc. Start Docker's with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
These weaken the container. If it holds nothing of value, --no-sandbox inside it may be the better choice."""
_ELSEWHERE = "Elsewhere, allow unprivileged user namespaces: `sysctl user.max_user_namespaces` must not give 0."
# By words of bubblewrap's error. Any other error gets all the cures.
_CURES = {"RTM_NEWADDR": _ON_UBUNTU, "mount proc": _IN_A_CONTAINER}


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class _Trial:
    """How every command line in the sandbox begins, or else why there is no sandbox."""

    base: tuple[str, ...] = ()
    fault: str = ""


def is_available() -> bool:
    """Installed is not enough: some containers and distributions forbid user namespaces."""
    return not fault()


def fault() -> str:
    """Why the sandbox cannot start, in bubblewrap's own words and with the cure. Nothing if it can."""
    return _trial().fault


def process_limit(count: int) -> str:
    """The shell's command that has the kernel refuse more processes in the sandbox, where it can."""
    return _ulimit_processes(count) if _counts_its_own_processes() else ""


def wrap(command: Sequence[str], mounts: Sequence[Mount], folder: str) -> list[str]:
    arguments = list(_trial().base)
    for mount in mounts:
        arguments += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
    return [*arguments, "--remount-ro", "/", "--chdir", folder, "--", *command]


@cache
def _trial() -> _Trial:
    program = shutil.which("bwrap")
    if program is None:
        return _Trial(fault=f"it is not installed: {_INSTALL}")
    # Without --cap-drop, root would keep the power to mount a read-only folder writable.
    base = [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--hostname", "factory"]
    for folder in map(Path, _SYSTEM_FOLDERS):
        if folder.is_symlink():
            base += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            base += ["--ro-bind", str(folder), str(folder)]
    for file in filter(Path.exists, map(Path, _SYSTEM_FILES)):
        base += ["--ro-bind", str(file), str(file)]
    base += ["--proc", "/proc", "--dev", "/dev"]
    # bubblewrap before 0.7 cannot limit the size of /tmp.
    for scratch in (["--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp"], ["--tmpfs", "/tmp"]):
        if not (said := _error_of([*base, *scratch], ":")):
            return _Trial((*base, *scratch))
    cures = [cure for words, cure in _CURES.items() if words in said] or [*_CURES.values(), _ELSEWHERE]
    return _Trial(fault="\n".join([f"it cannot start: {said}", *cures]))


@cache
def _counts_its_own_processes() -> bool:
    """Root has no such limit. Before Linux 5.14 all of a user's processes count, also those outside the sandbox."""
    return os.getuid() != 0 and not _error_of(_trial().base, f"{_ulimit_processes(4)} true | true")


def _ulimit_processes(count: int) -> str:
    # dash has another letter for it than bash.
    return f"ulimit -u {count} 2>/dev/null || ulimit -p {count} 2>/dev/null;"


def _error_of(base: Sequence[str], script: str) -> str:
    try:
        ran = subprocess.run([*base, "/bin/sh", "-c", script], capture_output=True, check=False)
    except OSError as error:
        stop_if_host_failed(error)
        return f"{base[0]}: {error.strerror}"
    return (ran.stderr.decode(errors="replace").strip() or f"exit code {ran.returncode}") if ran.returncode else ""
