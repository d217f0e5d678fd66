"""Replying from a chat, with the real Synapse and ntfy and with mocks of Telegram, Slack and Discord."""

import os
import signal

from rig.chats import Person
from rig.inbox import NO_GRACE
from rig.model import ApiError, Call, Gate, bash, in_one_dialog, question, subagent, write_plan
from rig.waiting import wait_for

ASKS = "The totals differ. Shall I update the fixture, or keep the old rounding?"
# Each service escapes or links some of this.
AWKWARD = 'If a < b && c > "d", put &amp; in https://example.org/a?b=1&c=2\n\n- example.com, *반올림*'


def receipt_for(chat, alert, text):
    return chat.wait_for_receipt(chat.reply(alert, text))


def logged(home, outcome, start=""):
    """The reason of each step in the history that took an answer (`answered`) or refused one (`ignored`)."""
    steps = [step for event in home.history() for channel in event["channels"] for step in channel["steps"]]
    return [s["reason"] for s in steps if s["outcome"] == outcome and s["reason"].startswith(start)]


def kill_courier(home):
    for courier in wait_for("a courier", home.couriers):
        os.kill(courier, signal.SIGKILL)


def made(home):
    return sorted(path.name for path in home.project.glob("*.txt"))


def test_a_reply_is_the_next_prompt_and_is_used_once(home, model, claude, chat):
    home.install(chat.channel(answer=True, reply=True))
    home.write("shop/keep.txt", "")
    session = claude.start_listening()

    # `away` only spares the wait for this first alert's grace.
    asking = Gate(ASKS)
    session.say(model.on("Fix the cart", asking))
    asking.wait_until_reached()
    home.hookhail("away")
    asking.open()
    asked = chat.wait_for("Asks you", "Shall I update the fixture")
    home.hookhail("back")
    session.press("-l", "half a thought")
    session.wait_for_screen("half a thought")

    assert receipt_for(chat, asked, model.on(AWKWARD, "The rounding stays.")).startswith("Started")
    done = chat.wait_for("Done", "The rounding stays.")
    assert model.prompts() == ["Fix the cart", AWKWARD]
    assert home.holds(2) == [False, False]
    assert chat.wait_for_outcome(asked).startswith("Replied")

    # At the desk this would run a command.
    assert receipt_for(chat, done, model.on("!rm keep.txt", ApiError(400))).startswith("Started")
    failed = chat.wait_for("Failed")

    # No hook runs in an idle session, so nothing but the listener can start the next courier.
    home.holds(3)
    kill_courier(home)
    thinking = Gate(bash("touch again.txt"))
    chat.reply(failed, model.on("Try again", thinking, "It worked this time."))
    thinking.wait_until_reached()
    # The next courier can find this reply on the service again, while its alert can still be answered.
    kill_courier(home)
    thinking.open()
    chat.press_button(chat.wait_for("touch again.txt"), "Allow")
    done = chat.wait_for("Done", "It worked this time.")

    endless = Gate("Never said.")
    assert receipt_for(chat, done, model.on("Read every file", endless)).startswith("Started")
    endless.wait_until_reached()
    assert receipt_for(chat, done, f"{chat.command_prefix}stop").startswith("Stopped")
    session.wait_for_status("idle")

    replies = [AWKWARD, "!rm keep.txt", "Try again", "Read every file"]
    assert model.prompts() == ["Fix the cart", *replies]
    assert made(home) == ["again.txt", "keep.txt"]
    assert session.draft() == "half a thought"


