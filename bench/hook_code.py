"""Plays a turn of each agent to the hook under Callgrind, and prints the name of each function that ran."""

import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from desk import GUARDS, Desk, judged_replies
from servers import Servers

from agents import AgentDesk, other_agents

# Each event, with what Claude Code's status file says meanwhile.
CLAUDE_TURN = {
    "SessionStart-startup": "idle",
    "UserPromptSubmit": "busy",
    "PreToolUse-bash": "busy",
    "PermissionRequest-bash": "waiting",
    "Notification-permission_prompt": "waiting",
    "PostToolUse-bash": "busy",
    "PermissionRequest-edit": "waiting",
    "PostToolBatch": "busy",
    "PermissionRequest-question": "waiting",
    "PostToolUse-question": "busy",
    "SubagentStop-background": "busy",
}
OTHER_TURN = ("shell", "write", "approval", "yes", "question", "answer", "done")
# A hook runs these too, but Valgrind hides the kernel's vDSO and the AVX-512 and SHA instructions.
UNTRACED = re.compile(
    r"_dl_new_object|_dl_lookup_symbol_x|___pthread_mutex_(un)?lock|__strcmp_avx2|frame_dummy"
    r"|__(mem|rawmem|str)[a-z]+_(evex|avx512)(_movbe|_unaligned_erms)?|_ZN4sha26sha2567x86_sha.*"
)


def replies() -> list[str]:
    """Some of the shorter half of those that the tests judge. The benchmark times the longest."""
    texts = judged_replies()
    return texts[: len(texts) // 2 : 12]


def play_claude(desk: Desk) -> None:
    for event, status in CLAUDE_TURN.items():
        desk.hook(desk.event(event, status))
    for reply in replies():
        desk.hook(desk.event("UserPromptSubmit"))
        desk.hook(desk.event("Stop-plain", "idle", last_assistant_message=reply))


def play_other(desk: AgentDesk) -> None:
    for scene in OTHER_TURN:
        if scene in desk.fixture["scenes"]:
            desk.play(scene)


def traced(binary: Path, folder: Path) -> Path:
    """A program that runs `binary`, and leaves a trace in `folder` for each hook."""
    options = ["--quiet", "--tool=callgrind", "--demangle=no", "--show-below-main=yes"]
    options.append(f"--callgrind-out-file={folder}/trace.%p")
    program = folder / "traced"
    program.write_text(
        f'#!/bin/sh\n[ "$1" = hook ] && exec valgrind {shlex.join([*options, str(binary)])} "$@"\n'
        f'exec {shlex.quote(str(binary))} "$@"\n'
    )
    program.chmod(0o755)
    return program


def by_use(traces: list[Path]) -> list[str]:
    """In the order of the hooks that first run them. Functions that the same hooks run stand together."""
    users: dict[str, list[int]] = defaultdict(list)
    for number, trace in enumerate(traces):
        # Callgrind puts a quote and a depth after the name of a function that calls itself.
        for name in set(re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", trace.read_text(), re.MULTILINE)):
            users[name].append(number)
    if not users:
        raise RuntimeError("Callgrind has traced nothing")
    return sorted(users, key=lambda name: (users[name], name))


def untraced(binary: Path) -> list[str]:
    names = subprocess.check_output(["nm", "--just-symbols", binary], text=True).split()
    return [name for name in names if UNTRACED.fullmatch(name)]


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, binary = Path(name), Path(sys.argv[1]).resolve()
        program, servers = traced(binary, folder), Servers(folder)
        url = servers.urls["http", "at once"]
        with closing(Desk(folder / "claude", program, url, servers.roots, GUARDS)) as desk:
            desk.register()
            play_claude(desk)
        for agent in other_agents():
            with (
                closing(Desk(folder / agent, program, url, servers.roots, GUARDS)) as desk,
                closing(AgentDesk(desk, agent)) as other,
            ):
                play_other(other)
        traces = sorted(folder.glob("trace.*"), key=lambda trace: trace.stat().st_mtime_ns)
        print(*untraced(binary), *by_use(traces), sep="\n")


if __name__ == "__main__":
    main()
