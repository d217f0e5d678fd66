"""What the mocks of the chats' APIs share: rate limits, and a record of the rules that were broken."""

import json
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from .server import Json, LoopbackServer, RawResponse, Request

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


class ChatApi(LoopbackServer):
    """Serves `answer`, one call at a time."""

    def __init__(self) -> None:
        self.breaches: list[str] = []
        # The Unix times of the calls of each method or route.
        self.calls: dict[str, list[float]] = defaultdict(list)
        # How many calls got a 429.
        self.throttled = 0
        # Guards all of a mock's state. A long poll waits on it.
        self.changed = threading.Condition()
        self._windows: dict[str, Window] = defaultdict(Window)
        super().__init__()

    def answer(self, request: Request) -> ApiResponse:
        raise NotImplementedError

    def respond(self, http: BaseHTTPRequestHandler, sent: str) -> RawResponse:
        response = self._answer_or_refuse(http, sent)
        text = "" if response.body is None else json.dumps(response.body)
        return response.status, {"content-type": "application/json"} | response.headers, text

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

    def _answer_or_refuse(self, http: BaseHTTPRequestHandler, sent: str) -> ApiResponse:
        method, headers = http.command, http.headers
        path, _, query = http.path.partition("?")
        with self.changed:
            try:
                body = json.loads(sent or "{}") if has_json(headers) else dict(parse_qsl(sent))
                return self.answer(Request(method, path, query, headers, body, http.connection))
            except ApiError as error:
                if error.is_breach:
                    self.breaches.append(f"{method} {path}: {error.response.body}")
                return error.response
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                self.breaches.append(f"{method} {path}: malformed ({error!r})")
                return ApiResponse(400, {"message": "Bad Request"})
