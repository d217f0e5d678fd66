"""Times hookhail beside its peers, interleaved in one run, and prints the tables of docs/speed.md."""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path

from backlog import backlog_rows, idle_shares
from desk import GUARDS, PATIENCE, Desk, Run, judged_replies
from servers import Servers

from agents import AgentDesk, other_agents

NOTHING = "/bin/true"
ALERT = "Notification-permission_prompt"
# Each long reply, and which of the replies that the tests judge it is made of.
LONG_STOPS: dict[str, Callable[[str], bool]] = {
    "Stop, 4 KB of Markdown": lambda text: True,
    "Stop, 4 KB in Asian scripts": lambda text: len(text.encode()) > 2 * len(text),
    "Stop, 4 KB that end in a question": lambda text: text.endswith("?"),
}
PAST_ALERTS, LIVE_SESSIONS, CHANNELS = 10_000, 200, 20
# What a parser finds hardest: a piece that is repeated, then a suspect command, then as many closers.
WORST_SHAPES = {
    "a long pipeline": ("a|", ""),
    "a long list": ("a && ", ""),
    "many commands": ("rm -rf dist;", ""),
    "nested substitutions": ("$(", ")"),
    "nested brackets": ("(", ")"),
    "open brackets": ("({", ""),
    "open quotes": ("\"$(a '", ""),
    "open heredocs": ("a <<E ", ""),
}
# The most that a hook may take, as a multiple of NOTHING.
ALERT_BUDGET = {"release": 2.5, "cargo install": 3.5}
SILENT_BUDGET = {"release": 2.0, "cargo install": 2.7}

Key = tuple[str, str]


@dataclass
class Bench:
    builds: dict[str, Path]
    tools: Path
    runs: int
    folder: Path
    servers: Servers
    stack: ExitStack
    trials: list[tuple[Key, Callable[[], tuple[float, float]]]] = field(default_factory=list)
    held: dict[Key, list[float]] = field(default_factory=lambda: defaultdict(list))
    arrived: dict[Key, list[float]] = field(default_factory=lambda: defaultdict(list))

    def desk(self, build: str, server: Key = ("https", "at once"), config: str = "") -> Desk:
        home = Path(tempfile.mkdtemp(dir=self.folder))
        desk = Desk(home, self.builds[build], self.servers.urls[server], self.servers.roots, config)
        return self.stack.enter_context(closing(desk))

    def agent_desk(self, build: str, agent: str, config: str = "") -> AgentDesk:
        desk = AgentDesk(self.desk(build, config=config), agent)
        return self.stack.enter_context(closing(desk))

    def agent_alerting(self, desk: AgentDesk, scene: str) -> tuple[float, float]:
        desk.play("prompt")
        times = self.arrival(desk.play(scene))
        time.sleep(0.005)
        desk.desk.cool_down()
        return times

    def add(self, row: str, who: str, trial: Callable[[], tuple[float, float]], share: float = 1) -> None:
        self.trials += [((row, who), trial)] * max(1, round(self.runs * share))

    def arrival(self, run: Run) -> tuple[float, float]:
        """The run's time, and the time until its request came. A run that sent nothing is an error."""
        while self.servers.last_arrival < run.started:
            if time.time() > run.started + 2 * PATIENCE:
                raise RuntimeError("nothing arrived")
            time.sleep(0.002)
        return run.seconds, self.servers.last_arrival - run.started

    def alerting(
        self, desk: Desk, event: str = ALERT, status: str = "waiting", **fields: str
    ) -> tuple[float, float]:
        desk.hook(desk.event("UserPromptSubmit"), 0)
        payload = desk.event(event, status, **fields)
        times = self.arrival(desk.hook(payload))
        time.sleep(0.005)
        desk.cool_down()
        return times

    def peer(self, desk: Desk, command: Sequence[str | Path]) -> tuple[float, float]:
        payload = desk.event(ALERT)
        return self.arrival(desk.run(command, payload))

    def ms(self, row: str, who: str, times: dict[Key, list[float]] | None = None) -> float:
        return statistics.median((times or self.held)[row, who]) * 1000

    def ratio(self, row: str, who: str) -> float:
        return self.ms(row, who) / self.ms(NOTHING, NOTHING)

    def with_ratio(self, row: str, who: str) -> str:
        return f"{self.ms(row, who):.2f} ms ({self.ratio(row, who):.2f}x)"


