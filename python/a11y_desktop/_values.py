"""Turns Python's values into the texts and numbers that the tools take."""

from __future__ import annotations

import datetime
import math
import os
from collections.abc import Iterable
from decimal import Decimal
from typing import TypeAlias

from ._generated.errors import InvalidArgumentError

__tracebackhide__ = True

StrPath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = StrPath | bool | int | float | Decimal | datetime.date | datetime.time

# Far more than any call accepts, and little enough for the driver to parse.
_MAX_MILLISECONDS = 2**31


def milliseconds(seconds: float | None) -> int | None:
    if seconds is None:
        return None
    if not 0 <= seconds < math.inf:
        raise InvalidArgumentError(f"a time must be a number of seconds, 0 or more, not {seconds}")
    return min(round(seconds * 1000), _MAX_MILLISECONDS)


def nonblank(text: str, what: str) -> str:
    """The tools take a blank for an argument that is left out, which would mean something else."""
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if not text.strip():
        raise InvalidArgumentError(f"{what} is blank")
    return text


def optional_nonblank(text: str | None, what: str) -> str | None:
    return None if text is None else nonblank(text, what)


def path_text(path: StrPath) -> str:
    return nonblank(os.fspath(path), "the path")


def optional_path(path: StrPath | None) -> str | None:
    return None if path is None else path_text(path)


def require_list(items: object, what: str) -> None:
    """A string is a sequence too, and would be taken letter by letter."""
    if isinstance(items, str | bytes):
        raise TypeError(f"{what} must be a list, not one {type(items).__name__}")


def value_text(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float | Decimal):
        return _number_text(value)
    if isinstance(value, datetime.datetime):
        return f"{value.date().isoformat()} {_time_text(value.timetz())}"
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.time):
        return _time_text(value)
    kind = type(value).__name__
    raise TypeError(f"a value must be a str, bool, number, date, time or path, not {kind}")


def _number_text(number: float | Decimal) -> str:
    """Few fields take an exponent, so 1e-07 is written out."""
    exact = number if isinstance(number, Decimal) else Decimal(repr(float(number)))
    if not exact.is_finite():
        raise InvalidArgumentError(f"{number} is not a number that a control can hold")
    text = format(exact, "f")
    return text.removesuffix(".0") if isinstance(number, float) else text


def _time_text(time: datetime.time) -> str:
    if time.tzinfo is not None:
        raise InvalidArgumentError(
            "a control cannot hold a time zone",
            recovery="convert it to the app's zone, then use replace(tzinfo=None)",
        )
    return time.isoformat("auto" if time.second or time.microsecond else "minutes")


def block_text(rows: Iterable[Iterable[Value | None]]) -> str:
    """Cells as `set` takes them, with tabs between them and a line for each row."""
    require_list(rows, "rows")
    lines = []
    for number, row in enumerate(rows, 1):
        require_list(row, "each row")
        cells = ["" if value is None else value_text(value) for value in row]
        if not cells:
            raise InvalidArgumentError(f"row {number} has no cells")
        if any(separator in cell for cell in cells for separator in "\t\r\n"):
            raise InvalidArgumentError(f"a cell of row {number} has a tab or a line break")
        lines.append("\t".join(cells) + "\n")
    if not lines:
        raise InvalidArgumentError("there are no rows to set")
    return "".join(lines)
