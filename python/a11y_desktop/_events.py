"""Subscriptions to what changes."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from ._generated.enums import EventKind
from ._generated.errors import NoDesktopError
from ._results.events import Polled, parse_polled
from ._session import Session
from ._values import require_list

__tracebackhide__ = True


class Events:
    """A subscription. It ends with its `with` block, or after five minutes with no poll."""

    def __init__(
        self,
        calls: Session,
        window: str | None,
        kinds: Sequence[EventKind | str],
        timeout: float | None,
    ) -> None:
        require_list(kinds, "kinds")
        started = calls.events(action="start", window=window, kinds=list(kinds), timeout=timeout)
        self._calls = calls
        self._id: str = started.result["id"]
        self._is_stopped = False

    def poll(self, timeout: float | None = None) -> Polled:
        """The events since the last poll. It waits up to `timeout` for there to be any."""
        return parse_polled(self._calls.events(action="poll", id=self._id, timeout=timeout))

    def stop(self) -> Polled:
        """Ends it, and gives the events that were not polled."""
        self._is_stopped = True
        return parse_polled(self._calls.events(action="stop", id=self._id))

    def __enter__(self) -> Events:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_stopped:
            with contextlib.suppress(NoDesktopError):
                self.stop()
