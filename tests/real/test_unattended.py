"""`claude -p`, in a container that ends with it."""

import pytest

from rig.model import ApiError, bash


def test_a_refused_call_is_no_request_and_done_names_it(home, model, claude, slack):
    home.install(slack.channel())
    run = claude.print(
        model.on("Build it", bash("touch built.txt"), "I could not build it."), in_container=True
    )

    assert (run.returncode, run.stdout, run.stderr) == (0, "I could not build it.\n", "")
    assert slack.headlines() == ["Done, 1 call refused"]
    assert "touch built.txt" in slack.alerts[0].body


@pytest.mark.parametrize(
    ("status", "error"), [(401, "authentication failed"), (429, "rate limit"), (500, "server error")]
)
def test_one_alert_of_an_api_error_is_out_before_the_container_ends(
    home, model, claude, slack, status, error
):
    home.install(slack.channel())
    run = claude.print(model.on("Fix the cart", ApiError(status)), in_container=True)

    assert run.returncode == 1
    assert slack.headlines() == [f"Failed: {error}"]


def test_a_revoked_webhook_is_reported_on_stderr(home, claude, slack):
    slack.revoked = True
    home.install(slack.channel())
    run = claude.print("Fix the cart", in_container=True)

    assert run.returncode == 0
    assert "the webhook was revoked" in run.stderr


def test_a_channel_that_takes_answers_does_not_stall_the_run(home, model, claude, telegram):
    home.install(telegram.channel(answer=True))
    run = claude.print(model.on("Build it", bash("touch built.txt")), in_container=True)

    assert run.returncode == 0
    assert telegram.headlines() == ["Done, 1 call refused"]
    assert not (home.project / "built.txt").exists()
