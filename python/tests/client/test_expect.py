"""Assertions that retry."""

import re

import a11y_desktop as a11y
import pytest
from a11y_desktop import expect


def test_an_assertion_waits_for_the_app(start):
    app = start("qt_orders.py")
    app.locator('button "Later"').click()
    expect(app.locator('text "Done"')).to_be_visible(timeout=30)
    expect(app.locator('text "Idle"')).to_be_hidden()


def test_each_assertion_holds_exactly_when_its_opposite_fails(start):
    app = start("qt_form.py", "6")
    name, save = app.get_by_name("Full name"), app.get_by_name("Save")
    billing = app.get_by_name("Billing")
    outline = billing.snapshot().outline
    # Each has a subject, and arguments with which it holds and with which it does not.
    cases = [
        ("to_be_visible", (save,), (app.get_by_name("Missing"),)),
        ("to_be_hidden", (app.get_by_name("Missing"),), (save,)),
        ("to_be_enabled", (save,), (app.get_by_name("Delete"),)),
        ("to_be_disabled", (app.get_by_name("Delete"),), (save,)),
        ("to_be_checked", (app.get_by_name("Small"),), (app.get_by_name("Large"),)),
        ("to_be_selected", (app.locator('tab "General"'),), (app.locator('tab "Advanced"'),)),
        ("to_be_editable", (name,), (app.get_by_name("Serial"),)),
        ("to_be_focused", (name,), (save,)),
        ("to_have_state", (app.get_by_name("Serial"), "readonly"), (name, a11y.State.READONLY)),
        ("to_have_name", (app, "Contact"), (app, "Cont")),
        ("to_have_value", (name, "old"), (name, "")),
        ("to_have_value", (app.get_by_name("Age"), 0), (app.get_by_name("Age"), 1)),
        ("to_have_value", (name, re.compile("^OL", re.I)), (name, re.compile("^OL"))),
        ("to_have_text", (billing, billing.text()), (billing, "Ed")),
        ("to_contain_text", (app, "Not saved"), (app, "not SAVED")),
        ("to_have_count", (app.locator("radio"), 3), (app.locator("radio"), 0)),
        ("to_match_outline", (app, '\n    button "Save"\n    '), (app, 'button "Missing"')),
        ("to_have_outline", (billing, outline), (billing, outline.splitlines()[0])),
    ]
    for method, holds, fails in cases:
        for prefix, passing, failing in [("", holds, fails), ("not_", fails, holds)]:
            getattr(expect(passing[0]), prefix + method)(*passing[1:])
            with pytest.raises(a11y.AssertionFailedError):
                getattr(expect(failing[0]), prefix + method)(*failing[1:], timeout=0)
    expect(app).to_contain_text("not SAVED", ignore_case=True)


def test_a_failure_shows_what_was_seen_and_none_of_our_frames(start):
    name = start("contacts.py").get_by_name("Full name")
    with pytest.raises(AssertionError) as failure:
        expect(name, "after loading").to_have_value("new", timeout=0)
    assert str(failure.value).startswith("after loading: ")
    assert '"new"' in str(failure.value) and '"old"' in str(failure.value)
    assert [entry.path.name for entry in failure.traceback.filter(failure)] == ["test_expect.py"]
