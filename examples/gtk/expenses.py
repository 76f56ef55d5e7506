#!/usr/bin/python3
"""A list of expenses in GTK 4. `expenses.py FILE` saves it in FILE, a line each."""

import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk  # noqa: E402

CATEGORIES = ["Food", "Travel", "Office"]


class Expenses(Gtk.Window):
    def __init__(self, path):
        super().__init__(title="Expenses", default_width=420, default_height=480)
        self.path = path
        self.expenses = {}  # Each row of the list, and its fields.

        self.description = Gtk.Entry(hexpand=True)
        self.amount = Gtk.SpinButton.new_with_range(0, 10_000, 0.01)
        self.category = Gtk.DropDown.new_from_strings(CATEGORIES)
        self.receipt = Gtk.CheckButton(label="Has a receipt")
        add = Gtk.Button(label="Add", sensitive=False)
        self.list = Gtk.ListBox(selection_mode=Gtk.SelectionMode.NONE, vexpand=True)
        self.total = Gtk.Label(label="Total: 0.00", xalign=0)
        save = Gtk.Button(label="Save")
        self.status = Gtk.Label(label="Not saved", xalign=0)

        form = Gtk.Grid(row_spacing=6, column_spacing=12)
        fields = {"Description": self.description, "Amount": self.amount, "Category": self.category}
        for row, (name, field) in enumerate(fields.items()):
            # The label names the field that is its `mnemonic_widget`.
            form.attach(Gtk.Label(label=name, xalign=0, mnemonic_widget=field), 0, row, 1, 1)
            form.attach(field, 1, row, 1, 1)
        page = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=6)
        for widget in (form, self.receipt, add, self.list, self.total, save, self.status):
            page.append(widget)
        self.set_child(page)

        self.description.connect("changed", lambda entry: add.set_sensitive(entry.get_text() != ""))
        self.description.connect("activate", lambda _: self.add())
        add.connect("clicked", lambda _: self.add())
        save.connect("clicked", lambda _: self.save())

    def add(self):
        description, amount = self.description.get_text(), self.amount.get_value()
        if not description:
            return
        remove = Gtk.Button(icon_name="edit-delete-symbolic")
        # A button that shows only an icon has no name until it is given one.
        remove.update_property([Gtk.AccessibleProperty.LABEL], [f"Remove {description}"])
        line = Gtk.Box()
        line.append(Gtk.Label(label=f"{description}: {amount:.2f}", hexpand=True, xalign=0))
        line.append(remove)
        row = Gtk.ListBoxRow(child=line)
        remove.connect("clicked", lambda _: self.remove(row))
        self.list.append(row)
        category = CATEGORIES[self.category.get_selected()]
        self.expenses[row] = (description, amount, category, self.receipt.get_active())
        self.description.set_text("")
        self.show_change()

    def remove(self, row):
        del self.expenses[row]
        self.list.remove(row)
        self.show_change()

    def show_change(self):
        total = sum(amount for _, amount, _, _ in self.expenses.values())
        self.total.set_label(f"Total: {total:.2f}")
        self.status.set_label("Not saved")

    def save(self):
        lines = [
            f"{description}\t{amount:.2f}\t{category}\t{'yes' if receipt else 'no'}\n"
            for description, amount, category, receipt in self.expenses.values()
        ]
        try:
            self.path.write_text("".join(lines), encoding="utf-8")
        except OSError as error:
            print(f"cannot save: {error}", file=sys.stderr)
            self.status.set_label("Could not save")
        else:
            self.status.set_label("Saved")


if __name__ == "__main__":
    GLib.set_prgname("expenses")
    Gtk.init()
    loop = GLib.MainLoop()
    window = Expenses(Path(sys.argv[1] if len(sys.argv) > 1 else "expenses.tsv"))
    window.connect("close-request", lambda _: loop.quit())
    window.present()
    loop.run()
