"""What a person sees at a destination, in one shape for all of them."""

import json
import re
import time
from dataclasses import dataclass, field

from .waiting import PATIENCE, wait_for

NO_GRACE = 'grace = "0s"'


@dataclass
class Alert:
    title: str
    body: str
    # The label of each button, with what a press sends.
    buttons: dict[str, str] = field(default_factory=dict)
    arrived_at: float = field(default_factory=time.time)
    withdrawn_at: float | None = None

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"


class Inbox:
    def __init__(self) -> None:
        self.alerts: list[Alert] = []

    def titles(self) -> list[str]:
        return [alert.title for alert in self.alerts]

    def headlines(self) -> list[str]:
        """What each title says, without its place, emoji and markup."""
        return [re.sub(r"^\W+", "", title.split(" \u00b7 ")[0]) for title in self.titles()]

    def wait_for(self, *words: str, timeout: float = PATIENCE) -> Alert:
        """The first alert that holds all of `words`."""
        return wait_for(
            f"{words} on {type(self).__name__}",
            lambda: next((a for a in self.alerts if all(word in a.text for word in words)), None),
            timeout,
        )

    def wait_for_withdrawal(self, alert: Alert) -> float:
        """The Unix time at which `alert` was cleared or edited."""
        return wait_for(f"{type(self).__name__} to withdraw {alert.title!r}", lambda: alert.withdrawn_at)


def channel_table(name: str, kind: str, **settings: str | int | bool) -> str:
    """A channel's table for the config."""
    values = {"type": kind, **settings}
    return "\n".join(
        [f"[channels.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
    )
