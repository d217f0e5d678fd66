"""Answering from the phone, through the real ntfy and through a Telegram mock."""

import time

import pytest

from rig.inbox import NO_GRACE
from rig.model import Call, bash, question, subagent, write_plan
from rig.telegram import OWNER
from rig.waiting import milliseconds, wait_for


@pytest.fixture(params=["ntfy", "telegram"])
def phone(request, home):
    service = request.getfixturevalue(request.param)
    home.install(NO_GRACE, service.channel(answer=True))
    return service


def ask_to_make(name, session, model, phone):
    """Has the session ask to make a file, and returns that alert."""
    session.say(model.on(f"Make {name}", bash(f"touch {name}"), f"Finished with {name}."))
    session.wait_for_dialog(f"touch {name} .*Do you want to")
    return phone.wait_for("Needs permission", f"touch {name}")


def press_in_vain(phone, token, **who):
    """Returns what the phone is told."""
    before = len(phone.refusals())
    phone.press(token, **who)
    return wait_for("the press to be refused", lambda: phone.refusals()[before:])[0]


def made(home):
    return sorted(path.name for path in home.project.glob("*.txt"))


def test_the_phone_allows_denies_and_answers_a_question(home, model, claude, phone, record_property):
    steps = bash("touch one.txt"), bash("touch two.txt"), question("Which database?", "Postgres", "SQLite")
    session = claude.start()
    session.say(model.on("Set it up", *steps, "It is set up."))
    presses = {}
    for shown, labels, label in [
        ("touch one.txt", ["Allow", "Deny"], "Allow"),
        ("touch two.txt", ["Allow", "Deny"], "Deny"),
        ("Which database?", ["Postgres", "SQLite"], "SQLite"),
    ]:
        alert = phone.wait_for(shown)
        assert list(alert.buttons) == labels
        session.wait_for_dialog(shown)
        presses[label] = time.time()
        phone.press(alert.buttons[label])
        phone.wait_for_withdrawal(alert)

    phone.wait_for("Done", "It is set up.")
    _, denial, answer = model.tool_results()
    assert made(home) == ["one.txt"]
    assert "The user denied this call." in denial
    assert "SQLite" in answer and "Postgres" not in answer
    assert len(phone.alerts) == 4
    assert all(label in home.hookhail("log") for label in ("Allow", "Deny", "SQLite"))
    for (label, pressed_at), heard_at in zip(presses.items(), model.heard_at, strict=True):
        record_property(f"{label} on {type(phone).__name__} to the model", milliseconds(pressed_at, heard_at))


def test_the_phone_sends_a_plan_back_and_then_approves_it(model, claude, phone):
    present = Call("ExitPlanMode", {})
    steps = write_plan("1. Add a cart page"), present, write_plan("1. Add tests first"), present
    session = claude.start(mode="plan")
    session.say(model.on("Plan the checkout", *steps))
    phone.press(phone.wait_for("Plan ready", "Add a cart page").buttons["Keep planning"])
    phone.press(phone.wait_for("Plan ready", "Add tests first").buttons["Approve"])

    phone.wait_for("Done")
    _, sent_back, _, approved = model.tool_results()
    assert "keep planning" in sent_back
    assert "approved your plan" in approved


def test_the_terminal_wins_a_race_and_the_late_answer_is_told_so(home, model, claude, phone):
    home.write("shop/build.sh", "until [ -e finish ]; do sleep 0.2; done; echo built")
    session = claude.start()
    session.say(model.on("Build it", bash("sh build.sh")))
    session.wait_for_dialog()
    alert = phone.wait_for("sh build.sh")
    session.choose("Yes")
    session.wait_for_status("busy")

    assert "too late" in press_in_vain(phone, alert.buttons["Deny"])
    home.write("shop/finish", "")
    phone.wait_for("Done")
    assert model.tool_results() == ["built"]


