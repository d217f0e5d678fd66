"""Records tests/fixtures/sessions from real sessions: `pytest tests/real/record.py`, or some with -k."""

import os
import shlex
import signal
import time

import pytest

from rig.claude import AGENT_TEAMS
from rig.isolation import REPOSITORY
from rig.model import ApiError, Call, Gate, bash, delete_schedule, every_minute, subagent, teammate, workflow
from rig.plugin import notifying_plugin
from rig.recorder import Recorder
from rig.sdk_host import SdkHost
from rig.waiting import wait_for

# The project is a scratch repository with no remote.
FORCE_PUSH = bash("git push --force")
# Longer than the 6 s after which Claude Code sends a Notification for a dialog.
IGNORED_FOR = 10
# A tick of a one-minute schedule may come late.
TICK = 150


@pytest.fixture
def recorder(request, home):
    """Saves under the test's name: `test_sdk_host[sdk-ts]` gives sdk-host-sdk-ts.jsonl."""
    recording = Recorder(home)
    yield recording
    # The last status lands after the last hook.
    time.sleep(2)
    name = request.node.name.removeprefix("test_").replace("_", "-").replace("[", "-").removesuffix("]")
    recording.save(REPOSITORY / f"tests/fixtures/sessions/{name}.jsonl")


def say(recorder, session, text):
    recorder.user(f"types: {text}")
    session.say(text)


def approve(recorder, session):
    session.wait_for_screen("Do you want to")
    time.sleep(1)
    recorder.user("answers Yes")
    session.choose("Yes")


def leave(recorder, session):
    time.sleep(2)
    say(recorder, session, "/exit")
    question = "Exit and stop tasks"
    wait_for("the exit", lambda: session.has_ended() or question in session.screen())
    if not session.has_ended():
        time.sleep(1)
        recorder.user(f"answers {question}")
        session.choose(question)
        wait_for("the exit", session.has_ended)


@pytest.mark.parametrize("view", ["alone", "with-agents-view"])
def test_background(home, model, claude, recorder, view):
    if view == "with-agents-view":
        recorder.user("opens `claude agents`")
        claude.in_terminal("agents")
        time.sleep(5)
    recorder.user("runs `claude --bg`")
    push = Gate(FORCE_PUSH)
    claude.in_background(model.on("Publish it", push, "There is no remote."), name="release")
    wait_for("the turn", lambda: push.reached)
    time.sleep(4)
    push.open()
    request = recorder.wait_for("PermissionRequest")
    time.sleep(IGNORED_FOR)
    recorder.user("runs `claude attach`")
    attached = claude.in_terminal("attach", "release")
    approve(recorder, attached)
    recorder.wait_for("Stop")
    time.sleep(8)
    reply = Gate("The cart is fixed.")
    say(recorder, attached, model.on("Fix the cart", reply))
    time.sleep(4)
    reply.open()
    recorder.wait_for("Stop", count=2)
    time.sleep(3)
    recorder.user("closes the attached terminal")
    attached.close_terminal()
    time.sleep(3)
    recorder.user("runs `claude stop`")
    home.run("claude", "stop", request["payload"]["session_id"][:8])
    recorder.wait_for("SessionEnd")


@pytest.mark.parametrize("entry_point", ["sdk-ts", "sdk-py", "sdk-cli", "claude-vscode", "claude-desktop"])
def test_host(home, model, recorder, entry_point):
    host = SdkHost(home, entry_point)
    calls = [bash(f"touch {name}.txt") for name in ("one", "two", "three")]
    say(recorder, host, model.on("Build it", *calls, "Two of three are built."))
    for seconds, answer in [(2, host.allow), (IGNORED_FOR, host.allow), (2, host.deny)]:
        host.wait_for_dialog()
        time.sleep(seconds)
        recorder.user("answers Yes" if answer == host.allow else "answers No")
        answer()
    host.wait_for_turns(1)
    time.sleep(3)
    say(recorder, host, "Fix the cart")
    host.wait_for_turns(2)
    time.sleep(2)
    recorder.user("closes the host")
    host.exit()


def test_host_without_dialogs(home, model, recorder):
    host = SdkHost(home, "sdk-ts", shows_dialogs=False)
    host.say(model.on("Build it", bash("touch built.txt"), "I could not build it."))
    host.wait_for_turns(1)
    time.sleep(IGNORED_FOR)
    host.exit()


def test_print_refused(model, claude, recorder):
    claude.print(model.on("Build it", bash("touch built.txt"), "I could not build it."))
    recorder.wait_for("Stop")


def form_team(home, model, claude, recorder, mode, *steps, **options):
    """Starts a lead whose one teammate takes `steps`, and waits for the lead's first Stop."""
    # hookhail does not register this event by default.
    home.add_hook("TeammateIdle", recorder.hook)
    reviewer = teammate("reviewer", model.on("Review the cart", *steps), **options)
    lead = claude.start("--teammate-mode", mode, env=AGENT_TEAMS)
    say(recorder, lead, model.on("Form a team", reviewer, "The reviewer is at work."))
    recorder.wait_for("Stop", "at work")
    return lead


