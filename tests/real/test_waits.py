"""One alert each time the user is needed, and none when they are not."""

import json
import os
import signal
import time

import pytest

from rig.inbox import NO_GRACE
from rig.model import ApiError, Call, Gate, bash, question, subagent, write_plan
from rig.waiting import milliseconds, wait_for

# Runs until the test makes the file, so that no result of the tool can tell of the approval.
BUILD = "sh build.sh"
BUILD_SCRIPT = "until [ -e finish ]; do sleep 0.2; done"


def start_build(home, model, claude):
    home.write("shop/build.sh", BUILD_SCRIPT)
    session = claude.start()
    session.say(model.on("Build it", bash(BUILD), "It is built."))
    return session, session.wait_for_dialog()


def test_a_prompt_approved_within_the_grace_never_reaches_the_phone(home, model, claude, ntfy, desktop):
    home.install(ntfy.channel())
    session, _ = start_build(home, model, claude)
    shown = desktop.wait_for(BUILD)
    time.sleep(1)
    session.choose("Yes")
    desktop.wait_for_withdrawal(shown)
    # The command outlasts the default grace of 20 s.
    time.sleep(25)
    assert session.status()["status"] == "busy"
    assert home.couriers() == []
    assert ntfy.alerts == []


def test_an_ignored_prompt_alerts_once_and_clears_before_its_command_ends(
    home, model, claude, ntfy, desktop, record_property
):
    home.install(ntfy.channel())
    session, opened_at = start_build(home, model, claude)
    pushed, shown = ntfy.wait_for(BUILD), desktop.wait_for(BUILD)
    assert shown.arrived_at < pushed.arrived_at
    answered_at = session.choose("Yes")

    record_property("dialog to ntfy, default grace", milliseconds(opened_at, pushed.arrived_at))
    record_property("answer to clear on ntfy", milliseconds(answered_at, ntfy.wait_for_withdrawal(pushed)))
    record_property("answer to clear on dunst", milliseconds(answered_at, desktop.wait_for_withdrawal(shown)))
    assert desktop.displayed() == 0
    assert session.status()["status"] == "busy"
    assert ntfy.headlines() == desktop.headlines() == ["Needs permission for Bash"]


def test_with_no_grace_the_request_alerts_and_its_notification_adds_nothing(
    home, model, claude, ntfy, desktop, record_property
):
    home.install(NO_GRACE, ntfy.channel())
    _, opened_at = start_build(home, model, claude)
    record_property("dialog to ntfy, no grace", milliseconds(opened_at, ntfy.wait_for(BUILD).arrived_at))
    record_property("dialog to dunst", milliseconds(opened_at, desktop.wait_for(BUILD).arrived_at))

    wait_for("the Notification", lambda: "an alert for this same wait" in home.hookhail("log"))
    assert ntfy.headlines() == desktop.headlines() == ["Needs permission for Bash"]


@pytest.mark.parametrize(
    "refuse",
    [lambda session: session.choose("No"), lambda session: session.press("Escape")],
    ids=["No", "ESC"],
)
def test_a_refusal_withdraws_the_alert_and_gives_no_done(home, model, claude, ntfy, desktop, refuse):
    home.install(NO_GRACE, ntfy.channel())
    session, _ = start_build(home, model, claude)
    alerts = {inbox: inbox.wait_for(BUILD) for inbox in (ntfy, desktop)}
    refuse(session)
    session.wait_for_status("idle")

    home.wait_until_quiet()
    for inbox, alert in alerts.items():
        inbox.wait_for_withdrawal(alert)
        assert inbox.alerts == [alert]


