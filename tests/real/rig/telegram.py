"""Telegram's Bot API for one bot. As there, a second reader ends the first one's poll."""

import copy
import html
import json
import math
import re
import time

from .chat_api import ApiError, ApiResponse, ChatApi, Limit, query_of
from .chats import Chat, Person, Post, Receipt, Written
from .inbox import channel_table
from .server import Json, Request
from .webhooks import SECRET, length

BOT = 123456
TOKEN = f"{BOT}:{SECRET}"
OWNER = 987654321
USERS = {Person.OWNER: OWNER, Person.STRANGER: OWNER + 1}
GROUP = -1001234567890
TAGS = "b|strong|i|em|u|ins|s|strike|del|a|code|pre|blockquote|tg-spoiler|span"
# Telegram takes one message a second in a chat, with bursts of a size that it does not state.
MESSAGES = Limit(20, 20, is_published=False)
# This one is published, but each reply that a person writes needs a receipt, so meeting it is no breach.
GROUP_MESSAGES = Limit(20, 60, is_published=False)


def error(status: int, description: str, is_breach: bool = True) -> ApiError:
    body = {"ok": False, "error_code": status, "description": description}
    return ApiError(ApiResponse(status, body), is_breach)


def person(user_id: int) -> Json:
    return {"id": user_id, "is_bot": user_id == BOT, "first_name": f"User {user_id}"}


def chat(chat_id: int) -> Json:
    return {"id": chat_id, "type": "supergroup" if chat_id == GROUP else "private"}


def nested(arguments: Json, name: str) -> Json:
    """In a form or a query, an object is a string of JSON."""
    value = arguments.get(name) or {}
    return dict(json.loads(value) if isinstance(value, str) else value)


def text_of(arguments: Json) -> str:
    text = str(arguments.get("text", ""))
    if arguments.get("parse_mode") == "HTML":
        opened, closed = re.findall(rf"<({TAGS})\b", text), re.findall(rf"</({TAGS})>", text)
        text = re.sub(rf"</?(?:{TAGS})\b[^>]*>", "", text)
        if "<" in text or sorted(opened) != sorted(closed):
            raise error(400, "Bad Request: can't parse entities")
        text = html.unescape(text)
    if not text.strip():
        raise error(400, "Bad Request: message text is empty")
    if length(text) > 4096:
        raise error(400, "Bad Request: message is too long")
    return text


def buttons_of(arguments: Json) -> dict[str, str]:
    rows = nested(arguments, "reply_markup").get("inline_keyboard", [])
    buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
    if not all(1 <= len(data.encode()) <= 64 for data in buttons.values()):
        raise error(400, "Bad Request: BUTTON_DATA_INVALID")
    return buttons


