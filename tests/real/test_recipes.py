"""The recipes that need Claude Code, taken from docs/recipes.md and followed as they are written."""

import re
import shlex
from pathlib import Path

import pytest

from rig import tools
from rig.chats import Person
from rig.isolation import in_namespaces
from rig.model import ApiError, Gate, bash
from rig.ntfy import TOPIC
from rig.slack import TOKEN, USERS
from rig.waiting import wait_for

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text()


def recipe(heading):
    """The text of each block of code under the heading."""
    (section,) = [section for section in RECIPES.split("\n## ") if section.startswith(f"{heading}\n")]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def save(home, block):
    """Writes a block to the file that its first line names."""
    return home.write(block.splitlines()[0].removeprefix("# ~/"), block)


def run_job(home, slack):
    """Runs the CI recipe as in a container: all that it has started is killed as it ends."""
    (script,) = recipe("CI")
    secrets = {"CI": "true", "SLACK_WEBHOOK_URL": slack.url}
    return home.run(*in_namespaces(["sh", "-ec", script]), env=secrets, check=False)


@pytest.mark.parametrize(
    ("step", "headline"),
    [
        ("They pass.", "Done"),
        (bash("touch built.txt"), "Done, 1 call refused"),
        (ApiError(500), "Failed: server error"),
    ],
)
def test_a_ci_job_tells_slack_how_it_ended(home, model, slack, step, headline):
    # In its default mode, Claude Code asks before it runs a command.
    home.add_settings({"permissions": {"defaultMode": "default"}})
    model.on("Fix the failing tests", step)
    run_job(home, slack)
    assert slack.headlines() == [headline]


def test_a_failed_delivery_is_printed_and_does_not_fail_the_job(home, slack):
    slack.revoked = True
    job = run_job(home, slack)
    assert job.returncode == 0
    assert "the webhook was revoked" in job.stderr


def test_over_ssh_an_alert_leaves_tmux_and_reaches_the_phone(home, model, claude, ntfy):
    setup, tmux_config = recipe("SSH and containers")
    (home.bin / "tmux").symlink_to(tools.installed("tmux/bin/tmux"))
    home.env["SSH_CONNECTION"] = "127.0.0.1 50000 127.0.0.1 22"
    home.run("sh", "-ec", setup, env=ntfy_variables(ntfy))
    session = claude.start()
    session.tmux("source-file", str(save(home, tmux_config)))
    outside = home.path / "outside"
    attach = f"tmux -L {session.name} attach"
    terminal = home.converse("script", "-qfc", attach, outside, env={"TERM": "xterm-256color"})
    wait_for("a tmux client", lambda: session.tmux("list-clients"))

    asking = Gate(bash("touch built.txt"))
    session.say(model.on("Build it", asking))
    session.tmux("new-window", "cat")
    asking.open()
    wait_for("the alert outside tmux", lambda: b"\x1b]9;Needs permission" in outside.read_bytes())
    home.hookhail("away")
    ntfy.wait_for("Needs permission", "touch built.txt")
    session.close_terminal()
    terminal.communicate()


def test_a_container_uses_the_hosts_setup_with_its_own_copy(home, model, claude, ntfy):
    setup, _ = recipe("SSH and containers")
    home.run("sh", "-ec", setup, env=ntfy_variables(ntfy))
    inside = home.path / "container"
    for folder in (".claude", ".config/hookhail", "bin"):
        (inside / folder).mkdir(parents=True)
    (home.bin / "hookhail").rename(inside / "bin/hookhail")
    home.env["PATH"] += f":{inside}/bin"
    (inside / ".claude.json").write_text((home.path / ".claude.json").read_text())

    mounts = [f"mount --bind ~/{folder} {inside}/{folder}" for folder in (".claude", ".config/hookhail")]
    prompt = shlex.quote(model.on("Greet me", "Hello."))
    script = "; ".join([*mounts, f"HOME={inside} claude -p {prompt}"])
    home.run(*in_namespaces(["sh", "-ec", script]))
    ntfy.wait_for("Done", "Hello.")


def ntfy_variables(ntfy):
    """With these, `setup` takes the test's server and topic in place of ntfy.sh and a random topic."""
    return {"NTFY_SERVER": ntfy.address, "NTFY_TOPIC": TOPIC}


def test_a_slack_reaction_allows_and_a_reply_in_the_thread_is_the_next_prompt(home, model, claude, slack_bot):
    config, secrets, commands = recipe("Reply from Slack")
    save(home, config.replace("U024BE7LH", USERS[Person.OWNER]) + f'server = "{slack_bot.address}"\n')
    save(home, secrets.replace("xoxb-\u2026", TOKEN))
    home.run("sh", "-ec", commands)

    session = claude.start_listening()
    session.say(model.on("Build it", bash("touch built.txt"), "It is built."))
    slack_bot.press_button(slack_bot.wait_for("Needs permission", timeout=60), "Allow")
    done = slack_bot.wait_for("Done", "It is built.")
    assert (home.project / "built.txt").exists()

    slack_bot.reply(done, model.on("Now test it", "The tests pass."))
    slack_bot.wait_for("Done", "The tests pass.")
    assert model.prompts() == ["Build it", "Now test it"]
    assert slack_bot.breaches == []
