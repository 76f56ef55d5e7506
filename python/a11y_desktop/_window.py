"""Windows, and the apps that were opened."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ._actions import ActionOptions, Point
from ._camera import VideoCamera
from ._error import Error
from ._events import Events
from ._generated.enums import EventKind
from ._generated.errors import DeniedError, NoDesktopError, NotFoundError
from ._locator import Container, Locator
from ._reply import Reply
from ._results.actions import Outcome, parse_outcome
from ._results.desktop import AppOutput
from ._results.pixels import Screenshot, parse_added_screenshot
from ._results.reads import Listing, Picked, parse_listing, parse_picked
from ._selectors import as_step
from ._session import Session
from ._values import StrPath, optional_nonblank, path_text

if TYPE_CHECKING:
    from typing_extensions import Unpack

__tracebackhide__ = True


class Window(Container, VideoCamera):
    """An app with all its windows, or one window with its dialogs. It is looked up on each use."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._window}>"

    def _inside(self, selector: str, *, live: bool = False) -> Locator:
        return Locator(self._calls, self._window, selector, as_step(selector), live=live)

    @property
    def name(self) -> str:
        """What names it, as the tools' `window` argument takes it."""
        return self._window

    def point(self, frame: Screenshot | str | None, x: int, y: int, *, live: bool = False) -> Point:
        """A pixel of a screenshot of it, to click, hover over, drag or scroll at.

        With `live`, its pixels need not be as they were. With no frame it is a point of the screen,
        which needs the `input_unrestricted` setting.
        """
        frame = frame.frame if isinstance(frame, Screenshot) else frame
        frame = optional_nonblank(frame, "the frame")
        return Point(self._calls, self._window, frame, x, y, live=live)

    def find_at(self, x: int, y: int, *, timeout: float | None = None) -> Picked:
        """The element at a point of the window, in the units of its bounds, with a selector."""
        return parse_picked(self._calls.find(window=self._window, at=f"{x},{y}", timeout=timeout))

    def events(
        self, kinds: Sequence[EventKind | str] = (), *, timeout: float | None = None
    ) -> Events:
        """Follows what changes in it from now on. With no `kinds`, all of them count."""
        return Events(self._calls, self._window, kinds, timeout)

    def dump(
        self,
        path: StrPath,
        *,
        no_text: bool = False,
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Path:
        """Saves its raw platform tree for a bug report. `no_text` masks all of the app's text."""
        reply = self._calls.dump(
            window=self._window,
            path=path_text(path),
            no_text=no_text,
            overwrite=overwrite,
            timeout=timeout,
        )
        return Path(reply.result["path"])

    def choose_file(self, path: StrPath, **options: Unpack[ActionOptions]) -> Outcome:
        """Completes the Open or Save dialog that it shows. A question that follows is left open."""
        return parse_outcome(self._calls.choose_file(path=path_text(path), **self._action(options)))

    def focus(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Raises it, and gives it the keyboard."""
        return parse_outcome(self._calls.window(action="focus", **self._action(options)))

    def move_to(self, x: int, y: int, **options: Unpack[ActionOptions]) -> Outcome:
        """Puts its top left corner, inside the border, at a point of the screen."""
        return parse_outcome(self._calls.window(action="move", x=x, y=y, **self._action(options)))

    def resize(self, width: int, height: int, **options: Unpack[ActionOptions]) -> Outcome:
        """Gives it a size, inside the border."""
        reply = self._calls.window(
            action="resize", width=width, height=height, **self._action(options)
        )
        return parse_outcome(reply)

    def minimize(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Minimizes it."""
        return parse_outcome(self._calls.window(action="minimize", **self._action(options)))

    def maximize(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Maximizes it."""
        return parse_outcome(self._calls.window(action="maximize", **self._action(options)))

    def restore(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Undoes minimizing, or else maximizing."""
        return parse_outcome(self._calls.window(action="restore", **self._action(options)))

    def snap(
        self, side: Literal["left", "right", "top", "bottom"], **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Makes it fill half of its display."""
        return parse_outcome(self._calls.window(action="snap", side=side, **self._action(options)))

    def close(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Closes it as its close button would. A question that the app asks is left open."""
        return parse_outcome(self._calls.window(action="close", **self._action(options)))

    def quit(self, *, force: bool = False, **options: Unpack[ActionOptions]) -> Outcome:
        """Ends its app. A question that the app asks is left open, unless `force` kills the app.

        `force` needs confirmation, unless this `Desktop` started the app.
        """
        reply = self._calls.window(action="quit", force=force, **self._action(options))
        return parse_outcome(reply)


class App(Window):
    """The window that `Desktop.open` has brought up.

    At the end of a `with` block, an app that it started is asked to quit, and is killed if it does
    not. An app that was running already is left as it is.
    """

    pid: int
    """The process that has the window, which need not be the one that was started."""
    started: bool
    """False if the app was running already, and only got a new window or showed nothing new."""
    is_new: bool
    """False if the app was running already, and showed nothing new."""
    summary: str
    """What was seen, in one line."""
    first_tree: Listing
    """Its outline when it had opened."""
    first_screenshot: Screenshot | None
    """The picture that `open` was asked for."""

    def __init__(self, calls: Session, opened: Reply) -> None:
        data = opened.result
        super().__init__(calls, data["window"])
        self.pid = data["pid"]
        self.is_new = data["is_new"]
        self.started = self.is_new and self._window == f"pid:{self.pid}" and self._has_output()
        self.summary = data["summary"]
        self.first_tree = parse_listing(data["tree"])
        self.first_screenshot = parse_added_screenshot(opened)

    def _has_output(self) -> bool:
        """An app may have been running with no window. a11y has no output of such an app."""
        try:
            # The settings may forbid reading, which says nothing about the app.
            with contextlib.suppress(DeniedError):
                self.output()
        except NotFoundError:
            return False
        return True

    def output(self, *, timeout: float | None = None) -> AppOutput:
        """What it has written to stdout and stderr so far, and how it has ended."""
        data = self._calls.output(pid=self.pid, timeout=timeout).result
        return AppOutput(data["text"], data["status"])

    def __enter__(self) -> App:
        return self

    def __exit__(self, *_: object) -> None:
        if self.started:
            with contextlib.suppress(Error):
                self._calls.lifetime.end_app(self.pid, force=False)
            with contextlib.suppress(NoDesktopError):
                self._calls.lifetime.end_app(self.pid, force=True)
