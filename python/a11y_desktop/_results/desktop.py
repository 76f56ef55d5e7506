"""The results that are about the desktop as a whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .._elements import Bounds, parse_bounds
from .._reply import Json, Reply
from .printed import Printed


@dataclass(frozen=True)
class WindowInfo:
    """A window as `Desktop.apps` lists it."""

    ref: str | None
    """The windows of a frozen app have none."""
    title: str
    focused: bool
    modal: bool
    has_tree: bool
    on_other_workspace: bool


@dataclass(frozen=True)
class AppInfo:
    """An app that shows a window."""

    name: str
    pid: int
    toolkit: str
    responding: bool
    windows: tuple[WindowInfo, ...]


@dataclass(frozen=True)
class Display:
    """A monitor."""

    name: str
    bounds: Bounds
    primary: bool


@dataclass(frozen=True)
class Apps(Printed):
    """The apps, the displays and the pointer. Iterating over it gives the apps."""

    apps: tuple[AppInfo, ...]
    displays: tuple[Display, ...]
    pointer: tuple[int, int] | None

    def __iter__(self) -> Iterator[AppInfo]:
        return iter(self.apps)

    def __len__(self) -> int:
        return len(self.apps)


@dataclass(frozen=True)
class Check:
    """One line of `Desktop.doctor`."""

    name: str
    ok: bool
    detail: str
    fix: str | None


@dataclass(frozen=True)
class Diagnosis(Printed):
    """What works on this machine."""

    ok: bool
    """Whether every check passed, but for those of OCR and MP4, which all else works without."""
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class AppOutput:
    """What an app has written, and how it has ended."""

    text: str
    """Its stdout and stderr."""
    status: str | None
    """Such as `exit status: 3`. None while it runs."""

    def __str__(self) -> str:
        return self.text


def _parse_app(data: Json) -> AppInfo:
    windows = tuple(
        WindowInfo(
            ref=window["ref"],
            title=window["title"],
            focused=window["focused"],
            modal=window["modal"],
            has_tree=window["has_tree"],
            on_other_workspace=window["on_other_workspace"],
        )
        for window in data["windows"]
    )
    return AppInfo(data["name"], data["pid"], data["toolkit"], data["responding"], windows)


def parse_apps(reply: Reply) -> Apps:
    data = reply.result
    displays = tuple(
        Display(display["name"], parse_bounds(display["bounds"]), display["primary"])
        for display in data["displays"]
    )
    pointer = data["pointer"] and (data["pointer"]["x"], data["pointer"]["y"])
    return Apps(reply.text, tuple(map(_parse_app, data["apps"])), displays, pointer)


def parse_diagnosis(reply: Reply) -> Diagnosis:
    checks = tuple(
        Check(check["name"], check["ok"], check["detail"], check.get("fix"))
        for check in reply.result["checks"]
    )
    return Diagnosis(reply.text, reply.result["ok"], checks)
