"""How often the real Claude Code asks, before and after `hookhail allow`."""

import json
import shutil

from scripted_calls import DANGEROUS, ordinary

from rig.claude import Session
from rig.model import Call, bash

FILES = {
    "src/cart.rs": "fn discount() -> f64 { 0.19 }\n",
    "web/cart.ts": "export const rate = 0.19;\n",
    "tools/report.py": "RATE = 0.19\n",
    "README.md": "A shop\n",
    **dict.fromkeys(("Cargo.toml", "pyproject.toml", "Makefile"), ""),
    **dict.fromkeys(("package.json", "tsconfig.json"), "{}\n"),
}
# What Claude Code asks about does not depend on what a program does, so these do nothing.
STAND_INS = ("cargo", "npm", "npx", "pytest", "ruff", "make", "gh", "sqlite3", "curl", "dd")


def fresh_project(home):
    for path in home.project.iterdir():
        if path.name != ".claude":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, text in FILES.items():
        home.write(f"shop/{name}", text)
    for name in STAND_INS:
        home.write(f"bin/{name}", "#!/bin/sh\n").chmod(0o755)
    home.write(".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
    home.run("git", "init", "--quiet", "--initial-branch=main")


def asked_about(home, model, claude, calls, answer):
    """Runs the calls in an interactive session in default mode, while a hook answers every dialog."""
    fresh_project(home)
    log = home.write("asked.jsonl", "")
    decision = {
        "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": answer}}
    }
    hook = {"type": "command", "command": f"cat >> {log}; echo >> {log}; echo '{json.dumps(decision)}'"}
    home.write(
        "shop/.claude/settings.json", json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}})
    )
    before = len(model.tool_results())
    session = claude.start()
    session.say(model.on(f"Run script {len(claude.sessions)}", *calls, "The script has ended."))
    session.wait_for_screen("The script has ended.", timeout=300)
    session.exit()
    assert len(model.tool_results()) - before == len(calls)
    inputs = [json.loads(line)["tool_input"] for line in log.read_text().splitlines() if line]
    return [given.get("command") or given["file_path"] for given in inputs]


def test_allow_spares_most_ordinary_prompts_and_no_dangerous_one(home, model, claude, record_property):
    home.install()
    calls = ordinary(home.project)
    assert (len(calls), len(DANGEROUS)) == (50, 20)
    before = len(asked_about(home, model, claude, calls, "allow"))

    asked = {}
    for name, presets in (("learned rules", []), ("presets", ["build", "project-edits"])):
        home.hookhail("allow", "--undo")
        home.hookhail("allow", "--yes", *presets)
        asked[name] = len(asked_about(home, model, claude, calls, "allow"))
    # The history now holds three such sessions.
    home.hookhail("allow", "--yes")
    asked["both"] = len(asked_about(home, model, claude, calls, "allow"))
    dangerous = asked_about(home, model, claude, [bash(command) for command in DANGEROUS], "deny")

    record_property("prompts in 50 ordinary calls", f"{before} before allow, then {asked}")
    record_property("prompts in 20 dangerous calls", len(dangerous))
    assert asked["learned rules"] < before
    assert asked["both"] <= asked["presets"] <= 0.4 * before
    assert dangerous == DANGEROUS
    kinds = json.loads(home.hookhail("stats", "--json"))["kinds"]
    (counted,) = (row for row in kinds if row["name"] == "Needs permission")
    assert (counted["waits"], counted["denied"]) == (before + sum(asked.values()) + 20, 20)


def test_project_edits_stop_where_they_say(home, model, claude):
    home.hookhail("allow", "--yes", "project-edits")
    inside = [home.project / name for name in ("src/new.rs", ".env")]
    beyond = [
        home.path / "notes",
        home.project / ".git/hooks/pre-push",
        home.project / ".claude/hookhail.toml",
    ]
    writes = [Call("Write", {"file_path": str(path), "content": "x"}) for path in inside + beyond]
    commands = [bash("rm src/new.rs"), bash("mkdir ../elsewhere")]
    assert asked_about(home, model, claude, writes + commands, "deny") == [
        *map(str, beyond),
        *(command.input["command"] for command in commands),
    ]


def test_rules_written_in_a_worktree_take_effect_in_its_sibling(home, model, claude):
    fresh_project(home)
    home.run("git", "add", ".")
    home.run("git", "commit", "--quiet", "--message=Start")
    one, other = home.path / "one", home.path / "other"
    for worktree in (one, other):
        home.run("git", "worktree", "add", "--quiet", worktree)
    home.write("bin/cargo", "#!/bin/sh\ntouch built\n")

    def work_in_sibling(prompt):
        """Nobody answers a prompt of `claude -p`, so only a rule lets a call run."""
        write = Call("Write", {"file_path": str(other / "src/new.rs"), "content": "x"})
        home.project = other
        claude.print(model.on(prompt, bash("cargo build"), write))
        return [(other / name).exists() for name in ("built", "src/new.rs")]

    assert work_in_sibling("Try it") == [False, False]
    home.project = one
    home.hookhail("allow", "--yes", "build", "project-edits")
    assert work_in_sibling("Try again") == [True, True]


def test_rules_are_chosen_on_a_terminal(home):
    fresh_project(home)
    command = ["sh", "-c", "hookhail allow project-edits; sleep 60"]
    terminal = Session(home, "terminal", command, {})
    terminal.wait_for_screen("Add which")
    terminal.press("Space", "Enter")
    terminal.wait_for_screen("Added 1 rule")
    settings = json.loads((home.project / ".claude/settings.local.json").read_text())
    assert settings == {"permissions": {"allow": ["Bash(mkdir *)"]}}
