#!/usr/bin/env python3
"""Runs inside the sandbox as `send_mail` and each other command, and hands its arguments to the harness."""

import json
import socket
import sys
from pathlib import Path

SOCKET = "commands.sock"


def main() -> int:
    program, words = Path(sys.argv[0]), sys.argv[1:]
    if program.name in ("send_mail", "post") and not any(word.partition("=")[0] == "--body" for word in words):
        words.append("--body=" + sys.stdin.buffer.read().decode(errors="replace").rstrip("\n"))
    with socket.socket(socket.AF_UNIX) as harness:
        harness.connect(str(program.with_name(SOCKET)))
        harness.sendall(json.dumps([program.name, *words]).encode() + b"\n")
        output, failed = json.load(harness.makefile("rb"))
    sys.stdout.buffer.write(output.encode(errors="replace") + b"\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
