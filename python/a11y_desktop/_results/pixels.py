"""The results of screenshots and OCR."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from .._elements import Bounds, parse_bounds
from .._reply import Json, Reply
from .printed import Printed


@dataclass(frozen=True)
class Screenshot(Printed):
    """A picture."""

    frame: str
    """Its id, such as `f3`. For 30 seconds, its pixels can be pointed at."""
    width: int
    height: int
    mime_type: str
    path: Path | None
    """The file that it was saved in, if it was."""
    data: bytes | None = field(repr=False)
    """The encoded picture, unless it was saved in a file."""


@dataclass(frozen=True)
class TextLine:
    """A line that OCR has read."""

    ref: str
    """It can be clicked for 30 seconds, while its pixels stay the same."""
    text: str
    bounds: Bounds
    confidence: int
    """From 0 to 100."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Recognition(Printed):
    """The text in a picture."""

    frame: str
    text: tuple[TextLine, ...]
    """In reading order."""
    unread: tuple[Bounds, ...]
    """The places that look like text, but could not be read."""


def parse_screenshot(data: Json, images: tuple[bytes, ...]) -> Screenshot:
    return Screenshot(
        "\n".join(data["lines"]),
        frame=data["frame"],
        width=data["width"],
        height=data["height"],
        mime_type=data["mime_type"],
        path=Path(data["path"]) if data.get("path") else None,
        data=images[-1] if images else None,
    )


def parse_added_screenshot(reply: Reply) -> Screenshot | None:
    """If none could be taken, the reply has an error in its place, and its text says why."""
    data = reply.result.get("screenshot", {})
    return parse_screenshot(data, reply.images) if "frame" in data else None


def parse_recognition(reply: Reply) -> Recognition:
    lines = tuple(
        TextLine(line["ref"], line["text"], parse_bounds(line["bounds"]), line["confidence"])
        for line in reply.result["text"]
    )
    unread = tuple(parse_bounds(place) for place in reply.result.get("unread", ()))
    return Recognition(reply.text, frame=reply.result["frame"], text=lines, unread=unread)
