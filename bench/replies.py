"""Measures replies with the real Claude Code: their delay, the listener's cost and the calls of polling.

It uses the rig of tests/real, and is isolated as those tests are. HOOKHAIL_BIN names the binary.
"""

import argparse
import os
import random
import re
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/real"))

from rig.chats import Chat, Post
from rig.claude import Claude
from rig.discord import DiscordBot
from rig.home import Home
from rig.inbox import NO_GRACE
from rig.isolation import restart_isolated
from rig.matrix import Matrix, Synapse
from rig.model import Gate, Model, bash
from rig.ntfy import Ntfy
from rig.slack import SlackBot
from rig.telegram import Telegram
from rig.waiting import wait_for

SERVICES = ("Telegram", "Matrix", "ntfy", "Slack", "Discord")
POLL_SECONDS, MINUTE = 3, 60
COMPUTERS, SESSIONS = 2, 20


@contextmanager
def computer() -> Iterator[tuple[Model, Home, Claude]]:
    with closing(Model()) as model, closing(Home(model.address)) as home:
        yield model, home, Claude(home)


def open_service(name: str, home: Home, stack: ExitStack) -> Chat | Ntfy:
    match name:
        case "Telegram":
            return stack.enter_context(closing(Telegram()))
        case "Matrix":
            return stack.enter_context(closing(Matrix(stack.enter_context(closing(Synapse())))))
        case "Slack":
            return stack.enter_context(closing(SlackBot()))
        case "Discord":
            return stack.enter_context(closing(DiscordBot()))
        case _:
            return Ntfy(home)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def median_and_worst(seconds: Sequence[float]) -> tuple[str, str]:
    return f"{statistics.median(seconds) * 1000:.0f} ms", f"{max(seconds) * 1000:.0f} ms"


def measure_delays(name: str, runs: int) -> None:
    """Each turn ends in a question, and the reply to its alert starts the next. The grace is the default."""
    to_turn, to_alert = [], []
    with ExitStack() as stack:
        model, home, claude = stack.enter_context(computer())
        service = open_service(name, home, stack)
        home.install(service.channel(answer=True, reply=True))
        end = Gate("Shall I go on with part 0?")
        claude.start_listening().say(model.on("Fix the cart", end))
        end.wait_until_reached()
        home.hookhail("away")
        for run in range(runs):
            ended_at = time.time()
            end.open()
            alert = service.wait_for(f"part {run}?")
            to_alert.append(alert.arrived_at - ended_at)

            end = Gate(f"Shall I go on with part {run + 1}?")
            model.on("Yes", end)
            # A reply falls anywhere between two polls.
            time.sleep(random.uniform(1, 1 + POLL_SECONDS))
            replied_at = time.time()
            if isinstance(service, Ntfy):
                service.press_button(alert, "Yes")
            else:
                assert isinstance(alert, Post)
                service.reply(alert, "Yes")
            end.wait_until_reached()
            to_turn.append(model.last_prompt_at - replied_at)
            time.sleep(random.uniform(1, 2))
    print_row(name, *median_and_worst(to_turn), *median_and_worst(to_alert))


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def megabytes(pid: int, field: str) -> str:
    (kilobytes,) = re.findall(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
    return f"{int(kilobytes) / 1000:.1f} MB"


def measure_idle() -> None:
    """A session that has asked a question, and waits. One courier serves all sessions."""
    with computer() as (model, home, claude), closing(Telegram()) as telegram:
        home.install(NO_GRACE, telegram.channel(reply=True))
        claude.start_listening().say(model.on("Fix the cart", "Shall I update the fixture?"))
        telegram.wait_for("Asks you")
        (listener,), (courier,) = home.listeners(), home.couriers()
        before = {pid: processor_seconds(pid) for pid in (listener, courier)}
        time.sleep(MINUTE)
        print_head("Idle for a minute", "Share of a core", "Resident", "Of that, anonymous")
        for name, pid in [("`hookhail listen`", listener), ("The courier", courier)]:
            share = (processor_seconds(pid) - before[pid]) / MINUTE
            print_row(name, f"{share:.3%}", megabytes(pid, "Rss"), megabytes(pid, "Anonymous"))


def measure_calls() -> None:
    """Half of the sessions wait for a reply and half for a reaction, on both services at once."""
    with ExitStack() as stack:
        slack, discord = stack.enter_context(closing(SlackBot())), stack.enter_context(closing(DiscordBot()))
        bots: dict[str, SlackBot | DiscordBot] = {"Slack": slack, "Discord": discord}
        tables = [
            bot.channel(answer=True, reply=True).replace("channels.phone", f"channels.{name.lower()}")
            for name, bot in bots.items()
        ]
        for _ in range(COMPUTERS):
            model, home, claude = stack.enter_context(computer())
            home.install(NO_GRACE, *tables)
            prompts = (
                model.on("Fix the cart", "Shall I go on?"),
                model.on("Build it", bash("touch built.txt")),
            )
            for number in range(SESSIONS // COMPUTERS):
                claude.start_listening().say(prompts[number % 2])
        wait_for("all alerts", lambda: min(len(slack.alerts), len(discord.alerts)) >= SESSIONS)
        began_at = time.time()
        time.sleep(MINUTE)
        print_head(
            f"{SESSIONS} open alerts from {COMPUTERS} computers", "Calls in a minute", "429s", "Breaches"
        )
        for name, bot in bots.items():
            counts = {call: sum(at > began_at for at in times) for call, times in list(bot.calls.items())}
            calls = ", ".join(f"{count} `{call}`" for call, count in counts.items() if count)
            print_row(name, calls, bot.throttled, len(bot.breaches))


def main() -> None:
    parts = [*SERVICES, "idle", "calls"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    restart_isolated([os.path.abspath(__file__), *sys.argv[1:]])
    if services := [name for name in SERVICES if name in arguments.only]:
        print_head("Service", "Reply to turn, median", "Worst", "Turn's end to alert, median", "Worst")
    for name in services:
        measure_delays(name, arguments.runs)
    if "idle" in arguments.only:
        measure_idle()
    if "calls" in arguments.only:
        measure_calls()


if __name__ == "__main__":
    main()
