"""One interface over the four chats: what the bot wrote, and what a person does there."""

import re
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum

from .inbox import Alert, Inbox
from .waiting import PATIENCE, wait_for

YES, NO = "\u2705", "\u274c"
NUMBERS = [f"{digit}\ufe0f\u20e3" for digit in range(1, 10)]
SIGNS = {"Allow": YES, "Approve": YES, "Deny": NO, "Keep planning": NO}


class Person(Enum):
    OWNER = "owner"
    STRANGER = "stranger"


@dataclass
class Post(Alert):
    """An alert in a chat. Its title and body stay as they arrived. On a chat with reactions for buttons,
    `buttons` has each emoji that the bot offered."""

    id: str = ""
    # The title after the bot's last edit.
    edited_title: str = ""


@dataclass
class Receipt:
    """What the bot wrote in response to a person."""

    text: str
    # The message that it replies to or, on Slack, its thread.
    place: str


@dataclass
class Written:
    """A person's message."""

    id: str
    # Where its receipts belong.
    place: str
    receipts_before: int


class Chat(Inbox, ABC):
    # What starts `status` and `stop`.
    command_prefix = "!"

    def __init__(self) -> None:
        Inbox.__init__(self)
        # False is a group, which the stranger is in too. Set it before `channel`.
        self.is_private = True
        self.receipts: list[Receipt] = []
        # Each call that broke one of the service's rules.
        self.breaches: list[str] = []
        self._posts: dict[str, Post] = {}

    @abstractmethod
    def channel(self, **settings: str | bool) -> str:
        """The table of a channel named `phone`. With `answer` or `reply`, the owner is its `user_id`."""

    @abstractmethod
    def reply(self, alert: Post | None, text: str, who: Person = Person.OWNER) -> Written:
        """Writes `text` in reply to `alert`, or to nothing."""

    @abstractmethod
    def edit(self, message: Written, text: str) -> None:
        """The owner changes a message."""

    @abstractmethod
    def forward(self, text: str) -> None:
        """The owner forwards what the stranger wrote elsewhere."""

    @abstractmethod
    def send_press(self, alert: Post, value: str, who: Person) -> None:
        """Presses the button that has this value in `alert.buttons`."""

    def button(self, alert: Post, label: str) -> str | None:
        """The value of the button for `label`, once the bot has offered it."""
        if label == "Submit":
            others = [sign for sign in list(alert.buttons) if sign not in (NO, *NUMBERS)]
            return alert.buttons[others[-1]] if others else None
        if label in SIGNS:
            return alert.buttons.get(SIGNS[label])
        number = re.search(rf"([1-9])\W+{re.escape(label)}", alert.body)
        return alert.buttons.get(NUMBERS[int(number[1]) - 1]) if number else None

    def press_button(self, alert: Post, label: str, who: Person = Person.OWNER) -> None:
        self.send_press(alert, wait_for(f"the button {label}", lambda: self.button(alert, label)), who)

    def wait_for(self, *words: str, timeout: float = PATIENCE) -> Post:
        alert = super().wait_for(*words, timeout=timeout)
        assert isinstance(alert, Post)
        return alert

    def refusals(self) -> list[str]:
        """What was shown to those whose press or reply changed nothing."""
        return [receipt.text for receipt in self.receipts if receipt.text.startswith("Refused: ")]

    def receipts_for(self, message: Written) -> list[str]:
        later = self.receipts[message.receipts_before :]
        return [receipt.text for receipt in later if receipt.place == message.place]

    def wait_for_receipt(self, message: Written, number: int = 1) -> str:
        def arrived() -> list[str]:
            return self.receipts_for(message)[number - 1 :]

        return wait_for(f"receipt {number} for message {message.id}", arrived)[0]

    def wait_for_outcome(self, alert: Post) -> str:
        """The title that `alert` was edited to, without its emoji."""
        return re.sub(r"^\W+", "", wait_for(f"an edit of {alert.title!r}", lambda: alert.edited_title))

    def note_alert(self, message_id: str, text: str, buttons: dict[str, str] | None = None) -> None:
        title, _, body = text.partition("\n")
        self._posts[message_id] = Post(title, body, buttons or {}, id=message_id)
        self.alerts.append(self._posts[message_id])

    def note_edit(self, message_id: str, text: str) -> None:
        """An edit settles an alert only if it changes the title."""
        title = text.partition("\n")[0]
        if (post := self._posts.get(message_id)) and title != post.title:
            post.edited_title, post.withdrawn_at = title, time.time()

    def note_sign(self, message_id: str, sign: str, value: str) -> None:
        if post := self._posts.get(message_id):
            post.buttons[sign] = value


def with_owner(settings: dict[str, str | bool], owner: str) -> dict[str, str | bool]:
    listens = settings.get("answer") or settings.get("reply")
    return {"user_id": owner, **settings} if listens else settings