def test_two_dialogs_in_a_row_each_have_their_own_alert(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    session = claude.start()
    session.say(model.on("Build it", [bash("touch one.txt"), bash("touch two.txt")]))
    for name in ("one.txt", "two.txt"):
        session.wait_for_dialog(f"touch {name} .*Do you want to")
        alert = ntfy.wait_for(name)
        assert alert.withdrawn_at is None
        session.choose("Yes")
        ntfy.wait_for_withdrawal(alert)
    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Needs permission for Bash", "Needs permission for Bash", "Done"]


def test_a_queued_prompt_gives_one_done_at_the_real_end(home, model, claude, ntfy, desktop):
    home.install(NO_GRACE, ntfy.channel(), '[[route]]\non = "Stop"\nto = ["desktop", "phone", "terminal"]')
    first, second = Gate("The cart is fixed."), Gate("The docs are written.")
    session = claude.start()
    session.say(model.on("Fix the cart", first))
    wait_for("the first turn", lambda: first.reached)
    session.say(model.on("Then the docs", second))
    session.wait_for_screen("queued")
    first.open()
    wait_for("the second turn", lambda: second.reached)
    # Time for a wrong "done" to go out.
    time.sleep(3)
    second.open()

    for inbox in (ntfy, desktop):
        inbox.wait_for("The docs are written.")
        assert inbox.headlines() == ["Done"]
    assert ["The docs are written." in text for text in wait_for("a bell", session.notifications)] == [True]


def test_a_background_shell_does_not_delay_done(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    home.write("shop/build.sh", BUILD_SCRIPT)
    session = claude.start("--allowedTools", "Bash")
    session.say(model.on("Start the server", bash(BUILD, run_in_background=True), "It runs."))
    assert "1 shell still running" in ntfy.wait_for("Done", "It runs.").body


def test_an_api_error_is_a_failure_and_not_done(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    session = claude.start()
    session.say(model.on("Fix the cart", ApiError(500)))
    assert "mock 500" in ntfy.wait_for("Failed").body
    session.exit()
    home.wait_until_quiet()
    assert ntfy.headlines() == ["Failed: server error"]


def test_a_terminal_closed_during_a_dialog_is_a_failure(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    session, _ = start_build(home, model, claude)
    request = ntfy.wait_for(BUILD)
    session.close_terminal()

    ntfy.wait_for("Failed")
    ntfy.wait_for_withdrawal(request)
    assert ntfy.headlines() == ["Needs permission for Bash", "Failed: ended unexpectedly"]


def test_exit_drops_a_held_done_and_leaves_no_courier(home, model, claude, ntfy):
    home.install(ntfy.channel())
    session = claude.start()
    session.say("Fix the cart")
    wait_for("done to be held", lambda: "held" in home.hookhail("log") and home.couriers())
    session.exit()

    home.wait_until_quiet()
    assert "cancelled" in home.hookhail("log")
    assert ntfy.alerts == []


def test_a_killed_claude_code_leaves_no_session_and_no_courier(home, model, claude, ntfy, desktop):
    home.install(NO_GRACE, ntfy.channel())
    session, _ = start_build(home, model, claude)
    ntfy.wait_for(BUILD)
    assert "shop" in home.hookhail("status")
    os.kill(session.pid, signal.SIGKILL)

    home.wait_until_quiet()
    assert "shop" not in home.hookhail("status")


def test_a_terminal_closed_while_idle_is_no_failure(home, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    session = claude.start()
    session.say("Fix the cart")
    ntfy.wait_for("Done")
    session.close_terminal()

    home.wait_until_quiet()
    assert ntfy.headlines() == ["Done"]


def test_an_interrupted_turn_and_claude_codes_own_helpers_give_no_alert(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    thinking = Gate("Never seen.")
    session = claude.start()
    session.say("Fix the cart")
    ntfy.wait_for("Done")
    session.say(model.on("Then the docs", thinking))
    wait_for("the second turn", lambda: thinking.reached)
    session.press("Escape")
    session.wait_for_status("idle")
    session.wait_for_screen("\u276f Then the docs \u2500")
    session.press("C-u")
    model.on("Then the docs")
    session.say("/compact")
    session.wait_for_screen("Compacted")
    session.say("/clear")

    session.say(model.on("Now the tests", "The tests pass now."))
    ntfy.wait_for("The tests pass now.")
    assert ntfy.headlines() == ["Done", "Done"]


def test_a_stop_hook_that_makes_claude_go_on_gives_one_done(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    objection = model.on("Run the linter first", "The linter is happy.")
    once = f"[ -e objected ] && exit; touch objected; sleep 2; echo {objection} >&2; exit 2"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": once}]}]}
    home.write("shop/.claude/settings.json", json.dumps({"hooks": hooks}))
    claude.start().say("Fix the cart")

    ntfy.wait_for("The linter is happy.")
    assert ntfy.headlines() == ["Done"]


def test_a_plan_and_a_question_answered_at_the_terminal_are_withdrawn(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    end = Gate("It is planned.")
    steps = (
        question("Which database?", "Postgres", "SQLite"),
        write_plan("1. Add a cart"),
        Call("ExitPlanMode", {}),
    )
    session = claude.start(mode="plan")
    session.say(model.on("Plan the checkout", *steps, end))
    for shown, label in [("Which database?", "SQLite"), ("Add a cart", "Yes")]:
        alert = ntfy.wait_for(shown)
        session.wait_for_dialog(f"{shown}.*{label}")
        assert alert.withdrawn_at is None
        session.choose(label)
        ntfy.wait_for_withdrawal(alert)
    end.open()

    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Has a question", "Plan ready", "Done"]


def test_the_dialogs_of_two_subagents_each_stand_until_answered(home, model, claude, ntfy):
    only_dialogs = '[[route]]\non = ["permission_prompt"]\nto = ["phone"]\n[[route]]\non = ["*"]\nto = []'
    home.install(NO_GRACE, ntfy.channel(), only_dialogs)
    later = Gate(bash("touch two.txt"))
    tasks = model.on("Review the cart", bash("touch one.txt")), model.on("Review the docs", later)
    session = claude.start()
    session.say(model.on("Check it all", [subagent(task) for task in tasks]))
    session.wait_for_dialog("touch one.txt")
    first = ntfy.wait_for("one.txt")
    later.open()
    second = ntfy.wait_for("two.txt")
    wait_for("the Notification", lambda: "an alert for this same wait" in home.hookhail("log"))
    assert first.withdrawn_at is None

    session.choose("Yes")
    ntfy.wait_for_withdrawal(first)
    session.wait_for_dialog("touch two.txt .*Do you want to")
    # Time for the second dialog's Notification, and for a wrong withdrawal.
    time.sleep(7)
    assert second.withdrawn_at is None
    session.choose("Yes")
    ntfy.wait_for_withdrawal(second)
    assert ntfy.alerts == [first, second]


def test_a_dialog_stands_while_a_subagent_finishes(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    review = Gate(bash("ls"))
    session = claude.start()
    session.say(model.on("Build it", subagent(model.on("Review the cart", review)), bash("touch built.txt")))
    session.wait_for_dialog()
    request = ntfy.wait_for("built.txt")
    review.open()
    ntfy.wait_for("Subagent finished")
    wait_for("the Notification", lambda: "an alert for this same wait" in home.hookhail("log"))
    assert request.withdrawn_at is None

    session.choose("Yes")
    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Needs permission for Bash", "Subagent finished: Second opinion", "Done"]


def test_with_only_notification_and_stop_each_dialog_still_alerts_and_clears(home, model, claude, ntfy):
    home.configure(NO_GRACE, ntfy.channel())
    home.register_by_hand("Notification", "Stop")
    session = claude.start()
    session.say(model.on("Build it", [bash("touch one.txt"), bash("touch two.txt")]))
    for count in (1, 2):
        wait_for(f"alert {count}", lambda count=count: len(ntfy.alerts) == count)
        session.choose("Yes")
        ntfy.wait_for_withdrawal(ntfy.alerts[count - 1])

    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Needs permission", "Needs permission", "Done"]
