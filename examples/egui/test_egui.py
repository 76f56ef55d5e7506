from pathlib import Path

from a11y_desktop import expect

APP = Path(__file__).parent / "target/debug/expenses"


def test_a_failure_to_save_is_shown_and_logged(desktop, tmp_path):
    app = desktop.open(APP, args=[tmp_path / "no such folder/expenses.tsv"])
    app.get_by_role("button", name="Save").click()
    expect(app).to_contain_text("Could not save")
    assert "cannot save" in app.output().text
