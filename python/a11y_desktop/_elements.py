"""Elements as they were when they were read, alone and in trees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ._generated.enums import Role, State
from ._reply import Json
from ._selectors import quote

_USUAL_STATES = {
    "editable",
    "enabled",
    "focusable",
    "multiline",
    "offscreen",
    "selectable",
    "visible",
}


class Bounds(NamedTuple):
    """A rectangle. An element's is from the top left of its window, inside the border."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Element:
    """An element as it was when it was read. It prints as a line of the tree."""

    role: Role
    name: str
    """Its name, or its label's."""
    value: str | None
    """Its value, up to 100,000 characters. A password has none."""
    length: int | None
    """The number of characters in the whole value, if `value` is only its start."""
    missing: str | None
    """Why its name or value may not be what it shows, if that could not be read."""
    states: frozenset[State]
    ref: str | None
    """Its ref, such as `e7`. Static text and cells have none in a tree."""
    bounds: Bounds | None
    depth: int
    """How deep it is in a tree. Elsewhere 0."""

    def __str__(self) -> str:
        words = [str(self.role)]
        if self.name:
            words.append(quote(self.name))
        if self.value:
            cut = "" if self.length is None else f"… ({self.length} characters)"
            words.append(f"= {quote(self.value)}{cut}")
        words += [state for state in State if state in self.states and state not in _USUAL_STATES]
        if self.ref:
            words.append(f"[{self.ref}]")
        return " ".join(words)


@dataclass(frozen=True)
class Node(Element):
    """An element in a tree."""

    children: tuple[Node, ...] = field(repr=False)
    unread: str | None
    """Why a part of what is inside it was not read."""
    parent: Node | None = field(default=None, repr=False, compare=False)

    def walk(self) -> Iterator[Node]:
        """This node and all that are inside it, in tree order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))


def parse_bounds(data: Json) -> Bounds:
    return Bounds(data["x"], data["y"], data["width"], data["height"])


def _element_fields(data: Json) -> Json:
    return {
        "role": Role(data["role"]),
        "name": data["name"],
        "value": data.get("value"),
        "length": data.get("length"),
        "missing": data.get("missing"),
        "states": frozenset(map(State, data["states"])),
        "ref": data.get("ref"),
        "bounds": parse_bounds(data["bounds"]) if data.get("bounds") else None,
        "depth": data["depth"],
    }


def parse_element(data: Json) -> Element:
    return Element(**_element_fields(data))


def parse_optional_element(data: Json | None) -> Element | None:
    return None if data is None else parse_element(data)


def parse_node(data: Json) -> Node:
    children = tuple(map(parse_node, data.get("children", ())))
    node = Node(**_element_fields(data), children=children, unread=data.get("unread"))
    for child in children:
        object.__setattr__(child, "parent", node)
    return node
