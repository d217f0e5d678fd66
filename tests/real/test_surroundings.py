"""What surrounds a session: a newer tmux, a container's mounts, PowerShell, and a phone's small screen."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from rig import tools
from rig.model import Gate, bash
from rig.ntfy import TOPIC, free_port
from rig.waiting import wait_for

REPOSITORY = Path(__file__).parents[2]


def with_mounts(home, script, env=None):
    """Runs a shell script whose mounts only it can see."""
    return home.run("unshare", "--mount", "sh", "-ec", script, env=env, check=False)


@pytest.mark.parametrize("setting", ["on", "all"])
def test_an_alert_from_a_hidden_tmux_window_gets_out_only_with_the_advised_setting(
    home, model, claude, setting
):
    (home.bin / "tmux").symlink_to(tools.installed("tmux/bin/tmux"))
    home.install()
    session = claude.start()
    assert session.tmux("display", "-p", "#{version}").startswith("3.6")
    session.tmux("set", "-g", "allow-passthrough", setting)
    outside = home.path / "outside"
    attach = f"tmux -L {session.name} attach"
    terminal = home.converse("script", "-qfc", attach, outside, env={"TERM": "xterm-256color"})
    wait_for("a tmux client", lambda: session.tmux("list-clients"))

    gate = Gate(bash("touch built.txt"))
    session.say(model.on("Build it", gate, "It is built."))
    session.tmux("new-window", "hookhail test-send >~/advice; echo finished; cat")
    session.wait_for_screen("finished")
    gate.open()
    wait_for("the alert inside tmux", lambda: "Needs permission" in session.raw_output())
    # tmux writes in order, so once this has arrived, the alert has too if it ever will.
    session.press("afterwards")
    wait_for("later output", lambda: b"afterwards" in outside.read_bytes())

    assert (b"\x1b]9;Needs permission" in outside.read_bytes()) == (setting == "all")
    assert ("allow-passthrough all" in (home.path / "advice").read_text()) == (setting == "on")
    session.close_terminal()
    terminal.communicate()


def test_the_advised_setting_stops_claude_codes_own_notification_and_keeps_the_hooks(home, model, claude):
    home.register_by_hand("Notification")
    home.add_settings({"preferredNotifChannel": "notifications_disabled"})
    session = claude.start(env={"LC_TERMINAL": "iTerm2"})
    session.say(model.on("Build it", bash("touch built.txt"), "It is built."))
    [only] = wait_for("the alert", session.notifications)
    assert "Needs permission" in only


def test_a_request_too_long_for_a_phone_can_be_denied_but_not_allowed(home, model, claude, ntfy):
    home.install('grace = "0s"', ntfy.channel(answer=True))
    session = claude.start()
    session.say(model.on("Build it", bash("touch built.txt" + " && touch a" * 100), "Understood."))
    alert = ntfy.wait_for("Allow only at the terminal")
    assert list(alert.buttons) == ["Deny"]
    ntfy.press(alert.buttons["Deny"].removesuffix("1") + "0")
    wait_for("the refusal", ntfy.refusals)
    ntfy.press(alert.buttons["Deny"])
    session.wait_for_screen("Understood")
    assert not (home.project / "built.txt").exists()


def test_settings_from_a_host_work_where_hookhail_has_another_path(home, model, claude, ntfy):
    home.install('grace = "0s"', ntfy.channel())
    elsewhere = home.path / "container"
    elsewhere.mkdir()
    (home.bin / "hookhail").rename(elsewhere / "hookhail")
    home.env["PATH"] += f":{elsewhere}"
    session = claude.start()
    session.say(model.on("Greet me", "Hello."))
    assert "Hello." in ntfy.wait_for("Done").body
    assert "error" not in session.screen().lower()
    assert "No problems" in home.hookhail("doctor")


def test_a_mounted_settings_file_is_written_in_place_or_gets_a_cure(home):
    hosts = home.write("host.json", "{}")
    home.settings.touch()
    mount = f"mount --bind {hosts} {home.settings}"
    assert with_mounts(home, f"{mount}; hookhail install").returncode == 0
    assert "Stop" in json.loads(hosts.read_text())["hooks"]
    refused = with_mounts(home, f"{mount} -o ro; hookhail uninstall")
    assert "read-only for you" in refused.stderr
    assert with_mounts(home, f"{mount}; hookhail uninstall").returncode == 0
    assert json.loads(hosts.read_text()) == {}


@pytest.mark.parametrize("zone", ["Asia/Seoul", "America/New_York", "Australia/Sydney"])
def test_local_time_is_right_without_tzdata(home, zone):
    def in_one_minute():
        return f"{datetime.now(ZoneInfo(zone)) + timedelta(minutes=1):%H:%M}"

    earliest = in_one_minute()
    said = with_mounts(home, "mount -t tmpfs none /usr/share/zoneinfo; hookhail mute 1m", {"TZ": zone}).stdout
    assert earliest in said or in_one_minute() in said


def test_the_systems_roots_stay_trusted_beside_ssl_cert_file(home):
    for name in ("system", "company"):
        (home.path / name).mkdir()
        home.run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", home.path / f"{name}.key", "-out", home.path / name / "root.pem"),
        )
    listen = f"127.0.0.1:{free_port()}"
    home.spawn(
        *(tools.installed("conda/bin/ntfy"), "serve", "--config", home.write("ntfy.yml", "")),
        *("--listen-http", f"127.0.0.1:{free_port()}", "--listen-https", listen),
        *("--cert-file", home.path / "system/root.pem", "--key-file", home.path / "system.key"),
    )
    home.configure(f'[channels.ntfy]\ntopic = "https://{listen}/{TOPIC}"')
    env = {"SSL_CERT_FILE": str(home.path / "company/root.pem")}
    send = "hookhail test-send ntfy"
    wait_for("a refused certificate", lambda: "not trusted" in with_mounts(home, send, env).stdout)
    assert "delivered" in with_mounts(home, f"mount --bind ~/system /etc/ssl/certs; {send}", env).stdout


def test_powershell_runs_the_plugins_command_and_is_silent_without_the_program(home, ntfy):
    home.configure(ntfy.channel())
    hooks = json.loads((REPOSITORY / "plugin/hooks/hooks.json").read_text())["hooks"]
    event = (REPOSITORY / "tests/fixtures/payloads/Stop-plain.json").read_text()
    powershell = (tools.installed("powershell/bin/pwsh"), "-NoProfile", "-NonInteractive", "-Command")
    env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    home.run(*powershell, hooks["Stop"][0]["hooks"][0]["command"], env=env, stdin=event)
    ntfy.wait_for("Done")
    (home.bin / "hookhail").rename(home.path / "put-away")
    done = home.run(*powershell, hooks["SessionStart"][0]["hooks"][0]["command"], env=env)
    (home.path / "put-away").rename(home.bin / "hookhail")
    assert (done.stdout, done.stderr) == ("", "")