class Telegram(Chat, ChatApi):
    command_prefix = "/"

    def __init__(self) -> None:
        # How often a reader that was still connected lost its poll to another.
        self.conflicts = 0
        self._messages: dict[int, Json] = {}
        self._updates: list[Json] = []
        self._last_update = 0
        # The kinds of update that the bot last asked for. None of them means all.
        self._allowed: list[str] = []
        self._open_presses: set[str] = set()
        self._reader: Request | None = None
        Chat.__init__(self)
        ChatApi.__init__(self)

    def channel(self, **settings: str | bool) -> str:
        # In a private chat, `user_id` is the chat's own.
        where = {"chat_id": OWNER} if self.is_private else {"chat_id": GROUP, "user_id": OWNER}
        return channel_table("phone", "telegram", server=self.address, token=TOKEN, **where, **settings)

    def press(self, token: str, user: int = OWNER) -> None:
        """Sends `token` as a press on the message that offered it or, for a forged one, on the newest."""
        with self.changed:
            offering = [post for post in self._posts.values() if token in post.buttons.values()]
            message = self._messages[int((offering or list(self._posts.values()))[-1].id)]
            press = {"id": str(self._last_update + 1), "from": person(user), "data": token}
            self._open_presses.add(str(press["id"]))
            self._push("callback_query", {**press, "message": message})

    def button(self, alert: Post, label: str) -> str | None:
        # An option of a multiple choice may have a mark before its label.
        return next((data for text, data in alert.buttons.items() if text.endswith(label)), None)

    def send_press(self, alert: Post, value: str, who: Person) -> None:
        self.press(value, USERS[who])

    def reply(self, alert: Post | None, text: str, who: Person = Person.OWNER) -> Written:
        with self.changed:
            message = self._add(self._here(), USERS[who], text, int(alert.id) if alert else None)
            if command := re.match(r"/\w+", text):
                message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
            self._push("message", message)
            return Written(str(message["message_id"]), str(message["message_id"]), len(self.receipts))

    def edit(self, message: Written, text: str) -> None:
        with self.changed:
            self._messages[int(message.id)] |= {"text": text, "edit_date": int(time.time())}
            self._push("edited_message", self._messages[int(message.id)])

    def forward(self, text: str) -> None:
        with self.changed:
            origin = {"type": "user", "date": int(time.time()), "sender_user": person(USERS[Person.STRANGER])}
            self._push("message", self._add(self._here(), OWNER, text, None) | {"forward_origin": origin})

    def answer(self, request: Request) -> ApiResponse:
        bot, method = request.path.strip("/").split("/")
        if bot != f"bot{TOKEN}":
            raise error(401, "Unauthorized")
        self.calls[method].append(time.time())
        arguments = query_of(request) | request.body
        result: object
        match method:
            case "getMe":
                result = {**person(BOT), "username": "shop_bot"}
            case "getChat":
                result = chat(self._chat_id(arguments))
            case "getWebhookInfo":
                result = {"url": "", "pending_update_count": len(self._updates)}
            case "sendMessage":
                result = self._send(arguments)
            case "editMessageText" | "editMessageReplyMarkup":
                result = self._edit(arguments, changes_text=method == "editMessageText")
            case "answerCallbackQuery":
                result = self._answer_press(arguments)
            case "getUpdates":
                result = self._poll(request, arguments)
            case _:
                raise error(404, "Not Found")
        return ApiResponse(200, {"ok": True, "result": copy.deepcopy(result)})

    def _send(self, arguments: Json) -> Json:
        chat_id, text, buttons = self._chat_id(arguments), text_of(arguments), buttons_of(arguments)
        if wait := self.take(f"messages to {chat_id}", GROUP_MESSAGES if chat_id == GROUP else MESSAGES):
            seconds = math.ceil(wait)
            body = {"ok": False, "error_code": 429, "parameters": {"retry_after": seconds}}
            body["description"] = f"Too Many Requests: retry after {seconds}"
            raise ApiError(ApiResponse(429, body), is_breach=False)
        reply = nested(arguments, "reply_parameters")
        parent = int(reply["message_id"]) if reply else None
        if parent and parent not in self._messages:
            if not reply.get("allow_sending_without_reply"):
                raise error(400, "Bad Request: message to be replied not found")
            parent = None
        message = self._add(chat_id, BOT, text, parent)
        if buttons:
            message["reply_markup"] = nested(arguments, "reply_markup")
        if parent:
            self.receipts.append(Receipt(text, str(parent)))
        else:
            self.note_alert(str(message["message_id"]), text, buttons)
        return message

    def _edit(self, arguments: Json, changes_text: bool) -> Json:
        message = self._messages.get(int(arguments["message_id"]))
        if not message or message["chat"]["id"] != self._chat_id(arguments):
            raise error(400, "Bad Request: message to edit not found")
        if message["from"]["id"] != BOT:
            raise error(400, "Bad Request: message can't be edited")
        text, buttons = text_of(arguments) if changes_text else message["text"], buttons_of(arguments)
        if (text, buttons) == (message["text"], buttons_of(message)):
            raise error(400, "Bad Request: message is not modified", is_breach=False)
        message |= {"text": text, "reply_markup": nested(arguments, "reply_markup")}
        self.note_edit(str(message["message_id"]), text)
        return message

    def _answer_press(self, arguments: Json) -> bool:
        if length(arguments.get("text", "")) > 200:
            raise error(400, "Bad Request: MESSAGE_TOO_LONG")
        if arguments["callback_query_id"] not in self._open_presses:
            raise error(400, "Bad Request: query is too old or query ID is invalid", is_breach=False)
        self._open_presses.remove(arguments["callback_query_id"])
        if arguments.get("show_alert"):
            self.receipts.append(Receipt(arguments["text"], "a pop-up"))
        return True

    def _poll(self, request: Request, arguments: Json) -> list[Json]:
        self.conflicts += self._reader is not None and self._reader.is_connected()
        self._reader = request
        self._allowed = arguments.get("allowed_updates", self._allowed)
        # An offset discards the updates before it, for every reader.
        self._updates = [u for u in self._updates if u["update_id"] >= int(arguments.get("offset", 0))]
        self.changed.notify_all()
        self.changed.wait_for(
            lambda: self._updates or self._reader is not request, int(arguments.get("timeout", 0))
        )
        if self._reader is not request:
            raise error(409, "Conflict: terminated by other getUpdates request", is_breach=False)
        self._reader = None
        return self._updates[: min(int(arguments.get("limit", 100)), 100)]

    def _here(self) -> int:
        return OWNER if self.is_private else GROUP

    def _chat_id(self, arguments: Json) -> int:
        if str(arguments["chat_id"]) not in (str(OWNER), str(GROUP)):
            raise error(400, "Bad Request: chat not found")
        return int(arguments["chat_id"])

    def _add(self, chat_id: int, sender: int, text: str, in_reply_to: int | None) -> Json:
        number = len(self._messages) + 1
        message: Json = {"message_id": number, "from": person(sender), "chat": chat(chat_id)}
        message |= {"date": int(time.time()), "text": text}
        if in_reply_to:
            parent = dict(self._messages[in_reply_to])
            parent.pop("reply_to_message", None)
            message["reply_to_message"] = parent
        self._messages[number] = message
        return message

    def _push(self, kind: str, content: Json) -> None:
        if self._allowed and kind not in self._allowed:
            return
        self._last_update += 1
        self._updates.append({"update_id": self._last_update, kind: copy.deepcopy(content)})
        self.changed.notify_all()
