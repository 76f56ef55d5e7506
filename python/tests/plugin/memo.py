#!/usr/bin/python3
"""A small app for the plug-in's tests. It prints what is done to it."""

import os
import sys
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402


def say(*words):
    print(*words, flush=True)


def crash():
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(3)


def tick():
    status.set_label(str(time.monotonic()))
    return True


def finish_later():
    status.set_label("Working")
    GLib.timeout_add(700, status.set_label, "Done")


GLib.set_prgname("memo")
window, box = Gtk.Window(title="Memo"), Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
note, status = Gtk.Entry(placeholder_text="Note"), Gtk.Label(label="Prêt")
note.connect("changed", lambda _: say("note", note.get_text()))
box.add(note)
for name, work in {"Delete": lambda: say("deleted"), "Crash": crash, "Work": finish_later}.items():
    button = Gtk.Button(label=name)
    button.connect("clicked", lambda _, work=work: work())
    box.add(button)
box.add(status)
if "clock" in sys.argv:
    GLib.timeout_add(900, tick)
if "canvas" in sys.argv:
    box.add(Gtk.DrawingArea(width_request=600, height_request=600))
window.add(box)
window.show_all()
say("variables", *(os.environ.get(name) for name in ("FIRST", "SECOND", "THIRD")))
Gtk.main()
