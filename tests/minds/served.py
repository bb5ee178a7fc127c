"""`factory serve-mind` as a child process."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serve_mind(*arguments):
    command = [sys.executable, "-m", "factory", "serve-mind", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()
