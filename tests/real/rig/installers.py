"""The ways in which a user installs hookhail, and the steps from there to a first alert."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from . import tools
from .claude import Claude
from .home import Home
from .model import Model
from .webhooks import Slack


class Installer(ABC):
    def __init__(self, home: Home, folder: str) -> None:
        self.home = home
        self.program = home.path / folder / "hookhail"

    def put_on_path(self) -> None:
        self.home.env["PATH"] += f":{self.program.parent}"

    @abstractmethod
    def install(self, wheel: Path) -> None:
        """Installs the wheel's program, over any that this installer has installed before."""

    @abstractmethod
    def uninstall(self) -> None: ...


class Uv(Installer):
    def __init__(self, home: Home) -> None:
        super().__init__(home, ".local/bin")
        self.tool = (tools.installed("venv/bin/uv"), "--offline", "tool")

    def install(self, wheel: Path) -> None:
        self.home.run(*self.tool, "install", "--reinstall", wheel)

    def uninstall(self) -> None:
        self.home.run(*self.tool, "uninstall", "hookhail")


class Pipx(Installer):
    def __init__(self, home: Home) -> None:
        super().__init__(home, ".local/bin")
        self.tool = (tools.installed("venv/bin/pipx"),)

    def install(self, wheel: Path) -> None:
        # Its other backend, pip, would first fetch a newer pip from the network.
        with_uv = {"PATH": f"{self.home.env['PATH']}:{self.tool[0].parent}"}
        self.home.run(*self.tool, "install", "--force", "--backend", "uv", wheel, env=with_uv)

    def uninstall(self) -> None:
        self.home.run(*self.tool, "uninstall", "hookhail")


class PlainFile(Installer):
    """A file that is renamed into Cargo's folder, which is how `cargo install` ends."""

    def __init__(self, home: Home) -> None:
        super().__init__(home, ".cargo/bin")

    def install(self, wheel: Path) -> None:
        unpacked = self.home.tmp / wheel.stem
        shutil.unpack_archive(wheel, unpacked, "zip")
        (program,) = unpacked.glob("*.data/scripts/hookhail")
        program.chmod(0o755)
        self.program.parent.mkdir(parents=True, exist_ok=True)
        program.replace(self.program)

    def uninstall(self) -> None:
        self.program.unlink()


def set_up(home: Home, program: str | Path, slack: Slack) -> None:
    """Runs `setup` for Slack, with flags in place of its questions."""
    home.run(program, "setup", "slack", "--yes", env={"SLACK_WEBHOOK_URL": slack.url})


def get_alert(home: Home, model: Model, slack: Slack, reply: str) -> None:
    """Has Claude Code end a turn with `reply`, and waits until that is in Slack."""
    ran = Claude(home).print(model.on(f"Say: {reply}", reply))
    if ran.returncode != 0:
        raise RuntimeError(f"Claude Code failed:\n{ran.stdout}{ran.stderr}")
    slack.wait_for("Done", reply)
