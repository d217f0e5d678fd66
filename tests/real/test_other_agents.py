"""The installed hook under the real Codex, Gemini CLI, Copilot CLI, Qwen Code and OpenCode.

They are slow to start, so each test goes through much in one session.
"""

import json
import time
from contextlib import closing

import pytest

from rig.claude import Session
from rig.inbox import NO_GRACE
from rig.other_agents import AGENTS, Codex, Copilot, Gemini, OpenCode, Qwen
from rig.other_model import OtherModel, Refusal
from rig.waiting import milliseconds, wait_for

GUARDS = "[[guard]]\npreset = 'destructive'\n[[guard]]\npreset = 'protected-files'"
HOLD_COMMANDS = "[[route]]\non = 'PermissionRequest:Bash'\ngrace = '3s'"
MISTAKE = "[channels.team]\ntype = 'slak'"
# It runs until the test lets it end, so that no withdrawal can come from its end.
WORK = "#!/bin/sh\ntouch started\nuntil [ -e finish ]; do sleep 0.1; done\n"


@pytest.fixture
def script():
    with closing(OtherModel()) as server:
        yield server


@pytest.fixture
def make(home, script):
    """Sets an agent up. The screens are printed at the end, for a failure's report."""
    agents = []

    def make_one(kind):
        agents.append(kind(home, script))
        return agents[-1]

    home.write("shop/work", WORK).chmod(0o755)
    yield make_one
    for session in (session for agent in agents for session in agent.sessions):
        print("\n".join(line.rstrip() for line in session.screen().splitlines() if line.strip()))


def sessions_of(home):
    return json.loads(home.hookhail("status", "--json"))["sessions"]


def problems_of(home):
    findings = json.loads(home.run("hookhail", "doctor", "--json", check=False).stdout)["findings"]
    return [found["text"] for found in findings if found["level"] == "problem" and found["area"] == "Hooks"]


def headlines(phone):
    """Those of waits. Not each agent tells of a subagent's end."""
    return [headline for headline in phone.headlines() if not headline.startswith(("Subagent", "Blocked"))]


def wait_for_done(agent, phone, reply, number):
    """Waits for the Done with this number, and checks its text where the agent gives any."""
    done = wait_for(f"Done {number}", lambda: [a for a in phone.alerts if "Done" in a.title][number - 1 :])[0]
    assert isinstance(agent, Copilot) or reply in done.body


def approve_work(agent, session, phone):
    """Ignores the request for `./work` until its alert has come, and allows it. Times the withdrawal."""
    alert = phone.wait_for("Needs permission", "./work")
    assert f"{agent.title} in shop" in alert.title
    assert [live["state"] for live in sessions_of(agent.home)] == ["waiting"]
    assert alert.withdrawn_at is None
    allowed_at = agent.answer(session, agent.approval, "Enter")
    wait_for("the work to start", (agent.home.project / "started").exists)
    delay = milliseconds(allowed_at, phone.wait_for_withdrawal(alert))
    (agent.home.project / "finish").touch()
    return delay


def refused_calls(agent):
    calls = [agent.shell("git reset --hard"), agent.write(".env"), agent.write("Cargo.lock")]
    # Gemini's own tool refuses `.env` before any hook hears of it.
    return [*calls, agent.shell("echo A=1 > .env")] if isinstance(agent, Gemini) else calls


