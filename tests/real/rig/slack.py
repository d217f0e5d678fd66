"""Slack's Web API for one app in one workspace, with a channel and the owner's direct messages."""

import json
import math
import re
import time
from collections.abc import Callable

from .chat_api import ApiError, ApiResponse, ChatApi, Limit, has_json, query_of
from .chats import NO, NUMBERS, YES, Chat, Person, Post, Receipt, Written, with_owner
from .inbox import channel_table
from .server import Json, Request
from .webhooks import SECRET, is_valid_block, length, texts_of

TOKEN = f"xoxb-{SECRET}"
BOT, BOT_ID = "U0B0TUSER01", "B0B0T000001"
USERS = {Person.OWNER: "U0OWNER0001", Person.STRANGER: "U0STRANGER1"}
CHANNEL, DIRECT = "C0123456789", "D0123456789"

TIER_3 = Limit(50, 60)
# Slack takes one post a second in a channel, and bursts of a size that it does not state.
POSTS = Limit(10, 10, is_published=False)
# Each method's limit and scope. The scope for reading depends on the conversation.
METHODS = {
    "auth.test": (Limit(100, 60), ""),
    "chat.postMessage": (POSTS, "chat:write"),
    "chat.update": (TIER_3, "chat:write"),
    "conversations.open": (TIER_3, "im:write"),
    "conversations.history": (TIER_3, ""),
    "conversations.replies": (TIER_3, ""),
    "reactions.add": (TIER_3, "reactions:write"),
    "reactions.get": (TIER_3, "reactions:read"),
}
READ_ONLY = ("conversations.history", "conversations.replies", "reactions.get")
HISTORY_SCOPES = {CHANNEL: "channels:history", DIRECT: "im:history"}
NUMBER_NAMES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
EMOJI = {"white_check_mark": YES, "x": NO, **dict(zip(NUMBER_NAMES, NUMBERS, strict=True))}


def error(word: str, is_breach: bool = True) -> ApiError:
    return ApiError(ApiResponse(200, {"ok": False, "error": word}), is_breach)


def as_stored(typed: str) -> str:
    """What Slack makes of a person's text: three characters are escaped, and addresses become links."""

    def link(found: re.Match[str]) -> str:
        address = found[0]
        if "://" in address:
            return f"<{address}>"
        return f"<{'mailto:' if '@' in address else 'http://'}{address}|{address}>"

    escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"https?://\S*[\w/]|(?:[\w.]+@)?[\w.-]+\.(?:com|org|net)\b", link, escaped)


def as_shown(message: Json) -> str:
    """Blocks hide a message's `text`."""
    texts = [text for block in message.get("blocks", []) for text in texts_of(block)] or [message["text"]]
    shown = "\n".join(texts).replace("```", "")
    return shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def is_true(value: object) -> bool:
    return value in (True, "true", "1")


def microseconds(stamp: str) -> int:
    seconds, _, fraction = stamp.partition(".")
    return int(seconds + fraction.ljust(6, "0")[:6])


def content_of(arguments: Json) -> Json:
    """The text and blocks of a post or an edit."""
    text, blocks = arguments.get("text", ""), arguments.get("blocks", [])
    if isinstance(blocks, str):
        blocks = json.loads(blocks)
    if not text and not blocks:
        raise error("no_text")
    # A longer post would be split or cut, and a longer edit fails.
    if length(text) > 4000:
        raise error("msg_too_long")
    if len(blocks) > 50 or not all(map(is_valid_block, blocks)):
        raise error("invalid_blocks")
    return {"text": text, "blocks": blocks} if blocks else {"text": text}


def in_range(messages: list[Json], arguments: Json) -> list[Json]:
    bounds = {"oldest": "0", "latest": "9999999999"}
    for name in bounds:
        bounds[name] = arguments.get(name) or bounds[name]
        if not re.fullmatch(r"\d+(\.\d+)?", bounds[name]):
            raise error(f"invalid_ts_{name}")
    slack = int(is_true(arguments.get("inclusive")))
    oldest, latest = microseconds(bounds["oldest"]) - slack, microseconds(bounds["latest"]) + slack
    return [message for message in messages if oldest < microseconds(message["ts"]) < latest]


