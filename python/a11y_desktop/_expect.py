"""Assertions that retry until they hold."""

from __future__ import annotations

import re
import textwrap
from typing import Literal, overload

from ._generated.enums import State
from ._generated.errors import AssertionFailedError
from ._locator import Locator
from ._scope import Scope
from ._selectors import regex_source
from ._values import Value, nonblank, value_text
from ._window import Window

__tracebackhide__ = True

_Condition = Literal[
    "visible", "name", "value", "text", "state", "count", "outline", "exact_outline"
]
_Matching = Literal["exact", "contains", "regex"]


class Assertions:
    """What can be asserted of a window or a locator. See `expect`."""

    def __init__(self, subject: Scope, message: str | None) -> None:
        self._subject = subject
        self._message = message

    def _check(
        self,
        condition: _Condition,
        timeout: float | None,
        expected: str | None = None,
        *,
        count: int | None = None,
        matching: _Matching | None = None,
        ignore_case: bool | None = None,
        negated: bool = False,
    ) -> None:
        subject = self._subject
        try:
            subject._calls.expect(
                window=subject._window,
                target=subject._target,
                condition=condition,
                expected=expected,
                count=count,
                matching=matching,
                ignore_case=ignore_case,
                negated=negated,
                timeout=timeout,
            )
        except AssertionFailedError as error:
            if self._message is not None:
                error.message = f"{self._message}: {error.message}"
            raise

    def _check_text(
        self,
        condition: _Condition,
        expected: Value | re.Pattern[str],
        matching: _Matching,
        ignore_case: bool,
        timeout: float | None,
        *,
        negated: bool = False,
    ) -> None:
        if isinstance(expected, re.Pattern):
            text, matching = regex_source(expected), "regex"
        else:
            text = value_text(expected)
        self._check(
            condition, timeout, text, matching=matching, ignore_case=ignore_case, negated=negated
        )

    def to_be_visible(self, *, timeout: float | None = None) -> None:
        """It is there. What is scrolled out of view counts."""
        self._check("visible", timeout)

    def not_to_be_visible(self, *, timeout: float | None = None) -> None:
        """It is not there, or is hidden."""
        self._check("visible", timeout, negated=True)

    def to_be_hidden(self, *, timeout: float | None = None) -> None:
        """It is not there, or is hidden."""
        self._check("visible", timeout, negated=True)

    def not_to_be_hidden(self, *, timeout: float | None = None) -> None:
        """It is there."""
        self._check("visible", timeout)

    def to_have_state(self, state: State | str, *, timeout: float | None = None) -> None:
        """It has this state."""
        self._check("state", timeout, state)

    def not_to_have_state(self, state: State | str, *, timeout: float | None = None) -> None:
        """It is there, and lacks this state."""
        self._check("state", timeout, state, negated=True)

    def to_be_focused(self, *, timeout: float | None = None) -> None:
        """It has the keyboard focus."""
        self._check("state", timeout, State.FOCUSED)

    def not_to_be_focused(self, *, timeout: float | None = None) -> None:
        """It is there, and lacks the keyboard focus."""
        self._check("state", timeout, State.FOCUSED, negated=True)

    def to_have_name(
        self,
        name: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Its name, or a window's title, is this, or the pattern is found in it."""
        self._check_text("name", name, "exact", ignore_case, timeout)

    def not_to_have_name(
        self,
        name: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """It is there, with another name."""
        self._check_text("name", name, "exact", ignore_case, timeout, negated=True)

    def to_have_text(
        self,
        text: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """The text in it is this, or the pattern is found in that text."""
        self._check_text("text", text, "exact", ignore_case, timeout)

    def not_to_have_text(
        self,
        text: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """It is there, with another text."""
        self._check_text("text", text, "exact", ignore_case, timeout, negated=True)

    def to_contain_text(
        self,
        text: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Its own and its descendants' names and values contain this."""
        self._check_text("text", text, "contains", ignore_case, timeout)

    def not_to_contain_text(
        self,
        text: str | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """It is there, and its text does not contain this."""
        self._check_text("text", text, "contains", ignore_case, timeout, negated=True)

    def to_match_outline(self, outline: str, *, timeout: float | None = None) -> None:
        """Its tree has these lines in this order, and perhaps others."""
        self._check("outline", timeout, _outline(outline))

    def not_to_match_outline(self, outline: str, *, timeout: float | None = None) -> None:
        """It is there, and its tree lacks some of these lines."""
        self._check("outline", timeout, _outline(outline), negated=True)

    def to_have_outline(self, outline: str, *, timeout: float | None = None) -> None:
        """Its `Snapshot.outline` is exactly this."""
        self._check("exact_outline", timeout, _outline(outline))

    def not_to_have_outline(self, outline: str, *, timeout: float | None = None) -> None:
        """It is there, and its `Snapshot.outline` differs from this."""
        self._check("exact_outline", timeout, _outline(outline), negated=True)


class LocatorAssertions(Assertions):
    """What can be asserted of a locator. See `expect`."""

    def to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        """Exactly so many elements match."""
        self._check("count", timeout, count=count)

    def not_to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        """Another number of elements match."""
        self._check("count", timeout, count=count, negated=True)

    def to_have_value(
        self,
        value: Value | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Its value is this, or the pattern is found in it."""
        self._check_text("value", value, "exact", ignore_case, timeout)

    def not_to_have_value(
        self,
        value: Value | re.Pattern[str],
        *,
        ignore_case: bool = False,
        timeout: float | None = None,
    ) -> None:
        """It is there, with another value."""
        self._check_text("value", value, "exact", ignore_case, timeout, negated=True)

    def to_be_enabled(self, *, timeout: float | None = None) -> None:
        """It is enabled."""
        self._check("state", timeout, State.ENABLED)

    def not_to_be_enabled(self, *, timeout: float | None = None) -> None:
        """It is there, and is not enabled."""
        self._check("state", timeout, State.ENABLED, negated=True)

    def to_be_disabled(self, *, timeout: float | None = None) -> None:
        """It is disabled."""
        self._check("state", timeout, State.DISABLED)

    def not_to_be_disabled(self, *, timeout: float | None = None) -> None:
        """It is there, and is not disabled."""
        self._check("state", timeout, State.DISABLED, negated=True)

    def to_be_checked(self, *, timeout: float | None = None) -> None:
        """It is checked."""
        self._check("state", timeout, State.CHECKED)

    def not_to_be_checked(self, *, timeout: float | None = None) -> None:
        """It is there, and is not checked."""
        self._check("state", timeout, State.CHECKED, negated=True)

    def to_be_selected(self, *, timeout: float | None = None) -> None:
        """It is selected."""
        self._check("state", timeout, State.SELECTED)

    def not_to_be_selected(self, *, timeout: float | None = None) -> None:
        """It is there, and is not selected."""
        self._check("state", timeout, State.SELECTED, negated=True)

    def to_be_expanded(self, *, timeout: float | None = None) -> None:
        """It is expanded."""
        self._check("state", timeout, State.EXPANDED)

    def not_to_be_expanded(self, *, timeout: float | None = None) -> None:
        """It is there, and is not expanded."""
        self._check("state", timeout, State.EXPANDED, negated=True)

    def to_be_editable(self, *, timeout: float | None = None) -> None:
        """It is editable."""
        self._check("state", timeout, State.EDITABLE)

    def not_to_be_editable(self, *, timeout: float | None = None) -> None:
        """It is there, and is not editable."""
        self._check("state", timeout, State.EDITABLE, negated=True)


def _outline(text: str) -> str:
    """An outline may be indented as a whole, as in a string with triple quotes."""
    return textwrap.dedent(nonblank(text, "the outline")).strip("\n")


@overload
def expect(subject: Locator, message: str | None = None) -> LocatorAssertions: ...
@overload
def expect(subject: Window, message: str | None = None) -> Assertions: ...
def expect(subject: Locator | Window, message: str | None = None) -> Assertions:
    """Assertions that read the app again until they hold, by default for 5 s.

    One that does not come to hold raises `AssertionFailedError`, which starts with `message` and
    shows what was seen. A pattern has the syntax of Rust's `regex` crate, so it cannot look around.
    """
    if isinstance(subject, Locator):
        return LocatorAssertions(subject, message)
    if isinstance(subject, Window):
        return Assertions(subject, message)
    raise TypeError(f"expect takes a Locator or a Window, not {type(subject).__name__}")
