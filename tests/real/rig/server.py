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


class MockServer:
    """Serves `answer` on a free loopback port."""

    def __init__(self) -> None:
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, format: str, *args: Any) -> None:
                pass

            def serve(self) -> None:
                path, _, query = self.path.partition("?")
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                arguments = json.loads(sent or "{}")
                response = answer(
                    Request(self.command, path, query, self.headers, arguments, self.connection)
                )
                body = (
                    response.body if isinstance(response.body, str) else json.dumps(response.body)
                ).encode()
                # A client may have left during a long poll.
                with contextlib.suppress(ConnectionError):
                    self.send_response(response.status)
                    self.send_header("content-type", response.content_type)
                    self.send_header("content-length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PATCH = serve

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def answer(self, request: Request) -> Response:
        raise NotImplementedError

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
