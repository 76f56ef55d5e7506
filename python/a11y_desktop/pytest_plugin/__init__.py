"""The pytest plug-in: the fixtures `desktop`, `a11y_options` and `outline_snapshot`.

pytest loads this in every project that has the package. So it only declares the options, and the
rest is imported, and its hooks registered, when a test first asks for a fixture.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

from . import _options

if TYPE_CHECKING:
    from .._desktop import Desktop
    from .snapshots import OutlineSnapshot


def pytest_addoption(parser: pytest.Parser) -> None:
    _options.declare(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "a11y_options(**options): arguments of Desktop.private, for this test's `desktop`",
    )
    if config.getoption("a11y_visible"):
        _options.require_one_worker(config)


@pytest.fixture
def a11y_options(pytestconfig: pytest.Config) -> dict[str, Any]:
    """The arguments for the `desktop`, from the ini file. Override it to add your own."""
    with _options.as_failure():
        return _options.from_ini(pytestconfig)


@pytest.fixture
def desktop(request: pytest.FixtureRequest, a11y_options: dict[str, Any]) -> Desktop:
    """A desktop, which is private on Linux. The apps that the test opens end with the test."""
    from ._desktops import Desktops

    with _options.as_failure():
        options = _options.with_markers(a11y_options, request.node)
        return Desktops.of(request.config).lend(request.node, options)


@pytest.fixture
def outline_snapshot(request: pytest.FixtureRequest) -> OutlineSnapshot:
    """Compares the outline of a window or a locator with a file beside the test."""
    from .snapshots import OutlineSnapshot

    return OutlineSnapshot(request.node)
