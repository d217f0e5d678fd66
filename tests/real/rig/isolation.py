"""Cuts a test run off from the network, other processes and the caller's variables."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .tools import SYSTEM_PATH

MARK = "HOOKHAIL_ISOLATED"
HOST_NAME = "devbox"
REPOSITORY = Path(__file__).resolve().parents[3]


def in_namespaces(command: Sequence[str], *kinds: str) -> list[str]:
    """`command` in a PID namespace of its own: when it ends, so does all that it started."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    # The shell stays as PID 1, to reap orphans.
    init = ["sh", "-c", '"$@"; exit $?', "sh"]
    return ["unshare", *as_root, *kinds, "--pid", "--fork", "--kill-child", "--mount-proc", *init, *command]


def restart_isolated(python_arguments: Sequence[str]) -> None:
    """Replaces this process with an isolated Python, unless it is one."""
    if MARK in os.environ:
        return
    default_tools = Path(os.environ.get("TMPDIR", "/var/tmp"), "hookhail-tools")
    env = {
        MARK: "1",
        "PATH": f"{SYSTEM_PATH}:/usr/sbin:/sbin",
        "LANG": "C.UTF-8",
        "HOOKHAIL_TOOLS": os.path.abspath(os.environ.get("HOOKHAIL_TOOLS", default_tools)),
        "HOOKHAIL_BIN": os.path.abspath(os.environ.get("HOOKHAIL_BIN", REPOSITORY / "target/debug/hookhail")),
        "HOOKHAIL_WHEEL": os.path.abspath(os.environ.get("HOOKHAIL_WHEEL", "no-wheel")),
    }
    prepare = ["sh", "-c", f'ip link set lo up && hostname {HOST_NAME} && exec "$@"', "sh"]
    command = in_namespaces([*prepare, sys.executable, "-B", *python_arguments], "--net", "--uts")
    os.execvpe(command[0], command, env)