def silent(desk: Desk, command: Sequence[str | Path], event: str = "PostToolUse-bash") -> tuple[float, float]:
    payload = desk.event(event)
    run = desk.run(command, payload)
    if desk.pending():
        raise RuntimeError(f"{command} has queued {desk.pending()}")
    return run.seconds, 0


def agent_silent(desk: AgentDesk) -> tuple[float, float]:
    run = desk.play("shell")
    if desk.desk.pending():
        raise RuntimeError(f"{desk.agent} has queued {desk.desk.pending()}")
    return run.seconds, 0


def agent_cases(agent: str) -> tuple[list[str], list[str]]:
    """The names of its cases with an alert, and of those with nothing to send."""
    scenes = [scene for scene in ("approval", "done") if scene in other_agents()[agent]["scenes"]]
    return [f"{agent}: {scene}" for scene in scenes], [f"{agent}: a call, both guard presets"]


def plan_agents(bench: Bench) -> None:
    for build, agent in product(bench.builds, other_agents()):
        alerting, (guarded,) = agent_cases(agent)
        for row in alerting:
            bench.add(
                row, build, partial(bench.agent_alerting, bench.agent_desk(build, agent), row.split()[1])
            )
        bench.add(guarded, build, partial(agent_silent, bench.agent_desk(build, agent, GUARDS)))


def peers(tools: Path, url: str) -> dict[str, list[str | Path]]:
    text, apprise_url = "Claude needs your permission", url.replace("http", "ntfy")
    return {
        "bash, jq, curl": [Path(__file__).with_name("baseline.sh").resolve()],
        "ntfy": [tools / "conda/bin/ntfy", "publish", "--quiet", f"{url}/topic", text],
        "Apprise": [
            tools / "venv/bin/apprise",
            "--body",
            text,
            f"{apprise_url}/topic?mode=private&image=no&rto=60",
        ],
        "claude-code-ntfy": [
            tools / "venv/bin/send-ntfy-claude-notification",
            "--server",
            url,
            "--icon",
            "",
            "topic",
        ],
    }


