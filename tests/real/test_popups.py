"""What a day's alerts look like in the real dunst."""

import json

from rig.desktop import Desktop
from rig.isolation import REPOSITORY
from rig.model import Gate, subagent
from rig.waiting import wait_for

SCREEN_HEIGHT = 768


def test_four_of_the_longest_pop_ups_fit_on_a_small_screen(home):
    desktop = Desktop(home, dunstrc=home.write("dunstrc", "[urgency_normal]\ntimeout = 0\n"))
    lines = (REPOSITORY / "tests/fixtures/replies.jsonl").read_text().splitlines()
    replies = sorted((json.loads(line)["reply"] for line in lines), key=len)[-4:]
    for number, reply in enumerate(replies):
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Find out why the nightly export is slow"}
        for event in (prompt, {"hook_event_name": "Stop", "last_assistant_message": reply}):
            home.run("hookhail", "hook", stdin=json.dumps(event | {"session_id": f"session-{number}"}))
    wait_for("four pop-ups", lambda: desktop.displayed() == 4)
    desktop.screenshot(home.tmp / "screen.png")
    geometry = home.run("convert", home.tmp / "screen.png", "-format", "%@", "info:").stdout
    height, top = map(int, geometry.split("x")[1].split("+")[::2])
    assert height > 300
    assert top + height < SCREEN_HEIGHT


def test_subagents_share_a_pop_up_and_the_next_prompt_clears_a_done(home, model, claude, desktop):
    home.install()
    session = claude.start()
    gates = [Gate("The cart is fine."), Gate("The docs are fine.")]
    tasks = [subagent(model.on(f"Review part {number}", gate)) for number, gate in enumerate(gates)]
    session.say(model.on("Ask for two opinions", tasks, "They are at work."))
    gates[0].open()
    assert "“Ask for two opinions”" in desktop.wait_for("Subagent finished: Second opinion").body
    gates[1].open()
    desktop.wait_for("2 subagents finished")
    done = desktop.wait_for("Done")
    assert desktop.displayed() == 2

    session.say(model.on("Go on with the next part", Gate("Never said.")))
    desktop.wait_for_withdrawal(done)
