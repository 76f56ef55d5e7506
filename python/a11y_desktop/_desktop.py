"""The entry point."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from ._camera import Area, Screen, VideoCamera
from ._command import driver_command, driver_environment
from ._driver import Driver
from ._events import Events
from ._generated.calls import Calls
from ._generated.enums import EventKind
from ._generated.errors import DeniedError, InvalidArgumentError
from ._generated.settings import Settings
from ._lifetime import Lifetime, OnClose
from ._reply import Confirm
from ._results.actions import Outcome, Run, SavedFlow, parse_outcome, parse_run, parse_saved_flow
from ._results.desktop import Apps, Diagnosis, parse_apps, parse_diagnosis
from ._selectors import describe_window
from ._session import Session
from ._values import (
    StrPath,
    Value,
    milliseconds,
    nonblank,
    optional_nonblank,
    optional_path,
    path_text,
    require_list,
    value_text,
)
from ._window import App, Window

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__tracebackhide__ = True


class Desktop(VideoCamera):
    """The desktop that this process runs on. Any number of threads may use it at once.

    It obeys the config file and the `A11Y_*` variables, and keyword arguments such as
    `read_only=True` override those. Its screenshots, OCR and videos are of the primary display.

    Args:
        desktop: Use the private desktop that `a11y desktop start` has given this name instead.
        timeout: Replaces every default wait, in seconds.
        confirm: True agrees to whatever needs confirmation. A function is asked each time.
        config: A config file to read in place of the user's.
        env: Variables to add for a11y and the apps that it starts. None removes one.
        on_close: What `close` does with the apps that this started. `"quit"` asks each to end, and
            warns of one that stays, as with a question about unsaved work. `"kill"` does not ask,
            and `"keep"` leaves them running.
    """

    def __init__(
        self,
        *,
        desktop: str | None = None,
        timeout: float | None = None,
        confirm: Confirm = False,
        config: StrPath | None = None,
        env: Mapping[str, StrPath | None] | None = None,
        on_close: OnClose = "quit",
        **settings: Unpack[Settings],
    ) -> None:
        if on_close not in get_args(OnClose):
            raise InvalidArgumentError(f"on_close must be quit, kill or keep, not {on_close!r}")
        command = driver_command(settings, config, None)
        if desktop is not None:
            command.append(f"--desktop={nonblank(desktop, 'desktop')}")
        self._start(command, env, timeout, confirm, on_close)

    @classmethod
    def private(
        cls,
        *,
        keep_home: bool = False,
        wayland: bool = False,
        timeout: float | None = None,
        confirm: Confirm = False,
        config: StrPath | None = None,
        env: Mapping[str, StrPath | None] | None = None,
        **settings: Unpack[Settings],
    ) -> Self:
        """A new desktop that nobody sees, on Linux. Everything that runs on it ends with it.

        It has an empty home folder unless `keep_home` is given. `wayland` uses sway, not Xvfb.
        """
        flags = ["--keep-home"] * keep_home + ["--wayland"] * wayland
        desktop = cls.__new__(cls)
        # The desktop itself ends its apps.
        desktop._start(driver_command(settings, config, flags), env, timeout, confirm, "keep")
        return desktop

    def _start(
        self,
        command: Sequence[str],
        env: Mapping[str, StrPath | None] | None,
        timeout: float | None,
        confirm: Confirm,
        on_close: OnClose,
    ) -> None:
        milliseconds(timeout)
        driver = Driver(command, driver_environment(env or {}))
        self._calls = Session(Lifetime(driver, on_close), timeout, confirm)
        self._opened: list[App] = []

    def _area(self) -> Area:
        return {"display": "primary"}

    def close(self) -> None:
        """Ends the apps that it started, and a11y. An app that was running already is left alone.

        This also happens when it and its windows are no longer used, and when Python exits.
        """
        self._calls.lifetime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def timeout(self) -> float | None:
        """The seconds that replace every default wait. It can be changed."""
        return self._calls.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        milliseconds(seconds)
        self._calls.timeout = seconds

    @property
    def confirm(self) -> Confirm:
        """Who agrees to what needs confirmation. It can be changed."""
        return self._calls.confirm

    @confirm.setter
    def confirm(self, confirm: Confirm) -> None:
        self._calls.confirm = confirm

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which a process of your own runs on this desktop."""
        return dict(self._calls.lifetime.driver.environment)

    @property
    def home(self) -> Path:
        """The home folder that its apps have. A private desktop's own is deleted with it."""
        home = self.environment.get("USERPROFILE" if sys.platform == "win32" else "HOME")
        return Path(home) if home else Path.home()

    @property
    def opened(self) -> tuple[App, ...]:
        """The apps that it has started, the oldest first, even if they have ended."""
        return tuple(self._opened)

    @property
    def calls(self) -> Calls:
        """Each tool as it is over MCP, with its reply as JSON."""
        return self._calls

    def apps(self, *, timeout: float | None = None) -> Apps:
        """The apps and their windows."""
        return parse_apps(self._calls.apps(timeout=timeout))

    def doctor(self) -> Diagnosis:
        """What works on this machine, and the fix for what does not."""
        return parse_diagnosis(self._calls.doctor())

    def window(
        self,
        name: str | None = None,
        *,
        app: str | None = None,
        title: str | None = None,
        title_contains: str | None = None,
        pid: int | None = None,
    ) -> Window:
        """An app or a window. It is looked up on each use, so it need not be open yet.

        `name` is part of an app's name or of a title, or a ref such as `w1`. In its place, `app`
        and `title` are whole and may hold any text.
        """
        if name is None:
            return Window(self._calls, describe_window(app, title, title_contains, pid))
        if (app, title, title_contains, pid) != (None,) * 4:
            raise InvalidArgumentError("give either a name, or the app, title and pid")
        return Window(self._calls, nonblank(name, "the window's name"))

    def open(
        self,
        what: StrPath,
        args: Sequence[StrPath] = (),
        *,
        env: Mapping[str, StrPath] | None = None,
        cwd: StrPath | None = None,
        budget: int | None = None,
        screenshot: bool = False,
        timeout: float | None = None,
        confirm: Confirm | None = None,
    ) -> App:
        """Starts a program, an installed app, or the app for a file or a URL. No shell is run.

        It waits for the window, by default for 30 s. `env` adds to the app's variables. `budget`
        and `screenshot` are for `App.first_tree` and `App.first_screenshot`.
        """
        require_list(args, "args")
        reply = self._calls.launch(
            # `Path("./app")` is spelt `app`, which would be looked for on PATH.
            what=what if isinstance(what, str) else os.path.abspath(what),
            args=[os.fspath(argument) for argument in args],
            env=None if env is None else {name: os.fspath(text) for name, text in env.items()},
            cwd=optional_path(cwd),
            budget=budget,
            screenshot=screenshot,
            timeout=timeout,
            confirm=confirm,
        )
        if "pid" not in reply.result:
            raise DeniedError(f"a dry run has no window to give: {reply.result['summary']}")
        app = App(self._calls, reply)
        if app.started:
            self._calls.lifetime.started_pids.append(app.pid)
            self._opened.append(app)
        return app

    def screen(self, display: str) -> Screen:
        """The pixels of a display that `apps` names, or of `all`."""
        return Screen(self._calls, nonblank(display, "the display"))

    def clipboard(self, *, range: str | None = None) -> str | None:
        """The clipboard's text, or the characters in `range`, such as `1:80`.

        None if it is empty, or holds something else or a password.
        """
        reply = self._calls.clipboard(range=optional_nonblank(range, "the range"))
        text: str | None = reply.result["text"]
        return text

    def set_clipboard(self, text: str) -> Outcome:
        """Writes the clipboard."""
        if not isinstance(text, str):
            raise TypeError(f"the text must be a str, not {type(text).__name__}")
        return parse_outcome(self._calls.clipboard(text=text))

    def events(self) -> Events:
        """Follows the windows of every app, and the desktop's notifications."""
        return Events(self._calls, None, [EventKind.WINDOW, EventKind.NOTIFICATION], None)

    def run(
        self,
        flow: StrPath | Sequence[Mapping[str, object]],
        *,
        params: Mapping[str, Value] | None = None,
        window: Window | str | None = None,
        keep_going: bool = False,
        junit: StrPath | None = None,
        trace: StrPath | None = None,
        each: StrPath | None = None,
        out: StrPath | None = None,
        resume: bool = False,
        decide: Mapping[int, Literal["done", "retry"]] | None = None,
        shard: tuple[int, int] | None = None,
        check: bool = False,
        overwrite: bool = False,
        screenshot: bool = False,
        timeout: float | None = None,
        confirm: Confirm | None = None,
    ) -> Run:
        """Runs a flow file or a folder, or steps such as `{"tool": "click", "target": "button"}`.

        `params` has the value of each `${name}`, and `window` is for the steps that name none.
        `junit` and `trace` are reports to write. Even with `keep_going`, a failure raises in the
        end. With `check`, nothing is run.

        With `each`, it runs once for each row of that CSV file, and writes the results to `out`.
        `resume` goes on from those, and `decide` settles the rows in doubt, counted from 1.
        `shard=(2, 3)` runs only the second of three parts of the rows, or of a folder's flows.
        """
        path, steps = None, None
        if isinstance(flow, str | os.PathLike):
            path = path_text(flow)
        else:
            steps = [dict(step) for step in flow]
        reply = self._calls.run(
            path=path,
            steps=steps,
            params={name: value_text(value) for name, value in (params or {}).items()},
            window=window.name
            if isinstance(window, Window)
            else optional_nonblank(window, "window"),
            keep_going=keep_going,
            junit=optional_path(junit),
            trace=optional_path(trace),
            each=optional_path(each),
            out=optional_path(out),
            resume=resume,
            decide=[f"{row}={decision}" for row, decision in (decide or {}).items()],
            shard=None if shard is None else "{}/{}".format(*shard),
            check=check,
            overwrite=overwrite,
            screenshot=screenshot,
            timeout=timeout,
            confirm=confirm,
        )
        return parse_run(reply)

    def start_trace(self, path: StrPath) -> None:
        """Writes an HTML page of every call from now on. It replaces the file."""
        self._calls.trace(path=path_text(path), overwrite=True)

    def stop_trace(self) -> None:
        """Finishes the trace. That also happens when the desktop closes."""
        self._calls.trace()

    def save_flow(
        self, path: StrPath, *, last: int | None = None, overwrite: bool = False
    ) -> SavedFlow:
        """Saves the actions so far, or the `last` so many, as a flow that `run` replays."""
        reply = self._calls.save_flow(path=path_text(path), last=last, overwrite=overwrite)
        return parse_saved_flow(reply)
