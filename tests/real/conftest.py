"""The fixtures, and the restart that isolates a run."""

from contextlib import closing

import pytest

from rig.chats import Chat
from rig.claude import Claude
from rig.desktop import Desktop
from rig.discord import DiscordBot
from rig.home import Home
from rig.inbox import Inbox
from rig.isolation import restart_isolated
from rig.matrix import Matrix, Synapse
from rig.model import Model
from rig.ntfy import Ntfy
from rig.slack import SlackBot
from rig.telegram import Telegram
from rig.webhooks import Discord, Slack


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    restart_isolated(["-m", "pytest", *map(str, config.invocation_params.args)])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds the screens, the alerts and hookhail's log to a failure."""
    report = yield
    if report.failed and call.when == "call":
        for name, fixture in item.funcargs.items():
            if isinstance(fixture, Claude):
                for session in fixture.sessions:
                    lines = filter(str.strip, session.screen().splitlines())
                    report.sections.append((session.name, "\n".join(map(str.rstrip, lines))))
            elif isinstance(fixture, Inbox):
                report.sections.append((name, "\n".join(map(repr, fixture.alerts))))
                if isinstance(fixture, Chat):
                    lines = [*map(repr, fixture.receipts), *fixture.breaches]
                    report.sections.append((f"{name}'s receipts and breaches", "\n".join(lines)))
            elif isinstance(fixture, Home):
                report.sections.append(("hookhail log", fixture.run("hookhail", "log", check=False).stdout))
    return report


def pytest_terminal_summary(terminalreporter):
    """Prints what the tests measured with `record_property`."""
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{name}: {value}")


@pytest.fixture
def model():
    with closing(Model()) as server:
        yield server


@pytest.fixture
def home(model):
    with closing(Home(model.address)) as user:
        yield user


@pytest.fixture
def claude(home):
    return Claude(home)


@pytest.fixture
def ntfy(home):
    return Ntfy(home)


@pytest.fixture
def desktop(home):
    return Desktop(home)


@pytest.fixture
def slack():
    with closing(Slack()) as server:
        yield server


@pytest.fixture
def discord():
    with closing(Discord()) as server:
        yield server


@pytest.fixture
def telegram():
    with closing(Telegram()) as server:
        yield server


@pytest.fixture
def slack_bot():
    with closing(SlackBot()) as server:
        yield server


@pytest.fixture
def discord_bot():
    with closing(DiscordBot()) as server:
        yield server


@pytest.fixture(scope="session")
def synapse():
    with closing(Synapse()) as server:
        yield server


@pytest.fixture
def matrix(synapse):
    with closing(Matrix(synapse)) as room:
        yield room


@pytest.fixture(params=["telegram", "matrix", "slack_bot", "discord_bot"])
def chat(request):
    """Runs the test on each chat, and fails it if hookhail broke one of that service's rules."""
    service = request.getfixturevalue(request.param)
    yield service
    assert service.breaches == []