class SlackBot(Chat, ChatApi):
    def __init__(self) -> None:
        self.scopes = {scope for _, scope in METHODS.values() if scope} | set(HISTORY_SCOPES.values())
        # Each conversation's messages by their `ts`, the oldest first.
        self._messages: dict[str, dict[str, Json]] = {CHANNEL: {}, DIRECT: {}}
        self._last_stamp = 0
        Chat.__init__(self)
        ChatApi.__init__(self)

    def channel(self, **settings: str | bool) -> str:
        owner = USERS[Person.OWNER]
        settings = {"channel": owner if self.is_private else CHANNEL, **with_owner(settings, owner)}
        return channel_table("phone", "slack-bot", server=self.address, token=TOKEN, **settings)

    def reply(self, alert: Post | None, text: str, who: Person = Person.OWNER) -> Written:
        with self.changed:
            fields = {"user": USERS[who], "text": as_stored(text)}
            message = self._add(self._here(), fields, alert.id if alert else None)
            return Written(message["ts"], message.get("thread_ts", ""), len(self.receipts))

    def edit(self, message: Written, text: str) -> None:
        with self.changed:
            edited = {"user": USERS[Person.OWNER], "ts": self._stamp()}
            self._messages[self._here()][message.id] |= {"text": as_stored(text), "edited": edited}

    def forward(self, text: str) -> None:
        shared = {"is_share": True, "author_id": USERS[Person.STRANGER], "text": as_stored(text)}
        with self.changed:
            self._add(self._here(), {"user": USERS[Person.OWNER], "text": "", "attachments": [shared]}, None)

    def send_press(self, alert: Post, value: str, who: Person) -> None:
        with self.changed:
            self._react(self._messages[self._here()][alert.id], value, USERS[who])

    def answer(self, request: Request) -> ApiResponse:
        method = request.path.removeprefix("/api/")
        if method not in METHODS:
            raise error("unknown_method")
        self.calls[method].append(time.time())
        # Only methods that write take JSON, and only with the token in the header.
        ignores_body = has_json(request.headers) and method in READ_ONLY
        arguments = query_of(request) | ({} if ignores_body else request.body)
        in_form = None if has_json(request.headers) else request.body.get("token")
        token = request.headers.get("authorization", "").removeprefix("Bearer ") or in_form
        if token != TOKEN:
            raise error("invalid_auth" if token else "not_authed")
        limit, scope = METHODS[method]
        if wait := self.take(method, limit):
            refusal = {"ok": False, "error": "ratelimited"}
            return ApiResponse(429, refusal, {"retry-after": str(math.ceil(wait))})
        if scope:
            self._require(scope)
        handle: Callable[[Json], Json] = getattr(self, f"_{method.replace('.', '_').lower()}")
        # The copy is made under the lock, as the answer is written without it.
        result = json.loads(json.dumps(handle(arguments)))
        return ApiResponse(200, {"ok": True, **result}, {"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def _auth_test(self, _: Json) -> Json:
        return {"team": "Shop", "team_id": "T0123456789", "user": "bot", "user_id": BOT, "bot_id": BOT_ID}

    def _conversations_open(self, arguments: Json) -> Json:
        if arguments.get("users") != USERS[Person.OWNER] and arguments.get("channel") != DIRECT:
            raise error("user_not_found")
        return {"channel": {"id": DIRECT}}

    def _chat_postmessage(self, arguments: Json) -> Json:
        # Only this method takes a member's ID for their direct messages.
        is_member = arguments.get("channel") == USERS[Person.OWNER]
        channel = DIRECT if is_member else self._conversation(arguments)
        parent = arguments.get("thread_ts")
        if parent and parent not in self._messages[channel]:
            raise error("thread_not_found")
        message = self._add(channel, {"user": BOT, "bot_id": BOT_ID, **content_of(arguments)}, parent)
        if parent and is_true(arguments.get("reply_broadcast")):
            message["subtype"] = "thread_broadcast"
        if any(block["type"] == "header" for block in message.get("blocks", [])):
            self.note_alert(message["ts"], as_shown(message))
        else:
            self.receipts.append(Receipt(as_shown(message), message.get("thread_ts", "")))
        return {"channel": channel, "ts": message["ts"], "message": message}

    def _chat_update(self, arguments: Json) -> Json:
        message = self._message(arguments, "ts")
        if message["user"] != BOT:
            raise error("cant_update_message")
        content = content_of(arguments)
        message.pop("blocks", None)
        message |= {**content, "edited": {"user": BOT_ID, "ts": self._stamp()}}
        self.note_edit(message["ts"], as_shown(message))
        return {"channel": arguments["channel"], "ts": message["ts"], "message": message}

    def _conversations_history(self, arguments: Json) -> Json:
        listed = [
            message
            for message in self._readable(arguments)
            if message.get("thread_ts", message["ts"]) == message["ts"] or "subtype" in message
        ]
        found = in_range(listed, arguments)
        # With only `oldest`, the first page is the one nearest to it. Each page has its newest first.
        goes_forward = arguments.get("oldest") and not arguments.get("latest")
        page = self._page(found if goes_forward else found[::-1], arguments, 100)
        page["messages"].sort(key=lambda message: message["ts"], reverse=True)
        return page

    def _conversations_replies(self, arguments: Json) -> Json:
        messages = self._readable(arguments)
        parent = self._message(arguments, "ts", "thread_not_found")
        replies = [m for m in messages if m.get("thread_ts") == parent["ts"] and m is not parent]
        page = self._page(in_range(replies, arguments), arguments, 1000)
        # The parent leads each page, whatever the range.
        page["messages"].insert(0, parent)
        return page

    def _reactions_add(self, arguments: Json) -> Json:
        message, name = self._message(arguments, "timestamp"), str(arguments.get("name", ""))
        if not re.fullmatch(r"[a-z0-9_+-]+", name):
            raise error("invalid_name")
        self._react(message, name, BOT)
        self.note_sign(message["ts"], EMOJI.get(name, name), name)
        return {}

    def _reactions_get(self, arguments: Json) -> Json:
        message = self._message(arguments, "timestamp")
        return {"type": "message", "channel": arguments["channel"], "message": message}

    def _page(self, messages: list[Json], arguments: Json, default_size: int) -> Json:
        size = min(int(arguments.get("limit") or default_size), 999)
        cursors = [f"next_ts:{message['ts']}".encode().hex() for message in messages]
        cursor = arguments.get("cursor")
        if cursor and cursor not in cursors:
            raise error("invalid_cursor")
        start = cursors.index(cursor) if cursor else 0
        page = {"messages": messages[start : start + size], "has_more": start + size < len(messages)}
        if page["has_more"]:
            page["response_metadata"] = {"next_cursor": cursors[start + size]}
        return page

    def _require(self, scope: str) -> None:
        if scope not in self.scopes:
            refusal = {"ok": False, "error": "missing_scope", "needed": scope}
            raise ApiError(ApiResponse(200, refusal), is_breach=False)

    def _conversation(self, arguments: Json) -> str:
        if "channel" not in arguments:
            raise error("invalid_arguments")
        if arguments["channel"] not in self._messages:
            raise error("channel_not_found")
        return str(arguments["channel"])

    def _readable(self, arguments: Json) -> list[Json]:
        channel = self._conversation(arguments)
        self._require(HISTORY_SCOPES[channel])
        return list(self._messages[channel].values())

    def _message(self, arguments: Json, key: str, if_missing: str = "message_not_found") -> Json:
        messages = self._messages[self._conversation(arguments)]
        if arguments.get(key) not in messages:
            raise error(if_missing)
        return messages[arguments[key]]

    def _here(self) -> str:
        return DIRECT if self.is_private else CHANNEL

    def _stamp(self) -> str:
        self._last_stamp = max(self._last_stamp + 1, time.time_ns() // 1000)
        return f"{self._last_stamp // 10**6}.{self._last_stamp % 10**6:06}"

    def _add(self, channel: str, fields: Json, in_reply_to: str | None) -> Json:
        messages = self._messages[channel]
        message: Json = {"type": "message", "ts": self._stamp(), **fields}
        if in_reply_to:
            # Threads are flat: a reply to a reply joins its parent's thread.
            parent = messages[messages[in_reply_to].get("thread_ts", in_reply_to)]
            message["thread_ts"] = parent["thread_ts"] = parent["ts"]
            parent["reply_count"] = parent.get("reply_count", 0) + 1
            parent["reply_users"] = sorted({*parent.get("reply_users", []), fields["user"]})
            parent["latest_reply"] = message["ts"]
        messages[message["ts"]] = message
        return message

    def _react(self, message: Json, name: str, user: str) -> None:
        reactions = message.setdefault("reactions", [])
        if not any(reaction["name"] == name for reaction in reactions):
            reactions.append({"name": name, "users": [], "count": 0})
        (reaction,) = [reaction for reaction in reactions if reaction["name"] == name]
        if user in reaction["users"]:
            raise error("already_reacted", is_breach=False)
        reaction["users"].append(user)
        reaction["count"] += 1
