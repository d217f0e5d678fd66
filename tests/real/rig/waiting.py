"""Waiting for something to happen, with a deadline that a busy machine still meets."""

import time
from collections.abc import Callable
from typing import TypeVar

Found = TypeVar("Found")
PATIENCE = 60.0


def wait_for(what: str, find: Callable[[], Found | None], timeout: float = PATIENCE) -> Found:
    """The first true result of `find`."""
    deadline = time.monotonic() + timeout
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:.0f} s for {what}")
        time.sleep(0.1)
    return found


def milliseconds(start: float, end: float) -> str:
    """A latency between two Unix times, for `record_property`."""
    return f"{(end - start) * 1000:.0f} ms"
