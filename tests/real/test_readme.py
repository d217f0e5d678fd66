"""The README's steps, taken from it and run as they are written."""

import re
from pathlib import Path

from rig.claude import Session
from rig.inbox import NO_GRACE
from rig.model import bash

README = (Path(__file__).parents[2] / "README.md").read_text()


def project_steps(slack):
    (block,) = [block for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL) if ">> .env" in block]
    return block.replace("https://hooks.slack.com/services/\u2026", slack.url)


def start_asking(model, claude):
    session = claude.start()
    session.say(model.on("Build it", bash("touch built.txt"), "It is built."))
    session.wait_for_dialog()
    return session


def test_a_webhook_in_the_projects_env_file_gets_a_sessions_alerts(home, model, claude, slack):
    home.configure(NO_GRACE)
    env_file = home.write("shop/.env", "PORT=3000")
    steps = home.write("steps.sh", f"set -e\n{project_steps(slack)}\necho All done\nsleep 600")
    terminal = Session(home, "shell", ["bash", str(steps)], {})
    claude.sessions.append(terminal)
    terminal.wait_for_screen(r"\[y/n\]|\[y/N\]")
    terminal.press("y", "Enter")
    terminal.wait_for_screen("All done")
    assert env_file.read_text().splitlines()[0] == "PORT=3000"
    assert len(slack.alerts) == 1

    session = start_asking(model, claude)
    slack.wait_for("Needs permission", "touch built.txt")
    session.choose("Yes")
    slack.wait_for("Done", "It is built.")


def test_a_projects_route_for_stop_leaves_the_permission_alerts_on(home, model, claude, slack, ntfy):
    home.configure(NO_GRACE, ntfy.channel())
    (team,) = [line for line in README.splitlines() if line.startswith("| A team |")]
    for command in re.findall(r"`(hookhail [^`]*)`", team):
        home.run(*command.split())
    with (home.project / ".claude/hookhail.toml").open("a") as config:
        config.write('\n[[route]]\non = "Stop"\nto = "slack"\n')
    home.write("shop/.env", f"SLACK_WEBHOOK_URL={slack.url}\n")
    home.hookhail("trust")

    session = start_asking(model, claude)
    ntfy.wait_for("Needs permission", "touch built.txt")
    session.choose("Yes")
    slack.wait_for("Done", "It is built.")
    ntfy.wait_for("Done", "It is built.")
    assert slack.headlines() == ["Done"]
