"""From the wheel in HOOKHAIL_WHEEL through `setup` to an alert, and on through upgrades."""

import base64
import hashlib
import os
import zipfile
from pathlib import Path

import pytest

from rig import tools
from rig.inbox import NO_GRACE
from rig.installers import Pipx, PlainFile, Uv, get_alert, set_up
from rig.model import bash


@pytest.fixture
def wheel():
    return tools.existing(Path(os.environ["HOOKHAIL_WHEEL"]))


@pytest.fixture
def next_wheel(wheel, home):
    """The same program under a higher version, whose file ends in a mark."""
    version = wheel.name.split("-")[1]
    path = home.tmp / wheel.name.replace(version, "99.0")
    record = ""
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(path, "w") as new:
        for entry in old.infolist():
            data = old.read(entry)
            entry.filename = entry.filename.replace(version, "99.0", 1)
            if entry.filename.endswith("/RECORD"):
                continue
            if entry.filename.endswith("/METADATA"):
                data = data.replace(f"\nVersion: {version}".encode(), b"\nVersion: 99.0")
            if entry.filename.endswith("/scripts/hookhail"):
                data += b"upgraded"
            new.writestr(entry, data, zipfile.ZIP_STORED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{entry.filename},sha256={digest},{len(data)}\n"
        name = "hookhail-99.0.dist-info/RECORD"
        new.writestr(name, f"{record}{name},,\n")
    return path


@pytest.fixture(autouse=True)
def no_hookhail_yet(home):
    (home.bin / "hookhail").unlink()
    run_on_path = home.run

    def run(*command, **options):
        # The report of a failure asks for the log, when PATH may have no hookhail.
        if command == ("hookhail", "log"):
            command = (tools.hookhail(), "log")
        return run_on_path(*command, **options)

    home.run = run


def test_the_wheel_holds_the_released_binary_and_no_python(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (program,) = [name for name in archive.namelist() if ".dist-info/" not in name]
        assert program.endswith(".data/scripts/hookhail")
        assert archive.read(program) == tools.hookhail().read_bytes()
        assert any(name.endswith("glibc/LGPL-2.1") for name in archive.namelist())


@pytest.mark.parametrize("kind", [Uv, Pipx, PlainFile])
def test_an_open_session_alerts_before_and_after_an_upgrade(
    home, model, claude, slack, wheel, next_wheel, kind
):
    installer = kind(home)
    installer.put_on_path()
    installer.install(wheel)
    home.configure(NO_GRACE)
    set_up(home, "hookhail", slack)
    session = claude.start()
    session.say(model.on("Build it", bash("touch built.txt"), "It is built."))
    session.wait_for_dialog()
    slack.wait_for("Needs permission", "touch built.txt")

    installer.install(next_wheel)
    assert installer.program.read_bytes().endswith(b"upgraded")
    session.choose("Yes")
    slack.wait_for("Done", "It is built.")


@pytest.mark.parametrize(("first", "second"), [(PlainFile, Uv), (Uv, PlainFile)])
def test_hooks_follow_the_program_to_an_installer_off_the_path(home, model, slack, wheel, first, second):
    earlier = first(home)
    earlier.put_on_path()
    earlier.install(wheel)
    set_up(home, "hookhail", slack)
    later = second(home)
    later.install(wheel)
    earlier.uninstall()
    get_alert(home, model, slack, "It has moved.")


@pytest.mark.parametrize(("first", "second"), [(Uv, Pipx), (Pipx, Uv)])
def test_hooks_outlast_a_move_between_uv_and_pipx_off_the_path(home, model, slack, wheel, first, second):
    earlier = first(home)
    earlier.install(wheel)
    set_up(home, earlier.program, slack)
    earlier.uninstall()
    second(home).install(wheel)
    get_alert(home, model, slack, "It has moved.")


def test_a_temporary_copy_from_uvx_is_not_registered(home, wheel):
    ran = home.run(*Uv(home).tool, "run", "--from", wheel, "hookhail", "install", check=False)
    assert ran.returncode == 1
    assert "uv tool install" in ran.stderr
    assert not home.settings.exists()
