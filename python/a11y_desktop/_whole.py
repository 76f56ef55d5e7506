"""Reads all of a text or a table, over as many calls as that takes, or fails."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from ._elements import Element, Node
from ._error import Error
from ._generated.enums import Role, State
from ._generated.errors import StaleError, UnsupportedError
from ._results.reads import Reading

__tracebackhide__ = True

ReadRange: TypeAlias = Callable[[str], Reading]


def incomplete_error(element: Element, omitted: Iterable[str]) -> Error:
    return UnsupportedError(
        f"{element} cannot be read whole",
        seen=omitted,
        recovery="use read or read_range, which give a part and say what is left out",
    )


def _changed_error(element: Element) -> Error:
    return StaleError(f"{element} changed as it was read", recovery="try again", retryable=True)


def whole_text(first: Reading, read_range: ReadRange) -> str:
    """All of the text that `first` is the start of."""
    require_shown([first.element])
    text, last = first.text or "", first
    while len(text) < (first.length or 0):
        last = read_range(f"{len(text) + 1}:")
        if last.length != first.length:
            raise _changed_error(first.element)
        if not last.text:
            break
        text += last.text
    if not last.complete or len(text) < (first.length or 0):
        raise incomplete_error(first.element, last.omitted)
    return text


def shown_texts(node: Node) -> list[str]:
    """A container's name mostly repeats its contents, so it counts only if they are blank."""
    inside = [text for child in node.children for text in shown_texts(child)]
    return inside if inside and node.value is None else list(filter(None, [_own_text(node)]))


def _own_text(element: Element) -> str:
    if element.length is not None:
        raise incomplete_error(element, [])
    return element.name if element.value is None else element.value


def require_shown(elements: Iterable[Element]) -> None:
    for element in elements:
        if element.missing is not None:
            raise incomplete_error(element, [element.missing])


def whole_rows(first: Reading, read_range: ReadRange) -> list[list[str]]:
    """All the rows of the table that `first` is a reading of."""
    if first.element.role is not Role.TABLE:
        raise UnsupportedError(f"{first.element} is no table")
    pages = [first] if first.complete else list(_read_pages(first, read_range))
    require_shown(element for page in pages for element in page.contents)
    rows = [row for page in pages for row in _rows_in(page)]
    return _sheet_values(rows) if _is_sheet(first) else rows


def _read_pages(first: Reading, read_range: ReadRange) -> Iterator[Reading]:
    start = 1
    while True:
        page = rest = read_range(f"{start}:")
        end = start + len(_rows_in(rest)) - 1
        if not rest.complete and start <= end < (first.rows or 0):
            # More than the later rows may be missing. Only asking for just these tells.
            page = read_range(f"{start}:{end}")
        if not page.complete:
            raise incomplete_error(first.element, page.omitted)
        if page.rows != first.rows:
            raise _changed_error(first.element)
        yield page
        if rest.complete:
            return
        start = end + 1


def _is_sheet(reading: Reading) -> bool:
    """Only a sheet has letters over its columns and numbers beside its rows."""
    columns = [cell.name for cell in reading.contents if cell.role is Role.COLUMNHEADER]
    rows = [cell.name for cell in reading.contents if cell.role is Role.ROWHEADER]
    is_lettered = columns[:1] == [""] and all(re.fullmatch("[A-Z]+", name) for name in columns[1:])
    return is_lettered and bool(rows) and all(name.isdigit() for name in rows)


def _sheet_values(rows: list[list[str]]) -> list[list[str]]:
    """From A1 to the last row and the last column that show anything, without the row numbers."""
    used = [(y, x) for y, row in enumerate(rows, 1) for x, text in enumerate(row) if x and text]
    height, width = map(max, zip(*used, strict=True)) if used else (0, 0)
    return [(row[1:] + [""] * width)[:width] for row in rows[:height]]


def _split(elements: Sequence[Element]) -> Iterator[tuple[Element, Sequence[Element]]]:
    """Each outermost element of a list in tree order, with those that are inside it."""
    start = 0
    for index in range(1, len(elements) + 1):
        if index == len(elements) or elements[index].depth <= elements[start].depth:
            yield elements[start], elements[start + 1 : index]
            start = index


def _rows_in(reading: Reading) -> list[list[str]]:
    rows = []
    for row, inside in _split(reading.contents):
        # A row of headers has no ref.
        if row.role is Role.ROW and row.ref is not None:
            rows.append([_cell_text(cell, parts) for cell, parts in _split(inside)])
    return rows


def _cell_text(cell: Element, parts: Sequence[Element]) -> str:
    def text(part: Element) -> str:
        if not part.name and part.states & {State.CHECKED, State.UNCHECKED}:
            return "true" if State.CHECKED in part.states else "false"
        return part.name if part is cell and part.name else _own_text(part)

    return " ".join(filter(None, map(text, parts or [cell])))
