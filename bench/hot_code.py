"""Prints .ci/hot-code.ld: a linker script that puts the functions that hooks run next to each other.

The kernel maps code 64 KiB at a time, so scattered functions cost a hook time and memory. A stale
script only gains less. Needs valgrind and a release binary with its symbols; see docs/speed.md.
"""

import fcntl
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from desk import Desk
from measure import ALERT, GUARDS

EVENTS = (
    "UserPromptSubmit",
    "PreToolUse-bash",
    "PermissionRequest-bash",
    ALERT,
    "PostToolUse-bash",
    "Stop-plain",
)


def functions_run(desk: Desk, event: str) -> set[str]:
    out = desk.home / "callgrind.out"
    options = [
        "-q",
        "--tool=callgrind",
        "--demangle=no",
        "--compress-strings=no",
        f"--callgrind-out-file={out}",
    ]
    with desk.event(event).open() as stdin:
        command = ["valgrind", *options, str(desk.binary), "hook"]
        subprocess.run(command, stdin=stdin, env=desk.env, capture_output=True, check=True)
    names = re.findall(r"^fn=(_(?:ZN|R)[\w$.]+)", out.read_text(), re.MULTILINE)
    # The hashes change with each build or compiler.
    return {re.sub(r"17h[0-9a-f]{16}E.*", "17h*", re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", name)) for name in names}


def main() -> None:
    config = f"{GUARDS}[channels.ntfy]\ntopic = 'hot'\nserver = 'http://127.0.0.1:9'\n[[route]]\non = '*'"
    with (
        tempfile.TemporaryDirectory() as home,
        closing(
            Desk(Path(home), Path(sys.argv[1]).resolve(), "http://127.0.0.1:9", Path(home), config)
        ) as desk,
    ):
        desk.hook(desk.event(ALERT))
        time.sleep(0.5)
        desk.cool_down()
        # valgrind cannot follow the start of a courier, so one must seem to be running.
        with next(path for path in desk.state.glob("locks/*") if path.is_file()).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            names = set().union(*(functions_run(desk, event) for event in EVENTS))
    print("/* Made by bench/hot_code.py. */\nSECTIONS { .text.hook : { *(")
    print("\n".join(f".text*.{name}" for name in sorted(names)))
    print(") } } INSERT BEFORE .text;")


if __name__ == "__main__":
    main()
