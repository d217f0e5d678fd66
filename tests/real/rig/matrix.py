"""The real Synapse, and a room on it with a bot, the owner and a stranger."""

import contextlib
import json
import shutil
import subprocess
import tempfile
import threading
import uuid
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from . import tools
from .chats import Chat, Person, Post, Receipt, Written, with_owner
from .inbox import channel_table
from .ntfy import free_port
from .server import Json
from .waiting import PATIENCE, wait_for

# By default Synapse takes a message every 5 s after the first ten, and the tests write faster than people.
RELAXED = {"per_second": 1000, "burst_count": 1000}


class Synapse:
    """It takes seconds to start, so the tests of one worker share it."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="synapse"))
        port = free_port()
        self.address = f"http://127.0.0.1:{port}"
        listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        # JSON is YAML. With no key servers and no federation it talks to nobody else.
        config = {
            "server_name": "localhost",
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "signing_key_path": "signing.key",
            "macaroon_secret_key": "test",
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "rc_message": RELAXED,
            "rc_registration": RELAXED,
            "listeners": [{**listener, "resources": [{"names": ["client"]}]}],
        }
        (self._folder / "homeserver.yaml").write_text(json.dumps(config))
        self._start("--generate-keys").wait()
        self._process = self._start()
        wait_for("Synapse to listen", self._listens, 2 * PATIENCE)

    def call(self, method: str, path: str, token: str = "", body: Json | None = None) -> Json:
        data = None if body is None else json.dumps(body).encode()
        headers = {"authorization": f"Bearer {token}"} if token else {}
        request = Request(f"{self.address}/_matrix/client/{path}", data, headers, method=method)
        with urlopen(request, timeout=PATIENCE) as response:
            return dict(json.load(response))

    def register(self, role: str) -> "Account":
        account = {"username": f"{role}-{uuid.uuid4().hex[:6]}", "auth": {"type": "m.login.dummy"}}
        made = self.call("POST", "v3/register", body={**account, "password": "test"})
        return Account(made["user_id"], made["access_token"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        python = tools.installed("venv/bin/python")
        return subprocess.Popen(
            [python, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml", *arguments],
            cwd=self._folder,
            env={"HOME": str(self._folder), "PATH": tools.SYSTEM_PATH},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def _listens(self) -> bool:
        with contextlib.suppress(OSError):
            return bool(self.call("GET", "versions"))
        return False


@dataclass
class Account:
    id: str
    token: str


class Matrix(Chat):
    """Each has new accounts and a new room, which it reads as the owner's phone does."""

    def __init__(self, synapse: Synapse) -> None:
        super().__init__()
        self._synapse, self._is_open = synapse, True
        self._bot = synapse.register("bot")
        self._people = {who: synapse.register(who.value) for who in Person}
        self._room = synapse.call("POST", "v3/createRoom", self._bot.token, {"preset": "public_chat"})[
            "room_id"
        ]
        self._join(Person.OWNER)
        threading.Thread(target=self._read, daemon=True).start()

    def channel(self, **settings: str | bool) -> str:
        if not self.is_private:
            self._join(Person.STRANGER)
        settings = {"room": self._room, **with_owner(settings, self._people[Person.OWNER].id)}
        return channel_table(
            "phone", "matrix", server=self._synapse.address, token=self._bot.token, **settings
        )

    def reply(self, alert: Post | None, text: str, who: Person = Person.OWNER) -> Written:
        content: Json = {"msgtype": "m.text", "body": text}
        if alert:
            # Older clients quote what they reply to.
            content["body"] = f"> <{self._bot.id}> {alert.title}\n> {alert.body.splitlines()[0]}\n\n{text}"
            content["m.relates_to"] = {"m.in_reply_to": {"event_id": alert.id}}
        receipts_before = len(self.receipts)
        event_id = self._send(who, "m.room.message", content)
        return Written(event_id, event_id, receipts_before)

    def edit(self, message: Written, text: str) -> None:
        content = {
            "msgtype": "m.text",
            "body": f"* {text}",
            "m.new_content": {"msgtype": "m.text", "body": text},
            "m.relates_to": {"rel_type": "m.replace", "event_id": message.id},
        }
        self._send(Person.OWNER, "m.room.message", content)

    def forward(self, text: str) -> None:
        """Matrix has no mark for a forward: it is a copy that replies to nothing."""
        self.reply(None, text)

    def send_press(self, alert: Post, value: str, who: Person) -> None:
        reaction = {"rel_type": "m.annotation", "event_id": alert.id, "key": value}
        self._send(who, "m.reaction", {"m.relates_to": reaction})

    def close(self) -> None:
        self._is_open = False

    def _join(self, who: Person) -> None:
        self._synapse.call("POST", f"v3/join/{quote(self._room)}", self._people[who].token, {})

    def _send(self, who: Person, kind: str, content: Json) -> str:
        path = f"v3/rooms/{quote(self._room)}/send/{kind}/{uuid.uuid4().hex}"
        return str(self._synapse.call("PUT", path, self._people[who].token, content)["event_id"])

    def _read(self) -> None:
        query = {"timeout": "20000", "filter": json.dumps({"room": {"timeline": {"limit": 100}}})}
        # The last poll breaks when the server stops.
        with contextlib.suppress(OSError, HTTPException):
            while self._is_open:
                news = self._synapse.call(
                    "GET", f"v3/sync?{urlencode(query)}", self._people[Person.OWNER].token
                )
                query["since"] = news["next_batch"]
                room = news.get("rooms", {}).get("join", {}).get(self._room, {})
                for event in room.get("timeline", {}).get("events", []):
                    if event["sender"] == self._bot.id and event["type"] in ("m.room.message", "m.reaction"):
                        self._note(event["event_id"], event["content"])

    def _note(self, event_id: str, content: Json) -> None:
        relation = content.get("m.relates_to", {})
        if relation.get("rel_type") == "m.annotation":
            self.note_sign(relation["event_id"], relation["key"], relation["key"])
        elif relation.get("rel_type") == "m.replace":
            self.note_edit(relation["event_id"], content["m.new_content"]["body"])
        elif "m.in_reply_to" in relation:
            self.receipts.append(Receipt(content["body"], relation["m.in_reply_to"]["event_id"]))
        else:
            self.note_alert(event_id, content["body"])
