"""A loopback proxy that records, refuses or rewrites what passes between shakedown and a server."""

import contextlib
import dataclasses
import http.client
import http.server
import inspect
import json
import ssl
import subprocess
import threading
import time
import urllib.parse


@dataclasses.dataclass
class Call:
    path: str
    headers: dict
    body: dict | None


@dataclasses.dataclass
class Gateway:
    url: str = ""
    calls: list = dataclasses.field(default_factory=list)
    in_flight: int = 0
    most_in_flight: int = 0


def forward(upstream, call):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(upstream).netloc, timeout=60)
    with contextlib.closing(connection):
        body = None if call.body is None else json.dumps(call.body)
        headers = {name: value for name, value in call.headers.items() if name == "authorization"}
        connection.request("GET" if body is None else "POST", call.path, body, headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read()


def certificate(folder, address, kind="IP"):
    """Writes the self-signed ca.pem, and gives a server's context for it."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = f"-subj /CN=test -addext subjectAltName={kind}:{address} -keyout key.pem -out ca.pem"
    subprocess.run(f"{request} {names}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    return context


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 512


@contextlib.contextmanager
def gateway(upstream, intercept=lambda call: None, rewrite=lambda body: body, tls=None, delay=0):
    """`intercept` may change a call, or answer it: with a status and a JSON value, or with a
    generator of the response's raw bytes."""
    seen, lock = Gateway(), threading.Lock()

    def count(change):
        with lock:
            seen.in_flight += change
            seen.most_in_flight = max(seen.most_in_flight, seen.in_flight)

    def reply_to(call):
        seen.calls.append(call)
        own = intercept(call)
        if inspect.isgenerator(own):
            return own
        if own:
            return own[0], "application/json", json.dumps(own[1]).encode()
        work = call.body is not None  # Reading the engine's metrics is no load.
        count(work)
        time.sleep(delay)
        reply = forward(upstream, call)
        count(-work)
        return reply

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = reply_to(Call(self.path, headers, json.loads(sent or "null")))
            if inspect.isgenerator(reply):
                self.close_connection = True
                for part in reply:
                    self.wfile.write(part)
                return
            status, kind, body = reply
            body = rewrite(body)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def handle(self):
            # shakedown hangs up on purpose in some probes.
            with contextlib.suppress(OSError):
                super().handle()

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        seen.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
