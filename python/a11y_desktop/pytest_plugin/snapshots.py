"""Outline snapshots: files that hold what a window or a locator should show."""

from __future__ import annotations

import contextlib
import difflib
import os
import time
from pathlib import Path

import pytest

from .._error import Error
from .._expect import expect
from .._generated.errors import AssertionFailedError, InvalidArgumentError
from .._locator import Locator
from .._results.reads import Snapshot
from .._window import Window
from ._names import plain_name

__all__ = ["OutlineSnapshot"]
__tracebackhide__ = True

_UPDATE_ADVICE = "run pytest with --a11y-update-snapshots, and review the file"
# Longer than a second, so that a window with a clock in it never passes for being at rest.
_REST_SECONDS = 1.2
_REST_TIMEOUT_SECONDS = 10.0
_POLL_SECONDS = 0.1


class OutlineSnapshot:
    """The type of the `outline_snapshot` fixture."""

    def __init__(self, item: pytest.Item) -> None:
        # The files do not end in `.txt`, as pytest takes every `test*.txt` for a doctest.
        self._folder = item.path.parent / "outlines" / item.path.stem
        self._test = plain_name(_name_in_module(item))
        self._is_updating = bool(item.config.getoption("a11y_update_snapshots"))
        self._unnamed = 0
        self._written: set[Path] = set()

    def __call__(
        self, subject: Window | Locator, name: str | None = None, *, timeout: float | None = None
    ) -> None:
        """Reads `subject` again until its outline equals the file's, by default for 5 s.

        A test's snapshots are numbered, unless they have a `name`.
        """
        path = self._path(name)
        # A name that is used twice says that both are the same, which an update must not hide.
        if self._is_updating and path not in self._written:
            _update(subject, path, timeout)
            self._written.add(path)
        else:
            _compare(subject, path, timeout)

    def _path(self, name: str | None) -> Path:
        if name is not None:
            return self._folder / f"{self._test}.{plain_name(name)}.outline"
        self._unnamed += 1
        number = f"+{self._unnamed}" if self._unnamed > 1 else ""
        return self._folder / f"{self._test}{number}.outline"


def _name_in_module(item: pytest.Item) -> str:
    """The node id would not do, as xdist may add the name of a group to it."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return "::".join([*classes, item.name])


def _normalized(outline: str) -> str:
    """No line of an outline is blank or ends in a space, so only an editor can have added those."""
    lines = (line.rstrip() for line in outline.split("\n"))
    return "\n".join(filter(None, lines))


def _read(path: Path) -> str:
    try:
        outline = _normalized(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise AssertionFailedError(f"{path} is missing", recovery=_UPDATE_ADVICE) from None
    except UnicodeDecodeError:
        raise InvalidArgumentError(f"{path} is not UTF-8", recovery="save it as UTF-8") from None
    if "\0" in outline:
        raise InvalidArgumentError(f"{path} is not UTF-8", recovery="save it as UTF-8")
    if not outline:
        raise AssertionFailedError(f"{path} is empty", recovery=_UPDATE_ADVICE)
    return outline


def _compare(subject: Window | Locator, path: Path, timeout: float | None) -> None:
    expected = _read(path)
    try:
        expect(subject).to_have_outline(expected, timeout=timeout)
    except AssertionFailedError:
        diff = _diff(subject, expected, path)
        if not diff:
            raise
        raise AssertionFailedError(
            f"the outline differs from {path}",
            seen=diff,
            recovery=f"if the app is right, {_UPDATE_ADVICE}",
        ) from None


def _diff(subject: Window | Locator, expected: str, path: Path) -> list[str]:
    """Empty if the subject cannot be read whole now, which the assertion's own failure explains."""
    try:
        snapshot = subject.snapshot(timeout=_REST_SECONDS)
    except Error:
        return []
    lines = expected.split("\n"), _normalized(snapshot.outline).split("\n")
    diff = difflib.unified_diff(*lines, path.name, "the app", lineterm="")
    return list(diff) if snapshot.complete else []


def _update(subject: Window | Locator, path: Path, timeout: float | None) -> None:
    expected = None
    # An app that is slow to get there must not have a correct file replaced.
    with contextlib.suppress(AssertionFailedError, InvalidArgumentError):
        expected = _read(path)
        expect(subject).to_have_outline(expected, timeout=timeout)
    outline = _normalized(_read_at_rest(subject, timeout).outline)
    if outline != expected:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        try:
            draft.write_bytes(f"{outline}\n".encode())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _read_at_rest(subject: Window | Locator, timeout: float | None) -> Snapshot:
    subject.wait(timeout=timeout)
    last = subject.snapshot(timeout=timeout)
    changed_at = time.monotonic()
    until = changed_at + (_REST_TIMEOUT_SECONDS if timeout is None else timeout)
    while True:
        time.sleep(_POLL_SECONDS)
        read_at = time.monotonic()
        now = subject.snapshot(timeout=timeout)
        if now.outline != last.outline:
            changed_at = time.monotonic()
            if changed_at > until:
                lines = last.outline.split("\n"), now.outline.split("\n")
                raise AssertionFailedError(
                    "no snapshot was written, as the outline keeps changing",
                    seen=list(difflib.unified_diff(*lines, n=0, lineterm=""))[2:],
                    recovery="give a locator for a part that stays the same",
                )
        elif read_at - changed_at >= _REST_SECONDS and now.complete:
            return now
        elif read_at > until and not now.complete:
            raise AssertionFailedError(
                "no snapshot was written, as the tree was only partly read",
                seen=[f"{node}: {node.unread}" for node in now.walk() if node.unread],
                recovery="give a locator for a part that can be read whole",
            )
        last = now
