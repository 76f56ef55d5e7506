from pathlib import Path

import pytest
from a11y_desktop import expect


@pytest.fixture
def app(desktop, tmp_path):
    return desktop.open(Path(__file__).with_name("expenses.py"), cwd=tmp_path)


def test_the_form_is_cleared_for_the_next_expense(app, outline_snapshot):
    app.locator('textbox "Description"').set("Lunch")
    expect(app.locator('button "Add"')).to_be_enabled()
    app.locator('textbox "Description"').key("Enter")
    outline_snapshot(app)
