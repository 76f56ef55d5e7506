"""Ends a driver and the apps that it started: when asked, when it is unused, or at exit."""

from __future__ import annotations

import atexit
import contextlib
import threading
import warnings
from typing import Literal, TypeAlias

from ._driver import Driver
from ._error import Error
from ._generated.errors import NotFoundError
from ._reply import Json, Reply

__tracebackhide__ = True

OnClose: TypeAlias = Literal["quit", "kill", "keep"]


class Lifetime:
    """It holds no reference to a `Desktop`, so that it can clean up after one is collected."""

    def __init__(self, driver: Driver, on_close: OnClose) -> None:
        self.driver = driver
        self.started_pids: list[int] = []
        self._on_close = on_close
        self._closing = threading.RLock()
        _open.add(self)

    def close(self) -> None:
        if self.driver.is_inherited:
            return
        failures = []
        with self._closing:
            try:
                while self.started_pids and self._on_close != "keep":
                    pid = self.started_pids.pop()
                    try:
                        self.end_app(pid, force=self._on_close == "kill")
                    except Error as error:
                        failures.append(f"the app with pid {pid} is left running: {error.message}")
            finally:
                self.driver.close()
                _open.discard(self)
        # A filter can turn a warning into an exception, so nothing is left to do by now.
        if failures:
            warnings.warn("\n".join(failures), stacklevel=3)

    def close_in_background(self) -> None:
        """The collector may run on any thread, even the one that reads the driver's replies."""
        # No thread can start while the interpreter exits, and `_close_all` does the work then.
        with contextlib.suppress(RuntimeError):
            if self in _open:
                threading.Thread(target=self.close, name="a11y close", daemon=True).start()

    def end_app(self, pid: int, *, force: bool) -> None:
        """Quits an app that this driver started, unless it has ended."""
        # The id of a process that has ended may have gone to another.
        with contextlib.suppress(NotFoundError):
            if self._call("output", {"pid": pid}).result["status"] is None:
                self._call("window", {"action": "quit", "window": f"pid:{pid}", "force": force})

    def _call(self, name: str, arguments: Json) -> Reply:
        return self.driver.call({"call": name, "arguments": arguments}, mutates=False, ask=None)


_open: set[Lifetime] = set()


@atexit.register
def _close_all() -> None:
    # One that fails must not keep the others open.
    with contextlib.ExitStack() as stack:
        for lifetime in list(_open):
            stack.callback(lifetime.close)
