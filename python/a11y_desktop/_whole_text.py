"""Gives all of a text, over as many calls as that takes, or fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ._elements import Element, Node
from ._error import Error
from ._generated.enums import State
from ._generated.errors import StaleError, UnsupportedError
from ._results.reads import Reading, Snapshot

__tracebackhide__ = True


def incomplete_error(element: Element, omitted: Iterable[str]) -> Error:
    return UnsupportedError(
        f"the text of {element.role} {element.name!r} cannot be read whole",
        seen=omitted,
        recovery="use read or read_range, which say what they leave out",
    )


def whole_text(first: Reading, read_range: Callable[[str], Reading]) -> str:
    """All of the text that `first` is the start of."""
    text, length, last = first.text or "", first.length or 0, first
    while len(text) < length:
        last = read_range(f"{len(text) + 1}:")
        if last.length != length:
            message = "the text changed as it was read"
            raise StaleError(message, recovery="try again", retryable=True)
        if not last.text:
            break
        text += last.text
    if not last.complete or len(text) < length:
        raise incomplete_error(first.element, last.omitted)
    return text


def text_inside(snapshot: Snapshot) -> str:
    """What the one root of a snapshot shows."""
    (root,) = snapshot.roots
    if not snapshot.complete or any(node.length is not None for node in root.walk()):
        raise incomplete_error(root, (node.unread for node in root.walk() if node.unread))
    return _shown_text(root)


def _shown_text(node: Node) -> str:
    """A container's name mostly repeats its contents, so it counts only if they are blank."""
    if node.value is not None:
        return node.value
    inside = " ".join(filter(None, map(_shown_text, node.children)))
    return inside or ("" if State.PASSWORD in node.states else node.name)