def test_each_reply_reaches_its_own_session_or_is_refused(home, model, claude, chat):
    chat.is_private = False
    home.install(NO_GRACE, chat.channel(answer=True, reply=True))
    names = ["cart", "invoice", "search"]
    sessions = {name: claude.start_listening() for name in names}
    for name, session in sessions.items():
        session.say(model.on(f"Fix the {name}", f"Shall I rewrite the {name}?"))
    asked = {name: chat.wait_for("Asks you", f"rewrite the {name}") for name in names}
    ids = {name: session.status()["sessionId"] for name, session in sessions.items()}

    listing = receipt_for(chat, asked["cart"], f"{chat.command_prefix}status")
    assert all(f"Shall I rewrite the {name}?" in listing for name in names)

    intrusion = chat.reply(asked["cart"], "Delete the cart", Person.STRANGER)
    assert chat.wait_for_receipt(intrusion).startswith("Refused: ")

    busy = Gate("The cart is new.")
    replies = [
        chat.reply(asked["search"], model.on("Leave the search", "The search stays.")),
        chat.reply(asked["cart"], model.on("Rewrite the cart", busy)),
        chat.reply(asked["invoice"], model.on("Mend the invoice", "The invoice is mended.")),
    ]
    for reply in replies:
        assert chat.wait_for_receipt(reply).startswith("Started")
    busy.wait_until_reached()
    assert receipt_for(chat, asked["cart"], model.on("Then test it", "It is tested.")).startswith("Queued")
    assert "Then test it" not in model.prompts()
    busy.open()
    chat.wait_for("It is tested.")

    cleared, ended = chat.wait_for("The search stays."), chat.wait_for("The invoice is mended.")
    sessions["search"].say("/clear")
    wait_for(
        "a new conversation",
        lambda: sessions["search"].status().get("sessionId") not in (None, ids["search"]),
    )
    sessions["invoice"].exit()
    for reply in [chat.reply(cleared, "After the clear"), chat.reply(ended, "After the exit")]:
        assert chat.wait_for_receipt(reply).startswith("Refused: ")

    assert {name: model.prompts(ids[name]) for name in names} == {
        "cart": ["Fix the cart", "Rewrite the cart", "Then test it"],
        "invoice": ["Fix the invoice", "Mend the invoice"],
        "search": ["Fix the search", "Leave the search"],
    }
    assert len(model.prompts()) == 7
    assert len(home.listeners()) == 2
    assert len(logged(home, "answered", "a reply")) == 4
    assert len(logged(home, "ignored", "a reply")) == 3


def test_text_denies_and_answers_but_only_a_button_allows(home, model, claude, chat):
    home.install(NO_GRACE, chat.channel(answer=True, reply=True))
    home.write("shop/keep.txt", "")
    commands = [bash(f"touch {name}.txt") for name in ("allowed", "numbered", "reasoned", "shell", "desk")]
    both = in_one_dialog(
        question("Which vault?", "Vault", "Keychain"),
        question("Which systems?", "Linux", "macOS", "Windows", multiple=True),
    )
    session = claude.start_listening()
    free = question("Which database?", "Postgres", "SQLite")
    session.say(model.on("Set it up", *commands, free, both, "It is set up."))

    request = chat.wait_for("touch allowed.txt")
    yes = chat.reply(request, "yes")
    hint = chat.wait_for_receipt(yes)
    assert hint.startswith("Refused: ") and "llow" in hint
    chat.edit(yes, "Edited into a reason")
    chat.forward("Forwarded as a reason")
    wait_for("the edit and the forward to be refused", lambda: len(chat.refusals()) == 3)
    assert made(home) == ["keep.txt"]
    chat.press_button(request, "Allow")
    assert chat.wait_for_outcome(request).startswith("Allowed")

    # At the desk, 1 is the key for Yes.
    request = chat.wait_for("touch numbered.txt")
    assert receipt_for(chat, request, "1").startswith("Refused: ")
    chat.press_button(request, "Deny")
    assert chat.wait_for_outcome(request).startswith("Denied")

    for name, reason in [("reasoned", "Use the staging folder"), ("shell", "!rm keep.txt")]:
        request = chat.wait_for(f"touch {name}.txt")
        assert receipt_for(chat, request, reason).startswith("Denied")
        assert chat.wait_for_outcome(request).startswith("Denied")

    request = chat.wait_for("touch desk.txt")
    session.wait_for_dialog("touch desk.txt .*Do you want to")
    session.choose("Yes")
    assert chat.wait_for_outcome(request).startswith("Answered at the desk")

    database = chat.wait_for("Which database?")
    chat.reply(database, "DuckDB, in memory")
    assert chat.wait_for_outcome(database).startswith("Answered: ")

    vault = chat.wait_for("Which vault?")
    chat.press_button(vault, "Keychain")
    systems = chat.wait_for("Which systems?")
    assert systems is not vault
    chat.press_button(systems, "Linux")
    chat.press_button(systems, "Windows")
    chat.press_button(systems, "Submit")
    chat.wait_for("Done", "It is set up.")
    assert chat.wait_for_outcome(vault).startswith("Chose Keychain")

    results = model.tool_results()
    assert "Use the staging folder" in results[2] and "!rm keep.txt" in results[3]
    assert "DuckDB, in memory" in results[5]
    assert "Keychain" in results[6] and "Linux, Windows" in results[6] and "macOS" not in results[6]
    assert model.prompts() == ["Set it up"]
    assert made(home) == ["allowed.txt", "desk.txt", "keep.txt"]


