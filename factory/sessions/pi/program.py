"""The Pi that is installed: where it is, and which release."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache

from factory.errors import BadInput

INSTALL = (
    "with Node 22.19 or later, npm install -g @earendil-works/pi-coding-agent; "
    "with Node 20.6 or later, npm install -g @mariozechner/pi-coding-agent@0.73.1"
)

_START_SECONDS = 120


@dataclass(frozen=True)
class InstalledPi:
    program: str
    release: tuple[int, ...]

    @property
    def idle_event(self) -> str:
        """The event after which it takes a prompt. Later releases may still be busy at `agent_end`."""
        return "agent_settled" if self.release >= (0, 80, 4) else "agent_end"


def find_pi() -> InstalledPi:
    program = shutil.which("pi")
    if program is None:
        raise BadInput(f"a pi: mind needs the Pi coding agent on PATH: {INSTALL}")
    return _installed(program, shutil.which("node"))


def pi_environment() -> dict[str, str]:
    """What Pi gets of this process's environment. A key or a proxy is not among it."""
    return {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}


@cache
def _installed(program: str, node: str | None) -> InstalledPi:
    said = _version_of(program)
    if release := re.search(r"(?m)^v?(\d+)\.(\d+)\.(\d+)\S*$", said):
        return InstalledPi(program, tuple(map(int, release.groups())))
    # Node puts a stack, and sometimes a line of minified source, around its error.
    cause = next(iter(re.findall(r"(?m)^\w*Error\b.*", said)), said)[-300:]
    under = f"under Node {_version_of(node)}" if node else "with no Node on PATH"
    raise BadInput(f"{program} does not start {under}: {cause}\nTo get a pair that works: {INSTALL}")


def _version_of(program: str) -> str:
    try:
        asked = subprocess.run(
            [program, "--version"],
            env=pi_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_START_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return asked.stdout.decode(errors="replace").strip()
