"""The real llama-server, started on the small model."""

import socket
import subprocess
import time
from contextlib import contextmanager

import httpx

from tests.models.fetch import GGUF, LLAMA_SERVER

_START_SECONDS = 120


@contextmanager
def llama_server(window_tokens, slots=2):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # One thread: llama.cpp's threads spin on each other, and crawl when the cores are shared.
    flags = f"--port {port} --jinja -c {window_tokens * slots} -np {slots} -t 1 --cache-ram 512"
    with subprocess.Popen([LLAMA_SERVER, "-m", GGUF, *flags.split()], stderr=subprocess.DEVNULL) as server:
        try:
            _wait_until_healthy(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _wait_until_healthy(server, url):
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            try:
                if client.get(url).is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.1)
    raise RuntimeError("llama-server did not start")
