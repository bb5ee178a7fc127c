import socket
import threading
from contextlib import contextmanager

import httpx
import httpx2
import pytest

from factory.errors import BadInput
from factory.minds.connections import client_for

# The client takes this for another machine. Only the proxies below are ever connected to.
REMOTE = "http://127.0.0.2:9/v1"
pytestmark = pytest.mark.parametrize("library", [httpx, httpx2])


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@contextmanager
def peer(*handshake):
    """Gives the port of a server that answers one request itself, after these answers of a proxy's."""

    def serve():
        with listener.accept()[0] as connection:
            for answer in (*handshake, b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"):
                connection.recv(4096)
                connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def is_kept_alive(client, url):
    with client, client.stream("GET", url) as response:
        connection = response.extensions["network_stream"].get_extra_info("socket")
        return connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)


@pytest.mark.parametrize(("scheme", "handshake"), [("http", ()), ("socks5", (b"\5\0", b"\5\0\0\1\0\0\0\0\0\0"))])
def test_a_remote_server_is_reached_through_the_proxy_and_with_keep_alives(library, scheme, handshake, monkeypatch):
    with peer(*handshake) as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        assert is_kept_alive(client_for(REMOTE, library), REMOTE)


def test_a_local_server_is_reached_past_the_proxy(library, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://unusable")
    with peer() as port:
        assert is_kept_alive(client_for(url := f"http://127.0.0.1:{port}/v1", library), url)


def test_a_faulty_proxy_is_named_and_not_repeated(library, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://me:secret@127.0.0.2")
    with pytest.raises(BadInput, match=r"^[^@]*ALL_PROXY[^@]*$"):
        client_for(REMOTE, library)
