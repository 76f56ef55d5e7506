"""Locators, trees and whole reads, on real apps."""

import dataclasses
import pickle
import re

import a11y_desktop as a11y
import pytest
from a11y_desktop import Role, State


def test_locators_chain_and_filter(start):
    app = start("qt_orders.py")
    orders = app.locator('group "Order"')
    assert orders.count() == 4
    texts = [one.text() for one in [orders.first, orders.nth(1), orders.nth(-2), orders.last]]
    assert texts == [f"INV-{number} Drop" for number in (1, 2, 3, 4)]
    assert not orders.nth(4).is_visible()
    assert orders.filter(has=app.get_by_text("inv-2")).locator("text").name() == "INV-2"
    assert orders.filter(has_not='"INV-2"', has_text="drop", state=State.ENABLED).count() == 3
    assert app.get_by_role("text", name=re.compile(r"^inv-[12]|a/b", re.I)).count() == 2
    # Neither a comma nor a string may bind to what is before it.
    assert app.locator('group "Order", window').nth(1).locator("text, button").count() == 2
    assert app.locator("group").locator('"Drop"').count() == 4
    with pytest.raises(a11y.AmbiguousError):
        orders.read()


def test_a_snapshot_is_a_tree(start, private):
    app = start("qt_form.py", "6")
    snapshot = app.snapshot(bounds=True)
    assert snapshot.complete and "[e" not in snapshot.outline
    (edit, _) = [node for node in snapshot.walk() if node.name == "Edit"]
    assert (edit.role, edit.parent.name) == (Role.BUTTON, "Billing")
    assert edit in edit.parent.children and edit.bounds.width > 0
    assert str(edit) in str(app.tree())
    assert pickle.loads(pickle.dumps(snapshot)) == snapshot
    with pytest.raises(dataclasses.FrozenInstanceError):
        edit.name = "Other"

    assert app.get_by_name("Full name").value() == "old"
    assert app.get_by_name("Age").read().max == 120
    assert not app.get_by_name("Subscribe").is_checked()
    assert not app.get_by_name("Delete").is_enabled()
    assert app.locator("table").table().headers == ("Id", "Customer")
    assert app.locator("cell").last.value() == "Grace"
    for read in [app.get_by_name("Password").value, app.get_by_name("Password").text]:
        with pytest.raises(a11y.UnsupportedError):
            read()

    (listed,) = [info for info in private.apps() if info.pid == app.pid]
    assert listed.windows[0].title == "Contact"
    assert private.window(app="contacts", title="Contact", pid=app.pid).tree().complete
    assert private.doctor().checks


def test_long_tables_and_texts_are_read_whole_or_not_at_all(start):
    app = start("gtk_work.py", "3", "600")
    table, story = app.locator("table"), app.locator("textbox[multiline]")
    assert table.rows() == [[f"No. {n}", f"Customer {n}"] for n in range(1, 601)]
    whole = "".join(f"Line {n} of the störy.\n" for n in range(1, 10_001))
    assert story.value() == whole and story.text() == whole
    assert not story.read().complete
    a11y.expect(story).to_contain_text(re.compile(r"^Line 10000 of", re.M))
    last, snapshot = "Line 10000", story.snapshot()
    assert not snapshot.complete
    for unprovable in [
        lambda: a11y.expect(story).not_to_contain_text(re.compile(r"\.\nLine"), timeout=0),
        lambda: a11y.expect(story).to_have_outline(snapshot.outline, timeout=0),
        lambda: a11y.expect(app.locator(f"textbox[value*='{last}']")).to_be_hidden(timeout=0),
        app.locator(f"textbox[value*='{last}']").count,
        story.filter(has_not_text=last).count,
    ]:
        with pytest.raises(a11y.Error):
            unprovable()
    assert table.search("Customer 250").places[0].range == "B250"
    for partial in [table.locator("row").count, table.locator("row").all, table.text]:
        with pytest.raises(a11y.Error):
            partial()


@pytest.mark.parametrize("padding", [0, 30_000])
def test_a_secret_in_a_text_is_masked_and_the_rest_is_kept(tmp_path, padding):
    secret, config = "Xk29fQ7mLp3Zw8Rt5Yb", tmp_path / "config.toml"
    config.write_text('[secrets.pw]\nenv = "PW"\napps = ["mousepad"]\n')
    letter = tmp_path / "letter.txt"
    letter.write_text(f"{secret} and the end" + "\nmore" * (padding // 5))
    with a11y.Desktop.private(config=config, env={"PW": secret}) as desktop:
        text = desktop.open("mousepad", [letter]).locator("textbox[multiline]").text()
    assert text == letter.read_text().replace(secret, "${secret:pw}")
