"""Finds the `a11y` program that was installed with this package."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path

from ._generated.errors import NoDesktopError

OVERRIDE_VARIABLE = "A11Y_BINARY"
_DISTRIBUTION = "a11y-desktop"
_FILE_NAME = "a11y.exe" if sys.platform == "win32" else "a11y"


def binary_path() -> Path:
    """The `a11y` program of this package's own wheel, or the one that `A11Y_BINARY` names.

    `PATH` is never searched, since what is first there may be another version.
    """
    override = os.environ.get(OVERRIDE_VARIABLE)
    return Path(override).absolute() if override else _installed_binary()


@functools.cache
def _installed_binary() -> Path:
    # This import takes longer than that of the whole package.
    from importlib import metadata

    site = Path(__file__).parent.parent
    own = list(metadata.distributions(name=_DISTRIBUTION, path=[str(site)]))
    # With --target, pip moves the scripts in beside the package, and leaves its record of them
    # pointing outside that folder.
    candidates = [site / folder / _FILE_NAME for folder in ("bin", "Scripts")] if own else []
    # An editable install has its record in another folder than the package.
    for distribution in own or metadata.distributions(name=_DISTRIBUTION):
        recorded = (file for file in distribution.files or () if file.name == _FILE_NAME)
        candidates += [Path(str(file.locate())) for file in recorded]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    raise NoDesktopError(
        f"the a11y program that belongs to the package in {site} is missing",
        recovery=f"install {_DISTRIBUTION} again, or name the program in {OVERRIDE_VARIABLE}",
    )
