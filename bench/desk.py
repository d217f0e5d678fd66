"""A scratch home with one project and a stand-in for an interactive Claude Code."""

import json
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAYLOADS, STOPWATCH = ROOT / "tests/fixtures/payloads", ROOT / "target/stopwatch"
# Without a pause before it, a run pays for what the one before left going.
PAUSE_MS = 15
PATIENCE = 3.0
GUARDS = "[[guard]]\npreset = 'destructive'\n[[guard]]\npreset = 'protected-files'\n"


def judged_replies() -> list[str]:
    """The replies that the tests judge, from the shortest to the longest."""
    lines = (ROOT / "tests/fixtures/replies.jsonl").read_text().splitlines()
    return sorted((json.loads(line)["reply"] for line in lines), key=len)


@dataclass
class Run:
    started: float
    # Until the process has exited and its stdout is closed. Infinite if it had to be stopped.
    seconds: float


class Desk:
    def __init__(self, home: Path, binary: Path, server: str, roots: Path, config: str = "") -> None:
        self.home, self.binary, self.project = home, binary, home / "shop"
        self.state = home / ".local/state/hookhail"
        self.hook_command: list[str | Path] = [binary, "hook"]
        self.claudes: list[subprocess.Popen[bytes]] = []
        self.write("shop/.git/HEAD", "ref: refs/heads/main\n")
        self.write("shop/.env", f"SLACK_WEBHOOK_URL={server}/services/T1/B1/aB3dE5fG7hJ9kL1m\n")
        self.write(".config/hookhail/config.toml", f"grace = '0s'\n{config}")
        self.env = {
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "CLAUDE_CODE_ENTRYPOINT": "cli",
        }
        self.env |= {name: str(roots) for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")}
        self.env["CLAUDE_PROJECT_DIR"] = str(self.project)
        self.new_session()
        self.run([binary, "trust"])

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def register(self) -> None:
        self.run([self.binary, "install", "--claude-version", "2.1.358"])

    def install(self) -> None:
        """From now on, runs the hook as `install` registers it for a binary that is on PATH."""
        (self.home / "hookhail").symlink_to(self.binary)
        self.env["PATH"] += f":{self.home}"
        self.register()
        hooks = json.loads((self.home / ".claude/settings.json").read_text())["hooks"]
        self.hook_command = ["/bin/sh", "-c", hooks["Stop"][0]["hooks"][0]["command"]]

    def new_session(self) -> None:
        self.claudes.append(subprocess.Popen(["sleep", "3600"], stdin=subprocess.DEVNULL))
        self.env |= {"CLAUDE_PID": str(self.claudes[-1].pid), "CLAUDE_CODE_SESSION_ID": str(uuid.uuid4())}

    def event(self, name: str, status: str = "busy", **changes: Any) -> Path:
        """Writes a recorded payload as this session's, and the status file that goes with it."""
        session = self.env["CLAUDE_CODE_SESSION_ID"]
        fields = {
            "sessionId": session,
            "name": "shop-3c",
            "status": status,
            "statusUpdatedAt": time.time_ns() // 10**6,
        }
        self.write(f".claude/sessions/{self.env['CLAUDE_PID']}.json", json.dumps(fields))
        payload = json.loads((PAYLOADS / f"{name}.json").read_text())
        payload |= {"session_id": session, "cwd": str(self.project), "prompt_id": str(uuid.uuid4())}
        payload["transcript_path"] = str(self.home / "transcript.jsonl")
        return self.write("event.json", json.dumps(payload | changes))

    def hook(self, event: Path, pause_ms: int = PAUSE_MS) -> Run:
        return self.run(self.hook_command, event, pause_ms)

    def run(
        self, command: Sequence[str | Path], stdin: Path = Path(os.devnull), pause_ms: int = PAUSE_MS
    ) -> Run:
        argv, started = [STOPWATCH, str(pause_ms), *command], time.time()
        with stdin.open() as source:
            timed = subprocess.Popen(
                argv, stdin=source, stdout=subprocess.PIPE, env=self.env, start_new_session=True
            )
        try:
            said = timed.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            os.killpg(timed.pid, signal.SIGKILL)
            timed.communicate()
            return Run(started, float("inf"))
        if timed.returncode != 0 or b"systemMessage" in said:
            raise RuntimeError(f"{command} failed: {said[-500:]!r}")
        return Run(*map(float, said.splitlines()[0].split()))

    def couriers(self) -> list[int]:
        """The couriers that this desk's hooks have started: the holders of its locks."""
        # A heartbeat's file, which has an extension, can go at any moment.
        paths = [path for path in self.state.glob("v2/locks/*") if not path.suffix]
        inodes = {f":{path.stat().st_ino}" for path in paths}
        locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        return [int(lock[4]) for lock in locks if lock[3] == "WRITE" and lock[5].endswith(tuple(inodes))]

    def pending(self) -> list[Path]:
        return list(self.state.glob("v2/outbox/*"))

    def cool_down(self) -> None:
        """Ends any courier and empties the outbox, so that the next hook finds it cold."""
        while couriers := self.couriers():
            for pid in couriers:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)
        for path in self.pending():
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self.cool_down()
        for claude in self.claudes:
            claude.kill()
            claude.wait()
