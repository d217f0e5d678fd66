"""The ways in besides `install`: the plugin, a team's shared settings, and the guided `setup`."""

import json
from pathlib import Path
from urllib.request import urlopen

import pytest

from rig.claude import Session
from rig.model import bash

REPOSITORY = Path(__file__).parents[2]
PLUGIN = REPOSITORY / "plugin"


@pytest.mark.parametrize("folder", [PLUGIN, REPOSITORY], ids=["plugin", "marketplace"])
def test_claude_code_finds_no_fault_in_the_manifests(home, folder):
    said = home.run("claude", "plugin", "validate", folder).stdout
    assert "Validation passed" in said
    assert "warning" not in said
    assert "problem" not in said


def test_the_plugin_from_the_marketplace_delivers_and_doctor_knows_it(home, model, claude, ntfy):
    home.configure('grace = "0s"', ntfy.channel())
    home.run("claude", "plugin", "marketplace", "add", REPOSITORY)
    home.run("claude", "plugin", "install", "hookhail@hookhail")
    assert "hooks in the plugin" in home.hookhail("doctor")
    session = claude.start()
    session.say(model.on("Build it", bash("touch built.txt"), "It is built."))
    session.wait_for_dialog()
    assert "touch built.txt" in ntfy.wait_for("Needs permission").body
    session.choose("Yes")
    assert "It is built." in ntfy.wait_for("Done").body


def test_a_teammate_without_the_program_sees_one_hint_and_no_error(home, model, claude):
    home.hookhail("install", "--project")
    (home.bin / "hookhail").rename(home.path / "put-away")
    session = claude.start()
    session.wait_for_screen("hookhail is not installed")
    session.say(model.on("Look around", bash("ls"), "Nothing here."))
    session.wait_for_screen("Nothing here")
    session.wait_for_status("idle")
    screen = session.screen()
    (home.path / "put-away").rename(home.bin / "hookhail")
    assert screen.count("hookhail is not installed") == 1
    assert "error" not in screen.lower()
    assert "failed" not in screen.lower()


def test_the_guided_setup_ends_in_a_message_on_the_topic_that_it_shows(home, ntfy):
    terminal = Session(home, "setup", ["sh", "-c", "hookhail setup; echo status $?; read end"], {})
    for question, keys in [
        ("Where else should alerts go", ["Enter"]),
        ("makes a random one", ["Enter"]),
        (r"server \(Enter", [ntfy.address, "Enter"]),
        (r"token \(not shown", ["Enter"]),
        ("Add buttons", ["y"]),
        ("Add Yes, No and Continue", ["n"]),
        ("could press Allow in your place.*Keep the buttons", ["y"]),
        ("█.*once you have subscribed", ["Enter"]),
        ("Go on with the channels", ["Enter"]),
    ]:
        terminal.wait_for_screen(question)
        terminal.press(*keys)
    terminal.wait_for_screen("status 0")
    link = next(word for word in terminal.screen().split() if word.startswith(f"{ntfy.address}/claude-"))
    with urlopen(f"{link}/json?poll=1") as messages:
        assert "Test" in json.load(messages)["title"]
    assert "answer = true" in (home.path / ".config/hookhail/config.toml").read_text()
    assert "No problems" in home.hookhail("doctor")
