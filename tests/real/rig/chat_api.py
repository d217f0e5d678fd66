"""What the mocks of the chats' APIs share: HTTP, rate limits, and a record of the rules that were broken."""

import contextlib
import json
import socket
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from .server import Json, Request

# A call that was already on its way cannot know of a 429.
IN_FLIGHT_SECONDS = 0.5


@dataclass
class ApiResponse:
    status: int
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Limit:
    calls: int
    seconds: float
    # A client can keep to a published limit. It learns of any other only by meeting it.
    is_published: bool = True


@dataclass
class Window:
    """The calls that count towards one limit."""

    times: deque[float] = field(default_factory=deque)
    refused_at: float | None = None


class ApiError(Exception):
    """Ends a call with the service's own error. It counts as a breach unless no client could avoid it."""

    def __init__(self, response: ApiResponse, is_breach: bool = True) -> None:
        self.response, self.is_breach = response, is_breach


def query_of(request: Request) -> Json:
    return dict(parse_qsl(request.query, keep_blank_values=True))


def has_json(headers: Message) -> bool:
    return headers.get_content_type() == "application/json"


class ChatApi:
    """Serves `answer` on a free loopback port, one call at a time."""

    def __init__(self) -> None:
        self.breaches: list[str] = []
        # The Unix times of the calls of each method or route.
        self.calls: dict[str, list[float]] = defaultdict(list)
        # How many calls got a 429.
        self.throttled = 0
        # Guards all of a mock's state. A long poll waits on it.
        self.changed = threading.Condition()
        self._windows: dict[str, Window] = defaultdict(Window)
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, format: str, *args: object) -> None:
                pass

            def serve(self) -> None:
                sent = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
                response = respond(self.command, self.path, self.headers, sent, self.connection)
                body = b"" if response.body is None else json.dumps(response.body).encode()
                # A client may have left during a long poll.
                with contextlib.suppress(ConnectionError):
                    self.send_response(response.status)
                    headers = {"content-type": "application/json", "content-length": str(len(body))}
                    for name, value in (headers | response.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def answer(self, request: Request) -> ApiResponse:
        raise NotImplementedError

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def take(self, bucket: str, limit: Limit) -> float:
        """Counts a call. Returns 0 if it may pass, and otherwise the seconds to wait."""
        window, now = self._windows[bucket], time.monotonic()
        while window.times and window.times[0] <= now - limit.seconds:
            window.times.popleft()
        if len(window.times) < limit.calls:
            window.times.append(now)
            window.refused_at = None
            return 0
        self.throttled += 1
        if limit.is_published:
            self.breaches.append(f"{bucket}: over {limit.calls} calls in {limit.seconds} s")
        elif window.refused_at is None:
            window.refused_at = now
        elif now - window.refused_at > IN_FLIGHT_SECONDS:
            self.breaches.append(f"{bucket}: called again before the wait of a 429 was over")
        return window.times[0] + limit.seconds - now

    def room_in(self, bucket: str, limit: Limit) -> tuple[int, float]:
        """After `take`: how many calls are left, and the seconds until there is one more."""
        times = self._windows[bucket].times
        return limit.calls - len(times), max(0, times[0] + limit.seconds - time.monotonic())

    def _respond(
        self, method: str, target: str, headers: Message, sent: str, connection: socket.socket
    ) -> ApiResponse:
        path, _, query = target.partition("?")
        with self.changed:
            try:
                body = json.loads(sent or "{}") if has_json(headers) else dict(parse_qsl(sent))
                return self.answer(Request(method, path, query, headers, body, connection))
            except ApiError as error:
                if error.is_breach:
                    self.breaches.append(f"{method} {path}: {error.response.body}")
                return error.response
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                self.breaches.append(f"{method} {path}: malformed ({error!r})")
                return ApiResponse(400, {"message": "Bad Request"})
