"""What the driver answers, before it is given a type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

Confirm: TypeAlias = bool | Callable[[str], bool]
"""True agrees to whatever needs confirmation. A function gets the question, and returns True to
agree. It runs on the thread that made the call."""


@dataclass(frozen=True)
class Reply:
    """The reply to one of `Desktop.calls`."""

    result: Json
    """What the shell gives with `--json`."""
    text: str
    """What the shell prints."""
    images: tuple[bytes, ...]
    """The pictures that were not saved in files, encoded."""

    def __str__(self) -> str:
        return self.text