def crowded_desk(bench: Bench, build: str) -> Desk:
    """A long history, many live sessions and channels, and a huge transcript."""
    desk = bench.desk(build, config="[[route]]\non = 'PreCompact'\nto = 'slack'")
    url = bench.servers.urls["https", "at once"]
    tables = [f"[channels.c{n}]\ntype = 'slack'\nurl = '{url}/services/{n}'\n" for n in range(CHANNELS - 1)]
    config = f"grace = '0s'\n{''.join(tables)}[[route]]\non = ['permission_prompt', 'Stop']\n"
    desk.write(".config/hookhail/config.toml", config + "to = 'terminal'\n[[route]]\non = '*'\nto = []")
    for number in range(PAST_ALERTS):
        if number % (PAST_ALERTS // LIVE_SESSIONS) == 0:
            desk.new_session()
        desk.hook(desk.event("Stop-plain", "idle"), 0)
    desk.write(".config/hookhail/config.toml", config + "to = 'slack'")
    with desk.write("transcript.jsonl", "").open("w") as transcript:
        transcript.truncate(500 * 2**20)
    return desk


def long_reply(is_wanted: Callable[[str], bool]) -> str:
    """The last 4 KB of the wanted replies, with the longest at the end."""
    return "\n\n".join(filter(is_wanted, judged_replies())).encode()[-4096:].decode(errors="ignore")


def plan(bench: Bench) -> None:
    bench.add(NOTHING, NOTHING, partial(silent, bench.desk("release"), [NOTHING]), 3)
    for server, url in bench.servers.urls.items():
        row, share = ", ".join(server), {"at once": 0.2, "200 ms": 0.05, "never": 0}[server[1]]
        for build in bench.builds:
            bench.add(row, build, partial(bench.alerting, bench.desk(build, server)))
        for name, command in peers(bench.tools, url).items():
            bench.add(row, name, partial(bench.peer, bench.desk("release", server), command), share)
    for build, binary in bench.builds.items():
        hook: list[str | Path] = [binary, "hook"]
        bench.add(
            "PermissionRequest", build, partial(bench.alerting, bench.desk(build), "PermissionRequest-bash")
        )
        bench.add("Stop", build, partial(bench.alerting, bench.desk(build), "Stop-plain", "idle"))
        for row, is_wanted in LONG_STOPS.items():
            long_stop = partial(bench.alerting, last_assistant_message=long_reply(is_wanted))
            bench.add(row, build, partial(long_stop, bench.desk(build), "Stop-plain", "idle"))
        working, guarded = bench.desk(build), bench.desk(build, config=GUARDS)
        working.hook(working.event("UserPromptSubmit"))
        bench.add("PostToolUse, nothing to send", build, partial(silent, working, hook))
        bench.add("PreToolUse, both guard presets", build, partial(silent, guarded, hook, "PreToolUse-bash"))
        installed = bench.desk(build)
        installed.install()
        bench.add("through `sh`: alert", build, partial(bench.alerting, installed))
        bench.add("through `sh`: nothing to send", build, partial(silent, installed, installed.hook_command))
        crowded = crowded_desk(bench, build)
        bench.add("crowded: alert", build, partial(bench.alerting, crowded))
        bench.add("crowded: nothing to send", build, partial(silent, crowded, hook))
        for words in ("status", "log", "stats", "test-send --dry-run"):
            bench.add(f"crowded: `{words}`", build, partial(silent, crowded, [binary, *words.split()]), 0.2)


def peak_megabytes(desk: Desk, event: Path) -> float:
    with event.open() as stdin:
        command: list[str | Path] = ["/usr/bin/time", "-f", "%M", desk.binary, "hook"]
        done = subprocess.run(command, stdin=stdin, env=desk.env, capture_output=True, check=True)
    return int(done.stderr) * 1024 / 1e6


def payload_row(bench: Bench, event: str, key: str, megabytes: int) -> list[str]:
    cells = [f"{event.split('-')[0]}, {megabytes} MB of `{key}`"]
    line, samples = 'a line of "output", 한글 too\n', []
    for build in bench.builds:
        desk = bench.desk(build, ("http", "at once"))
        text = line * (megabytes * 10**6 // 40)
        for _ in range(7):
            samples.append(desk.hook(desk.event(event, "idle", **{key: text})).seconds)
        peak = peak_megabytes(desk, desk.event(event, "idle", **{key: text}))
        cells.append(f"{statistics.median(samples[-7:]) * 1000:.1f} ms, {peak:.1f} MB")
    return cells


def shape_rows(desks: Sequence[Desk]) -> Iterable[list[str]]:
    """The most time and memory that a guarded call of any worst shape takes, against 2 s and 100 MB."""
    for tool, kilobytes in product(("Bash", "PowerShell"), (25, 250)):
        cells = [f"{tool}, {kilobytes} KB"]
        for desk in desks:
            seconds, peak = 0.0, 0.0
            for piece, closer in WORST_SHAPES.values():
                count = kilobytes * 1000 // len(piece + closer)
                command = f"{piece * count}rm -rf x{closer * count}"
                event = desk.event("PreToolUse-bash", tool_name=tool, tool_input={"command": command})
                seconds = max(seconds, desk.hook(event).seconds)
                peak = max(peak, peak_megabytes(desk, event))
            verdict = "" if seconds < 2 and peak < 100 else ": **missed**"
            cells.append(f"{seconds * 1000:.0f} ms, {peak:.1f} MB{verdict}")
        yield cells


def resource_rows(bench: Bench) -> list[list[str]]:
    """A courier that has sent a request to ntfy over TLS, and watches for the answer."""
    phone = f"[channels.ntfy]\ntopic = 'bench'\nserver = '{bench.servers.urls['https', 'at once']}'"
    desks = [bench.desk(build, config=phone) for build in bench.builds]
    hooks = [
        f"{peak_megabytes(desk, desk.event('PermissionRequest-bash', 'waiting')):.1f} MB" for desk in desks
    ]
    time.sleep(1)
    processes = [Path(f"/proc/{desk.couriers()[0]}") for desk in desks]

    shares = [f"{share:.3%}" for share in idle_shares([desk.couriers()[0] for desk in desks])]
    peaks = [int((one / "status").read_text().split("VmHWM:")[1].split()[0]) for one in processes]
    return [
        ["Hook, peak memory", *hooks],
        ["Courier, peak memory", *(f"{peak * 1024 / 1e6:.1f} MB" for peak in peaks)],
        ["Watching courier, share of a core", *shares],
    ]


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def budget_row(bench: Bench, name: str, cases: Sequence[str], budget: dict[str, float]) -> list[str]:
    """Holds each build's slowest case against its budget."""
    cells = [name]
    for build in bench.builds:
        slowest = max(bench.ratio(case, build) for case in cases)
        verdict = "met" if slowest <= budget[build] else "**missed**"
        cells.append(f"{slowest:.2f}x of {budget[build]:g}x: {verdict}")
    return cells


def report(bench: Bench) -> None:
    builds, others = list(bench.builds), list(peers(bench.tools, ""))
    servers = [", ".join(server) for server in bench.servers.urls]

    def plain(row: str, who: str, times: dict[Key, list[float]] | None = None) -> str:
        ms = bench.ms(row, who, times)
        return f"{ms:.1f} ms" if ms < PATIENCE * 1000 else f"over {PATIENCE:.0f} s"

    print(f"{NOTHING}: {bench.ms(NOTHING, NOTHING):.2f} ms\n")
    alerting = [*servers, "PermissionRequest", "Stop"]
    silent_cases = ["PostToolUse, nothing to send", "PreToolUse, both guard presets"]
    budgets = [
        budget_row(bench, "With an alert", alerting, ALERT_BUDGET),
        budget_row(bench, "With an alert, from a 4 KB reply", list(LONG_STOPS), ALERT_BUDGET),
        budget_row(bench, "With nothing to send", silent_cases, SILENT_BUDGET),
    ]
    for agent in other_agents():
        with_alert, with_nothing = agent_cases(agent)
        budgets.append(budget_row(bench, f"{agent}, with an alert", with_alert, ALERT_BUDGET))
        budgets.append(budget_row(bench, f"{agent}, with nothing to send", with_nothing, SILENT_BUDGET))
    table(["Slowest case, and its budget", *builds], budgets)
    held = [
        [row, *(bench.with_ratio(row, b) for b in builds), *(plain(row, o) for o in others)]
        for row in servers
    ]
    table(["Hook's time; server", *builds, *others], held)
    arrivals = [[row, *(plain(row, who, bench.arrived) for who in builds + others)] for row in servers[::3]]
    arrivals.append(
        ["https, crowded", *(plain("crowded: alert", b, bench.arrived) for b in builds), *[""] * len(others)]
    )
    table(["Start to arrival", *builds, *others], arrivals)
    cases = sorted({row for row, _ in bench.held} - {NOTHING, *servers})
    table(["Case", *builds], [[row, *(bench.with_ratio(row, b) for b in builds)] for row in cases])
    fields = (("PostToolUse-bash", "tool_response"), ("Stop-plain", "last_assistant_message"))
    sizes = [payload_row(bench, event, key, megabytes) for event, key in fields for megabytes in (2, 20)]
    table(["Size", *builds], sizes + resource_rows(bench))
    guarded = [bench.desk(build, ("http", "at once"), GUARDS) for build in builds]
    table(["Worst shape, both guard presets", *builds], shape_rows(guarded))
    url = bench.servers.urls["http", "at once"]
    table(["Backlog", *builds], backlog_rows([partial(bench.desk, build) for build in builds], url))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("release", "installed", "tools"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--runs", type=int, default=60, help="for each of hookhail's figures; slow peers get fewer"
    )
    args = parser.parse_args()
    builds = {"release": args.release.resolve(), "cargo install": args.installed.resolve()}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(builds, args.tools, args.runs, folder, Servers(folder), stack)
        plan(bench)
        plan_agents(bench)
        random.Random(1).shuffle(bench.trials)
        for key, trial in bench.trials:
            held, arrived = trial()
            bench.held[key].append(held)
            bench.arrived[key].append(arrived)
        report(bench)


if __name__ == "__main__":
    main()
