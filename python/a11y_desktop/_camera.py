"""Screenshots, OCR and videos, which desktops, windows and locators share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Literal, TypedDict

from ._results.actions import Outcome, parse_outcome
from ._results.pixels import Recognition, Screenshot, parse_recognition, parse_screenshot
from ._session import Session
from ._values import StrPath, optional_nonblank, optional_path, path_text

__tracebackhide__ = True


class Area(TypedDict, total=False):
    """What a picture is of."""

    window: str
    target: str | None
    display: str


def _region_text(region: tuple[int, int, int, int] | None) -> str | None:
    return None if region is None else ",".join(map(str, region))


class Camera(ABC):
    """Something whose pixels can be read."""

    _calls: Session

    @abstractmethod
    def _area(self) -> Area: ...

    def screenshot(
        self,
        path: StrPath | None = None,
        *,
        region: tuple[int, int, int, int] | None = None,
        annotate: str | None = None,
        max_width: int | None = None,
        format: Literal["png", "jpeg"] | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Screenshot:
        """Takes a picture. With `path`, it is saved there as a `.png` or a `.jpg`.

        `region` is an x, y, width and height in the window or the display. `annotate` is a
        selector, each of whose matches gets a box that is tagged with its ref. `max_width` replaces
        the width that models accept, which the picture is otherwise shrunk to.
        """
        reply = self._calls.screenshot(
            **self._area(),
            path=optional_path(path),
            region=_region_text(region),
            annotate=optional_nonblank(annotate, "annotate"),
            max_width=max_width,
            format=format,
            overwrite=overwrite,
            timeout=timeout,
        )
        return parse_screenshot(reply.result, reply.images)

    def ocr(
        self, *, region: tuple[int, int, int, int] | None = None, timeout: float | None = None
    ) -> Recognition:
        """Reads the text in its pixels."""
        reply = self._calls.ocr(**self._area(), region=_region_text(region), timeout=timeout)
        return parse_recognition(reply)


class VideoCamera(Camera):
    """A window or a display, which can also be recorded."""

    def record(
        self,
        path: StrPath,
        *,
        fps: int | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
    ) -> Recording:
        """Records a `.gif` or an `.mp4` of it, until it is stopped."""
        self._calls.record(
            action="start",
            path=path_text(path),
            window=self._area().get("window"),
            display=self._area().get("display"),
            fps=fps,
            overwrite=overwrite,
            timeout=timeout,
        )
        return Recording(self._calls)


class Screen(VideoCamera):
    """The pixels of a display. See `Desktop.screen`."""

    def __init__(self, calls: Session, display: str) -> None:
        self._calls = calls
        self._display = display

    def _area(self) -> Area:
        return {"display": self._display}


class Recording:
    """A video that is being recorded. It is saved at the end of its `with` block."""

    def __init__(self, calls: Session) -> None:
        self._calls = calls
        self._outcome: Outcome | None = None

    def stop(self) -> Outcome:
        """Ends it, and saves the file."""
        if self._outcome is None:
            self._outcome = parse_outcome(self._calls.record(action="stop"))
        return self._outcome

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
