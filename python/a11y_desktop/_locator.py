"""Locators, and the ways to make one."""

from __future__ import annotations

import operator
import re
from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ._actions import ActionOptions, Aim, Pointable
from ._generated.enums import Role, State
from ._generated.errors import InvalidArgumentError, UnsupportedError
from ._results.actions import Outcome, parse_outcome
from ._results.reads import Matches, Reading, Table, parse_matches, parse_reading, parse_table
from ._scope import Scope
from ._selectors import as_step, attribute, quote, word
from ._session import Session
from ._values import (
    StrPath,
    Value,
    block_text,
    nonblank,
    optional_nonblank,
    path_text,
    value_text,
)
from ._whole_text import incomplete_error, text_inside

if TYPE_CHECKING:
    from typing_extensions import Unpack

__tracebackhide__ = True

# Half of the refs that can be in use at once.
_MAX_PINNED = 10_000


class Container(Scope):
    """Something in which elements can be looked for."""

    @abstractmethod
    def _inside(self, selector: str, *, live: bool = False) -> Locator: ...

    def locator(self, selector: str, *, live: bool = False) -> Locator:
        """The elements in it that a selector or a ref points at. Use `quote` for text in it.

        `live` is for a ref from OCR in something animated, whose pixels need not be as they were.
        """
        return self._inside(nonblank(selector, "the selector"), live=live)

    def get_by_role(
        self, role: Role | str, *, name: str | re.Pattern[str] | None = None
    ) -> Locator:
        """The elements with this role and this whole name, or one that the pattern is found in."""
        selector = word(role, "a role")
        if isinstance(name, str):
            selector += f" {quote(name)}"
        elif name is not None:
            selector += attribute("name", name)
        return self._inside(selector)

    def get_by_name(self, name: str | re.Pattern[str]) -> Locator:
        """The elements of any role with this whole name. A field's name is that of its label."""
        return self._inside(attribute("name", name))

    def get_by_text(self, text: str | re.Pattern[str]) -> Locator:
        """The innermost elements whose names contain this text, in any letter case.

        A field's value is no name; `filter(has_text=…)` looks at that too.
        """
        wanted = nonblank(text, "the text").strip() if isinstance(text, str) else text
        test = attribute("name", wanted, "*=")
        return self._inside(f"{test}:not(:has({test}))")

    def get_by_id(self, id: str) -> Locator:
        """The elements that the app's developer gave this id."""
        return self._inside(attribute("id", nonblank(id, "the id")))


