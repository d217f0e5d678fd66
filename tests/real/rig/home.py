"""A throwaway user: a HOME, a project, a PATH with hookhail and Claude Code, and their processes."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from . import tools
from .server import Json
from .waiting import PATIENCE, wait_for

API_KEY = "dummy-key-for-the-local-mock-api"
Variables = Mapping[str, str]


class Home:
    def __init__(self, model_address: str) -> None:
        # Short, as sockets live in it.
        self.path = Path(tempfile.mkdtemp(prefix="hh"))
        self.project, self.bin, self.tmp = self.path / "shop", self.path / "bin", self.path / "tmp"
        self.settings = self.path / ".claude/settings.json"
        for folder in (self.project, self.bin, self.tmp, self.settings.parent):
            folder.mkdir(mode=0o700)
        shutil.copy(tools.hookhail(), self.bin / "hookhail")
        (self.bin / "claude").symlink_to(tools.installed("claude/node_modules/.bin/claude"))
        self.env = {
            "HOME": str(self.path),
            "PATH": f"{self.bin}:{tools.SYSTEM_PATH}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            **dict.fromkeys(
                ("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR", "TMUX_TMPDIR"), str(self.tmp)
            ),
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": model_address,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        self._children: list[subprocess.Popen[str]] = []
        onboarded = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", json.dumps(onboarded))
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def write(self, relative: str, text: str) -> Path:
        """Writes a file under HOME. The project is `shop/`."""
        path = self.path / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def configure(self, *parts: str) -> None:
        """Writes the user's hookhail config."""
        self.write(".config/hookhail/config.toml", "\n".join(parts) + "\n")

    def install(self, *config_parts: str) -> None:
        """Writes the user's config and registers the hooks that it needs."""
        self.configure(*config_parts)
        self.hookhail("install")

    def add_settings(self, settings: Json) -> None:
        """Sets top-level keys in the user's Claude Code settings."""
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.settings.write_text(json.dumps(before | settings))

    def add_hook(self, event: str, hook: Json, matcher: str = "") -> None:
        """Registers one more hook in the user's Claude Code settings."""
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        hooks = before.get("hooks", {})
        hooks.setdefault(event, []).append({"matcher": matcher, "hooks": [hook]})
        self.add_settings({"hooks": hooks})

    def register_by_hand(self, *events: str) -> None:
        """Registers the hook for these events alone, in shell form, as people do without `install`."""
        entry = [{"hooks": [{"type": "command", "command": "hookhail hook"}]}]
        self.add_settings({"hooks": dict.fromkeys(events, entry)})

    def run(
        self, *command: str | Path, env: Variables | None = None, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """Runs a program to its end, in the project."""
        done = subprocess.run(
            command,
            env={**self.env, **(env or {})},
            cwd=self.project,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        if check and done.returncode != 0:
            raise RuntimeError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def hookhail(self, *arguments: str) -> str:
        """The stdout of a hookhail command that must succeed."""
        return self.run("hookhail", *arguments).stdout

    def spawn(self, *command: str | Path, env: Variables | None = None) -> subprocess.Popen[str]:
        """Starts a program that runs until the test ends. Its stdout is a pipe."""
        child = subprocess.Popen(
            command,
            env={**self.env, **(env or {})},
            cwd=self.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._children.append(child)
        return child

    def converse(self, *command: str | Path, env: Variables | None = None) -> subprocess.Popen[str]:
        """Starts a program in the project, with pipes for its stdin and stdout."""
        return subprocess.Popen(
            command,
            env={**self.env, **(env or {})},
            cwd=self.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def processes(self) -> dict[int, list[str]]:
        """The command line of each process that this user started, detached ones too."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                command = (folder / "cmdline").read_text(errors="replace")
                if str(self.path) in command + (folder / "environ").read_text(errors="replace"):
                    found[int(folder.name)] = command.split("\0")[:-1]
        return found

    def couriers(self) -> list[int]:
        return [pid for pid, command in self.processes().items() if "courier" in command[1:2]]

    def listeners(self) -> list[int]:
        """The `hookhail listen` that the mod runs in each session."""
        return [pid for pid, command in self.processes().items() if command[1:] == ["listen"]]

    def history(self) -> list[Json]:
        """Each event of `hookhail log`, the oldest first."""
        return list(json.loads(self.hookhail("log", "--json", "--last", "1000")))

    def holds(self, count: int) -> list[bool]:
        """Waits for `count` alerts on the channel `phone`, and tells for each whether it was held."""

        def decided() -> list[bool] | None:
            found = []
            for event in self.history():
                steps = [s for c in event["channels"] if c["channel"] == "phone" for s in c["steps"]]
                outcomes = {step["outcome"] for step in steps}
                if outcomes & {"held", "delivered"}:
                    found.append("held" in outcomes)
            return found if len(found) >= count else None

        return wait_for(f"{count} alerts to be held or sent", decided)

    def wait_until_quiet(self) -> None:
        """Returns once no courier runs, so nothing is held or on its way. A desktop alert keeps one."""
        wait_for("the courier to leave", lambda: not self.couriers())

    def close(self) -> None:
        def all_ended() -> bool:
            left = self.processes()
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        wait_for("the test's processes to end", all_ended)
        for child in self._children:
            child.communicate()
        shutil.rmtree(self.path)
