"""Telegram's Bot API for one bot and one chat. As there, a second reader ends the first one's poll."""

import html
import re
import threading
import time

from .inbox import Alert, Inbox, channel_table
from .server import Json, MockServer, Request, Response
from .webhooks import SECRET, length

TOKEN = f"123456:{SECRET}"
OWNER = 987654321


def accept(result: object) -> Response:
    return Response(200, {"ok": True, "result": result})


def refuse(status: int, description: str) -> Response:
    return Response(status, {"ok": False, "error_code": status, "description": description})


class Telegram(Inbox, MockServer):
    def __init__(self) -> None:
        # How often a reader that was still connected lost its poll to another.
        self.conflicts = 0
        self._updates: list[Json] = []
        self._presses = 0
        self._refusals: list[str] = []
        self._reader: Request | None = None
        self._changed = threading.Condition()
        Inbox.__init__(self)
        MockServer.__init__(self)

    def channel(self, **settings: str | bool) -> str:
        return channel_table("phone", "telegram", server=self.address, token=TOKEN, chat_id=OWNER, **settings)

    def press(self, token: str, user: int = OWNER) -> None:
        with self._changed:
            self._presses += 1
            press = {"id": str(self._presses), "from": {"id": user}, "data": token}
            self._updates.append({"update_id": self._presses, "callback_query": press})
            self._changed.notify_all()

    def refusals(self) -> list[str]:
        """What was shown to those whose press changed nothing."""
        return list(self._refusals)

    def answer(self, request: Request) -> Response:
        bot, method = request.path.strip("/").split("/")
        if bot != f"bot{TOKEN}":
            return refuse(401, "Unauthorized")
        match method:
            case "sendMessage":
                return self._send(request.body)
            case "getUpdates":
                return self._poll(request)
            case "editMessageText":
                self.alerts[request.body["message_id"] - 1].withdrawn_at = time.time()
            case "answerCallbackQuery":
                if request.body.get("show_alert"):
                    self._refusals.append(request.body["text"])
            case _:
                return refuse(404, "Not Found")
        return accept(True)

    def _send(self, message: Json) -> Response:
        text = html.unescape(re.sub("<[^>]*>", "", message["text"]))
        rows = message.get("reply_markup", {}).get("inline_keyboard", [])
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        if message["chat_id"] != OWNER:
            return refuse(400, "Bad Request: chat not found")
        if length(text) > 4096:
            return refuse(400, "Bad Request: message is too long")
        if not all(1 <= len(data.encode()) <= 64 for data in buttons.values()):
            return refuse(400, "Bad Request: BUTTON_DATA_INVALID")
        title, _, body = text.partition("\n")
        with self._changed:
            self.alerts.append(Alert(title, body, buttons))
            return accept({"message_id": len(self.alerts)})

    def _poll(self, request: Request) -> Response:
        with self._changed:
            self.conflicts += self._reader is not None and self._reader.is_connected()
            self._reader = request
            # An offset discards the updates before it, for every reader.
            self._updates = [u for u in self._updates if u["update_id"] >= request.body.get("offset", 0)]
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._updates or self._reader is not request, request.body.get("timeout", 0)
            )
            if self._reader is not request:
                return refuse(409, "Conflict: terminated by other getUpdates request")
            self._reader = None
            return accept(self._updates[: request.body.get("limit", 100)])
