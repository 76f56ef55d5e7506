"""Ends a driver and the apps that it started: when asked, when it is unused, or at exit."""

from __future__ import annotations

import atexit
import contextlib
import threading
import warnings
from typing import Literal, TypeAlias

from ._driver import Driver
from ._error import Error
from ._generated.errors import NoDesktopError, NotFoundError
from ._reply import Json, Reply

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
        with self._closing:
            try:
                while self.started_pids and self._on_close != "keep":
                    self._end_or_warn(self.started_pids.pop())
            finally:
                self.driver.close()
                _open.discard(self)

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

    def _end_or_warn(self, pid: int) -> None:
        try:
            self.end_app(pid, force=self._on_close == "kill")
        except NoDesktopError:
            # The driver has died, which the call that found it so has reported.
            pass
        except Error as error:
            warnings.warn(f"the app with pid {pid} is left running: {error.message}", stacklevel=1)

    def _call(self, name: str, arguments: Json) -> Reply:
        return self.driver.call({"call": name, "arguments": arguments}, mutates=False, ask=None)


_open: set[Lifetime] = set()


@atexit.register
def _close_all() -> None:
    for lifetime in list(_open):
        lifetime.close()
