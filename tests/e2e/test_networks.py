"""Corporate networks: proxies, client certificates, IPv6 and redirects."""

import base64
import contextlib
import http.server
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import urllib.parse

import pytest

from gateway import certificate, gateway

PASSWORD = "pr0xy/secret-77"
LOGIN = base64.b64encode(f"ops:{PASSWORD}".encode()).decode()


@contextlib.contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def relay(one, other):
    with contextlib.suppress(OSError):
        while ready := select.select([one, other], [], [], 20)[0]:
            if not (data := ready[0].recv(65536)):
                return
            (other if ready[0] is one else one).sendall(data)


def port_of(url):
    return urllib.parse.urlsplit(url).port


@contextlib.contextmanager
def proxy(upstream, refusal=None):
    """Takes every name to mean `upstream`. Gives its own address, and the heads that it got."""
    heads = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            head = b""
            while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
                head += byte
            if not head:
                return
            heads.append(head.decode())
            if refusal:
                self.request.sendall(
                    f"HTTP/1.1 {refusal}\r\nContent-Length: 9\r\n\r\n<h1></h1>".encode()
                )
                self.request.shutdown(socket.SHUT_WR)
                self.request.recv(65536)
                return
            with socket.create_connection(("127.0.0.1", port_of(upstream))) as far:
                if head.startswith(b"CONNECT"):
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    far.sendall(head.replace(b"http://model.invalid", b"", 1))
                relay(self.request, far)

    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)) as server:
        yield f"127.0.0.1:{server.server_address[1]}", heads


@pytest.fixture(autouse=True)
def no_proxy_from_outside(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def probe(pilot):
    def run(env=None, **platform):
        plan = {
            "workload": {"concurrency": [1], "max_tokens": 2, "context_ladder": []},
            "requirements": {"errors": "50%"},
            "platforms": {"new": {"engine_metrics": False, **platform}},
        }
        return pilot(plan, "--quick", "--only", "performance", env=env)

    return run


def with_login(address):
    return f"http://ops:{urllib.parse.quote(PASSWORD, safe='')}@{address}"


def test_plain_http_goes_through_the_proxy_and_the_run_says_so(sim, probe):
    with proxy(sim()) as (address, heads):
        run = probe({"HTTP_PROXY": with_login(address)}, url="http://model.invalid")
    assert run.code == 0, run.output
    assert all(" http://model.invalid/" in head and LOGIN in head for head in heads)
    assert f"through the proxy {address}" in run.stdout
    stored = b"".join(path.read_bytes() for path in run.directory.rglob("*") if path.is_file())
    assert LOGIN.encode() not in stored
    assert PASSWORD.encode() not in stored


def test_a_tunnel_hides_the_key_from_the_proxy_and_the_login_from_the_server(sim, probe, tmp_path):
    tls = certificate(tmp_path, "model.invalid", "DNS")
    with gateway(sim(), tls=tls) as server, proxy(server.url) as (address, heads):
        env = {"https_proxy": with_login(address), "SHAKEDOWN_NEW_API_KEY": "sk-0123456789"}
        run = probe(env, url="https://model.invalid", ca_file="ca.pem")
    assert run.code == 0, run.output
    assert {head.split("\r\n")[0] for head in heads} == {"CONNECT model.invalid:443 HTTP/1.1"}
    assert all(LOGIN in head and "sk-01" not in head for head in heads)
    assert all("proxy-authorization" not in call.headers for call in server.calls)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("refusal", ["407 Proxy Authentication Required", "403 Forbidden"])
def test_a_proxy_that_refuses_is_named_and_fails_no_platform(probe, scheme, refusal):
    with proxy("", refusal) as (address, _):
        run = probe({"all_proxy": address}, url=f"{scheme}://model.invalid")
    assert run.code == 64, run.output
    assert f"the proxy {address}, from all_proxy" in run.stderr
    assert refusal[:3] in run.stderr


def test_loopback_goes_direct_unless_the_plan_names_the_proxy(sim, probe):
    with proxy("", "403 Forbidden") as (address, heads):
        assert probe({"http_proxy": address}, url=sim()).code == 0
        assert heads == []
        assert probe(url=sim(), proxy=address).code == 64


def test_a_client_certificate_is_shown_and_its_lack_explained(sim, probe, tmp_path):
    own = tmp_path / "own"
    own.mkdir()
    certificate(own, "client", "DNS")
    locking = "openssl pkey -in key.pem -aes128 -passout pass:sesame -out locked.pem"
    subprocess.run(locking.split(), cwd=own, check=True)
    tls = certificate(tmp_path, "127.0.0.1")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(own / "ca.pem")
    with gateway(sim(), tls=tls) as server:
        trusting = {"url": server.url, "ca_file": "ca.pem"}
        shown = trusting | {"client_cert": "own/ca.pem", "client_key": "own/locked.pem"}
        without, locked = probe(**trusting), probe(**shown)
        run = probe({"SHAKEDOWN_CLIENT_KEY_PASSWORD": "sesame"}, **shown)
    assert run.code == 0, run.output
    assert (without.code, locked.code) == (64, 64)
    assert "client_cert" in without.stderr
    assert "SHAKEDOWN_CLIENT_KEY_PASSWORD" in locked.stderr


def test_ipv6(sim, probe):
    upstream = ("127.0.0.1", port_of(sim()))

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(upstream) as far:
                relay(self.request, far)

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6

    try:
        server = Server(("::1", 0), Handler)
    except OSError:
        pytest.skip("this host has no IPv6 loopback")
    with serving(server):
        run = probe(url=f"http://[::1]:{server.server_address[1]}")
    assert run.code == 0, run.output


def test_a_redirect_takes_the_key_nowhere(sim, probe):
    with gateway(sim()) as elsewhere:

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.send_response(307)
                self.send_header("Location", elsewhere.url + self.path)
                self.end_headers()

            def do_POST(self):
                self.do_GET()

        with serving(http.server.HTTPServer(("127.0.0.1", 0), Handler)) as server:
            url = f"http://127.0.0.1:{server.server_port}"
            run = probe({"SHAKEDOWN_NEW_API_KEY": "sk-0123456789"}, url=url)
    assert (run.code, elsewhere.calls) == (64, [])
    assert "Redirects are not followed" in run.stderr
