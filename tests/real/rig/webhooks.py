"""Slack and Discord webhooks that keep their documented limits and give their documented errors."""

import html
import re
import time

from .inbox import Alert, Inbox, channel_table
from .server import Json, MockServer, Request, Response

SECRET = "aB3dE5fG7hJ9kL1m"


def length(text: str) -> int:
    """In UTF-16 units, the strictest reading of "characters"."""
    return len(text.encode("utf-16-le")) // 2


def texts_of(block: Json) -> list[str]:
    objects = [block["text"]] if "text" in block else block.get("elements") or block.get("fields", [])
    return [text_object["text"] for text_object in objects]


def is_valid_block(block: Json) -> bool:
    room = 150 if block["type"] == "header" else 2000 if "fields" in block else 3000
    return 1 <= len(texts_of(block)) <= 10 and all(1 <= length(text) <= room for text in texts_of(block))


class Slack(Inbox, MockServer):
    def __init__(self) -> None:
        Inbox.__init__(self)
        MockServer.__init__(self)
        self.url = f"{self.address}/services/T1/B1/{SECRET}"
        self.revoked = False

    def channel(self) -> str:
        return channel_table("slack", "slack", url=self.url)

    def answer(self, request: Request) -> Response:
        preview, blocks = request.body.get("text", ""), request.body.get("blocks", [])
        if self.revoked or self.address + request.path != self.url:
            return Response(404, "no_service", "text/plain")
        if not preview:
            return Response(400, "no_text", "text/plain")
        if len(blocks) > 50 or not all(map(is_valid_block, blocks)):
            return Response(400, "invalid_blocks", "text/plain")
        body = "\n".join(text for block in blocks for text in texts_of(block))
        self.alerts.append(Alert(html.unescape(preview.splitlines()[0]), html.unescape(body)))
        return Response(200, "ok", "text/plain")


def unescape_markdown(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def discord_error(status: int, code: int, message: str) -> Response:
    return Response(status, {"code": code, "message": message})


class Discord(Inbox, MockServer):
    def __init__(self) -> None:
        Inbox.__init__(self)
        MockServer.__init__(self)
        self.url = f"{self.address}/api/webhooks/1234/{SECRET}"

    def channel(self) -> str:
        return channel_table("discord", "discord", url=self.url)

    def answer(self, request: Request) -> Response:
        webhook, _, edited = (self.address + request.path).partition("/messages/")
        content, embeds = request.body.get("content", ""), request.body.get("embeds", [])
        parts = [(embed.get("title", ""), 256) for embed in embeds]
        parts += [(embed.get("description", ""), 4096) for embed in embeds]
        parts += [(embed.get("footer", {}).get("text", ""), 2048) for embed in embeds]
        body = "\n".join(text for text, _ in parts if text)
        if webhook != self.url:
            return discord_error(404, 10015, "Unknown Webhook")
        if "user-agent" not in request.headers:
            return discord_error(403, 40333, "internal network error")
        if not content and not body:
            return discord_error(400, 50006, "Cannot send an empty message")
        if len(embeds) > 10 or any(
            length(text) > room for text, room in [*parts, (content, 2000), (body, 6000)]
        ):
            return discord_error(400, 50035, "Invalid Form Body")
        if edited:
            self.alerts[int(edited)].withdrawn_at = time.time()
            return Response(200, {"id": edited})
        self.alerts.append(Alert(unescape_markdown(content), unescape_markdown(body)))
        return (
            Response(200, {"id": str(len(self.alerts) - 1)})
            if "wait=true" in request.query
            else Response(204, "")
        )
