"""Where Pi is installed."""

import shutil

from factory.errors import BadInput

INSTALL = "npm install -g @mariozechner/pi-coding-agent@0.73.1"


def find_pi() -> str:
    program = shutil.which("pi")
    if program is None:
        raise BadInput(f"a pi: mind needs the Pi coding agent on PATH: {INSTALL}")
    return program
