"""While the user is away, alerts skip the default grace. The history tells which ones were held."""

import pytest

from rig.model import Gate, bash

HELD, AT_ONCE = True, False


@pytest.mark.parametrize("service", ["ntfy", "telegram"])
def test_a_press_on_the_phone_ends_the_grace_until_someone_types(request, home, model, claude, service):
    phone = request.getfixturevalue(service)
    home.install(phone.channel(answer=True))
    last = Gate("All three are made.")
    session = claude.start()
    session.say(model.on("Make them", bash("touch one.txt"), bash("touch two.txt"), last))

    phone.press_button(phone.wait_for("touch one.txt"), "Allow")
    second = phone.wait_for("touch two.txt")
    assert home.holds(2) == [HELD, AT_ONCE]

    phone.press_button(second, "Allow")
    last.wait_until_reached()
    session.type_aimlessly()
    last.open()
    assert home.holds(3) == [HELD, AT_ONCE, HELD]


def test_away_ends_the_grace_until_a_typed_prompt_or_back(home, model, claude, ntfy):
    home.install(ntfy.channel())
    session = claude.start()

    def start_turn(name):
        end = Gate(f"Finished the {name}.")
        session.say(model.on(f"Fix the {name}", end))
        end.wait_until_reached()
        return end

    # Keys alone do not end it, as the user may well type on the way out.
    end = start_turn("cart")
    home.hookhail("away")
    session.type_aimlessly()
    end.open()
    ntfy.wait_for("Finished the cart")
    assert home.holds(1) == [AT_ONCE]

    start_turn("checkout").open()
    assert home.holds(2) == [AT_ONCE, HELD]

    end = start_turn("invoice")
    home.hookhail("away")
    home.hookhail("back")
    end.open()
    assert home.holds(3) == [AT_ONCE, HELD, HELD]
