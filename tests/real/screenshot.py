"""Retakes docs/screenshot.png from real sessions: `pytest tests/real/screenshot.py`."""

import time

from rig.isolation import REPOSITORY
from rig.model import Call, Gate
from rig.waiting import wait_for


def test_two_sessions_show_their_alerts_together(home, model, claude, desktop):
    home.install()
    reply = Gate("Checkout now rounds the tax per line. All 48 tests pass.")
    claude.start("--name", "tax-rounding").say(model.on("Fix the rounding", reply))
    # The alert says how long the turn took.
    time.sleep(42)
    reply.open()
    desktop.wait_for("Done")
    migrate = Call(
        "Bash", {"command": "npm run migrate -- --env staging", "description": "Add the orders table"}
    )
    claude.start("--name", "orders").say(model.on("Migrate the database", migrate))
    desktop.wait_for("Needs permission")
    wait_for("both alerts", lambda: desktop.displayed() == 2)

    whole = home.tmp / "screen.png"
    desktop.screenshot(whole)
    framed = ("-trim", "-bordercolor", "black", "-border", "20", "+repage", "-strip", "-colors", "128")
    home.run("convert", whole, *framed, REPOSITORY / "docs/screenshot.png")
    assert desktop.headlines() == ["Done", "Needs permission for Bash"]
