"""The command-line options, the ini keys and the marker."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

_SCOPES = ("test", "worker")
_TRACES = ("off", "failed", "all")


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup("a11y_desktop", "desktop apps (a11y-desktop)")
    group.addoption(
        "--a11y-visible",
        action="store_true",
        help="Run the apps on your own desktop, with your keyboard and pointer",
    )
    group.addoption(
        "--a11y-update-snapshots",
        action="store_true",
        help="Write the outline snapshots that are missing or differ",
    )
    for name, about, default, choices in [
        ("scope", "A private desktop for each test, or for each worker", "test", _SCOPES),
        ("trace", "The tests that keep an HTML page of their calls", "off", _TRACES),
        (
            "output",
            "The folder for failed tests' trees, screenshots and output",
            "a11y-results",
            None,
        ),
    ]:
        metavar = None if choices else "FOLDER"
        about = f"{about}. Default: {default}"
        group.addoption(f"--a11y-{name}", help=about, choices=choices, metavar=metavar)
        parser.addini(f"a11y_{name}", about, default=default)
    parser.addini("a11y_timeout", "The seconds that replace every default wait of the desktop")
    parser.addini("a11y_config", "An a11y config file, with the desktop's settings and secrets")
    parser.addini("a11y_env", "The apps' variables, as a NAME=value on each line", type="linelist")


@contextlib.contextmanager
def as_failure() -> Iterator[None]:
    """Reports a fault in the set-up by its message. A traceback would print the apps' variables."""
    from .._error import Error

    try:
        yield
    except (Error, TypeError, pytest.UsageError) as error:
        raise pytest.fail.Exception(f"a11y: {error}", pytrace=False) from None


def is_visible(config: pytest.Config) -> bool:
    return bool(config.getoption("a11y_visible")) or not sys.platform.startswith("linux")


def require_one_worker(config: pytest.Config) -> None:
    """xdist's controller knows the number of workers by one name, and each worker by another."""
    worker: dict[str, int] = getattr(config, "workerinput", {})
    count = worker.get("workercount") or config.getoption("numprocesses", None)
    if isinstance(count, int) and count > 1:
        raise pytest.UsageError(
            f"{count} workers cannot share the visible desktop, which has one keyboard and one"
            " pointer; run with -n 0, or on Linux without --a11y-visible"
        )


def is_shared(config: pytest.Config) -> bool:
    """Whether a private desktop lasts from one test to the next."""
    scope = config.getoption("a11y_scope") or config.getini("a11y_scope")
    if scope not in _SCOPES:
        raise pytest.UsageError(f"a11y_scope must be test or worker, not {scope!r}")
    return bool(scope == "worker") and not is_visible(config)


def traced_tests(config: pytest.Config) -> str:
    which: str = config.getoption("a11y_trace") or config.getini("a11y_trace")
    if which not in _TRACES:
        raise pytest.UsageError(f"a11y_trace must be off, failed or all, not {which!r}")
    return which


def output_folder(config: pytest.Config) -> Path:
    given: str | None = config.getoption("a11y_output")
    if given:
        return config.invocation_params.dir / given
    return _ini_path(config, config.getini("a11y_output"))


def _ini_path(config: pytest.Config, text: str) -> Path:
    folder = config.inipath.parent if config.inipath else config.rootpath
    return folder / Path(text).expanduser()


def from_ini(config: pytest.Config) -> dict[str, Any]:
    options: dict[str, Any] = {"env": {}}
    for number, line in enumerate(config.getini("a11y_env"), start=1):
        name, equals, value = line.partition("=")
        if not (name.strip() and equals):
            raise pytest.UsageError(f"line {number} of a11y_env is not NAME=value")
        options["env"][name.strip()] = value.strip()
    if timeout := config.getini("a11y_timeout"):
        try:
            options["timeout"] = float(timeout)
        except ValueError:
            message = f"a11y_timeout must be a number of seconds, not {timeout!r}"
            raise pytest.UsageError(message) from None
    if path := config.getini("a11y_config"):
        options["config"] = _ini_path(config, path)
    return options


def with_markers(options: Mapping[str, Any], item: pytest.Item) -> dict[str, Any]:
    """The marker that is closest to the test wins. Variables are merged one by one."""
    if not isinstance(options, Mapping):
        raise pytest.UsageError("the a11y_options fixture must return a dict")
    markers = list(item.iter_markers("a11y_options"))
    if any(marker.args for marker in markers):
        raise pytest.UsageError("the a11y_options marker takes only keyword arguments")
    merged: dict[str, Any] = {"confirm": True, "timeout": None, "env": {}}
    for layer in (options, *(marker.kwargs for marker in reversed(markers))):
        merged |= {**layer, "env": {**merged["env"], **(layer.get("env") or {})}}
    return merged
