"""Discord's REST API for one bot, with a server's channel and the owner's direct messages."""

import copy
import math
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import unquote

from .chat_api import ApiError, ApiResponse, ChatApi, Limit, query_of
from .chats import Chat, Person, Post, Receipt, Written, with_owner
from .inbox import channel_table
from .server import Json, Request
from .webhooks import SECRET, length, unescape_markdown

TOKEN = f"MTIzNDU2.{SECRET}.{SECRET}"
BOT, GUILD = "1100000000000000001", "1100000000000000002"
USERS = {Person.OWNER: "1100000000000000003", Person.STRANGER: "1100000000000000004"}
CHANNEL, DIRECT = "1100000000000000005", "1100000000000000006"
EPOCH_MS = 1_420_070_400_000
# A message's `type`, a reference's `type`, and flags of a message and of an application.
REPLY, FORWARD, HAS_SNAPSHOT, MESSAGE_CONTENT_INTENT = 19, 1, 1 << 14, 1 << 19
# Add Reactions, View Channel, Send Messages, Embed Links and Read Message History.
PERMISSIONS = 1 << 6 | 1 << 10 | 1 << 11 | 1 << 14 | 1 << 16

GLOBAL = Limit(50, 1)
# Discord tells a route's limit only in its headers. These are the figures that its users report.
USUAL, REACTIONS = Limit(5, 5, is_published=False), Limit(1, 0.25, is_published=False)
MESSAGES = r"/channels/(\d+)/messages"


def error(status: int, code: int, message: str) -> ApiError:
    return ApiError(ApiResponse(status, {"code": code, "message": message}))


def invalid(field: str) -> ApiError:
    return ApiError(ApiResponse(400, {"code": 50035, "message": "Invalid Form Body", "errors": {field: {}}}))


def rate_limited(wait: float, is_global: bool) -> ApiResponse:
    body = {"message": "You are being rate limited.", "retry_after": round(wait + 0.001, 3)}
    headers = {"retry-after": str(math.ceil(wait)), "x-ratelimit-scope": "global" if is_global else "user"}
    return ApiResponse(429, body | {"global": is_global}, headers)


def user(user_id: str) -> Json:
    if user_id == BOT:
        return {"id": BOT, "username": "bot", "bot": True}
    return {"id": user_id, "username": next(who.value for who in USERS if USERS[who] == user_id)}


def embedded_texts(message: Json) -> list[tuple[str, int]]:
    """Each text in the embeds, with its limit."""
    texts = []
    for embed in message["embeds"]:
        texts += [(embed.get("author", {}).get("name", ""), 256), (embed.get("title", ""), 256)]
        texts.append((embed.get("description", ""), 4096))
        for field in embed.get("fields", []):
            texts += [(field["name"], 256), (field["value"], 1024)]
        texts.append((embed.get("footer", {}).get("text", ""), 2048))
    return texts


def validate(message: Json) -> None:
    texts = embedded_texts(message)
    if not message["content"].strip() and not any(text for text, _ in texts):
        raise error(400, 50006, "Cannot send an empty message")
    if length(message["content"]) > 2000:
        raise invalid("content")
    if len(message["embeds"]) > 10 or any(len(embed.get("fields", [])) > 25 for embed in message["embeds"]):
        raise invalid("embeds")
    if any(length(text) > room for text, room in texts) or sum(length(text) for text, _ in texts) > 6000:
        raise invalid("embeds")


def as_shown(message: Json) -> str:
    texts = [message["content"], *(text for text, _ in embedded_texts(message))]
    marked = "\n".join(text for text in texts if text)
    return unescape_markdown(re.sub(r"(?<!\\)\*\*|```\n|\n```", "", marked))


def page_size(query: Json, default: int) -> int:
    size = int(query.get("limit", default))
    if not 1 <= size <= 100:
        raise invalid("limit")
    return size


