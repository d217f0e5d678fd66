"""Loopback servers that answer at once, after 200 ms and never, over HTTP and TLS.

They run in a process of their own, so that they do not share an interpreter lock with the driver.
"""

import multiprocessing
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

DELAYS = {"at once": 0.0, "200 ms": 0.2, "never": 3600.0}
SYSTEM_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")


class Servers:
    def __init__(self, folder: Path) -> None:
        self.roots = make_certificates(folder)
        self._arrival = multiprocessing.RawValue("d", 0.0)
        self.urls: dict[tuple[str, str], str] = {}
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "leaf.pem", folder / "leaf.key")
        servers = []
        for scheme in ("http", "https"):
            for pace, delay in DELAYS.items():
                server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler(delay))
                server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if scheme == "https":
                    server.socket = tls.wrap_socket(server.socket, server_side=True)
                self.urls[scheme, pace] = f"{scheme}://localhost:{server.server_port}"
                servers.append(server)
        self._process = multiprocessing.get_context("fork").Process(
            target=serve, args=(servers,), daemon=True
        )
        self._process.start()

    @property
    def last_arrival(self) -> float:
        """When a whole request last came in, by `time.time`."""
        return float(self._arrival.value)

    def _handler(self, delay: float) -> type[BaseHTTPRequestHandler]:
        arrival = self._arrival

        class Handler(BaseHTTPRequestHandler):
            wbufsize = -1

            def do_POST(self) -> None:
                self.rfile.read(int(self.headers.get("content-length", 0)))
                arrival.value = time.time()
                time.sleep(delay)
                body = b"ok" if self.path.startswith("/services") else b'{"id":"1","event":"message"}'
                self.send_response(200)
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        return Handler


def serve(servers: list[ThreadingHTTPServer]) -> None:
    for server in servers:
        # A client that is killed mid-request is part of the plan.
        server.handle_error = lambda *_: None  # type: ignore[method-assign]
        threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
    threading.Event().wait()


def make_certificates(folder: Path) -> Path:
    """Makes a CA and a certificate for localhost. Gives the system's roots with that CA added."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    leaf = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key"
    for command in (
        f"{new} -subj /CN=bench -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=localhost -keyout leaf.key -out leaf.pem {leaf}",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    roots = folder / "roots.pem"
    roots.write_text(SYSTEM_ROOTS.read_text() + (folder / "ca.pem").read_text())
    return roots
