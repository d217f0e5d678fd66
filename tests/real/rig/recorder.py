"""Records the hooks and status files of every session of one user, and what the person did."""

import json
import os
import re
import sys
import threading
import time
from pathlib import Path

from .home import Home
from .server import Json
from .waiting import PATIENCE, wait_for

# The events that `hookhail install` registers by default.
EVENTS = (
    *("Notification", "Stop", "SubagentStop", "StopFailure", "PermissionRequest", "Elicitation"),
    *("ElicitationResult", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("Interrupt", "SessionStart", "SessionEnd"),
)
PRIVATE_NAME = re.compile("token|sock|key|auth|secret", re.IGNORECASE)


def without_private(values: Json) -> Json:
    return {name: value for name, value in values.items() if not PRIVATE_NAME.search(name)}


class Recorder:
    def __init__(self, home: Home) -> None:
        self._home, self._log = home, home.write("hooks.jsonl", "")
        self._epoch_ms = int(time.time() * 1000)
        self._moments: list[Json] = []
        self._stopped = threading.Event()
        self._rig_variables = set(home.env)
        # Records the JSON on its standard input, as a hook or in a pipe.
        self.command = [
            sys.executable,
            "-IS",
            str(Path(__file__).with_name("recording_hook.py")),
            str(self._log),
        ]
        self.hook = {"type": "command", "command": self.command[0], "args": self.command[1:]}
        for event in EVENTS:
            home.add_hook(event, self.hook)
        self._poller = threading.Thread(target=self._poll_files, daemon=True)
        self._poller.start()

    def user(self, did: str) -> None:
        self._moments.append({"t": time.time(), "user": did})

    def hooks(self, event: str | None = None, *words: str) -> list[Json]:
        """The hook calls so far, or those of `event` whose payload holds all of `words`."""
        found = []
        for line in self._log.read_text().split("\n")[:-1]:
            call = json.loads(line)
            text = json.dumps(call["payload"])
            if event in (None, call["payload"]["hook_event_name"]) and all(word in text for word in words):
                found.append(call)
        return found

    def wait_for(self, event: str, *words: str, count: int = 1, timeout: float = PATIENCE) -> Json:
        """Call number `count` of `event` whose payload holds all of `words`."""
        return wait_for(f"{event} {words}", lambda: self.hooks(event, *words)[count - 1 :], timeout)[0]

    def stop(self) -> None:
        self._stopped.set()
        self._poller.join()

    def save(self, path: Path) -> None:
        """Ends the recording and writes it, as if the user's home were /home/dev."""
        self.stop()
        lines = [json.dumps({"epoch_ms": self._epoch_ms})]
        for moment in sorted(self._moments + self.hooks(), key=lambda moment: moment["t"]):
            moment["t"] = round(moment["t"] - self._epoch_ms / 1000, 3)
            if "env" in moment:
                moment["env"] = self._session_variables(moment["env"])
            lines.append(self._with_neutral_paths(json.dumps(moment)))
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n")

    def _session_variables(self, env: Json) -> Json:
        names = sorted(set(env) - self._rig_variables)
        return without_private(
            {name: env[name] for name in names if name.startswith(("CLAUDE", "AI_AGENT", "TMUX_PANE"))}
        )

    def _with_neutral_paths(self, text: str) -> str:
        home = str(self._home.path)
        replacements = {
            home: "/home/dev",
            # Claude Code names a project's folder after its path.
            re.sub("[^A-Za-z0-9]", "-", home): "-home-dev",
            self.command[2]: "/home/dev/recording_hook.py",
            sys.executable: "python3",
            os.environ["HOOKHAIL_TOOLS"]: "/opt",
        }
        for real, neutral in replacements.items():
            text = text.replace(real, neutral)
        # The status file's `pidDomain` holds the id of the machine.
        text = re.sub("linux:[0-9a-f]{32}", "linux:" + "0" * 32, text)
        text = re.sub(r'(?<=-key", ")[^"]+', "KEY", text)
        return re.sub(r"/[\w./-]+\.sock\b", "SOCKET", text)

    def _poll_files(self) -> None:
        known: dict[Path, Json] = {}
        while not self._stopped.wait(0.01):
            paths = set(self._home.path.glob(".claude/sessions/*.json"))
            paths.update(self._home.path.glob(".claude/teams/*/config.json"))
            for path in set(known) - paths:
                del known[path]
                self._note_change(path, None)
            for path in paths:
                try:
                    content = without_private(json.loads(path.read_text()))
                except (OSError, ValueError):
                    # The file is being rewritten, or has just been deleted.
                    continue
                if content != known.get(path):
                    known[path] = content
                    self._note_change(path, content)

    def _note_change(self, path: Path, content: Json | None) -> None:
        if path.name == "config.json":
            self._moments.append({"t": time.time(), "team": path.parent.name, "config": content})
        else:
            self._moments.append({"t": time.time(), "pid": int(path.stem), "status": content})
