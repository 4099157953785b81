"""A loopback proxy in front of the test server, which fails on cue."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`on_request(data)` sees what a client sends, and answers with a fault or None.

    "before" cuts the connection and drops the request; "after" delivers it, and cuts before the
    answer; "silence" keeps the connection open, and passes nothing on any more.
    """

    def __init__(self, server_port):
        self.on_request = lambda data: None
        self.requests = self.bytes_up = self.bytes_down = 0
        self.round_trips = 0
        """How often a server began to answer. A request may arrive in several pieces."""
        self._unanswered = set()
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.port = self._listener.getsockname()[1]
        _start(self._accept)

    def reroute(self, url):
        return url.replace(f":{self._server_port}/", f":{self.port}/")

    def fail_once(self, fault, at=b"", then=lambda: None):
        """Fail at the next request that holds `at`."""

        def on_request(data):
            if at in data:
                self.on_request = lambda data: None
                then()
                return fault
            return None

        self.on_request = on_request

    def close(self):
        _cut(*self._sockets)
        for each in self._sockets:
            each.close()

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            server = socket.create_connection(("127.0.0.1", self._server_port))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets += [client, server]
            _start(self._up, client, server)
            _start(self._down, server, client)

    def _up(self, client, server):
        while data := client.recv(65536):
            self.requests, self.bytes_up = self.requests + 1, self.bytes_up + len(data)
            fault = self.on_request(data)
            if fault == "silence":
                return
            if fault:
                _cut(client)
            if fault != "before":
                self._unanswered.add(server)
                server.sendall(data)
            if fault:
                break
        server.shutdown(socket.SHUT_WR)

    def _down(self, server, client):
        while data := server.recv(65536):
            self.bytes_down += len(data)
            if server in self._unanswered:
                self._unanswered.remove(server)
                self.round_trips += 1
            client.sendall(data)
        _cut(client)


def _start(work, *arguments):
    def run():
        with suppress(OSError):  # the other end has gone
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


def _cut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
