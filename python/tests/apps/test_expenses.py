"""The example app in each toolkit, judged by the file that it saves."""

from pathlib import Path

import pytest
from a11y_desktop import DisabledError, expect

EXAMPLES = Path(__file__).parents[3] / "examples"
PROGRAMS = {
    "gtk": EXAMPLES / "gtk/expenses.py",
    "qt": EXAMPLES / "qt/expenses.py",
    "egui": EXAMPLES / "egui/target/debug/expenses",
}


@pytest.fixture(params=PROGRAMS)
def app(request, desktop, tmp_path):
    return desktop.open(PROGRAMS[request.param], cwd=tmp_path)


@pytest.fixture
def save(app, tmp_path):
    def save():
        app.locator('button "Save"').click()
        expect(app.locator('text "Saved"')).to_be_visible()
        text = (tmp_path / "expenses.tsv").read_text(encoding="utf-8")
        return [line.split("\t") for line in text.splitlines()]

    return save


def add(app, description):
    app.locator('textbox "Description"').set(description)
    app.locator('button "Add"').click()


def test_every_field_reaches_the_app(app, save):
    app.locator('spinbutton "Amount"').set(1234.56)
    app.locator('combobox "Category"').set("Office")
    app.locator('checkbox "Has a receipt"').set(True)
    add(app, "Desk")
    assert save() == [["Desk", "1234.56", "Office", "yes"]]


def test_typed_text_is_submitted_with_enter(app, save):
    app.locator('textbox "Description"').type_text("Zoë's café")
    app.key("Enter")
    expect(app.locator('textbox "Description"')).to_have_value("")
    assert save() == [["Zoë's café", "0.00", "Food", "no"]]


def test_only_the_named_row_is_removed(app, save):
    add(app, '27" screen')
    add(app, "Stamps")
    app.get_by_role("button", name='Remove 27" screen').click()
    expect(app.locator("button[name^=Remove]")).to_have_count(1)
    assert [row[0] for row in save()] == ["Stamps"]


def test_a_disabled_button_is_refused_and_the_app_quits_cleanly(app, save):
    with pytest.raises(DisabledError):
        app.locator('button "Add"').click(timeout=0.2)
    assert save() == []
    app.quit()
    assert app.output().status == "exit status: 0"
