"""The real ntfy server, and a phone that is subscribed to one topic."""

import contextlib
import json
import socket
import threading
import time
from http.client import HTTPException, HTTPResponse
from urllib.request import urlopen

from . import tools
from .home import Home
from .inbox import Alert, Inbox, channel_table
from .waiting import wait_for

TOPIC = "claude-x7k2m9q4w8r3t6z1b5n0"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Ntfy(Inbox):
    def __init__(self, home: Home) -> None:
        super().__init__()
        listen = f"127.0.0.1:{free_port()}"
        self.address = f"http://{listen}"
        self._button_url = ""
        home.spawn(
            *(tools.installed("conda/bin/ntfy"), "serve", "--config", home.write("ntfy.yml", "")),
            *("--listen-http", listen, "--visitor-request-limit-exempt-hosts", "127.0.0.1"),
        )
        stream = wait_for("ntfy to listen", self._subscribe)
        threading.Thread(target=self._read, args=[stream], daemon=True).start()

    def channel(self, **settings: str | bool) -> str:
        return channel_table("phone", "ntfy", server=self.address, topic=TOPIC, **settings)

    def press(self, token: str) -> None:
        """Posts `token` as the last button seen would."""
        urlopen(self._button_url, token.encode()).close()

    def press_button(self, alert: Alert, label: str) -> None:
        self.press(alert.buttons[label])

    def refusals(self) -> list[str]:
        """What the phone was told about answers that changed nothing."""
        return [alert.body for alert in self.alerts if "changed nothing" in alert.title]

    def _subscribe(self) -> HTTPResponse | None:
        try:
            stream: HTTPResponse = urlopen(f"{self.address}/{TOPIC}/json")
        except OSError:
            return None
        return stream

    def _read(self, stream: HTTPResponse) -> None:
        by_sequence = {}
        # The stream breaks when the test's end stops the server.
        with stream, contextlib.suppress(OSError, HTTPException):
            for event in map(json.loads, stream):
                if event["event"] == "message":
                    alert = Alert(event["title"], event["message"])
                    for action in event.get("actions", []):
                        alert.buttons[action["label"]], self._button_url = action["body"], action["url"]
                    by_sequence[event.get("sequence_id")] = alert
                    self.alerts.append(alert)
                elif event["event"] == "message_clear":
                    by_sequence[event["sequence_id"]].withdrawn_at = time.time()
