"""Tests that only open a small app. They run only when `cargo xtask repeat` times them."""

from pathlib import Path

import pytest

APP = Path(__file__).parents[3] / "examples/qt/expenses.py"


@pytest.mark.parametrize("_", range(11))
def test_opens(desktop, _):
    desktop.open("/usr/bin/python3", [APP])