class Locator(Container, Pointable):
    """A way to find elements, which is looked up afresh on each use.

    An action needs exactly one match, and waits for it to be there and usable.
    """

    _target: str

    def __init__(
        self, calls: Session, window: str, selector: str, step: str, *, live: bool = False
    ) -> None:
        super().__init__(calls, window)
        self._target = selector
        # The same selector, in a form that can be added to.
        self._step = step
        self._is_live = live

    def __repr__(self) -> str:
        return f"<Locator {self._target} in {self._window}>"

    def _aim(self) -> Aim:
        return {"target": self._target, "live": self._is_live}

    def _inside(self, selector: str, *, live: bool = False) -> Locator:
        return self._extended(f" {as_step(selector)}")

    def _extended(self, suffix: str) -> Locator:
        selector = self._step + suffix
        return Locator(self._calls, self._window, selector, selector, live=self._is_live)

    @property
    def selector(self) -> str:
        """Its whole selector, for an argument such as `expect`."""
        return self._target

    def filter(
        self,
        *,
        has: str | Locator | None = None,
        has_not: str | Locator | None = None,
        has_text: str | None = None,
        has_not_text: str | None = None,
        state: State | str | None = None,
    ) -> Locator:
        """The matches that pass every test that is given.

        `has` is looked for inside each match. `has_text` is a part of its own or a descendant's
        name or value, in any letter case.
        """
        suffix = ""
        if has is not None:
            suffix += f":has({_selector_of(has)})"
        if has_not is not None:
            suffix += f":not(:has({_selector_of(has_not)}))"
        if has_text is not None:
            suffix += f":has-text({quote(nonblank(has_text, 'has_text'))})"
        if has_not_text is not None:
            suffix += f":not(:has-text({quote(nonblank(has_not_text, 'has_not_text'))}))"
        if state is not None:
            suffix += f"[{word(state, 'a state')}]"
        return self._extended(suffix)

    def nth(self, index: int) -> Locator:
        """One of the matches, counted from 0, or from the end if `index` is negative."""
        return self._extended(f":index({operator.index(index)})")

    @property
    def first(self) -> Locator:
        """The first match."""
        return self.nth(0)

    @property
    def last(self) -> Locator:
        """The last match."""
        return self.nth(-1)

    def all(self, *, timeout: float | None = None) -> list[Locator]:
        """A locator for each element that matches now. It does not wait for there to be any.

        Each stays with its own element, even when others come, go or move.
        """
        reply = self._calls.all(window=self._window, selector=self._target, timeout=timeout)
        if (count := reply.result["count"]) > _MAX_PINNED:
            raise InvalidArgumentError(
                f"{count} elements match, and at most {_MAX_PINNED} can be listed",
                recovery="narrow the selector, or use snapshot",
            )
        return [self._pinned(match["ref"]) for match in reply.result["matches"]]

    def count(self, *, timeout: float | None = None) -> int:
        """How many match now. It fails if rows that were not read might match too."""
        reply = self._calls.all(
            window=self._window, selector=self._target, count_only=True, timeout=timeout
        )
        return int(reply.result["count"])

    def find(self, *, limit: int | None = None, timeout: float | None = None) -> Matches:
        """Counts the matches, and lists the first `limit` (50) with their bounds."""
        reply = self._calls.find(
            window=self._window, selector=self._target, limit=limit, timeout=timeout
        )
        return parse_matches(reply)

    def read(self, *, timeout: float | None = None) -> Reading:
        """The value, properties and actions of the one match."""
        return self._read(timeout)

    def read_range(self, range: str, *, timeout: float | None = None) -> Reading:
        """Characters or rows as in `1:5000`, counted from 1 with both ends, or cells: `A1:D20`."""
        return self._read(timeout, range=range)

    def read_formats(self, range: str, *, timeout: float | None = None) -> Reading:
        """Cells of a sheet, with their `formats`."""
        return self._read(timeout, range=range, format=True)

    def search(
        self, text: str, *, range: str | None = None, timeout: float | None = None
    ) -> Reading:
        """The `places` where `text` occurs, in a text or a table of any size."""
        return self._read(timeout, range=range, search=nonblank(text, "the text"))

    def export(
        self,
        path: StrPath,
        *,
        range: str | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Path:
        """Saves all of a table in a `.csv` or `.tsv` file, or all of a text in any other.

        If a part cannot be read, it raises `UnsupportedError`, and the file has the rest.
        """
        reply = self._calls.read(
            window=self._window,
            target=self._target,
            range=optional_nonblank(range, "the range"),
            path=path_text(path),
            overwrite=overwrite,
            timeout=timeout,
        )
        return Path(reply.result["path"])

    def _read(
        self,
        timeout: float | None,
        *,
        range: str | None = None,
        search: str | None = None,
        format: bool = False,
    ) -> Reading:
        reply = self._calls.read(
            window=self._window,
            target=self._target,
            range=optional_nonblank(range, "the range"),
            search=search,
            format=format,
            timeout=timeout,
        )
        return parse_reading(reply)

    def _pinned(self, ref: str) -> Locator:
        return Locator(self._calls, self._window, ref, ref)

    def name(self, *, timeout: float | None = None) -> str:
        """The name of the one match."""
        return self.read(timeout=timeout).element.name

    def value(self, *, timeout: float | None = None) -> str:
        """The whole value of a control, or what a cell shows. It fails for a password."""
        first = self.read(timeout=timeout)
        element = first.element
        if element.role is Role.CELL or element.length is not None or element.missing is not None:
            return self._whole_text(first, timeout)
        if element.value is None:
            raise UnsupportedError(f"{element} has no value that can be read")
        return element.value

    def text(self, *, timeout: float | None = None) -> str:
        """The whole text of a label, a field or a document. It fails rather than give a part.

        A container gives the texts and values that are inside it, with spaces between them.
        """
        return self._whole_text(self.read(timeout=timeout), timeout)

    def _whole_text(self, first: Reading, timeout: float | None) -> str:
        element = first.element
        if State.PASSWORD in element.states:
            raise incomplete_error(element, ["a password is never read"])
        if element.missing is not None:
            raise incomplete_error(element, [element.missing])
        # The selector may come to match another element between two calls.
        same = self if element.ref is None else self._pinned(element.ref)
        if first.text is None:
            return text_inside(same.snapshot(timeout=timeout))
        if first.complete:
            return first.text
        reply = self._calls.whole_text(window=self._window, target=same._target, timeout=timeout)
        return str(reply.result["text"])

    def table(self, *, timeout: float | None = None) -> Table:
        """What every cell of a table shows, whatever its size. It fails rather than give a part."""
        reply = self._calls.table(window=self._window, target=self._target, timeout=timeout)
        return parse_table(reply)

    def rows(self, *, timeout: float | None = None) -> list[list[str]]:
        """The rows of `table`, as lists."""
        return [list(row) for row in self.table(timeout=timeout).rows]

    def states(self, *, timeout: float | None = None) -> frozenset[State]:
        """Every state that the one match has now. To wait for one, use `expect`."""
        return self.read(timeout=timeout).element.states

    def is_visible(self) -> bool:
        """Whether anything matches now. What is scrolled out of view counts."""
        return self.find(limit=1).count > 0 or self.count() > 0

    def is_enabled(self, *, timeout: float | None = None) -> bool:
        """Whether the one match is enabled now."""
        return State.ENABLED in self.states(timeout=timeout)

    def is_checked(self, *, timeout: float | None = None) -> bool:
        """Whether the one match is checked now."""
        return State.CHECKED in self.states(timeout=timeout)

    def set(self, value: Value, **options: Unpack[ActionOptions]) -> Outcome:
        """Makes the control hold a value, or the option of that name, and reads it back."""
        reply = self._calls.set(
            target=self._target, value=value_text(value), **self._action(options)
        )
        return parse_outcome(reply)

    def set_secret(self, name: str, **options: Unpack[ActionOptions]) -> Outcome:
        """Like `set`, with the value of a secret that the config file names."""
        reply = self._calls.set(target=self._target, secret=name, **self._action(options))
        return parse_outcome(reply)

    def set_cells(
        self, range: str, rows: Iterable[Iterable[Value | None]], **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Writes a table's cells from `range` on, such as `B2`. None empties a cell."""
        reply = self._calls.set(
            target=self._target,
            range=nonblank(range, "the range"),
            value=block_text(rows),
            **self._action(options),
        )
        return parse_outcome(reply)

    def perform(self, action: str, **options: Unpack[ActionOptions]) -> Outcome:
        """Does one of its own `Reading.actions`, or a standard action.

        These are `focus`, `select`, `expand`, `collapse`, `increment`, `decrement` and `reveal`.
        """
        return self._perform(action, options)

    def focus(self, **options: Unpack[ActionOptions]) -> Outcome:
        """Gives it the keyboard focus."""
        return self._perform("focus", options)

    def select_text(
        self, text: str | None = None, *, range: str | None = None, **options: Unpack[ActionOptions]
    ) -> Outcome:
        """Selects the one place where `text` occurs, in it or in `range`, or else `range`."""
        if text is None and range is None:
            raise InvalidArgumentError("give the text to select, or its range")
        return self._perform("select_text", options, text, range)

    def select_range(self, range: str, **options: Unpack[ActionOptions]) -> Outcome:
        """Selects cells of a sheet, as in `A1:D20`, `B:B` or `2:5`."""
        return self._perform("select", options, range=range)

    def _perform(
        self, action: str, options: ActionOptions, text: str | None = None, range: str | None = None
    ) -> Outcome:
        reply = self._calls.perform(
            target=self._target,
            action=action,
            text=optional_nonblank(text, "the text"),
            range=optional_nonblank(range, "the range"),
            **self._action(options),
        )
        return parse_outcome(reply)


def _selector_of(inner: str | Locator) -> str:
    return inner.selector if isinstance(inner, Locator) else nonblank(inner, "the selector")
