"""A program that drives Claude Code over stream-json, as the Agent SDK and the editors do."""

import json
import threading

from .home import Home
from .server import Json
from .waiting import wait_for

STREAMS = ("-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json")


class SdkHost:
    def __init__(self, home: Home, entry_point: str, *arguments: str, shows_dialogs: bool = True) -> None:
        command = ["claude", *STREAMS, "--permission-mode", "default", *arguments]
        if shows_dialogs:
            command += ["--permission-prompt-tool", "stdio"]
        self._child = home.converse(*command, env={"CLAUDE_CODE_ENTRYPOINT": entry_point})
        self.pid = self._child.pid
        # Every line that Claude Code has printed.
        self.messages: list[Json] = []
        self._answered: list[Json] = []
        threading.Thread(target=self._read, daemon=True).start()
        self._send({"type": "control_request", "request_id": "start", "request": {"subtype": "initialize"}})
        wait_for("Claude Code to start", lambda: self._of_type("control_response"))

    def say(self, text: str) -> None:
        self._send({"type": "user", "message": {"role": "user", "content": text}})

    def wait_for_dialog(self) -> Json:
        """The oldest request that has no answer yet."""

        def unanswered() -> list[Json]:
            return [request for request in self._of_type("control_request") if request not in self._answered]

        return wait_for("a request to the host", unanswered)[0]

    def allow(self) -> None:
        self._answer({"behavior": "allow", "updatedInput": self.wait_for_dialog()["request"]["input"]})

    def deny(self) -> None:
        self._answer({"behavior": "deny", "message": "The user said no."})

    def wait_for_turns(self, count: int) -> None:
        wait_for(f"the end of turn {count}", lambda: len(self._of_type("result")) >= count)

    def exit(self) -> None:
        assert self._child.stdin is not None
        self._child.stdin.close()
        wait_for("Claude Code to end", lambda: self._child.poll() is not None)

    def _answer(self, decision: Json) -> None:
        request = self.wait_for_dialog()
        self._answered.append(request)
        response = {"subtype": "success", "request_id": request["request_id"], "response": decision}
        self._send({"type": "control_response", "response": response})

    def _of_type(self, kind: str) -> list[Json]:
        return [message for message in self.messages if message["type"] == kind]

    def _send(self, message: Json) -> None:
        print(json.dumps(message), file=self._child.stdin, flush=True)

    def _read(self) -> None:
        assert self._child.stdout is not None
        for line in self._child.stdout:
            self.messages.append(json.loads(line))
