"""The base of every exception. The class for each code is generated."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from ._generated.enums import Code


class Error(Exception):
    """A call has failed. Each `Code` has a subclass, such as `NotFoundError`."""

    # A traceback then shows the name under which it is imported.
    __module__ = "a11y_desktop"
    code: ClassVar[Code] = Code.INTERNAL

    message: str
    """What happened, in one line."""
    seen: tuple[str, ...]
    """What was seen, a line each."""
    recovery: str
    """What to do next."""
    retryable: bool
    """Whether the same call may work later, and is safe to repeat."""
    sent: bool
    """Whether something had reached the app. If so, repeating the call may do it twice."""
    call_id: str | None
    """The id that the call has in the audit log, if there is such a log."""

    def __init__(
        self,
        message: str,
        *,
        seen: Iterable[str] = (),
        recovery: str = "",
        retryable: bool = False,
        sent: bool = False,
        call_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.seen = tuple(seen)
        self.recovery = recovery
        self.retryable = retryable
        self.sent = sent
        self.call_id = call_id

    def __str__(self) -> str:
        advice = [f"next: {self.recovery}"] if self.recovery else []
        return "\n".join([self.message, *self.seen, *advice])
