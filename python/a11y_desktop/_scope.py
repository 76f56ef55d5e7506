"""What a window and a locator can both do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from ._actions import ActionOptions, Aim, Direction, Scrollable
from ._camera import Area, Camera
from ._results.actions import Outcome, parse_outcome
from ._results.reads import (
    Listing,
    Snapshot,
    Waited,
    parse_listing,
    parse_snapshot,
    parse_waited,
)
from ._selectors import menu_path
from ._values import milliseconds, nonblank

if TYPE_CHECKING:
    from typing_extensions import Unpack

__tracebackhide__ = True

Until: TypeAlias = Literal["present", "gone", "enabled", "focused", "checked", "changed", "idle"]


class Scope(Scrollable, Camera):
    """A window, or the element that a selector matches in one."""

    _target: str | None = None

    def _aim(self) -> Aim:
        return {"target": self._target}

    def _area(self) -> Area:
        return {"window": self._window, "target": self._target}

    def tree(
        self,
        *,
        depth: int | None = None,
        budget: int | None = None,
        skeleton: bool = False,
        hidden: bool = False,
        bounds: bool = False,
        changes: bool = False,
        ocr: bool = False,
        timeout: float | None = None,
    ) -> Listing:
        """Its outline as `a11y tree` prints it, within `budget` bytes (20,000).

        `skeleton` gives only containers and headings, `changes` only what differs from the last
        tree, and `ocr` adds text that only the pixels have.
        """
        reply = self._calls.tree(
            window=self._window,
            target=self._target,
            depth=depth,
            budget=budget,
            skeleton=skeleton,
            hidden=hidden,
            bounds=bounds,
            changes=changes,
            ocr=ocr,
            timeout=timeout,
        )
        return parse_listing(reply.result)

    def snapshot(
        self, *, hidden: bool = False, bounds: bool = False, timeout: float | None = None
    ) -> Snapshot:
        """Its whole tree, to walk."""
        reply = self._calls.snapshot(
            window=self._window, target=self._target, hidden=hidden, bounds=bounds, timeout=timeout
        )
        return parse_snapshot(reply)

    def wait(self, until: Until = "present", *, timeout: float | None = None) -> Waited:
        """Waits for a condition, by default for 10 s."""
        return self._wait(until, None, timeout)

    def wait_for_text(
        self, text: str, until: Until = "present", *, timeout: float | None = None
    ) -> Waited:
        """Waits for it to show `text`, or with `"gone"`, to show it no longer."""
        return self._wait(until, nonblank(text, "the text"), timeout)

    def _wait(self, until: Until, text: str | None, timeout: float | None) -> Waited:
        reply = self._calls.wait(
            window=self._window, target=self._target, until=until, text=text, timeout=timeout
        )
        return parse_waited(reply)

    def type_text(
        self, text: str, *, delay: float | None = None, **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Types at the caret as real keys, with a pause of `delay` after each.

        A locator is focused first. A window types into whatever has the focus in it.
        """
        reply = self._calls.type(
            target=self._target, text=text, delay_ms=milliseconds(delay), **self._action(options)
        )
        return parse_outcome(reply)

    def type_secret(
        self, name: str, *, delay: float | None = None, **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Like `type_text`, with the value of a secret that the config file names."""
        reply = self._calls.type(
            target=self._target, secret=name, delay_ms=milliseconds(delay), **self._action(options)
        )
        return parse_outcome(reply)

    def paste(self, text: str, **options: Unpack[ActionOptions]) -> Outcome:
        """Like `type_text`, through the clipboard, which is then put back."""
        reply = self._calls.type(
            target=self._target, text=text, paste=True, **self._action(options)
        )
        return parse_outcome(reply)

    def key(
        self, keys: str, *, hold: float | None = None, **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Presses chords such as `Cmd+A Delete`, each for `hold`. A locator is focused first."""
        reply = self._calls.key(
            target=self._target, keys=keys, hold_ms=milliseconds(hold), **self._action(options)
        )
        return parse_outcome(reply)

    def menu(self, path: str | Sequence[str] = "", **options: Unpack[ActionOptions]) -> Outcome:
        """Chooses `"File > Save As"` or `["File", "Save As"]`. A locator uses its context menu.

        A path that is empty or ends on a menu lists it, in `Outcome.entries`.
        """
        reply = self._calls.menu(target=self._target, path=menu_path(path), **self._action(options))
        return parse_outcome(reply)

    def scroll_to(
        self, selector: str, direction: Direction = "down", **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Scrolls until something in view matches `selector`."""
        reply = self._calls.scroll(
            **self._aim(),
            to=nonblank(selector, "the selector"),
            direction=direction,
            **self._action(options),
        )
        return parse_outcome(reply)

    def scroll_to_row(self, row: int, **options: Unpack[ActionOptions]) -> Outcome:
        """Scrolls a table or a list to a row, counted from 1 as in a range."""
        return parse_outcome(self._calls.scroll(**self._aim(), row=row, **self._action(options)))
