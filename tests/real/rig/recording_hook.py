"""A hook that appends its payload, variables and ancestors to the file that its argument names."""

import json
import os
import sys
import time


def started_with(pid: int) -> dict[str, str]:
    """The variables that name a session, as the process inherited them."""
    with open(f"/proc/{pid}/environ") as environ:
        variables = dict(entry.split("=", 1) for entry in environ.read().split("\0") if "=" in entry)
    return {name: variables[name] for name in ("CLAUDE_PID", "CLAUDE_CODE_SESSION_ID") if name in variables}


def ancestors() -> list[dict[str, object]]:
    """Each process above this one, nearest first, up to the test or a detached server."""
    found: list[dict[str, object]] = []
    pid = os.getppid()
    while pid > 1:
        with open(f"/proc/{pid}/cmdline") as cmdline, open(f"/proc/{pid}/stat") as stat:
            command = cmdline.read().rstrip("\0").split("\0")
            if command[0] == sys.executable:
                break
            found.append({"pid": pid, "command": command, "started_with": started_with(pid)})
            pid = int(stat.read().rpartition(")")[2].split()[1])
    return found


def main() -> None:
    moment = {"t": time.time(), "payload": json.load(sys.stdin), "env": dict(os.environ)}
    if moment["payload"]["hook_event_name"] in ("SessionStart", "Piped"):
        moment["ancestors"] = ancestors()
    # One unbuffered write keeps the lines of hooks that run at once apart.
    with open(sys.argv[1], "ab", buffering=0) as log:
        log.write(json.dumps(moment).encode() + b"\n")


if __name__ == "__main__":
    main()