@pytest.mark.parametrize("mode", ["tmux", "in-process"])
def test_team(home, model, claude, recorder, mode):
    """The teammate works past the lead's Stop, asks, finishes, idles for a minute and gets more work."""
    work = Gate(bash("touch review.txt"))
    lead = form_team(home, model, claude, recorder, mode, work, "The cart is fine.")
    wait_for("the teammate", lambda: work.reached)
    time.sleep(3)
    work.open()
    lead.wait_for_dialog()
    time.sleep(IGNORED_FOR)
    approve(recorder, lead)
    time.sleep(65)
    more = Gate("The docs are fine.")
    task = {"to": "reviewer", "summary": "More work", "message": model.on("Review the docs", more)}
    say(recorder, lead, model.on("Hand out more", Call("SendMessage", task), "It is handed out."))
    wait_for("the teammate", lambda: more.reached)
    time.sleep(3)
    more.open()
    time.sleep(3)
    leave(recorder, lead)


def test_team_failure(home, model, claude, recorder):
    """The teammate has an agent type, asks, and then gets an API error."""
    steps = bash("touch review.txt"), ApiError(400)
    lead = form_team(home, model, claude, recorder, "tmux", *steps, subagent_type="general-purpose")
    lead.wait_for_dialog()
    approve(recorder, lead)
    recorder.wait_for("StopFailure")
    time.sleep(3)
    leave(recorder, lead)


def test_workflow(model, claude, recorder):
    work = Gate(bash("touch review.txt"))
    task = model.on("Review the cart", work, "The cart is fine.")
    session = claude.start("--allowedTools", "Workflow")
    say(recorder, session, model.on("Run a workflow", workflow(task), "The workflow runs."))
    recorder.wait_for("Stop")
    time.sleep(3)
    work.open()
    recorder.wait_for("PermissionRequest")
    time.sleep(IGNORED_FOR)
    approve(recorder, session)
    recorder.wait_for("Stop", count=2)
    leave(recorder, session)


def test_cron(model, claude, recorder):
    """A plain tick, a typed prompt, a subagent's dialog across the time of a tick, and a last tick."""
    tick = model.on("Check the deploy", "Still deploying.")
    session = claude.start()
    say(recorder, session, model.on("Watch it", every_minute(tick), "I will check each minute."))
    recorder.wait_for("Stop", "Still deploying.", timeout=TICK)
    time.sleep(3)
    work = Gate(bash("touch review.txt"))
    task = model.on("Review the cart", work, "The cart is fine.")
    say(recorder, session, model.on("Get a review", subagent(task), "A review is under way."))
    recorder.wait_for("Stop", "under way")
    time.sleep(2)
    work.open()
    recorder.wait_for("Stop", "Still deploying.", count=2, timeout=TICK)
    time.sleep(3)
    approve(recorder, session)
    recorder.wait_for("Stop", count=5)
    model.on(tick, delete_schedule, "It is deployed.")
    recorder.wait_for("Stop", "It is deployed.", timeout=TICK)
    leave(recorder, session)


def test_cron_long_prompt(model, claude, recorder):
    # The accents and emoji show in which unit the prompt is cut.
    tick = model.on("Check the deploy", "Still deploying.") + " caf\u00e9 \U0001f680" * 200
    session = claude.start()
    say(recorder, session, model.on("Watch it", every_minute(tick), "I will check each minute."))
    recorder.wait_for("Stop", "Still deploying.", timeout=TICK)
    leave(recorder, session)


def test_loop(home, model, claude, recorder):
    """`/loop` with an interval, whose prompt is a slash command."""
    tick = model.on("Check the deploy", "Still deploying.")
    home.write("shop/.claude/commands/deploy-state.md", f"---\ndescription: Deploys\n---\n{tick}\n")
    model.on("1m /deploy-state", every_minute("/deploy-state"), "I will check each minute.")
    session = claude.start()
    say(recorder, session, "/loop 1m /deploy-state")
    recorder.wait_for("Stop", "Still deploying.", timeout=TICK)
    leave(recorder, session)


def test_loop_self_paced(model, claude, recorder):
    wake_up = {
        "delaySeconds": 60,
        "reason": "It takes a while",
        "prompt": "/loop Check the deploy",
        "noop": False,
    }
    model.on("Check the deploy", Call("ScheduleWakeup", wake_up), "Still deploying.")
    session = claude.start()
    say(recorder, session, "/loop Check the deploy")
    recorder.wait_for("Stop", count=2, timeout=TICK)
    model.on("Check the deploy", Call("ScheduleWakeup", {"stop": True}), "It is deployed.")
    recorder.wait_for("Stop", "It is deployed.", timeout=TICK)
    leave(recorder, session)


