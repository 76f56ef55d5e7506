"""Lends a desktop to each test, and takes it back when the test's last report has been made."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from .._desktop import Desktop
from .._error import Error
from .._window import App
from . import _options
from ._evidence import attach, gather
from ._names import plain_name, unique_name

_PLUGIN_NAME = "a11y_desktop.desktops"
_PRIVATE_OPTIONS = ("keep_home", "wayland")
_QUIT_SECONDS = 10.0


@dataclass
class _Loan:
    """One test's use of a desktop."""

    desktop: Desktop
    options: dict[str, Any]
    folder: Path
    earlier_apps: int
    """How many apps earlier tests have opened on this desktop."""
    is_reusable: bool
    trace: Path | None = None
    """The trace that is being written."""
    has_failed: bool = False

    @property
    def apps(self) -> tuple[App, ...]:
        return self.desktop.opened[self.earlier_apps :]


class Desktops:
    """The fixture has no teardown of its own. pytest reports that another fixture has failed to
    tear down only after all of them have, and the apps must still be there to be looked at then.
    """

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._loans: dict[pytest.Item, _Loan] = {}
        self._returned: _Loan | None = None

    @classmethod
    def of(cls, config: pytest.Config) -> Desktops:
        desktops = config.pluginmanager.get_plugin(_PLUGIN_NAME)
        if not isinstance(desktops, cls):
            desktops = cls(config)
            config.pluginmanager.register(desktops, _PLUGIN_NAME)
        return desktops

    def lend(self, item: pytest.Item, options: dict[str, Any]) -> Desktop:
        is_shared = _options.is_shared(self._config)
        if is_shared and options["confirm"] is True:
            # Once a test's own function has said no, a11y takes a yes only from a function.
            options = options | {"confirm": _agree}
        folder = _options.output_folder(self._config) / unique_name(item.nodeid)
        # What an earlier run has left there would pass for this run's.
        shutil.rmtree(folder, ignore_errors=True)
        desktop = self._reuse(options) or self._start(options)
        loan = self._loans[item] = _Loan(desktop, options, folder, len(desktop.opened), is_shared)
        if _options.traced_tests(self._config) != "off":
            folder.mkdir(parents=True, exist_ok=True)
            loan.trace = folder / f"{plain_name(item.name)}.html"
            desktop.start_trace(loan.trace)
        return desktop

    def _reuse(self, options: dict[str, Any]) -> Desktop | None:
        """The worker's desktop, unless this test needs one that is started otherwise."""
        returned, self._returned = self._returned, None
        if returned is None:
            return None
        changeable = {name: options[name] for name in ("timeout", "confirm")}
        if returned.options | changeable != options:
            returned.desktop.close()
            return None
        returned.desktop.timeout = options["timeout"]
        returned.desktop.confirm = options["confirm"]
        return returned.desktop

    def _start(self, options: dict[str, Any]) -> Desktop:
        if not _options.is_visible(self._config):
            return Desktop.private(**options)
        _options.require_one_worker(self._config)
        own = {name: value for name, value in options.items() if name not in _PRIVATE_OPTIONS}
        return Desktop(on_close="kill", **own)

    def _take_back(self, item: pytest.Item) -> None:
        loan = self._loans.get(item)
        if loan is None:
            return
        self._finish_trace(item, loan)
        if loan.is_reusable and _clear(loan):
            self._returned = loan
        else:
            loan.desktop.close()
        del self._loans[item]

    def _finish_trace(self, item: pytest.Item, loan: _Loan) -> Path | None:
        """Returns its path, if it is kept."""
        path, loan.trace = loan.trace, None
        if path is None:
            return None
        # If a11y has died, the file has the calls up to shortly before that.
        with contextlib.suppress(Error):
            loan.desktop.stop_trace()
        if not loan.has_failed and _options.traced_tests(self._config) == "failed":
            shutil.rmtree(loan.folder, ignore_errors=True)
            return None
        item.user_properties.append(("a11y_trace", str(path)))
        return path

    # pytest's own hook comes first, and this one is skipped if that raises.
    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self._take_back(item)

    # As the outermost wrapper, it sees the outcome after `xfail` has had its say.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        outcome = yield
        loan = self._loans.get(item)
        if loan is None or outcome.excinfo is not None:
            return
        report: pytest.TestReport = outcome.get_result()
        if report.failed:
            loan.is_reusable, loan.has_failed = False, True
            if trace := self._finish_trace(item, loan):
                report.user_properties.append(("a11y_trace", str(trace)))
                report.sections.append(("a11y trace", f"saved in {trace}"))
            is_private = not _options.is_visible(self._config)
            attach(
                gather(loan.desktop, loan.apps, is_private=is_private), loan.folder, item, report
            )
        if report.when == "teardown":
            # The test has its outcome, which a warning that is set to be an error must not replace.
            with contextlib.suppress(Warning):
                self._take_back(item)

    def pytest_unconfigure(self) -> None:
        """Ctrl+C and `pytest.exit` end a run without the test's teardown."""
        with contextlib.ExitStack() as closing:
            for loan in filter(None, [self._returned, *self._loans.values()]):
                closing.callback(loan.desktop.close)


def _agree(_question: str) -> bool:
    return True


def _clear(loan: _Loan) -> bool:
    """Ends the test's apps, and returns whether the next test would find the desktop empty."""
    try:
        for app in loan.apps:
            if app.output(timeout=_QUIT_SECONDS).status is None:
                app.quit(force=True, confirm=False, timeout=_QUIT_SECONDS)
        return not loan.desktop.apps(timeout=_QUIT_SECONDS)
    except Error:
        return False
