"""Gives all of the text in a container, or fails."""

from __future__ import annotations

from collections.abc import Iterable

from ._elements import Element, Node
from ._error import Error
from ._generated.enums import Role, State
from ._generated.errors import UnsupportedError
from ._results.reads import Snapshot

__tracebackhide__ = True


def incomplete_error(element: Element, omitted: Iterable[str]) -> Error:
    return UnsupportedError(
        f"the text of {element.role} {element.name!r} cannot be read whole",
        seen=omitted,
        recovery="use read or read_range, which say what they leave out",
    )


def text_inside(snapshot: Snapshot) -> str:
    """What the one root of a snapshot shows."""
    (root,) = snapshot.roots
    if not snapshot.complete or any(node.length is not None for node in root.walk()):
        raise incomplete_error(root, (node.unread for node in root.walk() if node.unread))
    return _shown_text(root)


def _shown_text(node: Node) -> str:
    """A container's name mostly repeats its contents, so it counts only if they are blank."""
    # A page's value is its address.
    if node.value is not None and not (node.role is Role.DOCUMENT and node.children):
        return node.value
    inside = " ".join(filter(None, map(_shown_text, node.children)))
    return inside or ("" if State.PASSWORD in node.states else node.name)
