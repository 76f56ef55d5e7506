"""The results of polling for events."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .._generated.enums import EventKind
from .._reply import Json, Reply
from .actions import Change, parse_change
from .printed import Printed


@dataclass(frozen=True)
class Event(Printed):
    """A difference between two reads of an app."""

    number: int
    """Its place among the subscription's events, from 1."""
    kind: EventKind
    after: float
    """When it was seen, in seconds after the subscription began."""
    time: float
    """The same, as `time.time` counts."""
    ref: str | None
    diff: Change | None


@dataclass(frozen=True)
class Polled(Printed):
    """The events since the last poll. Iterating over it gives them, the oldest first."""

    events: tuple[Event, ...]
    dropped: int
    """How many came before these and were lost, as only the latest 1,000 are kept."""
    merged: int
    """About how many more changes were replaced by the next before they could be read."""
    waiting: int
    """How many are left for the next poll."""
    alive: bool
    responding: bool

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)


def _parse_event(data: Json) -> Event:
    after = data["after_ms"] / 1000
    return Event(
        f"{after:.3f}s {data['kind']} {data['change']}",
        number=data["number"],
        kind=EventKind(data["kind"]),
        after=after,
        time=data["time_ms"] / 1000,
        ref=data.get("ref"),
        diff=parse_change(data["diff"]) if data.get("diff") else None,
    )


def parse_polled(reply: Reply) -> Polled:
    data = reply.result
    return Polled(
        reply.text,
        events=tuple(map(_parse_event, data["events"])),
        dropped=data["dropped"],
        merged=data["merged"],
        waiting=data["waiting"],
        alive=data["alive"],
        responding=data["responding"],
    )