def assert_all_were_refused(agent):
    assert agent.model.most_heard("Commands that destroy work are left to the user") >= 1
    assert agent.model.most_heard("This file holds secrets") >= 1
    assert agent.model.most_heard("A lock file is changed by its package manager") >= 1
    assert not (agent.home.project / ".env").exists()


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.name)
def test_a_session_from_install_to_uninstall(home, script, make, ntfy, kind, record_property):
    agent = make(kind)
    hooks_file = home.path / agent.hooks_file
    before = hooks_file.read_bytes() if hooks_file.exists() else None
    home.configure(NO_GRACE, ntfy.channel(), GUARDS, HOLD_COMMANDS, MISTAKE)
    home.hookhail("install", "--agent", agent.name)
    if kind is Codex:
        assert problems_of(home) == ["Codex skips 9 of the hooks, which lack your approval"]
    session = agent.start()
    assert problems_of(home) == []

    helper = agent.delegate(script.on("Count the files", "There are three."))
    agent.say(
        session, script.on("Tidy up", helper, agent.shell("./work"), *refused_calls(agent), "It is tidy.")
    )
    record_property(f"Yes in {agent.title} to the withdrawal", approve_work(agent, session, ntfy))
    wait_for_done(agent, ntfy, "It is tidy.", 1)
    wait_for("the mistake to be shown", lambda: "hookhail:" in session.raw_output())
    assert script.most_heard("Count the files") >= 1
    assert_all_were_refused(agent)
    expected = ["Needs permission for Bash", "Done"]
    assert headlines(ntfy) == expected

    agent.say(session, script.on("Make a mark", agent.shell("touch mark")))
    alert = ntfy.wait_for("Needs permission", "touch mark")
    cancelled_at = agent.answer(session, agent.approval, "Escape")
    delay = milliseconds(cancelled_at, ntfy.wait_for_withdrawal(alert))
    record_property(f"Esc in {agent.title} to the withdrawal", delay)
    expected.append("Needs permission for Bash")

    if kind is Codex:
        session.press("BTab")
        session.wait_for_screen("Plan mode")
    agent.say(session, script.on("Pick a store", agent.ask(), "It is picked."))
    alert = ntfy.wait_for("Which database?", "SQLite")
    answered_at = agent.answer(session, agent.question, "Enter")
    delay = milliseconds(answered_at, ntfy.wait_for_withdrawal(alert))
    record_property(f"An answer in {agent.title} to the withdrawal", delay)
    wait_for_done(agent, ntfy, "It is picked.", 2)
    expected += ["Question", "Done"]

    agent.say(session, script.on("Try once more", Refusal(400 if kind in (Codex, Gemini) else 401)))
    ntfy.wait_for("Failed", "The key has expired")
    expected.append("Failed")

    if kind is Codex:
        agent.say(session, script.on("Plan the cart", "<proposed_plan>\nAdd a cart.\n</proposed_plan>"))
        ntfy.wait_for("Plan", "Add a cart.")
        expected.append("Plan")

    agent.run(script.on("Work alone", "Nobody was needed."))
    wait_for_done(agent, ntfy, "Nobody was needed.", 3)
    expected.append("Done")
    assert len(headlines(ntfy)) == len(expected)
    assert all(word.lower() in line.lower() for word, line in zip(expected, headlines(ntfy), strict=True))
    assert "hook failed" not in session.screen().lower()

    home.hookhail("uninstall", "--agent", agent.name)
    assert (hooks_file.read_bytes() if hooks_file.exists() else None) == before


@pytest.mark.parametrize("kind", [Gemini, Copilot, OpenCode], ids=lambda kind: kind.name)
def test_nothing_is_refused_once_the_program_is_gone(home, script, make, kind):
    """Gemini and Copilot refuse a call whose hook fails, and OpenCode one whose plugin does."""
    agent = make(kind)
    home.configure(GUARDS)
    home.hookhail("install", "--agent", agent.name)
    if kind is Copilot:
        home.hookhail("install", "--local", "--claude-version", "2.1.358")
        home.hookhail("install", "--project", "--claude-version", "2.1.358")
    home.write("shop/needle.txt", "")
    (home.bin / "hookhail").rename(home.path / "put-away")
    prompt = script.on("Look around", agent.shell("ls -l"), "Seen.")
    said = agent.run(prompt, *(["--yolo"] if kind is Gemini else []))
    (home.path / "put-away").rename(home.bin / "hookhail")
    assert script.most_heard(" needle.txt") >= 1, said
    assert "hook" not in said.lower()


