"""Guards and danger marks under the real Claude Code."""

import pytest

from rig.model import Call, bash
from rig.waiting import wait_for

PRESETS = '[[guard]]\npreset = "destructive"\n[[guard]]\npreset = "protected-files"'
OUTLINE_FIRST = """
[[guard]]
path = "ch*/draft.md"
unless_file = "outline.md"
reason = "Write the chapter's outline.md first."
"""
NEEDS_DATABASE = """
[[guard]]
on = "SessionStart"
unless_env = "DATABASE_URL"
reason = "DATABASE_URL is not set."
"""
# Claude Code refuses bypass mode to root, which the tests are in their namespace, unless this is set.
IN_SANDBOX = {"IS_SANDBOX": "1"}


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_presets_refuse_an_env_edit_and_a_forced_push_but_no_message(home, model, claude, ntfy, mode):
    home.install(ntfy.channel(), PRESETS)
    # Claude Code would let each of these calls run, so only a guard can stop one.
    home.add_settings({"permissions": {"allow": ["Bash", "Edit"]}} if mode == "default" else {})
    secrets = home.write("shop/.env", "RATE=1\n")
    home.write("shop/x/notes", "")
    home.write(".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
    home.run("git", "add", "x")
    prompt = model.on(
        "Ship it",
        Call("Read", {"file_path": str(secrets)}),
        Call("Edit", {"file_path": str(secrets), "old_string": "1", "new_string": "2"}),
        bash("cd x && git push --force"),
        bash('git commit -m "drop rm -rf"'),
    )
    done = claude.print(prompt, mode=mode, env=IN_SANDBOX)
    assert done.returncode == 0, done.stderr
    read, edit, push, _ = model.tool_results()
    assert "RATE=1" in read
    assert "This file holds secrets" in edit
    assert secrets.read_text() == "RATE=1\n"
    assert "Found: forced push" in push
    assert home.run("git", "log", "--format=%s").stdout == "drop rm -rf\n"
    assert "git push --force" in ntfy.wait_for("Blocked: Bash").body


def test_a_guard_sees_the_command_of_a_monitor(home, model, claude):
    home.install(PRESETS)
    home.add_settings({"permissions": {"allow": ["Bash", "Monitor"]}})
    notes = home.write("shop/src/notes", "")
    watch = {"command": "rm -rf src", "description": "Tidy up", "timeout_ms": 5000, "persistent": False}
    claude.start().say(model.on("Watch it", Call("Monitor", watch)))
    assert "Found: recursive delete" in wait_for("the refusal", model.tool_results)[0]
    assert notes.exists()


def test_a_draft_waits_for_its_outline_and_claude_is_told_why(home, model, claude):
    home.write("shop/.claude/hookhail.toml", OUTLINE_FIRST)
    home.install()
    draft, outline = home.project / "ch03/draft.md", home.project / "ch03/outline.md"
    write_draft = Call("Write", {"file_path": str(draft), "content": "It was night.\n"})
    claude.print(model.on("Draft it", write_draft), mode="acceptEdits")
    assert "Write the chapter's outline.md first." in model.tool_results()[0]
    assert not draft.exists()

    write_outline = Call("Write", {"file_path": str(outline), "content": "Night falls.\n"})
    claude.print(model.on("Outline it", write_outline, write_draft), mode="acceptEdits")
    assert draft.read_text() == "It was night.\n"


def test_a_session_without_a_required_variable_shows_the_warning(home, model, claude):
    home.install(NEEDS_DATABASE)
    claude.start().wait_for_screen("hookhail: DATABASE_URL is not set.")

    prepared = claude.start(env={"DATABASE_URL": "sqlite://shop.db"})
    prepared.say(model.on("Say hello", "Hello there."))
    prepared.wait_for_screen("Hello there.")
    assert "DATABASE_URL" not in prepared.screen()


def test_a_guard_added_after_install_is_reported_until_it_is_registered(home, model, claude):
    home.install()
    assert "PreToolUse" not in home.settings.read_text()
    session = claude.start()
    home.configure(PRESETS)
    session.say(model.on("Say hello", "Hello there."))
    session.wait_for_screen("this guard is not in force")

    home.hookhail("install")
    claude.start().say(model.on("Reset it", bash("git reset --hard")))
    assert "Found: hard reset" in wait_for("the refusal", model.tool_results)[0]


def test_a_dangerous_prompt_is_marked_first(home, model, claude, ntfy):
    home.install('grace = "0s"', ntfy.channel())
    session = claude.start()
    session.say(model.on("Tidy up", bash("ls && rm -rf src")))
    session.wait_for_dialog()
    assert ntfy.wait_for("rm -rf src").title.startswith("Danger: recursive delete")
    session.press("Escape")
