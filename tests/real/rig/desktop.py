"""The real dunst, on a session bus and an X server of the test's own."""

import contextlib
import html
import re
import threading
import time
from pathlib import Path
from typing import IO

from . import tools
from .home import Home
from .inbox import Alert, Inbox
from .waiting import wait_for

DUNSTRC = Path(__file__).with_name("dunstrc")
# With no service folders, nothing starts by itself.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""


class Desktop(Inbox):
    """Gives `home` a desktop: whatever starts there later has DISPLAY and the bus."""

    def __init__(self, home: Home, dunstrc: Path = DUNSTRC) -> None:
        super().__init__()
        self._home = home
        config = home.write("bus.conf", BUS_CONFIG.format(home.tmp / "bus"))
        bus = self._start("dbus-daemon", f"--config-file={config}", "--nofork", "--print-address")
        home.env["DBUS_SESSION_BUS_ADDRESS"] = bus.readline().strip()
        # That leaves the abstract socket, which belongs to this network namespace alone.
        private = ("-nolisten", "tcp", "-nolisten", "unix")
        screen = self._start("Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-noreset", *private)
        home.env["DISPLAY"] = f":{int(screen.readline())}"
        self._start("dunst", "-config", str(dunstrc))
        wait_for("dunst", lambda: home.run("dunstctl", "is-paused", check=False).returncode == 0)
        traffic = self._start("dbus-monitor", "--session")
        traffic.readline()
        threading.Thread(target=self._watch, args=[traffic], daemon=True).start()

    def dunstctl(self, *arguments: str) -> str:
        return self._home.run("dunstctl", *arguments).stdout.strip()

    def displayed(self) -> int:
        return int(self.dunstctl("count", "displayed"))

    def screenshot(self, path: Path) -> None:
        self._home.run(tools.from_system("import"), "-window", "root", path)

    def _start(self, name: str, *arguments: str) -> IO[str]:
        output = self._home.spawn(tools.from_system(name), *arguments).stdout
        assert output
        return output

    def _watch(self, traffic: IO[str]) -> None:
        """An alert counts once dunst has answered its call with an id, and until dunst says it is closed."""
        asked: dict[tuple[str, str], Alert] = {}
        shown: dict[str, Alert] = {}
        with contextlib.suppress(ValueError):
            for line in traffic:
                if call := re.search(r"sender=(\S+) .* serial=(\d+) .*member=Notify$", line):
                    arguments = ""
                    while (part := traffic.readline()) not in ("   array [\n", ""):
                        arguments += part
                    *_, title, body = re.findall(r'^   string "(.*?)"$', arguments, re.DOTALL | re.MULTILINE)
                    asked[call[1], call[2]] = Alert(title, html.unescape(re.sub("</?[bi]>", "", body)))
                elif reply := re.search(r"^method return .*destination=(\S+) .*reply_serial=(\d+)", line):
                    if alert := asked.pop((reply[1], reply[2]), None):
                        shown[traffic.readline()] = alert
                        self.alerts.append(alert)
                elif line.endswith("member=NotificationClosed\n") and (
                    alert := shown.get(traffic.readline())
                ):
                    alert.withdrawn_at = time.time()
