"""Mousepad, judged by the files that it saves."""

import re

import pytest
from a11y_desktop import expect

UNSAVED = re.compile(r"^\*")


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "note.txt"
    path.write_text("milk\nbread\n")
    return path


@pytest.fixture
def editor(desktop, note, tmp_path):
    # On a busy machine, Mousepad takes its own save for another program's, and warns of it.
    settings = tmp_path / "config/glib-2.0/settings/keyfile"
    settings.parent.mkdir(parents=True)
    settings.write_text("[org/xfce/mousepad/preferences/file]\nmonitor-changes=false\n")
    env = {"GSETTINGS_BACKEND": "keyfile", "XDG_CONFIG_HOME": tmp_path / "config"}
    return desktop.open("mousepad", [note], env=env)


def save(editor):
    expect(editor).to_have_name(UNSAVED)
    editor.key("Cmd+S")
    expect(editor).not_to_have_name(UNSAVED)


def test_set_text_is_saved(editor, note):
    editor.locator("textbox").set("Grüße\nПривет, 世界\n")
    save(editor)
    assert note.read_text(encoding="utf-8") == "Grüße\nПривет, 世界\n"


def test_typing_replaces_the_selection(editor, note):
    editor.locator("textbox").select_text("bread")
    editor.type_text("rye")
    save(editor)
    assert note.read_text() == "milk\nrye\n"


def test_a_menu_pastes_the_clipboard(desktop, editor, note):
    desktop.set_clipboard("eggs\n")
    editor.locator("textbox").key("Cmd+End")
    editor.menu("Edit > Paste")
    save(editor)
    assert note.read_text() == "milk\nbread\neggs\n"


def test_save_as_goes_through_the_file_dialog(editor, note):
    copy = note.with_name("a copy.txt")
    editor.menu("File > Save As")
    editor.choose_file(copy)
    expect(editor).to_have_name(re.compile("a copy"))
    assert copy.read_text() == note.read_text()


def test_a_forced_quit_saves_nothing(editor, note):
    editor.locator("textbox").set("lost")
    editor.quit(force=True)
    assert editor.output().status is not None
    assert note.read_text() == "milk\nbread\n"
