"""The command line and the environment that start a driver."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ._binary import binary_path
from ._generated.errors import InvalidArgumentError
from ._generated.settings import Settings
from ._values import StrPath, path_text, value_text

__tracebackhide__ = True


def driver_command(
    settings: Settings, config: StrPath | None, headless_flags: Sequence[str] | None
) -> list[str]:
    """With `headless_flags`, the driver runs on a private desktop."""
    program = str(binary_path())
    flags = [_flag(name, value) for name, value in settings.items()]
    if config is not None:
        flags.append(f"--config={os.path.abspath(path_text(config))}")
    command = [program, "driver", "--json", *flags]
    if headless_flags is None:
        return command
    return [program, "headless", "--json", *headless_flags, "--", *command]


def _flag(name: str, value: object) -> str:
    if name not in Settings.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    if isinstance(value, str | int | float | os.PathLike):
        text = value_text(value)
    elif isinstance(value, Sequence):
        if any("," in item for item in value):
            raise InvalidArgumentError(
                f"an item of {name} has a comma, which would make two items of it",
                recovery="give this setting in the config file",
            )
        text = ",".join(value)
    else:
        raise TypeError(f"{name} cannot be {type(value).__name__}")
    return f"--{name.replace('_', '-')}={text}"


def driver_environment(changes: Mapping[str, StrPath | None]) -> dict[str, str]:
    merged = {**os.environ, **changes}
    return {name: os.fspath(value) for name, value in merged.items() if value is not None}
