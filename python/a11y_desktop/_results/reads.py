"""The results of reading a window."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .._elements import Element, Node, parse_element, parse_node, parse_optional_element
from .._reply import Json, Reply
from .printed import Printed


@dataclass(frozen=True)
class Listing(Printed):
    """An outline within a budget, as `a11y tree` gives it."""

    elements: tuple[Element, ...] = field(repr=False)
    complete: bool
    """False if anything is folded or was not read."""


@dataclass(frozen=True)
class Snapshot(Printed):
    """A whole tree, with no budget."""

    roots: tuple[Node, ...]
    complete: bool
    """False if any node has an `unread` part."""
    outline: str = field(repr=False)
    """The tree as text that is the same in every run: it has no refs, process ids or focus."""

    def walk(self) -> Iterator[Node]:
        """Every node, in tree order."""
        for root in self.roots:
            yield from root.walk()


@dataclass(frozen=True)
class Matches(Printed):
    """What a selector matches."""

    count: int
    """How many match, which may be more than are listed."""
    matches: tuple[Element, ...]
    near: tuple[str, ...]
    """If nothing matches, what nearly does."""
    not_searched: tuple[str, ...]
    """The parts of the window that could not be read. There may be more matches in them."""


@dataclass(frozen=True)
class Picked(Printed):
    """The element at a point."""

    selector: str
    """It matches only that element, and is likely to do so after a restart."""
    element: Element


@dataclass(frozen=True)
class Occurrence:
    """A place where a string occurs."""

    range: str | None
    """Its characters, its cell or its row, as `read_range` takes them."""
    line: str

    def __str__(self) -> str:
        return self.line


@dataclass(frozen=True)
class Reading(Printed):
    """All about one element."""

    element: Element
    text: str | None
    """Its text or value, or the part that was read. A password has none."""
    length: int | None
    """The number of characters in the whole of its text."""
    description: str
    id: str
    """The id that the app's developer gave it."""
    min: float | None
    max: float | None
    actions: tuple[str, ...]
    """Its own actions, as its toolkit names them."""
    contents: tuple[Element, ...] = field(repr=False)
    """What is inside it, or the items that were asked for."""
    url: str | None
    selection: range | None
    """The characters that are selected, counted from 0. An empty range is the caret."""
    formulas: tuple[tuple[str, str], ...]
    """Each cell that was read and has a formula, and that formula."""
    formats: tuple[tuple[str, str], ...]
    """Each block of cells that are formatted alike, and that format."""
    places: tuple[Occurrence, ...]
    """Where what was searched for occurs."""
    rows: int | None
    """How many rows or items it has in all, if it is a table or a list that says."""
    complete: bool
    """False if any of what was asked for is cut, folded or not read."""
    omitted: tuple[str, ...]
    """What is left out, a line each."""


@dataclass(frozen=True)
class Table(Printed):
    """What all the cells of a table show."""

    headers: tuple[str, ...]
    """The names of its columns. It is empty for a sheet, and for a table with no headers."""
    rows: tuple[tuple[str, ...], ...]
    """A check box gives `true` or `false`. A sheet ends at its last row and column in use."""


@dataclass(frozen=True)
class Waited(Printed):
    """A wait that has ended in time."""

    seconds: float
    element: Element | None
    """The element that ended it, if one did."""


def parse_listing(data: Json) -> Listing:
    elements = tuple(map(parse_element, data["elements"]))
    return Listing("\n".join(data["lines"]), elements, data["complete"])


def parse_snapshot(reply: Reply) -> Snapshot:
    data = reply.result
    roots = tuple(map(parse_node, data["roots"]))
    return Snapshot(reply.text, roots, data["complete"], data["outline"])


def parse_matches(reply: Reply) -> Matches:
    data = reply.result
    return Matches(
        reply.text,
        count=data["count"],
        matches=tuple(map(parse_element, data["matches"])),
        near=tuple(data["near"]),
        not_searched=tuple(data["not_searched"]),
    )


def parse_picked(reply: Reply) -> Picked:
    return Picked(reply.text, reply.result["selector"], parse_element(reply.result["element"]))


def parse_reading(reply: Reply) -> Reading:
    data = reply.result
    selection = data["selection"]
    return Reading(
        reply.text,
        element=parse_element(data["element"]),
        text=data["text"],
        length=data["length"],
        description=data["description"],
        id=data["id"],
        min=data["min"],
        max=data["max"],
        actions=tuple(data["actions"]),
        contents=tuple(map(parse_element, data["contents"])),
        url=data["url"],
        selection=None if selection is None else range(selection["start"], selection["end"]),
        formulas=tuple(map(tuple, data["formulas"])),
        formats=tuple(map(tuple, data["formats"])),
        places=tuple(Occurrence(place["range"], place["line"]) for place in data["places"]),
        rows=data["rows"],
        complete=data["complete"],
        omitted=tuple(data["omitted"]),
    )


def parse_table(reply: Reply) -> Table:
    data = reply.result
    return Table(reply.text, tuple(data["headers"]), tuple(map(tuple, data["rows"])))


def parse_waited(reply: Reply) -> Waited:
    data = reply.result
    return Waited(reply.text, data["waited_ms"] / 1000, parse_optional_element(data["element"]))
