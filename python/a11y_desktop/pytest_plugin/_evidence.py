"""What a failed test's apps showed and wrote, for the terminal, a folder and the JUnit report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from .._desktop import Desktop
from .._window import App, Window

_SECONDS = 5.0
_TERMINAL_LINES = 200
_TERMINAL_LINE_LENGTH = 1000
# What a11y prints in place of a secret.
_MASKS = ("${secret:", "••••")

Kind = Literal["tree", "screenshot", "output"]


@dataclass(frozen=True)
class Exhibit:
    """One piece of evidence. A picture is bytes, and a text in its place says why there is none."""

    pid: int | None
    kind: Kind
    content: str | bytes


def gather(desktop: Desktop, apps: Sequence[App], *, is_private: bool) -> Iterator[Exhibit]:
    """Never raises, as that would take the place of the test's own failure."""
    for app in apps:
        output, has_ended = _output(app)
        # The id of a process that has ended may have gone to another.
        if not has_ended:
            yield from _look_at(desktop.window(pid=app.pid), app.pid)
        yield Exhibit(app.pid, "output", output)
    # On the visible desktop, the other apps are the user's own.
    if is_private:
        try:
            others = {app.pid for app in desktop.apps(timeout=_SECONDS)}
        except Exception as error:
            yield Exhibit(None, "tree", f"not read: {error}")
            return
        for pid in sorted(others - {app.pid for app in apps}):
            yield from _look_at(desktop.window(pid=pid), pid)


def _output(app: App) -> tuple[str, bool]:
    try:
        output = app.output(timeout=_SECONDS)
    except Exception as error:
        return f"not read: {error}", False
    end = "it is running" if output.status is None else f"it has ended: {output.status}"
    return f"{output.text.rstrip()}\n({end})".lstrip("\n"), output.status is not None


def _look_at(window: Window, pid: int) -> Iterator[Exhibit]:
    try:
        snapshot = window.snapshot(timeout=_SECONDS)
    except Exception as error:
        tree, texts = f"not read: {error}", []
    else:
        tree = str(snapshot)
        # The tree prints only the start of a long value.
        texts = [text for node in snapshot.walk() for text in (node.name, node.value or "")]
    yield Exhibit(pid, "tree", tree)
    if any(mask in text for text in texts for mask in _MASKS):
        yield Exhibit(pid, "screenshot", "not taken: the app shows a secret")
        return
    try:
        picture: str | bytes = window.screenshot(format="png", timeout=_SECONDS).data or b""
    except Exception as error:
        picture = f"not taken: {error}"
    yield Exhibit(pid, "screenshot", picture)


def attach(
    exhibits: Iterator[Exhibit], folder: Path, item: pytest.Item, report: pytest.TestReport
) -> None:
    for exhibit in exhibits:
        subject = "the desktop" if exhibit.pid is None else f"pid {exhibit.pid}"
        lines = [] if isinstance(exhibit.content, bytes) else _shortened(exhibit)
        if isinstance(exhibit.content, bytes) or exhibit.kind != "screenshot":
            try:
                path = _save(exhibit, folder, report.when or "call")
            except OSError as error:
                lines.append(f"not saved: {error}")
            else:
                lines.append(f"saved in {path}")
                # The JUnit report takes its properties from the test's last report.
                for properties in (item.user_properties, report.user_properties):
                    properties.append((f"a11y_{exhibit.kind}", str(path)))
        report.sections.append((f"a11y {exhibit.kind} of {subject}", "\n".join(lines)))


def _save(exhibit: Exhibit, folder: Path, phase: str) -> Path:
    content, suffix = exhibit.content, "png"
    if isinstance(content, str):
        content, suffix = f"{content}\n".encode(errors="replace"), "txt"
    path = folder / f"{phase}-{exhibit.pid or 'desktop'}-{exhibit.kind}.{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def _shortened(exhibit: Exhibit) -> list[str]:
    """The start of a tree, or the end of an output."""
    lines = [
        line if len(line) <= _TERMINAL_LINE_LENGTH else line[:_TERMINAL_LINE_LENGTH] + "…"
        for line in str(exhibit.content).split("\n")
    ]
    if len(lines) <= _TERMINAL_LINES:
        return lines
    rest = f"… {len(lines) - _TERMINAL_LINES} more lines"
    if exhibit.kind == "output":
        return [rest, *lines[-_TERMINAL_LINES:]]
    return [*lines[:_TERMINAL_LINES], rest]
