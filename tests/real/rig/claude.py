"""The real Claude Code, in tmux or with `-p`."""

import json
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from . import tools
from .home import Home, Variables
from .isolation import in_namespaces
from .server import Json
from .waiting import PATIENCE, wait_for

PROMPT_MARK = "\u276f"
AGENT_TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}


class Session:
    """An interactive session, with a tmux server of its own for a terminal."""

    def __init__(self, home: Home, name: str, command: list[str], env: Variables) -> None:
        self._tmux = shutil.which("tmux", path=(home.env | dict(env))["PATH"]) or tools.from_system("tmux")
        self.home, self.name, self._env = home, name, env
        self._raw = home.path / f"{name}.raw"
        self.tmux(
            *("new-session", "-d", "-x", "150", "-y", "70", f"exec {shlex.join(command)}", ";"),
            *("set", "remain-on-exit", "on", ";"),
            *("pipe-pane", f"cat > {shlex.quote(str(self._raw))}"),
        )
        self.pid = int(self.tmux("display", "-p", "#{pane_pid}"))

    def tmux(self, *arguments: str, check: bool = True) -> str:
        server = (self._tmux, "-u", "-L", self.name, "-f", "/dev/null")
        return self.home.run(*server, *arguments, env=self._env, check=check).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200", check=False)

    def draft(self) -> str:
        """The first line of what has been typed and not yet submitted."""
        return self.screen().rpartition(PROMPT_MARK)[2].splitlines()[0].strip()

    def raw_output(self) -> str:
        """Everything written to the terminal, escape sequences included."""
        return self._raw.read_text(errors="replace")

    def notifications(self) -> list[str]:
        """The text of each OSC 9 notification so far. With a leading digit it would be another command."""
        return re.findall("\x1b]9;([^0-9][^\x07]*)\x07", self.raw_output())

    def status(self) -> Json:
        """Claude Code's status file, or nothing while it is being rewritten."""
        try:
            return dict(json.loads(Path(self.home.path, f".claude/sessions/{self.pid}.json").read_text()))
        except (OSError, ValueError):
            return {}

    def wait_for_status(self, status: str) -> float:
        """Waits for `idle`, `busy` or `waiting`, and returns the Unix time at which it began."""

        def began_at() -> float | None:
            current = self.status()
            return current["statusUpdatedAt"] / 1000 if current.get("status") == status else None

        return wait_for(f"the status {status}", began_at)

    def wait_for_screen(self, pattern: str, timeout: float = PATIENCE) -> None:
        """A space in `pattern` also matches a line break."""
        wait_for(
            f"/{pattern}/ on the screen", lambda: re.search(pattern, " ".join(self.screen().split())), timeout
        )

    def wait_for_dialog(self, pattern: str = "Do you want to") -> float:
        """Waits until a dialog takes keys, and returns the Unix time at which it opened."""
        opened_at = self.wait_for_status("waiting")
        self.wait_for_screen(pattern)
        # Claude Code ignores keys in a dialog's first moments.
        time.sleep(1)
        return opened_at

    def press(self, *keys: str) -> float:
        """Takes tmux's key names, such as Enter, Escape, Down and C-u. Returns the Unix time of the press."""
        pressed_at = time.time()
        self.tmux("send-keys", *keys)
        return pressed_at

    def type_aimlessly(self) -> None:
        """Presses a key that does nothing until the terminal shows the input, which Linux notes every 8 s."""
        terminal, began_at = Path(self.tmux("display", "-p", "#{pane_tty}").strip()), time.time()

        def is_noted() -> bool:
            self.press("End")
            return terminal.stat().st_atime > began_at

        wait_for("the terminal to note the input", is_noted)

    def choose(self, label: str) -> float:
        """Presses the number of the dialog's first option that starts with `label`."""
        return self.press(re.findall(rf"(\d)\. {re.escape(label)}", self.screen())[0])

    def say(self, text: str) -> None:
        """Types a prompt or a slash command, and submits it."""
        self.tmux("send-keys", "-l", text)
        self.wait_for_screen(re.escape(text[-20:]).replace("\\ ", " "))
        # An Enter right behind the text would count as part of a paste.
        time.sleep(0.6)
        self.press("Enter")

    def exit(self) -> None:
        self.say("/exit")
        self._wait_for_end()

    def close_terminal(self) -> None:
        self.tmux("kill-server")
        self._wait_for_end()

    def has_ended(self) -> bool:
        return self.pid not in self.home.processes()

    def _wait_for_end(self) -> None:
        wait_for("Claude Code to end", self.has_ended)


class Claude:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.sessions: list[Session] = []

    def in_terminal(self, *arguments: str, env: Variables | None = None) -> Session:
        """Any `claude` command in a new terminal, such as `attach` or `agents`. It may not be ready yet."""
        session = Session(self.home, f"session{len(self.sessions)}", ["claude", *arguments], env or {})
        self.sessions.append(session)
        return session

    def start(self, *arguments: str, mode: str = "default", env: Variables | None = None) -> Session:
        """A new interactive session, ready for a prompt."""
        session = self.in_terminal("--permission-mode", mode, *arguments, env=env)
        session.wait_for_status("idle")
        session.wait_for_screen(PROMPT_MARK)
        return session

    def start_listening(self, mode: str = "default") -> Session:
        """A new interactive session, once hookhail's mod can take a reply for it."""
        before = set(self.home.listeners())
        session = self.start(mode=mode)
        wait_for("the mod's listener", lambda: set(self.home.listeners()) - before)
        return session

    def in_background(self, prompt: str, name: str) -> None:
        """Runs `claude --bg`, which leaves a session running with no terminal."""
        self.home.run("claude", "--bg", "--permission-mode", "default", "--name", name, prompt)

    def print(
        self,
        prompt: str,
        *arguments: str,
        mode: str = "default",
        env: Variables | None = None,
        in_container: bool = False,
    ) -> subprocess.CompletedProcess[str]:
        """Runs `claude -p`. In a container, every process that it started is killed as it ends."""
        command = ["claude", "-p", prompt, "--permission-mode", mode, *arguments]
        return self.home.run(*(in_namespaces(command) if in_container else command), env=env, check=False)
