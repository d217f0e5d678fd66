"""The right alerts for each kind of session: scheduled, in the background, in a host, in a team or nested."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from rig.claude import AGENT_TEAMS
from rig.inbox import NO_GRACE
from rig.model import ApiError, Gate, bash, delete_schedule, every_minute, subagent, teammate, workflow
from rig.plugin import notifying_plugin
from rig.recorder import Recorder
from rig.sdk_host import SdkHost
from rig.waiting import wait_for

# The project is a scratch repository with no remote.
FORCE_PUSH = bash("git push --force")
LONG_GRACE = 'grace = "4m"'
UNATTENDED_DONE = '[[route]]\non = "Stop"\nsessions = "unattended"\nto = ["slack"]'
TICK = "Check the deploy"
# The first tick of a one-minute schedule can take more than a minute.
TICK_PATIENCE = 150


@pytest.fixture
def hooks(home):
    """Tells what Claude Code has fired, so that a test need not ask hookhail."""
    recorder = Recorder(home)
    yield recorder
    recorder.stop()


def leave_time_for_a_wrong_alert():
    time.sleep(3)


def approve(session):
    session.wait_for_screen("Do you want to")
    # Claude Code ignores keys in a dialog's first moments.
    time.sleep(1)
    session.choose("Yes")


def first_alert(inbox):
    return wait_for("an alert", lambda: inbox.alerts)[0]


def dones(inbox):
    return [alert for alert in inbox.alerts if "Done" in alert.title]


# Schedules come first, as they take longest.


def start_schedule(model, claude, *tick_steps):
    session = claude.start()
    session.say(model.on("Watch it", every_minute(model.on(TICK, *tick_steps)), "I will check each minute."))
    return session


def wait_for_next_tick(hooks):
    """Returns at the Stop of a tick whose reply is "Still deploying."."""
    count = len(hooks.hooks("Stop", "Still deploying.")) + 1
    hooks.wait_for("Stop", "Still deploying.", count=count, timeout=TICK_PATIENCE)


def test_a_tick_does_not_enter_stats(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    start_schedule(model, claude, "Still deploying.")
    wait_for_next_tick(hooks)
    leave_time_for_a_wrong_alert()

    assert json.loads(home.hookhail("stats", "--json"))["total"]["waits"] == 0


def test_a_tick_does_not_answer_a_subagents_dialog(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    review = subagent(model.on("Review the cart", bash("touch review.txt")))
    schedule = every_minute(model.on(TICK, "Still deploying."))
    session = claude.start()
    session.say(model.on("Watch it", [schedule, review]))
    request = ntfy.wait_for("touch review.txt")
    wait_for_next_tick(hooks)
    leave_time_for_a_wrong_alert()
    assert request.withdrawn_at is None

    approve(session)
    ntfy.wait_for_withdrawal(request)


def test_a_tick_is_no_sign_of_life_that_holds_another_sessions_alert(home, model, claude, ntfy, hooks):
    # This is longer than the gap between ticks, so ticks that counted would keep the person at the desk.
    home.install(LONG_GRACE, 'away_after = "70s"', ntfy.channel())
    start_schedule(model, claude, "Still deploying.")
    ask = Gate(bash("touch built.txt"))
    claude.start().say(model.on("Build it", ask))
    time.sleep(71)
    hooks.wait_for("Stop", "Still deploying.", timeout=TICK_PATIENCE)
    ask.open()

    ntfy.wait_for("touch built.txt")


def test_a_tick_that_fails_alerts_at_once(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    start_schedule(model, claude, "Still deploying.")
    wait_for_next_tick(hooks)
    model.on(TICK, ApiError(500))
    hooks.wait_for("StopFailure", timeout=TICK_PATIENCE)

    ntfy.wait_for("Failed: server error")


def test_ticks_give_one_done_at_most_and_one_more_as_the_schedule_ends(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    start_schedule(model, claude, "Still deploying.")
    wait_for_next_tick(hooks)
    wait_for_next_tick(hooks)
    model.on(TICK, delete_schedule, "It is deployed.")
    hooks.wait_for("Stop", "It is deployed.", timeout=TICK_PATIENCE)

    ntfy.wait_for("Done", "It is deployed.")
    assert len([alert for alert in ntfy.alerts if "Still deploying." in alert.body]) <= 1


# Sessions with no terminal of their own, whose dialogs a person can still answer.


def start_without_terminal(kind, home, claude, prompt):
    """Starts a session named "release". Returns a function that approves its dialog, as its user would."""
    if kind == "background":
        claude.in_background(prompt, name="release")
        return lambda: approve(claude.in_terminal("attach", "release"))
    host = SdkHost(home, kind, "--name", "release")
    host.say(prompt)
    return host.allow


@pytest.mark.parametrize("kind", ["background", "sdk-ts", "sdk-py", "sdk-cli"])
def test_a_dialog_without_a_terminal_gets_one_whole_alert(home, model, claude, ntfy, hooks, kind):
    home.install(NO_GRACE, ntfy.channel())
    allow = start_without_terminal(kind, home, claude, model.on("Publish it", FORCE_PUSH, "No remote."))
    request = first_alert(ntfy)
    assert "git push --force" in request.body
    assert "release" in request.text
    hooks.wait_for("Notification", "permission_prompt")
    assert request.withdrawn_at is None

    allow()
    ntfy.wait_for_withdrawal(request)
    ntfy.wait_for("Done", "No remote.")
    assert ntfy.headlines() == ["Danger: forced push", "Done"]


@pytest.mark.parametrize("kind", ["background", "sdk-ts"])
def test_the_phone_answers_a_dialog_without_a_terminal(home, model, claude, ntfy, kind):
    home.install(NO_GRACE, ntfy.channel(answer=True))
    start_without_terminal(kind, home, claude, model.on("Build it", bash("touch built.txt"), "It is built."))
    request = first_alert(ntfy)
    assert "Allow" in request.buttons

    ntfy.press(request.buttons["Allow"])
    ntfy.wait_for("Done", "It is built.")
    assert (home.project / "built.txt").exists()


def quiet_hours_around_now():
    hour = time.localtime().tm_hour
    return f'quiet_hours = "{(hour - 1) % 24:02}:00-{(hour + 2) % 24:02}:00"'


@pytest.mark.parametrize("hold", ["grace", "quiet hours"])
@pytest.mark.parametrize("kind", ["background", "sdk-ts"])
def test_a_dialog_without_a_terminal_is_held(home, model, claude, slack, hooks, kind, hold):
    settings = [LONG_GRACE] if hold == "grace" else [NO_GRACE, quiet_hours_around_now()]
    home.install(*settings, slack.channel())
    # A typed prompt shows that the person is at the desk.
    at_the_desk = claude.start()
    at_the_desk.say("Fix the cart")
    hooks.wait_for("Stop")
    at_the_desk.exit()

    start_without_terminal(kind, home, claude, model.on("Build it", bash("touch built.txt")))
    hooks.wait_for("Notification", "permission_prompt")
    leave_time_for_a_wrong_alert()
    assert slack.alerts == []
    assert "held" in home.hookhail("status")


@pytest.mark.parametrize("kind", ["background", "sdk-ts"])
def test_focus_and_status_know_a_session_without_a_terminal(home, model, claude, ntfy, kind):
    home.install(NO_GRACE, ntfy.channel())
    start_without_terminal(kind, home, claude, model.on("Build it", bash("touch built.txt")))
    first_alert(ntfy)

    # With no terminal to raise, `focus` may fail, but it must name the session.
    focus = home.run("hookhail", "focus", check=False)
    assert "release" in focus.stdout + focus.stderr
    status = home.hookhail("status")
    assert "release" in status
    assert "Needs permission for Bash" in status


def test_the_agents_view_adds_no_alert_for_a_background_dialog(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    claude.in_terminal("agents")
    # The view starts a spare session.
    hooks.wait_for("SessionStart")
    ask = Gate(FORCE_PUSH)
    allow = start_without_terminal("background", home, claude, model.on("Publish it", ask, "No remote."))
    # The view tells only of a session that it has seen at work.
    claude.sessions[0].wait_for_screen("Working .*release")
    ask.open()
    hooks.wait_for("Notification", "agent_needs_input")
    hooks.wait_for("Notification", "permission_prompt")
    allow()

    ntfy.wait_for("Done")
    assert ntfy.headlines() == ["Danger: forced push", "Done"]


def test_a_host_that_shows_no_dialogs_still_has_its_calls_refused(home, model, slack):
    home.install(slack.channel())
    host = SdkHost(home, "sdk-ts", shows_dialogs=False)
    host.say(model.on("Build it", bash("touch built.txt"), "I could not build it."))
    host.wait_for_turns(1)
    host.exit()

    home.wait_until_quiet()
    assert slack.headlines() == ["Done, 1 call refused"]


@pytest.mark.parametrize("editor", ["claude-vscode", "claude-desktop"])
def test_an_editor_with_no_display_is_told_that_no_channel_reaches_the_user(home, editor):
    home.install()
    host = SdkHost(home, editor)
    host.say("Fix the cart")
    host.wait_for_turns(1)

    log = home.hookhail("log")
    assert not re.search(r"terminal\s+written", log)
    assert "no channel" in log.lower()


# Teams and workflows.


def start_team(model, claude, *steps, mode="tmux"):
    """A lead that stops at once, and replies "The review is in." when its teammate has taken `steps`."""
    reviewer = teammate("reviewer", model.on("Review the cart", *steps, "The cart is fine."))
    model.on("The cart is fine.", "The review is in.")
    lead = claude.start("--teammate-mode", mode, env=AGENT_TEAMS)
    lead.say(model.on("Form a team", reviewer, "The reviewer is at work."))
    return lead


def finish_after_the_first_stop(hooks, work):
    hooks.wait_for("Stop")
    wait_for("the work to begin", lambda: work.reached)
    leave_time_for_a_wrong_alert()
    work.open()
    hooks.wait_for("Stop", "The review is in.")


@pytest.mark.parametrize("mode", ["tmux", "in-process"])
def test_a_team_gives_one_done_as_soon_as_it_is_idle(home, model, claude, ntfy, hooks, mode):
    home.install(NO_GRACE, ntfy.channel())
    work = Gate(bash("ls"))
    start_team(model, claude, work, mode=mode)
    finish_after_the_first_stop(hooks, work)

    wait_for("a Done", lambda: dones(ntfy) or hooks.hooks("Notification", "idle_prompt"), timeout=90)
    leave_time_for_a_wrong_alert()
    assert ["The review is in." in alert.body for alert in dones(ntfy)] == [True]
    assert hooks.hooks("Notification", "idle_prompt") == []


def test_a_teammates_dialog_alerts_once_and_is_withdrawn(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    lead = start_team(model, claude, bash("touch review.txt"))
    request = first_alert(ntfy)
    hooks.wait_for("Notification", "Claude needs your permission")
    leave_time_for_a_wrong_alert()
    assert ntfy.alerts == [request]
    assert "reviewer" in request.text
    assert request.withdrawn_at is None

    approve(lead)
    ntfy.wait_for_withdrawal(request)


def test_a_teammates_failure_alerts_once(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    start_team(model, claude, ApiError(500))
    ntfy.wait_for("Failed")
    leave_time_for_a_wrong_alert()

    assert ntfy.headlines().count("Failed: server error") == 1


def test_a_route_for_unattended_sessions_takes_a_teammates_done(home, model, claude, slack):
    home.install(NO_GRACE, slack.channel(), UNATTENDED_DONE)
    start_team(model, claude)

    slack.wait_for("Done", "The cart is fine.")


@pytest.mark.parametrize("worker", ["teammate", "workflow"])
def test_the_terminal_says_done_only_when_the_work_has_ended(home, model, claude, hooks, worker):
    # With no display, as over SSH, the terminal stands in for the desktop.
    home.install()
    work = Gate(bash("ls"))
    if worker == "teammate":
        session = start_team(model, claude, work)
    else:
        review = workflow(model.on("Review the cart", work, "The cart is fine."))
        model.on("The cart is fine.", "The review is in.")
        session = claude.start("--allowedTools", "Workflow")
        session.say(model.on("Run a workflow", review, "The workflow runs."))
    finish_after_the_first_stop(hooks, work)

    def said_done():
        return [text for text in session.notifications() if "Done" in text]

    wait_for("the last Done", lambda: "The review is in." in "".join(said_done()))
    assert len(said_done()) == 1


# `claude -p` under a live session.


def run_nested(under, home, model, claude, hooks, step):
    """Runs a turn, in the middle of which a `claude -p` takes `step`. Returns at the turn's Stop."""
    nested = f"NESTED=1 claude -p '{model.on('Name this chat', step)}' </dev/null >/dev/null 2>&1"
    reply = Gate("The cart is fixed.")
    if under == "the Bash tool":
        model.on("Fix the cart", bash(nested), reply)
    else:
        model.on("Fix the cart", reply)
        command = f"{nested}; true" if under == "a hook" else f"({nested}) >/dev/null 2>&1 &"
        home.add_hook("UserPromptSubmit", {"type": "command", "command": f'[ "$NESTED" ] && exit; {command}'})
    claude.start("--allowedTools", "Bash").say("Fix the cart")
    hooks.wait_for("SessionEnd")
    reply.open()
    hooks.wait_for("Stop", "The cart is fixed.")


