"""A loopback relay that streams, and that stands for the network between shakedown and a server."""

import contextlib
import itertools
import json
import re
import socket
import socketserver
import struct
import threading
import time
import urllib.parse


def response(status, message, **headers):
    body = json.dumps({"error": {"message": message}})
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *lines]
    return ("\r\n".join(head) + "\r\n\r\n" + body).encode()


def read_request(client):
    data = b""
    while chunk := client.recv(1 << 16):
        data += chunk
        head, gap, body = data.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        if gap and len(body) >= int(length[1] if length else 0):
            return data
    return b""


class Relay(socketserver.ThreadingTCPServer):
    """`hook(request)` sees each request to generate, and may give the response's bytes."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, upstream, hook):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.hook = upstream, hook
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.down_until = self.held_until = 0
        self.extra_header = b""
        self.arrivals = []

    def drop(self, seconds):
        """Resets every connection, old or new."""
        self.down_until = time.monotonic() + seconds

    def hold(self, seconds):
        """Lets nothing through, and loses nothing."""
        self.held_until = time.monotonic() + seconds

    def check(self):
        time.sleep(max(0, self.held_until - time.monotonic()))
        if time.monotonic() < self.down_until:
            raise ConnectionResetError

    def carry(self, client):
        request = read_request(client)
        if b"completions HTTP" in request.partition(b"\r\n")[0]:
            self.arrivals.append(time.monotonic())
            if own := self.hook(request):
                return client.sendall(own)
        self.check()
        address = urllib.parse.urlsplit(self.upstream)
        with socket.create_connection((address.hostname, address.port)) as server:
            server.sendall(request)
            extra = self.extra_header
            while request and (chunk := server.recv(1 << 16)):
                self.check()
                client.sendall(chunk.replace(b"\r\n", b"\r\n" + extra, 1))
                extra = b""
        return None

    def process_request_thread(self, client, _):
        with client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                self.carry(client)
            except OSError:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


@contextlib.contextmanager
def relay(upstream, hook=lambda request: None):
    with Relay(upstream, hook) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def at_request(number, action, marker=b""):
    """A hook that acts once, at that request among those that hold `marker`."""
    count = itertools.count(1)

    def hook(request):
        if marker in request and next(count) == number:
            action()

    return hook
