"""A scratch home with one project and a stand-in for an interactive Claude Code, and the stopwatch."""

import json
import os
import select
import signal
import subprocess
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PAYLOADS = Path(__file__).resolve().parent.parent / "tests/fixtures/payloads"
PATIENCE = 3.0


@dataclass
class Run:
    started: float
    # Until the process has exited and its stdout is closed. Infinite if it had to be stopped.
    seconds: float


class Desk:
    def __init__(self, home: Path, binary: Path, server: str, roots: Path, config: str = "") -> None:
        self.home, self.binary, self.project = home, binary, home / "shop"
        self.state = home / ".local/state/hookhail"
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

    def hook(self, event: Path) -> Run:
        return self.run([self.binary, "hook"], event)

    def run(self, command: Sequence[str | Path], stdin: Path = Path(os.devnull)) -> Run:
        argv = [str(word) for word in command]
        source, (reader, writer) = os.open(stdin, os.O_RDONLY), os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, fd, stream) for stream, fd in enumerate((source, writer, writer))]
        started = time.monotonic()
        pid = os.posix_spawn(argv[0], argv, self.env, file_actions=streams, setsid=True)
        os.close(writer)
        said = b""
        while (is_ready := bool(select.select([reader], [], [], PATIENCE)[0])) and (
            piece := os.read(reader, 65536)
        ):
            said += piece
        if not is_ready:
            os.killpg(pid, signal.SIGKILL)
        status = os.waitpid(pid, 0)[1]
        seconds = time.monotonic() - started
        os.close(source)
        os.close(reader)
        if is_ready and (status != 0 or b"systemMessage" in said):
            raise RuntimeError(f"{argv} failed: {said[-500:]!r}")
        return Run(started, seconds if is_ready else float("inf"))

    def couriers(self) -> list[int]:
        """The couriers that this desk's hooks have started: the holders of its locks."""
        inodes = {f":{path.stat().st_ino}" for path in self.state.glob("locks/*")}
        locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        return [int(lock[4]) for lock in locks if lock[3] == "WRITE" and lock[5].endswith(tuple(inodes))]

    def pending(self) -> list[Path]:
        return list(self.state.glob("outbox/*"))

    def cool_down(self) -> None:
        """Ends any courier and empties the outbox, so that the next hook finds it cold."""
        while couriers := self.couriers():
            for pid in couriers:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)
        for path in self.pending():
            path.unlink()

    def close(self) -> None:
        self.cool_down()
        for claude in self.claudes:
            claude.kill()
            claude.wait()
