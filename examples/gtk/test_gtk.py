from pathlib import Path

from a11y_desktop import expect

APP = Path(__file__).with_name("expenses.py")


def test_an_expense_is_saved(desktop, tmp_path):
    saved = tmp_path / "expenses.tsv"
    app = desktop.open(APP, args=[saved])
    app.locator('textbox "Description"').set("Taxi")
    app.locator('spinbutton "Amount"').set(12.5)
    app.locator('combobox "Category"').set("Travel")
    app.locator('checkbox "Has a receipt"').set(True)
    app.locator('button "Add"').click()
    app.locator('button "Save"').click()
    expect(app.locator('text "Saved"')).to_be_visible()
    assert saved.read_text() == "Taxi\t12.50\tTravel\tyes\n"
