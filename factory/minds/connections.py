"""How every mind reaches a server: with a key from the environment, and over connections that notice a dead peer."""

import os
import socket
from collections.abc import Mapping
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from factory.errors import HostFailure

_CONNECT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# A peer that has vanished is given up after two minutes. macOS has the second name for the first option.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 4}


def key_in(*variables: str) -> str:
    """The first key that one of these variables holds, or nothing."""
    for name in variables:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise HostFailure(f"{name} holds characters that no key has")
            return key
    return ""


def client_for(url: str, httpx: ModuleType) -> Any:
    """A client of `httpx`, or of `httpx2`, which has the same interface and which the providers' libraries want."""
    # Giving a transport turns off the environment's proxy, which cannot reach this machine.
    is_local = urlsplit(url).hostname in _LOOPBACK
    try:
        return httpx.Client(
            # A queued request is slow, not broken, so reads never time out.
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            transport=httpx.HTTPTransport(verify=url.startswith("https:")) if is_local else None,
            # A transport's own socket options would not reach a connection to a proxy.
            event_hooks={"request": [lambda request: request.extensions.update(trace=_keep_alive)]},
        )
    except (ValueError, httpx.InvalidURL):
        # The error would repeat the proxy's URL, which may hold a password.
        raise HostFailure("HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must each be an http, https or socks5 URL") from None


def _keep_alive(event: str, details: Mapping[str, Any]) -> None:
    if event.endswith("connect_tcp.complete"):
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEP_ALIVE.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
