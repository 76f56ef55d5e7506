"""The options that every action takes, and the actions of the pointer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from ._generated.errors import InvalidArgumentError
from ._reply import Confirm
from ._results.actions import Outcome, parse_outcome
from ._session import Session
from ._values import milliseconds, optional_nonblank, require_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

__tracebackhide__ = True

Button: TypeAlias = Literal["left", "right", "middle"]
Direction: TypeAlias = Literal["up", "down", "left", "right"]


class ActionOptions(TypedDict, total=False):
    """The keyword arguments that every action takes."""

    timeout: float | None
    """How long to wait for the target to be usable (2 s), and for `expect` (10 s)."""
    expect: str | None
    """A selector that must come to match in the window."""
    confirm: Confirm | None
    """In place of the desktop's `confirm`."""
    screenshot: bool
    """Add a small picture of the result."""
    quiet: bool
    """Give the verdict alone, with no changes."""


class ActionArguments(ActionOptions):
    window: str


class Aim(TypedDict, total=False):
    """Where the pointer goes: to an element, or to a pixel of a frame."""

    target: str | None
    x: int
    y: int
    frame: str | None
    live: bool


class InWindow:
    """Something that is in one window, or is one."""

    def __init__(self, calls: Session, window: str) -> None:
        self._calls = calls
        self._window = window

    def _action(self, options: ActionOptions) -> ActionArguments:
        if unknown := options.keys() - ActionOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        optional_nonblank(options.get("expect"), "expect")
        return {**options, "window": self._window}


class Scrollable(InWindow, ABC):
    """Something that the wheel can be turned over."""

    @abstractmethod
    def _aim(self) -> Aim: ...

    def scroll(
        self, direction: Direction = "down", pages: int = 1, **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Scrolls by about so many views. A window scrolls the largest thing in it that can."""
        reply = self._calls.scroll(
            **self._aim(), direction=direction, pages=pages, **self._action(options)
        )
        return parse_outcome(reply)


class Pointable(Scrollable):
    """An element or a pixel, which the pointer can go to."""

    def click(
        self,
        *,
        button: Button | None = None,
        count: int | None = None,
        modifiers: Sequence[str] = (),
        **options: Unpack[ActionOptions],
    ) -> Outcome:
        """Does the element's own action if it has one, and else clicks with the pointer.

        `button`, `count` and `modifiers`, such as `["Ctrl"]`, always use the pointer.
        """
        require_list(modifiers, "modifiers")
        reply = self._calls.click(
            **self._aim(),
            button=button,
            count=count,
            modifiers=list(modifiers),
            **self._action(options),
        )
        return parse_outcome(reply)

    def double_click(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Clicks twice with the pointer."""
        return self.click(count=2, **options)

    def right_click(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Clicks with the pointer's right button."""
        return self.click(button="right", **options)

    def hover(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Rests the pointer on it, and reports a tooltip."""
        return parse_outcome(self._calls.hover(**self._aim(), **self._action(options)))

    def drag_to(
        self,
        other: Pointable,
        *,
        button: Button | None = None,
        duration: float | None = None,
        **options: Unpack[ActionOptions],
    ) -> Outcome:
        """Drags it onto an element or a point, which may be in another app."""
        if other._calls is not self._calls:
            raise InvalidArgumentError("both ends of a drag must come from the same Desktop")
        to_window = None if other._window == self._window else other._window
        return self._drag(other._aim(), to_window, button, duration, options)

    def drag_by(
        self,
        x: int,
        y: int,
        *,
        button: Button | None = None,
        duration: float | None = None,
        **options: Unpack[ActionOptions],
    ) -> Outcome:
        """Drags it by so many pixels to the right, and down."""
        return self._drag({"target": f"{x:+d},{y:+d}"}, None, button, duration, options)

    def _drag(
        self,
        end: Aim,
        to_window: str | None,
        button: Button | None,
        duration: float | None,
        options: ActionOptions,
    ) -> Outcome:
        start = self._aim()
        frames = {aim["frame"] for aim in (start, end) if "frame" in aim}
        if len(frames) > 1:
            raise InvalidArgumentError("both points of a drag must be in the same screenshot")
        reply = self._calls.drag(
            from_=_drag_end(start),
            to=_drag_end(end),
            to_window=to_window,
            button=button,
            duration_ms=milliseconds(duration),
            frame=next(iter(frames), None),
            live=start.get("live") or end.get("live"),
            **self._action(options),
        )
        return parse_outcome(reply)


def _drag_end(aim: Aim) -> str:
    if target := aim.get("target"):
        return target
    # A sign would make it a distance from the start.
    if aim["x"] < 0 or aim["y"] < 0:
        raise InvalidArgumentError("a point of a drag cannot be negative")
    return f"{aim['x']},{aim['y']}"


class Point(Pointable):
    """A pixel of a screenshot. See `Window.point`."""

    def __init__(
        self, calls: Session, window: str, frame: str | None, x: int, y: int, *, live: bool
    ) -> None:
        super().__init__(calls, window)
        self._frame, self._x, self._y, self._is_live = frame, x, y, live

    def __repr__(self) -> str:
        return f"<Point {self._x},{self._y} of {self._frame} in {self._window}>"

    def _aim(self) -> Aim:
        return {"frame": self._frame, "x": self._x, "y": self._y, "live": self._is_live}
