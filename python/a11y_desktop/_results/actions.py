"""The results of actions and flows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .._elements import Element, parse_element, parse_node, parse_optional_element
from .._generated.enums import Role, State, Verdict, Via
from .._reply import Json, Reply
from .pixels import Screenshot, parse_added_screenshot
from .printed import Printed


class ChangeKind(str, Enum):
    """How an element differs between two reads."""

    ADDED = "added"
    REMOVED = "removed"
    MODIFIED = "modified"

    __str__ = str.__str__


_SIGNS = {ChangeKind.ADDED: "+", ChangeKind.REMOVED: "-", ChangeKind.MODIFIED: "~"}


@dataclass(frozen=True)
class Change:
    """One difference between two reads."""

    kind: ChangeKind
    element: Element
    """What was added is a `Node`, with all that is inside it."""
    before: Element | None
    """What a modified element was."""

    def __str__(self) -> str:
        return f"{_SIGNS[self.kind]} {self.element}"


@dataclass(frozen=True)
class MenuEntry:
    """An item of a menu that was listed."""

    role: Role
    name: str
    states: frozenset[State]
    opens_menu: bool


@dataclass(frozen=True)
class Outcome(Printed):
    """What came of an action. It can be delivered and change nothing, so look at the verdict."""

    verdict: Verdict
    summary: str
    """What was done or read back, in one line."""
    via: Via
    element: Element | None = field(repr=False)
    """The target afterwards, if it is still there."""
    diff: tuple[Change, ...] = field(repr=False)
    """Everything that changed."""
    changes: tuple[str, ...] = field(repr=False)
    """The changes as they print, which may leave some out."""
    entries: tuple[MenuEntry, ...] = field(repr=False)
    """The items of a menu that was listed."""
    screenshot: Screenshot | None = field(repr=False)
    """The picture that was asked for, if one could be taken."""
    call_id: str | None = field(repr=False)
    """The id that the call has in the audit log, if there is such a log."""


@dataclass(frozen=True)
class Run(Printed):
    """A flow in which every step worked."""

    steps: tuple[Json, ...]
    """Each step's reply, as the shell gives it with `--json`. Rows and folders have none."""
    changes: tuple[str, ...]
    values: Mapping[str, str]
    """What the steps have kept with `into`."""
    images: tuple[bytes, ...] = field(repr=False)
    """The pictures that were not saved in files, in order."""


@dataclass(frozen=True)
class SavedFlow(Printed):
    """A flow file that was written."""

    path: Path
    steps: int
    params: tuple[str, ...]
    """The parameters that it needs in order to run."""
    notes: tuple[str, ...]


def parse_change(data: Json) -> Change:
    kind = ChangeKind(data["kind"])
    element = (parse_node if kind is ChangeKind.ADDED else parse_element)(data["element"])
    return Change(kind, element, parse_optional_element(data.get("before")))


def _parse_entry(data: Json) -> MenuEntry:
    states = frozenset(map(State, data["states"]))
    return MenuEntry(Role(data["role"]), data["name"], states, data["opens_menu"])


def parse_outcome(reply: Reply) -> Outcome:
    data = reply.result
    return Outcome(
        reply.text,
        verdict=Verdict(data["verdict"]),
        summary=data["summary"],
        via=Via(data["via"]),
        element=parse_optional_element(data["element"]),
        diff=tuple(map(parse_change, data.get("diff", ()))),
        changes=tuple(data["changes"]),
        entries=tuple(map(_parse_entry, data.get("entries", ()))),
        screenshot=parse_added_screenshot(reply),
        call_id=data.get("call_id"),
    )


def parse_run(reply: Reply) -> Run:
    data = reply.result
    steps, changes = tuple(data.get("steps", ())), tuple(data.get("changes", ()))
    return Run(reply.text, steps, changes, data.get("values", {}), reply.images)


def parse_saved_flow(reply: Reply) -> SavedFlow:
    data = reply.result
    params, notes = tuple(data["params"]), tuple(data["notes"])
    return SavedFlow(reply.text, Path(data["path"]), data["steps"], params, notes)
