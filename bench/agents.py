"""A stand-in for each agent but Claude Code. It runs the hook on the conformance suite's payloads."""

import json
import os
import subprocess
from typing import Any

from desk import PAUSE_MS, ROOT, STOPWATCH, Desk, Run

FIXTURES = ROOT / "tests/fixtures/agents"


def other_agents() -> dict[str, dict[str, Any]]:
    paths = [path for path in sorted(FIXTURES.glob("*.json")) if path.stem != "claude"]
    return {path.stem: json.loads(path.read_text()) for path in paths if not path.stem.endswith("-as-guest")}


class AgentDesk:
    """The hook knows an agent by its parent process, so here the stopwatch has its name and a terminal."""

    def __init__(self, desk: Desk, agent: str) -> None:
        self.desk, self.agent, self.fixture = desk, agent, other_agents()[agent]
        self.count = 0
        env = {name: value for name, value in desk.env.items() if not name.startswith("CLAUDE_")}
        env["STOPWATCH_INPUT"] = str(desk.home / "event.json")
        exports = "".join(
            f"export {name}={'$$' if value == 'PID' else self.at_home(value)}; "
            for name, value in self.fixture["variables"].items()
        )
        script = f'{exports}exec -a {agent} "$0" {PAUSE_MS} "$1" hook --agent {agent}'
        self.keyboard, terminal = os.openpty()
        self.process = subprocess.Popen(
            ["/bin/bash", "-c", script, STOPWATCH, desk.binary],
            stdin=terminal,
            stdout=subprocess.PIPE,
            env=env,
            cwd=desk.project,
            text=True,
        )
        os.close(terminal)
        self.play("prompt")

    def at_home(self, text: str) -> str:
        return text.replace("/home/dev", str(self.desk.home))

    def play(self, scene: str) -> Run:
        """Runs the hook on each payload of the scene. Gives the first one's start, and the slowest's time."""
        runs = [self.send(payload) for payload in self.fixture["scenes"][scene]]
        return Run(runs[0].started, max(run.seconds for run in runs))

    def send(self, payload: dict[str, Any]) -> Run:
        # Equal payloads within a second would count as one.
        self.count += 1
        self.desk.write("event.json", self.at_home(json.dumps(payload | {"count": self.count})))
        os.write(self.keyboard, b"\n")
        assert self.process.stdout is not None
        times, said = self.process.stdout.readline(), self.process.stdout.readline()
        if said != "\n":
            raise RuntimeError(f"the hook of {self.agent} failed: {said!r}")
        return Run(*map(float, times.split()))

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        os.close(self.keyboard)