def test_copilot_is_recognised_in_claude_codes_settings_and_heard_once(home, script, make, ntfy):
    agent = make(Copilot)
    home.configure(NO_GRACE, ntfy.channel(), GUARDS)
    home.hookhail("install", "--local", "--claude-version", "2.1.358")
    session = agent.start()
    helper = agent.delegate(script.on("Count the files", "There are three."))
    steps = agent.shell("ls"), helper, agent.shell("./work"), *refused_calls(agent)
    agent.say(session, script.on("Tidy up", *steps, "It is tidy."))
    approve_work(agent, session, ntfy)
    wait_for_done(agent, ntfy, "It is tidy.", 1)
    assert_all_were_refused(agent)

    home.hookhail("install", "--agent", "copilot")
    agent.run(script.on("Work alone", "Nobody was needed."))
    wait_for_done(agent, ntfy, "Nobody was needed.", 2)
    assert home.hookhail("log").count("Done \u00b7") == 2
    assert headlines(ntfy) == ["Needs permission for Bash", "Done", "Done"]


def test_sessions_in_one_project_stay_apart_and_focus_goes_to_no_wrong_pane(home, script, make, ntfy):
    """Each Codex session's hooks run in one server, with the variables of the first one's pane."""
    codex, qwen = make(Codex), make(Qwen)
    home.configure(NO_GRACE, ntfy.channel())
    for agent in (codex, qwen):
        home.hookhail("install", "--agent", agent.name)
    (home.path / "blog").mkdir()
    with (home.path / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{home.path / "blog"}"]\ntrust_level = "trusted"\n')
    terminal = codex.start()
    Session(home, "viewer", ["env", "-u", "TMUX", "tmux", "-L", terminal.name, "attach"], {})
    wait_for("a tmux client", lambda: terminal.tmux("list-clients"))
    first_codex = terminal.tmux("display", "-p", "#{pane_id}").strip()

    def ask_in_new_window(agent, word):
        """Gives the new pane, and its session as `status` lists it."""
        pane = terminal.tmux("new-window", "-P", "-F", "#{pane_id}", agent.name).strip()
        agent.wait_until_ready(terminal)
        return pane, ask(agent, word)

    def ask(agent, word):
        agent.say(terminal, script.on(f"Make {word}", agent.shell(f"touch {word}")))
        ntfy.wait_for(f"{agent.title} in shop", f"touch {word}")
        return next(live for live in sessions_of(home) if live["detail"] == f"touch {word}")

    def pane_after_focus(live):
        """Also gives what `focus` says. It starts from a pane that has no session."""
        terminal.tmux("select-window", "-t", elsewhere)
        done = home.run("hookhail", "focus", live["session_id"], check=False)
        return terminal.tmux("list-clients", "-F", "#{pane_id}").strip(), done.stdout + done.stderr

    asking = {first_codex: ask(codex, "one")}
    asking |= dict([ask_in_new_window(qwen, "two")])
    second_codex, second = ask_in_new_window(codex, "three")
    elsewhere = terminal.tmux("new-window", "-P", "-F", "#{pane_id}", "cat").strip()

    assert [live["state"] for live in sessions_of(home)] == ["waiting"] * 3
    listed = home.hookhail("status")
    assert (listed.count("Codex in shop"), listed.count("Qwen in shop")) == (2, 1)
    for pane, live in asking.items():
        assert pane_after_focus(live)[0] == pane
    # Its terminal is known only if the first one's has had no input for a while.
    pane, said = pane_after_focus(second)
    assert pane == second_codex or (pane == elsewhere and f"codex resume {second['session_id']}" in said)

    in_blog = terminal.tmux("new-window", "-c", str(home.path / "blog"), "-P", "-F", "#{pane_id}", "codex")
    terminal.wait_for_screen("Ask Codex.*~/blog")
    codex.say(terminal, script.on("Make four", codex.shell("touch four")))
    ntfy.wait_for("Codex in blog", "touch four")
    live = next(live for live in sessions_of(home) if live["project"] == "blog")
    assert pane_after_focus(live)[0] == in_blog.strip()


def test_the_phone_answers_opencode(home, script, make, telegram, record_property):
    agent = make(OpenCode)
    home.configure(NO_GRACE, telegram.channel(answer=True, reply=True))
    home.hookhail("install", "--agent", "opencode")
    session = agent.start()
    steps = agent.shell("touch one.txt"), agent.shell("touch two.txt"), agent.write("three.txt")
    agent.say(
        session, script.on("Set it up", *steps, agent.ask(), agent.shell("touch four.txt"), "It is set up.")
    )

    def press(label, shown, dialog):
        alert = telegram.wait_for(shown)
        # The waiting hook must not hide the dialog.
        session.wait_for_screen(dialog)
        telegram.press_button(alert, label)
        telegram.wait_for_withdrawal(alert)

    alert = telegram.wait_for("touch one.txt")
    session.wait_for_screen(agent.approval)
    pressed_at = time.time()
    telegram.press_button(alert, "Allow")
    wait_for("the command to run", (home.project / "one.txt").exists)
    record_property("Allow on Telegram to OpenCode's command", milliseconds(pressed_at, time.time()))
    telegram.reply(telegram.wait_for("touch two.txt"), "Two is not needed")
    press("Allow", "+A=1", agent.approval)
    press("SQLite", "Which database?", agent.question)
    last = telegram.wait_for("touch four.txt")
    agent.answer(session, agent.approval, "Enter")
    telegram.wait_for_withdrawal(last)
    done = telegram.wait_for("Done", "It is set up.")
    assert sorted(path.name for path in home.project.glob("*.txt")) == ["four.txt", "one.txt", "three.txt"]
    assert script.most_heard("Two is not needed") == 1
    assert script.most_heard('=\\"SQLite\\"') == 1

    done = reply_and_wait(agent, session, telegram, done, record_property)
    telegram.reply(done, script.on("Start the work", agent.shell("./work")))
    press("Allow", "./work", agent.approval)
    wait_for("the work to start", (home.project / "started").exists)
    assert "Stopped" in telegram.wait_for_receipt(telegram.reply(done, "/stop"))
    wait_for("the session to rest", lambda: [live["state"] for live in sessions_of(home)] == ["idle"])
    agent.say(session, "Goodbye")
    session.close_terminal()
    wait_for(
        "the listener to leave", lambda: not any("listen" in words for words in home.processes().values())
    )


def reply_and_wait(agent, session, chat, done, record_property):
    """Replies to a Done with what would be a command or an option if it were typed. Gives the next Done."""
    prompt = agent.model.on("--now !touch never.txt, and add a cart", "The cart is there.")
    written_at = time.time()
    written = chat.reply(done, prompt)
    wait_for("the model to hear the reply", lambda: agent.model.most_heard(prompt))
    record_property(f"A reply on Telegram to {agent.title}'s model", milliseconds(written_at, time.time()))
    wait_for("the receipt", lambda: any("Started" in text for text in chat.receipts_for(written)))
    session.wait_for_screen("add a cart")
    next_done = chat.wait_for("Done", "The cart is there.")
    assert "Refused" in chat.wait_for_receipt(chat.reply(done, "This alert is old"))
    assert agent.model.most_heard(prompt) == 1
    assert agent.model.most_heard("This alert is old") == 0
    return next_done


def test_the_phone_replies_to_codex(home, script, make, telegram, record_property):
    agent = make(Codex)
    home.configure(NO_GRACE, telegram.channel(answer=True, reply=True))
    home.hookhail("install", "--agent", "codex")
    session = agent.start()
    agent.say(session, script.on("Set it up", "It is set up."))
    done = reply_and_wait(
        agent, session, telegram, telegram.wait_for("Done", "It is set up."), record_property
    )

    # The text would be an argument of `codex queue`.
    assert "credential" in telegram.wait_for_receipt(telegram.reply(done, "Use DB_PASSWORD=x7Kq2mVr9Lp4"))

    # A waiting hook would hide Codex's dialog, so its requests have no buttons.
    telegram.reply(done, script.on("Make a mark", agent.shell("touch mark"), "It is marked."))
    request = telegram.wait_for("Needs permission", "touch mark")
    assert not request.buttons
    assert "only its terminal can stop Codex" in telegram.wait_for_receipt(telegram.reply(done, "/stop"))
    queued = telegram.reply(done, script.on("Then rest", "I am resting."))
    assert "Queued" in telegram.wait_for_receipt(queued)
    agent.answer(session, agent.approval, "Enter")
    telegram.wait_for("Done", "I am resting.")
    assert "Started" in telegram.wait_for_receipt(queued, 2)
