"""The way back to a session, and no desktop alert while it is watched: real terminals under openbox."""

import threading
from contextlib import contextmanager

import pytest

from rig import tools
from rig.model import Gate, bash
from rig.waiting import wait_for

ASK = bash("touch built.txt")
LOOKING = "looking at"


class Screen:
    """A window manager on the desktop's X server, and a user's hands."""

    def __init__(self, home):
        self.home = home
        home.spawn(tools.from_system("openbox"))
        # It misses a window that opens while it starts, so it must first have obeyed a request.
        wait_for(
            "openbox", lambda: self.xdotool("set_num_desktops", "2") + self.xdotool("get_num_desktops") == "2"
        )

    def xdotool(self, *arguments):
        return self.home.run(tools.from_system("xdotool"), *arguments, check=False).stdout.strip()

    def open(self, terminal, *arguments, env=None):
        """Starts a terminal in the project, and returns its window once that has the focus."""
        before = self.active()
        self.home.spawn("env", "-C", self.home.project, tools.from_system(terminal), *arguments, env=env)
        return wait_for(f"a window of {terminal}", lambda: (now := self.active()) != before and now)

    def other_window(self):
        return self.open("xterm", "-e", "cat")

    def attach(self, session, *wrapper):
        """An xterm that shows the session's tmux."""
        window = self.open("xterm", "-e", *wrapper, "tmux", "-L", session.name, "attach")
        wait_for("a tmux client", lambda: session.tmux("list-clients"))
        return window

    def active(self):
        return self.xdotool("getactivewindow")

    def wait_until_active(self, window):
        wait_for("the session's window to have the focus", lambda: self.active() == window)

    @contextmanager
    def typing(self):
        """Presses a key that changes nothing, again and again."""
        done = threading.Event()

        def press():
            while not done.wait(0.3):
                self.xdotool("key", "End")

        self.xdotool("key", "End")
        hands = threading.Thread(target=press)
        hands.start()
        try:
            yield
        finally:
            done.set()
            hands.join()


@pytest.fixture
def screen(home, desktop):
    home.install()
    return Screen(home)


def current_pane(session):
    return session.tmux("list-clients", "-F", "#{pane_id}").strip()


def wait_for_log(home, words):
    wait_for(f"{words!r} in the log", lambda: words in home.hookhail("log"))


def ask_when_told(model):
    """A prompt, and the gate behind which its answer asks for a permission."""
    gate = Gate(ASK)
    return model.on("Build it", gate), gate


@pytest.fixture
def buried(screen, model, claude, desktop):
    """A session that asks for a permission in a hidden tmux pane, behind another window. Its server was
    started from that other window."""
    other = screen.other_window()
    session = claude.start(env={"WINDOWID": other, "XTERM_VERSION": "XTerm"})
    window = screen.attach(session)
    prompt, gate = ask_when_told(model)
    session.say(prompt)
    session.tmux("split-window", "cat", ";", "new-session", "-d", "-s", "elsewhere", "cat")
    session.tmux("new-window", "-t", "0:", "cat", ";", "switch-client", "-t", "elsewhere")
    screen.xdotool("set_desktop_for_window", window, "1")
    screen.wait_until_active(other)
    gate.open()
    desktop.wait_for("Needs permission")
    return session, window


def test_focus_selects_the_pane_and_raises_the_window_of_its_client(home, screen, buried):
    session, window = buried
    said = home.hookhail("focus")
    assert "selected tmux pane 0:0.0" in said and "raised its window" in said
    assert current_pane(session) == "%0"
    screen.wait_until_active(window)


def test_a_click_on_the_alert_leads_to_the_session(screen, desktop, buried):
    session, window = buried
    wait_for("the alert to be drawn", desktop.displayed)
    desktop.dunstctl("action", "0")
    screen.wait_until_active(window)
    assert current_pane(session) == "%0"


@pytest.mark.parametrize("away", ["another window", "another pane", "another window, told by tmux alone"])
def test_a_watched_dialog_alerts_only_once_the_user_looks_away(home, screen, model, claude, desktop, away):
    session = claude.start()
    if "tmux alone" in away:
        session.tmux("set", "-s", "focus-events", "on")
        screen.attach(session, "env", "-u", "DISPLAY", "-u", "XTERM_VERSION")
    else:
        screen.attach(session)
    prompt, gate = ask_when_told(model)
    session.say(prompt)
    with screen.typing():
        gate.open()
        wait_for_log(home, LOOKING)
        assert desktop.alerts == []
        if away == "another pane":
            session.tmux("split-window", "cat")
        else:
            screen.other_window()
        desktop.wait_for("Needs permission")


def test_a_watched_turn_ends_with_no_desktop_alert(home, screen, model, claude, desktop):
    session = claude.start()
    screen.attach(session)
    gate = Gate("It is built.")
    session.say(model.on("Build it", gate))
    with screen.typing():
        gate.open()
        wait_for_log(home, LOOKING)
    home.wait_until_quiet()
    assert desktop.alerts == []


def test_a_focused_pane_alerts_once_the_user_has_left_the_keys(home, screen, model, desktop):
    prompt, gate = ask_when_told(model)
    screen.open("xterm", "-e", "claude", "--permission-mode", "default", prompt)
    with screen.typing():
        gate.open()
        wait_for_log(home, LOOKING)
    desktop.wait_for("Needs permission")


def test_a_terminal_opened_from_tmux_is_not_taken_for_that_pane(home, screen, model, desktop):
    prompt, gate = ask_when_told(model)
    screen.open("xterm", "-e", "tmux", "new-session", f"xterm -e claude --permission-mode default '{prompt}'")
    wait_for("the prompt", lambda: gate.reached)
    windows = screen.xdotool("search", "--onlyvisible", "--class", "xterm").split()
    [outer] = [w for w in windows if screen.xdotool("getwindowname", w) == "tmux"]
    [inner] = set(windows) - {outer}
    screen.xdotool("windowactivate", "--sync", outer)
    with screen.typing():
        gate.open()
        desktop.wait_for("Needs permission")
    home.hookhail("focus")
    screen.wait_until_active(inner)
