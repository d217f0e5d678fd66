"""The HTTP server under every mock."""

import contextlib
import json
import select
import socket
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
# The status, the headers and the body.
RawResponse = tuple[int, dict[str, str], str]


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: Json
    connection: socket.socket

    def is_connected(self) -> bool:
        """A client that has sent its request makes the socket readable only by leaving."""
        return not select.select([self.connection], [], [], 0)[0]


@dataclass
class Response:
    status: int
    body: Json | str
    content_type: str = "application/json"


class LoopbackServer:
    """Serves `respond` on a free loopback port."""

    def __init__(self) -> None:
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, format: str, *args: object) -> None:
                pass

            def serve(self) -> None:
                sent = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
                status, headers, text = respond(self, sent)
                body = text.encode()
                # A client may have left during a long poll.
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in (headers | {"content-length": str(len(body))}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def respond(self, http: BaseHTTPRequestHandler, sent: str) -> RawResponse:
        raise NotImplementedError

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class MockServer(LoopbackServer):
    """Serves `answer`, which takes JSON."""

    def respond(self, http: BaseHTTPRequestHandler, sent: str) -> RawResponse:
        path, _, query = http.path.partition("?")
        request = Request(http.command, path, query, http.headers, json.loads(sent or "{}"), http.connection)
        response = self.answer(request)
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        return response.status, {"content-type": response.content_type}, text

    def answer(self, request: Request) -> Response:
        raise NotImplementedError
