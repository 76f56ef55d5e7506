"""Text and values that could be taken for something else."""

import datetime
import json
import pickle
import random
import re

import a11y_desktop as a11y
import pytest
from a11y_desktop import quote
from a11y_desktop._values import block_text, value_text
from client_support import log_of, logs

PIECES = [*"\"'\\“”‘’()[],:>/*=$ \n\t\r\b\f\x01\x7f\u2028é😀", "\\u0041", "\\n", "e7", "b", "-"]


def test_any_text_can_be_quoted(start, tmp_path):
    chance = random.Random(1)
    names = [f"{n}x{''.join(chance.choices(PIECES, k=8))}x" for n in range(30)]
    (tmp_path / "names.json").write_text(json.dumps(names))
    app = start("qt_orders.py", "--names", tmp_path / "names.json")
    buttons = app.locator("button")
    for name in names:
        assert json.loads(quote(name)) == name
        for locator in [app.get_by_role("button", name=name), buttons.filter(has_text=name)]:
            assert [match.name for match in locator.first.find().matches] == [name]
        pattern = re.compile("".join(c if c == "/" else f"\\U{ord(c):08x}" for c in name))
        assert app.get_by_role("button", name=pattern).count() == 1
    assert app.get_by_name("a\0b").count() == 0


def test_any_name_can_be_in_a_menu_path(start, tmp_path):
    names = ['a > b "c"', "C:\\new\\", "“x” → y", "two\nlines", "C--", "C"]
    (tmp_path / "names.json").write_text(json.dumps(names))
    app = start("qt_orders.py", "--names", tmp_path / "names.json")
    for number, name in enumerate(names):
        app.menu(["Names", name])
        logs(app, f"item {number}")


def test_what_is_blank_or_malformed_is_refused_and_nothing_is_sent(start, private):
    app = start("tally.py", "tally")
    field, before = app.locator("textbox"), log_of(app)
    for call in [
        lambda: private.window(" "),
        lambda: private.window(),
        lambda: private.window(title=""),
        lambda: private.window("tally", pid=1),
        lambda: app.locator(""),
        lambda: app.get_by_role("button, textbox"),
        lambda: field.locator("\n"),
        lambda: field.filter(has_text=""),
        lambda: field.read_range(""),
        lambda: field.wait_for_text(""),
        lambda: field.click(expect=""),
        lambda: field.click(timeout=-1),
        lambda: field.click(timeout=float("nan")),
        lambda: field.type_text("a\ud800\n"),
        lambda: field.type_text("a" * (17 << 20)),
        lambda: field.set(float("inf")),
        lambda: field.set(datetime.time(1, tzinfo=datetime.timezone.utc)),
        lambda: field.set_cells("A1", [["a\tb"]]),
        lambda: field.set_cells("A1", [[]]),
        lambda: app.menu(["File", ""]),
        lambda: quote("\udfff"),
    ]:
        with pytest.raises(a11y.InvalidArgumentError):
            call()
    for call in [
        lambda: field.set(None),
        lambda: field.click(timout=1),
        lambda: field.click(modifiers="Ctrl"),
        lambda: field.click(confirm="yes"),
        lambda: field.set_cells("A1", ["row"]),
        lambda: private.open("mousepad", "notes.txt"),
        lambda: private.set_clipboard(None),
        lambda: a11y.Desktop(raed_only=True),
        lambda: a11y.expect("button"),
    ]:
        with pytest.raises(TypeError):
            call()
    assert log_of(app) == before and field.value() == ""


def test_values_are_written_as_fields_take_them():
    values = [
        False,
        3,
        2.0,
        1e-7,
        1e21,
        datetime.datetime(2027, 3, 9, 17, 30),
        datetime.time(1, 2, 3),
    ]
    assert list(map(value_text, values)) == [
        "false",
        "3",
        "2",
        "0.0000001",
        "1000000000000000000000",
        "2027-03-09 17:30",
        "01:02:03",
    ]
    assert block_text([["a", None], [None]]) == "a\t\n\n"


def test_every_code_has_an_exception_that_can_be_pickled():
    classes = {error.code: error for error in a11y.Error.__subclasses__()}
    assert set(classes) == set(a11y.Code)
    for error_class in classes.values():
        error = error_class("it failed", seen=["a"], recovery="retry", retryable=True, sent=True)
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), vars(copy)) == (error_class, vars(error))
        assert str(copy) == "it failed\na\nnext: retry"
