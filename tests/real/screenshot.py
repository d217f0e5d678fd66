"""Retakes docs/screenshot.png from real sessions: `pytest tests/real/screenshot.py`."""

import time

from rig.isolation import REPOSITORY
from rig.model import Call, Gate
from rig.waiting import wait_for


def test_three_sessions_show_their_alerts_together(home, model, claude, desktop):
    home.install()
    result = Gate(
        "Perfect! Checkout now rounds the tax **per line**.\n\n## Changes\n\n- `cart.rs`\n- `tax.rs`\n\n"
        "All 48 tests pass."
    )
    question = Gate("Two tests expect the old rounding. Shall I update the fixture, or keep the old rounding?")
    claude.start("--name", "tax").say(model.on("Fix the rounding in checkout", result))
    claude.start("--name", "invoices").say(model.on("Add totals to the invoices", question))
    # An alert says how long its turn took.
    time.sleep(42)
    result.open()
    desktop.wait_for("Done")
    question.open()
    desktop.wait_for("Asks you")
    migrate = Call(
        "Bash", {"command": "npm run migrate -- --env staging", "description": "Add the orders table"}
    )
    claude.start("--name", "orders").say(model.on("Migrate the database", migrate))
    desktop.wait_for("Needs permission")
    wait_for("all alerts", lambda: desktop.displayed() == 3)

    whole = home.tmp / "screen.png"
    desktop.screenshot(whole)
    framed = ("-trim", "-bordercolor", "black", "-border", "20", "+repage", "-strip", "-colors", "128")
    home.run("convert", whole, *framed, REPOSITORY / "docs/screenshot.png")
    assert desktop.headlines() == ["Done", "Asks you", "Needs permission for Bash"]
