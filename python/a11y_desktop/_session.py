"""Gives each call the defaults of its `Desktop`."""

from __future__ import annotations

import os
import weakref

from ._generated.calls import MUTATING_CALLS, Calls
from ._lifetime import Lifetime
from ._reply import Confirm, Json, Reply
from ._values import milliseconds

__tracebackhide__ = True


class Session(Calls):
    """Every window and locator holds this, so the driver lives for as long as any of them does."""

    def __init__(self, lifetime: Lifetime, timeout: float | None, confirm: Confirm) -> None:
        self.lifetime = lifetime
        self.timeout = timeout
        self.confirm = confirm
        weakref.finalize(self, lifetime.close_in_background).atexit = False

    def _send(
        self, call: str, arguments: Json, timeout: float | None, confirm: Confirm | None
    ) -> Reply:
        confirm = self.confirm if confirm is None else confirm
        if not (isinstance(confirm, bool) or callable(confirm)):
            raise TypeError(f"confirm must be True, False or a function, not {confirm!r}")
        ask = confirm if callable(confirm) else None
        request = {
            "call": call,
            "arguments": _without_none(arguments),
            "timeout_ms": milliseconds(self.timeout if timeout is None else timeout),
            "confirm": confirm is True,
            "ask": ask is not None,
            "folder": _working_folder(),
        }
        mutates = call in MUTATING_CALLS
        return self.lifetime.driver.call(_without_none(request), mutates=mutates, ask=ask)


def _without_none(pairs: Json) -> Json:
    return {name: value for name, value in pairs.items() if value is not None}


def _working_folder() -> str | None:
    """None if it has been deleted, or JSON cannot hold its name."""
    try:
        return os.getcwd().encode().decode()
    except (OSError, UnicodeEncodeError):
        return None
