"""Each kind of event reaches each channel, and a failure reaches the user."""

import json

import pytest

from rig import mcp_server
from rig.inbox import NO_GRACE, channel_table
from rig.model import Call, Gate, bash, subagent
from rig.waiting import wait_for


@pytest.fixture
def everywhere(home, slack, discord, ntfy, desktop):
    home.configure(NO_GRACE, slack.channel(), discord.channel(), ntfy.channel())
    return [slack, discord, ntfy, desktop]


def assert_arrives(inboxes, *words):
    for inbox in inboxes:
        alert = inbox.wait_for(*words)
        assert "shop (main)" in alert.title
        assert "devbox" in alert.body


def fill_in_form(session):
    session.wait_for_dialog("which region")
    session.say("eu-west")
    session.wait_for_screen("\u276f Accept")
    session.press("Enter")


def test_a_permission_prompt_and_the_finished_turn_arrive_everywhere(
    home, model, claude, everywhere, desktop
):
    home.hookhail("install")
    session = claude.start()
    session.say(model.on("Build it", bash("sort <in.txt >out.txt"), "The list is sorted."))
    session.wait_for_dialog()
    assert_arrives(everywhere, "Needs permission", "sort <in.txt >out.txt")
    assert desktop.displayed() == 1

    session.choose("Yes")
    assert_arrives(everywhere, "Done", "The list is sorted.")
    session.exit()
    home.wait_until_quiet()
    for inbox in everywhere:
        assert inbox.headlines() == ["Needs permission for Bash", "Done"]
    assert [inbox.alerts[0].withdrawn_at is not None for inbox in everywhere] == [False, True, True, True]
    assert session.notifications() == []


def test_an_idle_prompt_routed_without_stop_arrives_everywhere(
    home, model, claude, slack, discord, ntfy, desktop
):
    route = '[[route]]\non = ["idle_prompt"]\n[[route]]\non = ["Stop"]\nto = []'
    home.install(NO_GRACE, slack.channel(), discord.channel(), ntfy.channel(), route)
    claude.start().say(model.on("Fix the cart", "The cart is fixed."))
    # Claude Code sends it after a minute.
    ntfy.wait_for("Waiting", timeout=150)
    for inbox in (slack, discord, ntfy, desktop):
        assert_arrives([inbox], "The cart is fixed.")
        assert inbox.headlines() == ["Waiting"]


def test_an_mcp_form_arrives_everywhere_and_is_withdrawn_once_filled_in(
    home, model, claude, everywhere, ntfy
):
    home.hookhail("install")
    session = claude.start(*mcp_server.CLAUDE_ARGUMENTS)
    session.say(model.on("Deploy the shop", Call(mcp_server.TOOL, {})))
    assert_arrives(everywhere, "Needs input", f"shop asks: {mcp_server.QUESTION}")

    fill_in_form(session)
    ntfy.wait_for_withdrawal(ntfy.alerts[0])
    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Needs input", "Done"]


def test_a_background_subagent_arrives_everywhere_and_done_comes_once_at_the_real_end(
    home, model, claude, everywhere
):
    home.hookhail("install")
    review = Gate("The cart has two bugs.")
    task = model.on("Review cart.py", review)
    session = claude.start()
    session.say(model.on("Check the cart", subagent(task), "A review has started.", "Both bugs are fixed."))
    wait_for("the first Stop", lambda: "Done" in home.hookhail("log"))
    review.open()

    assert_arrives(everywhere, "Subagent finished", "The cart has two bugs.")
    assert_arrives(everywhere, "Done", "Both bugs are fixed.")
    session.exit()
    home.wait_until_quiet()
    for inbox in everywhere:
        assert inbox.headlines() == ["Subagent finished: Second opinion", "Done"]


def test_with_no_desktop_each_alert_is_written_to_the_terminal_once(home, model, claude):
    home.hookhail("install")
    session = claude.start(*mcp_server.CLAUDE_ARGUMENTS)
    session.say(
        model.on("Deploy the shop", bash("touch built.txt"), Call(mcp_server.TOOL, {}), "It is live.")
    )
    session.wait_for_dialog()
    wait_for("the permission's sequence", session.notifications)
    session.choose("Yes")
    fill_in_form(session)

    wait_for("the last sequence", lambda: any("Done" in text for text in session.notifications()))
    permission, form, done = session.notifications()
    assert permission.startswith("Needs permission") and "touch built.txt" in permission
    assert form.startswith("Needs input") and mcp_server.QUESTION in form
    assert "It is live." in done


@pytest.mark.parametrize("by_hand", [False, True], ids=["installed", "only Notification and Stop"])
def test_a_revoked_webhook_shows_on_screen_while_the_others_deliver(home, model, claude, everywhere, by_hand):
    slack, *others = everywhere
    slack.revoked = True
    if by_hand:
        home.register_by_hand("Notification", "Stop")
    else:
        home.hookhail("install")
    session = claude.start()
    session.say(model.on("Build it", bash("touch built.txt")))
    assert_arrives(others, "Needs permission")
    session.wait_for_dialog()
    session.choose("Yes")

    session.wait_for_screen("slack.*the webhook was revoked.*Make a new one")
    assert_arrives(others, "Done")
    assert slack.url not in session.screen()
    assert "revoked" not in json.dumps(model.requests[-1]["messages"])


def test_a_file_channel_is_a_whole_audit_log(home, model, claude):
    log, cart = home.path / "audit.jsonl", str(home.write("shop/cart.py", "TAX = 0.19\n"))
    route = '[[route]]\non = ["PreToolUse:Bash", "PostToolUse:Edit|Write"]\nto = ["audit"]'
    home.install(channel_table("audit", "file", path=str(log)), route)
    home.hookhail("mute")
    command = bash(f"echo {'long ' * 1000}")
    edit = Call("Edit", {"file_path": cart, "old_string": "0.19", "new_string": "0.21", "replace_all": False})
    write = Call("Write", {"file_path": f"{home.project}/notes.md", "content": "# Notes\n"})
    session = claude.start(mode="acceptEdits")
    read = Call("Read", {"file_path": cart})
    session.say(model.on("Raise the tax", command, command, read, edit, write, "The tax is raised."))
    session.wait_for_screen("The tax is raised")

    records = map(json.loads, log.read_text().splitlines())
    assert [
        (record["event"], Call(record["tool"]["name"], record["tool"]["input"])) for record in records
    ] == [
        ("PreToolUse", command),
        ("PreToolUse", command),
        ("PostToolUse", edit),
        ("PostToolUse", write),
    ]