class DiscordBot(Chat, ChatApi):
    def __init__(self) -> None:
        self.has_message_content_intent = True
        # Each channel's messages by their id, the oldest first.
        self._messages: dict[str, dict[str, Json]] = {CHANNEL: {}, DIRECT: {}}
        # Who has reacted, by message and emoji.
        self._reactions: dict[str, dict[str, list[str]]] = {}
        self._nonces: dict[str, Json] = {}
        self._last_id = 0
        self._routes: list[tuple[str, str, Callable[..., object]]] = [
            ("GET", "/users/@me", self._get_user),
            ("POST", "/users/@me/channels", self._open_direct_messages),
            ("GET", "(?:/oauth2)?/applications/@me", self._get_application),
            ("GET", f"/guilds/{GUILD}/members/{BOT}", self._get_member),
            ("GET", f"/guilds/{GUILD}/roles", self._list_roles),
            ("GET", r"/channels/(\d+)", self._get_channel),
            ("GET", MESSAGES, self._list_messages),
            ("POST", MESSAGES, self._create_message),
            ("GET", rf"{MESSAGES}/(\d+)", self._get_message),
            ("PATCH", rf"{MESSAGES}/(\d+)", self._edit_message),
            ("PUT", rf"{MESSAGES}/(\d+)/reactions/([^/]+)/@me", self._create_reaction),
            ("GET", rf"{MESSAGES}/(\d+)/reactions/([^/]+)", self._list_reactors),
        ]
        Chat.__init__(self)
        ChatApi.__init__(self)

    def channel(self, **settings: str | bool) -> str:
        owner = USERS[Person.OWNER]
        where = {"user_id": owner} if self.is_private else {"channel": CHANNEL}
        settings = {**where, **with_owner(settings, owner)}
        return channel_table("phone", "discord-bot", server=self.address, token=TOKEN, **settings)

    def reply(self, alert: Post | None, text: str, who: Person = Person.OWNER) -> Written:
        with self.changed:
            message = self._add(self._here(), USERS[who], {"content": text}, alert.id if alert else None)
            return Written(message["id"], message["id"], len(self.receipts))

    def edit(self, message: Written, text: str) -> None:
        with self.changed:
            edit = {"content": text, "edited_timestamp": datetime.now(UTC).isoformat()}
            self._messages[self._here()][message.id] |= edit

    def forward(self, text: str) -> None:
        with self.changed:
            fields = {
                "flags": HAS_SNAPSHOT,
                "message_reference": {"type": FORWARD, "channel_id": GUILD, "message_id": self._new_id()},
                "message_snapshots": [{"message": {"type": 0, "content": text}}],
            }
            self._add(self._here(), USERS[Person.OWNER], fields, None)

    def send_press(self, alert: Post, value: str, who: Person) -> None:
        with self.changed:
            self._react(alert.id, value, USERS[who])

    def answer(self, request: Request) -> ApiResponse:
        if not request.headers.get("user-agent", "").startswith("DiscordBot ("):
            raise error(403, 40333, "internal network error")
        if request.headers.get("authorization") != f"Bot {TOKEN}":
            raise error(401, 0, "401: Unauthorized")
        for method, pattern, handle in self._routes:
            found = re.fullmatch(f"/api/v10{pattern}", unquote(request.path))
            if found and method == request.method:
                return self._call(request, handle, found.groups())
        raise error(404, 0, "404: Not Found")

    def _call(self, request: Request, handle: Callable[..., object], names: tuple[str, ...]) -> ApiResponse:
        route = handle.__name__.lstrip("_")
        self.calls[route].append(time.time())
        if wait := self.take("all routes", GLOBAL):
            return rate_limited(wait, is_global=True)
        if names and names[0] not in self._messages:
            raise error(404, 10003, "Unknown Channel")
        if len(names) > 1 and names[1] not in self._messages[names[0]]:
            raise error(404, 10008, "Unknown Message")
        # Each channel has its own count for a route.
        bucket, limit = " ".join([route, *names[:1]]), REACTIONS if request.method == "PUT" else USUAL
        if wait := self.take(bucket, limit):
            response = rate_limited(wait, is_global=False)
        else:
            result = handle(query_of(request) if request.method == "GET" else request.body, *names)
            response = ApiResponse(204 if result is None else 200, copy.deepcopy(result))
        remaining, reset_after = self.room_in(bucket, limit)
        response.headers |= {
            "x-ratelimit-bucket": route,
            "x-ratelimit-limit": str(limit.calls),
            "x-ratelimit-remaining": str(remaining),
            "x-ratelimit-reset": f"{time.time() + reset_after + 0.001:.3f}",
            "x-ratelimit-reset-after": f"{reset_after + 0.001:.3f}",
        }
        return response

    def _get_user(self, _: Json) -> Json:
        return user(BOT)

    def _get_application(self, _: Json) -> Json:
        flags = MESSAGE_CONTENT_INTENT if self.has_message_content_intent else 0
        return {"id": BOT, "name": "bot", "flags": flags, "owner": user(USERS[Person.OWNER])}

    def _get_member(self, _: Json) -> Json:
        return {"user": user(BOT), "roles": []}

    def _list_roles(self, _: Json) -> list[Json]:
        return [{"id": GUILD, "name": "@everyone", "permissions": str(PERMISSIONS)}]

    def _open_direct_messages(self, body: Json) -> Json:
        if str(body["recipient_id"]) != USERS[Person.OWNER]:
            raise error(400, 50033, "Invalid Recipient(s)")
        return self._get_channel({}, DIRECT)

    def _get_channel(self, _: Json, channel: str) -> Json:
        last = {"id": channel, "last_message_id": next(reversed(self._messages[channel]), None)}
        if channel == DIRECT:
            return {**last, "type": 1, "recipients": [user(USERS[Person.OWNER])]}
        return {**last, "type": 0, "guild_id": GUILD, "name": "alerts", "permission_overwrites": []}

    def _list_messages(self, query: Json, channel: str) -> list[Json]:
        size, ids = page_size(query, 50), list(self._messages[channel])
        if "around" in query or ("after" in query and "before" in query):
            raise invalid("before")
        if "after" in query:
            ids = [found for found in ids if int(found) > int(query["after"])][:size]
        else:
            ids = [found for found in ids if int(found) < int(query.get("before", 1 << 64))][-size:]
        return [self._get_message({}, channel, found) for found in reversed(ids)]

    def _get_message(self, _: Json, channel: str, message_id: str) -> Json:
        message = dict(self._messages[channel][message_id])
        if message["type"] == REPLY:
            message["referenced_message"] = self._messages[channel][
                message["message_reference"]["message_id"]
            ]
        if reactions := self._reactions.get(message_id):
            message["reactions"] = [
                {
                    "emoji": {"id": None, "name": emoji},
                    "count": len(users),
                    "count_details": {"burst": 0, "normal": len(users)},
                    "me": BOT in users,
                }
                for emoji, users in reactions.items()
            ]
        is_for_bot = channel == DIRECT or user(BOT) in (message["author"], *message["mentions"])
        if not is_for_bot and not self.has_message_content_intent:
            message["content"] = ""
        return message

    def _create_message(self, body: Json, channel: str) -> Json:
        fields = {"content": body.get("content", ""), "embeds": body.get("embeds", [])}
        validate(fields)
        nonce = str(body.get("nonce", ""))
        if len(nonce) > 25:
            raise invalid("nonce")
        if nonce and body.get("enforce_nonce") and nonce in self._nonces:
            return self._nonces[nonce]
        reference = body.get("message_reference", {})
        parent = self._messages[channel].get(str(reference.get("message_id")))
        if reference and not parent and reference.get("fail_if_not_exists", True):
            raise invalid("message_reference")
        message = self._add(channel, BOT, fields, parent["id"] if parent else None)
        self._nonces[nonce] = message
        if parent and not fields["embeds"]:
            self.receipts.append(Receipt(as_shown(message), parent["id"]))
        else:
            self.note_alert(message["id"], as_shown(message))
        return message

    def _edit_message(self, body: Json, channel: str, message_id: str) -> Json:
        message = self._messages[channel][message_id]
        if message["author"]["id"] != BOT:
            raise error(403, 50005, "Cannot edit a message authored by another user")
        changes: Json = {key: body[key] for key in ("content", "embeds") if key in body}
        validate(message | changes)
        message |= {**changes, "edited_timestamp": datetime.now(UTC).isoformat()}
        self.note_edit(message_id, as_shown(message))
        return message

    def _create_reaction(self, _: Json, channel: str, message_id: str, emoji: str) -> None:
        if emoji.isascii():
            raise error(400, 10014, "Unknown Emoji")
        if len({*self._reactions.get(message_id, {}), emoji}) > 20:
            raise error(403, 30010, "Maximum number of reactions reached (20)")
        self._react(message_id, emoji, BOT)
        self.note_sign(message_id, emoji, emoji)

    def _list_reactors(self, query: Json, channel: str, message_id: str, emoji: str) -> list[Json]:
        # Type 1 asks for super reactions, which nobody here gives.
        users = [] if query.get("type") == "1" else self._reactions.get(message_id, {}).get(emoji, [])
        later = sorted(found for found in users if int(found) > int(query.get("after", 0)))
        return [user(found) for found in later[: page_size(query, 25)]]

    def _here(self) -> str:
        return DIRECT if self.is_private else CHANNEL

    def _new_id(self) -> str:
        """An id holds the time at which it was made."""
        self._last_id = max(self._last_id + 1, (time.time_ns() // 10**6 - EPOCH_MS) << 22)
        return str(self._last_id)

    def _add(self, channel: str, author: str, fields: Json, in_reply_to: str | None) -> Json:
        message: Json = {
            "id": self._new_id(),
            "type": 0,
            "channel_id": channel,
            "author": user(author),
            "content": "",
            "embeds": [],
            "attachments": [],
            "mentions": [],
            "flags": 0,
            "timestamp": datetime.now(UTC).isoformat(),
            "edited_timestamp": None,
            **fields,
        }
        if in_reply_to:
            message["type"] = REPLY
            message["message_reference"] = {"type": 0, "channel_id": channel, "message_id": in_reply_to}
            message["mentions"] = [self._messages[channel][in_reply_to]["author"]]
        self._messages[channel][message["id"]] = message
        return message

    def _react(self, message_id: str, emoji: str, user_id: str) -> None:
        users = self._reactions.setdefault(message_id, {}).setdefault(emoji, [])
        if user_id not in users:
            users.append(user_id)
