"""Times each way of installing hookhail in a clean HOME, through `setup` to an alert under Claude Code.

    python3 -B bench/install.py "$(.ci/build-wheel)"

Cargo builds the last commit from nothing, but takes the sources of crates from its usual cache.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/real"))

from rig.home import Home
from rig.installers import Pipx, PlainFile, Uv, get_alert, set_up
from rig.isolation import REPOSITORY, restart_isolated
from rig.model import Model
from rig.webhooks import Slack


def timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def cargo_install(root: str, is_debug: bool) -> None:
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=REPOSITORY, text=True).strip()
    command = ["cargo", "install", "--quiet", "--locked", "--root", root]
    command += ["--git", REPOSITORY.as_uri(), "--rev", commit, "hookhail"]
    env = os.environ | {"AWS_LC_SYS_NO_JITTER_ENTROPY": "1"}
    if is_debug:
        command.append("--debug")
    else:
        env.pop("CARGO_TARGET_DIR", None)
    subprocess.run(command, cwd=root, env=env, check=True)


def from_wheel(kind: type[Uv | Pipx], wheel: Path, home: Home) -> float:
    installer = kind(home)
    installer.put_on_path()
    return timed(partial(installer.install, wheel))


def from_cargo(build_seconds: float, home: Home) -> float:
    """Cargo needs the network, so it has run before this process was isolated."""
    installer = PlainFile(home)
    installer.put_on_path()
    installer.program.parent.mkdir(parents=True)
    shutil.copy(os.environ["HOOKHAIL_BIN"], installer.program)
    return build_seconds


def print_row(name: str, install: Callable[[Home], float]) -> None:
    with closing(Model()) as model, closing(Slack()) as slack, closing(Home(model.address)) as home:
        (home.bin / "hookhail").unlink()
        steps = [
            install(home),
            timed(partial(set_up, home, "hookhail", slack)),
            timed(partial(get_alert, home, model, slack, "It works.")),
        ]
    cells = " | ".join(f"{seconds:.1f} s" for seconds in [*steps, sum(steps)])
    print(f"| `{name}` | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--debug", action="store_true", help="a quick trial, which may use CARGO_TARGET_DIR")
    parser.add_argument("--build-seconds", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    wheel = options.wheel.resolve(strict=True)

    if options.build_seconds is None:
        with tempfile.TemporaryDirectory() as root:
            seconds = timed(partial(cargo_install, root, options.debug))
            again = [sys.executable, "-B", __file__, str(wheel), f"--build-seconds={seconds}"]
            subprocess.run(again, env=os.environ | {"HOOKHAIL_BIN": f"{root}/bin/hookhail"}, check=True)
        return

    restart_isolated(sys.argv)
    print("| | Install | `setup` | A `claude -p` turn and its alert | In all |\n|---|---|---|---|---|")
    print_row("uv tool install", partial(from_wheel, Uv, wheel))
    print_row("pipx install", partial(from_wheel, Pipx, wheel))
    print_row("cargo install --git", partial(from_cargo, options.build_seconds))


if __name__ == "__main__":
    main()