@pytest.mark.parametrize("under", ["a hook", "a hook that detaches it", "the Bash tool"])
def test_a_nested_run_gives_no_done(home, model, claude, ntfy, hooks, under):
    home.install(NO_GRACE, ntfy.channel())
    run_nested(under, home, model, claude, hooks, "Cart repair")

    done = ntfy.wait_for("Done", "The cart is fixed.")
    assert ntfy.alerts == [done]


def test_a_nested_runs_failure_alerts_once(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    run_nested("a hook", home, model, claude, hooks, ApiError(500))

    ntfy.wait_for("Done", "The cart is fixed.")
    assert ntfy.headlines() == ["Failed: server error", "Done"]


def test_a_route_for_unattended_sessions_takes_a_nested_runs_done(home, model, claude, slack, hooks):
    home.install(NO_GRACE, slack.channel(), UNATTENDED_DONE)
    run_nested("a hook", home, model, claude, hooks, "Cart repair")

    slack.wait_for("Done", "Cart repair")


# Ordinary sessions, in less ordinary use.


def test_the_main_agent_of_a_session_is_no_subagent(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel())
    home.write("shop/.claude/agents/builder.md", "---\nname: builder\ndescription: Builds\n---\nYou build.\n")
    claude.start("--agent", "builder").say(model.on("Build it", bash("touch built.txt")))

    assert "subagent" not in ntfy.wait_for("touch built.txt").text


def test_a_plugins_notification_is_no_wait(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel())
    reply = Gate("The cart is fixed.")
    claude.start("--plugin-dir", str(notifying_plugin(home))).say(model.on("Fix the cart", reply))
    hooks.wait_for("Notification", "plugin_notification")
    leave_time_for_a_wrong_alert()
    assert "Needs" not in home.hookhail("status")

    reply.open()
    ntfy.wait_for("Done")
    assert "Needs input" not in ntfy.headlines()


def test_a_route_takes_a_skills_shell_command(home, claude, ntfy):
    home.install(ntfy.channel(), '[[route]]\non = "PreSkillShellCommand"\nto = ["phone"]')
    skill = "---\nname: changes\ndescription: Lists changes\n---\nSum up: !`git status --short`\n"
    home.write("shop/.claude/skills/changes/SKILL.md", skill)
    claude.start().say("/changes")

    ntfy.wait_for("PreSkillShellCommand")


def test_a_route_for_a_changed_file_fires(home, claude, ntfy):
    home.install(ntfy.channel(), '[[route]]\non = ["FileChanged:Makefile"]\nto = ["phone"]')
    home.write("shop/Makefile", "all:\n")
    claude.start()

    def save_and_look():
        # Nothing tells when Claude Code has begun to watch, so the file is saved until it is seen.
        home.write("shop/Makefile", f"# {time.time()}\n")
        time.sleep(2)
        return ntfy.alerts

    assert "Makefile" in wait_for("an alert", save_and_look)[0].text


def test_the_first_turn_after_a_kill_and_a_resume_has_its_own_length(home, model, claude, ntfy, hooks):
    home.install(NO_GRACE, ntfy.channel(), '[[route]]\non = "Stop"\nto = ["phone"]\nbody = "{duration}"')
    never, reply = Gate("Never seen."), Gate("The docs are written.")
    killed = claude.start()
    killed.say(model.on("Fix the cart", never))
    wait_for("the first turn", lambda: never.reached)
    started = hooks.wait_for("SessionStart")["payload"]
    transcript = Path(started["transcript_path"])
    wait_for("a turn to resume", lambda: transcript.exists() and "Fix the cart" in transcript.read_text())
    os.kill(killed.pid, signal.SIGKILL)
    # This gap must not count as part of the next turn.
    time.sleep(5)
    resumed = claude.start("--resume", started["session_id"])
    asked_at = time.time()
    resumed.say(model.on("Now the docs", reply))
    wait_for("the second turn", lambda: reply.reached)
    # The turn needs a length that shows in whole seconds.
    time.sleep(2)
    reply.open()

    done = ntfy.wait_for("Done")
    minutes, seconds = re.match(r"(?:(\d+)m)? ?(?:(\d+)s)?", done.body).groups("0")
    assert 0 < 60 * int(minutes) + int(seconds) <= done.arrived_at - asked_at + 1


def test_a_command_channel_gets_the_sessions_ca_bundle(home, claude):
    bundle, seen = home.write("company.pem", ""), home.path / "seen"
    script = home.write("notify.sh", f'echo "bundle=$REQUESTS_CA_BUNDLE" > {seen}')
    home.install(NO_GRACE, f'[channels.script]\ntype = "command"\nrun = ["sh", "{script}"]')
    claude.start(env={"REQUESTS_CA_BUNDLE": str(bundle)}).say("Fix the cart")

    assert wait_for("the command", lambda: seen.exists() and seen.read_text()) == f"bundle={bundle}\n"