def test_a_long_plan_comes_in_parts_and_takes_a_comment(home, model, claude, chat):
    chat.is_private = False
    home.install(NO_GRACE, chat.channel(answer=True, reply=True))
    steps = [
        f"Step {number:03} moves one more part of the checkout to the new cart." for number in range(120)
    ]
    present = Call("ExitPlanMode", {})
    script = write_plan("Add a cart page"), present, write_plan("\n\n".join(steps)), present
    session = claude.start_listening(mode="plan")
    session.say(model.on("Plan the checkout", *script, "It is built."))
    short = chat.wait_for("Plan ready", "Add a cart page")
    chat.press_button(short, "Approve", Person.STRANGER)
    wait_for("the stranger's press to be refused", chat.refusals)
    chat.reply(short, "Go in smaller steps")

    last = chat.wait_for(steps[-1])
    chat.press_button(last, "Approve")
    chat.wait_for("Done", "It is built.")
    *earlier, _ = parts = [alert for alert in chat.alerts if "moves one more part" in alert.body]
    assert earlier and not any(part.buttons for part in earlier)
    assert [step for step in steps if not any(step in part.body for part in parts)] == []
    _, commented, _, approved = model.tool_results()
    assert "Go in smaller steps" in commented
    assert "approved your plan" in approved
    assert len(logged(home, "ignored")) == 1


def test_a_subagents_request_has_buttons_only_while_the_user_is_away(home, model, claude, chat):
    home.install(NO_GRACE, chat.channel(answer=True, reply=True))
    second = Gate(bash("touch phone.txt"))
    task = model.on("Review cart.py", bash("touch desk.txt"), second, bash("touch back.txt"))
    session = claude.start()
    session.say(model.on("Check the cart", subagent(task)))
    session.wait_for_dialog("touch desk.txt .*Do you want to")
    at_the_desk = chat.wait_for("touch desk.txt")
    session.choose("Yes")
    second.wait_until_reached()

    home.hookhail("away")
    second.open()
    chat.press_button(chat.wait_for("touch phone.txt"), "Allow")
    hidden = chat.wait_for("touch back.txt")
    wait_for("its buttons", lambda: chat.button(hidden, "Allow"))
    assert at_the_desk.buttons == {}
    assert "Do you want to" not in session.screen()

    session.type_aimlessly()
    session.wait_for_dialog("touch back.txt .*Do you want to")
    session.choose("Yes")
    wait_for("the last file", lambda: made(home) == ["back.txt", "desk.txt", "phone.txt"])


def test_ntfys_buttons_send_fixed_replies(home, model, claude, ntfy):
    home.install(NO_GRACE, ntfy.channel(answer=True, reply=True))
    session = claude.start_listening()
    session.say(model.on("Fix the cart", "Shall I update the fixture?"))
    first = ntfy.wait_for("Asks you", "update the fixture")
    assert list(first.buttons) == ["Yes", "No"]
    session.press("-l", "half a thought")

    model.on("Yes", "Shall I push it too?")
    ntfy.press_button(first, "Yes")
    second = ntfy.wait_for("Asks you", "push it too")
    ntfy.press("Free text, which anyone who knows the topic could post")
    ntfy.press_button(first, "Yes")
    wait_for("the replay to be refused", ntfy.refusals)

    model.on("No", ApiError(400))
    ntfy.press_button(second, "No")
    failed = ntfy.wait_for("Failed")
    assert list(failed.buttons) == ["Continue"]
    model.on("Continue", "Shall I tag a release?")
    ntfy.press_button(failed, "Continue")
    last = ntfy.wait_for("Asks you", "tag a release")
    assert session.draft() == "half a thought"

    session.press("C-u")
    session.exit()
    ntfy.wait_for_withdrawal(last)
    assert model.prompts() == ["Fix the cart", "Yes", "No", "Continue"]


def test_without_reply_nothing_is_installed_or_running(home, model, claude, telegram):
    def mod_files():
        return [path for path in (home.path / ".claude/skills").rglob("*") if path.is_file()]

    home.install(NO_GRACE, telegram.channel(answer=True))
    session = claude.start()
    session.say(model.on("Fix the cart", ASKS))
    assert telegram.wait_for("Asks you").buttons == {}
    home.wait_until_quiet()
    assert (mod_files(), home.listeners()) == ([], [])
    assert "getUpdates" not in telegram.calls

    home.install(telegram.channel(reply=True))
    assert mod_files()
    home.hookhail("uninstall")
    assert mod_files() == []


def test_doctor_accepts_each_chat(home, chat):
    home.install(chat.channel(answer=True, reply=True))
    assert "the mod that takes replies" in home.hookhail("doctor")


def test_doctor_names_what_a_bot_lacks_for_replies(home, slack_bot, discord_bot):
    slack_bot.scopes.remove("im:history")
    home.install(slack_bot.channel(reply=True))
    assert "im:history" in home.run("hookhail", "doctor", check=False).stdout

    discord_bot.is_private = discord_bot.has_message_content_intent = False
    home.install(discord_bot.channel(reply=True))
    assert "Message Content" in home.run("hookhail", "doctor", check=False).stdout