def test_nested_under_hooks(home, model, claude, recorder):
    """A hook on each prompt and each Stop runs `claude -p`: once in the foreground, once detached."""
    name_it = f"NAMING=1 claude -p '{model.on('Name this chat', 'Cart repair')}' </dev/null >/dev/null 2>&1"
    for event, command in [
        ("UserPromptSubmit", name_it),
        ("Stop", f"(sleep 1; {name_it}) >/dev/null 2>&1 &"),
    ]:
        home.add_hook(event, {"type": "command", "command": f'[ -n "$NAMING" ] && exit; {command}'})
    session = claude.start()
    say(recorder, session, "Fix the cart")
    recorder.wait_for("SessionEnd", count=2)
    leave(recorder, session)


def test_nested_under_bash(model, claude, recorder):
    task = model.on("Name this chat", bash("touch name.txt"), "Cart repair")
    nested = bash(f"claude -p '{task}' --permission-mode default")
    session = claude.start()
    say(recorder, session, model.on("Ask another", nested, "It has a name."))
    approve(recorder, session)
    recorder.wait_for("Stop", "It has a name.")
    leave(recorder, session)


def test_piped(home, model, claude, recorder):
    """JSON that the Bash tool, the `!` prefix and another hook pipe into a command, as the event `Piped`."""
    pipe = f"""echo '{{"hook_event_name": "Piped", "by": "'$1'"}}' | {shlex.join(recorder.command)}"""
    home.write("shop/pipe.sh", pipe)
    home.add_hook("UserPromptSubmit", {"type": "command", "command": "sh pipe.sh hook"})
    session = claude.start("--allowedTools", "Bash")
    say(recorder, session, model.on("Try it", bash("sh pipe.sh bash-tool")))
    recorder.wait_for("Stop")
    recorder.user("types: !sh pipe.sh prefix")
    session.press("!")
    session.say("sh pipe.sh prefix")
    recorder.wait_for("Piped", "prefix")
    leave(recorder, session)


def test_main_agent(home, model, claude, recorder):
    home.write("shop/.claude/agents/builder.md", "---\nname: builder\ndescription: Builds\n---\nYou build.\n")
    session = claude.start("--agent", "builder")
    say(recorder, session, model.on("Build it", bash("touch built.txt"), "It is built."))
    approve(recorder, session)
    recorder.wait_for("Stop")
    leave(recorder, session)


def test_killed_and_resumed(model, claude, recorder):
    thinking = Gate("Never seen.")
    session = claude.start()
    say(recorder, session, model.on("Fix the cart", thinking))
    wait_for("the turn", lambda: thinking.reached)
    time.sleep(3)
    recorder.user("kills Claude Code")
    session_id = session.status()["sessionId"]
    os.kill(session.pid, signal.SIGKILL)
    time.sleep(IGNORED_FOR)
    recorder.user("runs `claude --resume`")
    resumed = claude.start("--resume", session_id)
    time.sleep(3)
    say(recorder, resumed, model.on("Now the docs", "The docs are written."))
    recorder.wait_for("Stop")
    leave(recorder, resumed)


def test_file_changed(home, claude, recorder):
    home.add_hook("FileChanged", recorder.hook, matcher="Makefile|.env")
    for name in ("Makefile", "src/Makefile"):
        home.write(f"shop/{name}", "all:\n")
    session = claude.start()
    for name in ("Makefile", "src/Makefile", ".env"):
        time.sleep(2)
        recorder.user(f"saves {name}")
        home.write(f"shop/{name}", "test:\n")
    recorder.wait_for("FileChanged", ".env")
    recorder.user("deletes Makefile")
    (home.project / "Makefile").unlink()
    leave(recorder, session)


def test_plugin_notification(home, claude, recorder):
    session = claude.start("--plugin-dir", str(notifying_plugin(home)))
    say(recorder, session, "Fix the cart")
    recorder.wait_for("Notification", "plugin_notification")
    leave(recorder, session)


def test_background_from_agents_view(model, claude, recorder):
    """A session that the person starts in `claude agents`, and never attaches to."""
    reply = Gate("The cart is fixed.")
    view = claude.in_terminal("agents")
    recorder.wait_for("SessionStart")
    time.sleep(2)
    say(recorder, view, model.on("Fix the cart", reply))
    wait_for("the turn", lambda: reply.reached)
    time.sleep(5)
    reply.open()
    recorder.wait_for("Stop")
    time.sleep(IGNORED_FOR)


def test_skill_shell_command(home, claude, recorder):
    home.add_hook("PreSkillShellCommand", recorder.hook)
    skill = "---\nname: changes\ndescription: Lists changes\n---\nSum up: !`git status --short`\n"
    home.write("shop/.claude/skills/changes/SKILL.md", skill)
    session = claude.start()
    say(recorder, session, "/changes")
    recorder.wait_for("Stop")
    leave(recorder, session)