def test_a_late_allow_does_not_undo_a_refusal_at_the_terminal(home, model, claude, phone):
    session = claude.start()
    alert = ask_to_make("one.txt", session, model, phone)
    session.choose("No")
    phone.wait_for_withdrawal(alert)

    assert "too late" in press_in_vain(phone, alert.buttons["Allow"])
    assert session.status()["status"] == "idle"
    assert made(home) == []


def test_replayed_forged_and_other_sessions_answers_change_nothing(home, model, claude, phone):
    session, neighbour = claude.start(), claude.start()
    used = ask_to_make("one.txt", session, model, phone).buttons["Allow"]
    phone.press(used)
    phone.wait_for("Finished with one.txt")
    waiting = ask_to_make("two.txt", session, model, phone)
    key, nonce, choice = waiting.buttons["Allow"].split(".")
    other_key, other_nonce, _ = ask_to_make("other.txt", neighbour, model, phone).buttons["Allow"].split(".")

    phone.press("allow")
    assert "too late" in press_in_vain(phone, used)
    for forged in (
        f"{key}.{'0' * len(nonce)}.{choice}",
        f"{key}.{nonce}.7",
        f"{key}.{other_nonce}.{choice}",
        f"{other_key}.{nonce}.{choice}",
    ):
        assert "no open request" in press_in_vain(phone, forged)

    phone.press(waiting.buttons["Deny"])
    phone.wait_for("Finished with two.txt")
    assert neighbour.status()["status"] == "waiting"
    assert made(home) == ["one.txt"]


def test_a_subagents_dialog_is_not_hidden_and_its_alert_has_no_buttons(home, model, claude, phone):
    task = model.on("Review cart.py", bash("touch review.txt"))
    session = claude.start()
    session.say(model.on("Check the cart", subagent(task)))
    session.wait_for_dialog()
    alert = phone.wait_for("touch review.txt", "asked by a subagent")
    assert (alert.buttons, alert.withdrawn_at) == ({}, None)

    session.choose("Yes")
    phone.wait_for_withdrawal(alert)
    phone.wait_for("Done")
    assert made(home) == ["review.txt"]


@pytest.mark.parametrize(
    ("env", "couriers"), [({}, 1), ({"NO_PROXY": "localhost"}, 2)], ids=["one courier", "two"]
)
def test_sessions_share_a_bot_and_only_its_owner_answers(home, model, claude, telegram, env, couriers):
    home.install(NO_GRACE, telegram.channel(answer=True))
    first, second = claude.start(), claude.start(env=env)
    alerts = {
        name: ask_to_make(name, session, model, telegram)
        for name, session in [("a.txt", first), ("b.txt", second)]
    }
    assert len(home.couriers()) == couriers
    assert "owner" in press_in_vain(telegram, alerts["a.txt"].buttons["Allow"], user=OWNER + 1)

    # The first session's courier is the reader, so it has to pass this one on.
    telegram.press(alerts["b.txt"].buttons["Allow"])
    telegram.wait_for("Finished with b.txt")
    assert made(home) == ["b.txt"]

    last = ask_to_make("c.txt", second, model, telegram)
    telegram.press(alerts["a.txt"].buttons["Deny"])
    telegram.wait_for("Finished with a.txt")
    first.exit()
    wait_for("a single courier", lambda: len(home.couriers()) == 1, timeout=120)
    telegram.press(last.buttons["Allow"])
    telegram.wait_for("Finished with c.txt")
    assert made(home) == ["b.txt", "c.txt"]
    assert telegram.conflicts == 0


def test_the_terminal_still_rings_while_the_hook_waits_for_the_phone(model, claude, phone):
    session = claude.start()
    alert = ask_to_make("one.txt", session, model, phone)
    (written,) = wait_for("the sequence", session.notifications)
    assert "touch one.txt" in written

    phone.press(alert.buttons["Allow"])
    phone.wait_for("Finished with one.txt")
