#!/usr/bin/python3
"""A list of expenses in Qt 6. `expenses.py FILE` saves it in FILE, a line each."""

import sys
from pathlib import Path

from PyQt6 import QtWidgets

CATEGORIES = ["Food", "Travel", "Office"]


class Expenses(QtWidgets.QWidget):
    def __init__(self, path):
        super().__init__(windowTitle="Expenses")
        self.resize(420, 480)
        self.path = path
        self.expenses = {}  # Each row of the list, and its fields.

        self.description = QtWidgets.QLineEdit()
        self.amount = QtWidgets.QDoubleSpinBox(maximum=10_000)
        self.category = QtWidgets.QComboBox()
        self.category.addItems(CATEGORIES)
        self.receipt = QtWidgets.QCheckBox("Has a receipt")
        add = QtWidgets.QPushButton("Add", enabled=False)
        self.list = QtWidgets.QWidget()
        self.list.setLayout(QtWidgets.QVBoxLayout())
        self.total = QtWidgets.QLabel("Total: 0.00")
        save = QtWidgets.QPushButton("Save")
        self.status = QtWidgets.QLabel("Not saved")

        # A form layout makes each label the buddy of its field, which names the field.
        form = QtWidgets.QFormLayout()
        form.addRow("Description", self.description)
        form.addRow("Amount", self.amount)
        form.addRow("Category", self.category)
        page = QtWidgets.QVBoxLayout(self)
        page.addLayout(form)
        page.addWidget(self.receipt)
        page.addWidget(add)
        page.addWidget(self.list)
        page.addStretch()
        for widget in (self.total, save, self.status):
            page.addWidget(widget)

        self.description.textChanged.connect(lambda text: add.setEnabled(text != ""))
        self.description.returnPressed.connect(self.add)
        add.clicked.connect(self.add)
        save.clicked.connect(self.save)

    def add(self):
        description, amount = self.description.text(), self.amount.value()
        if not description:
            return
        icon = self.style().standardIcon(QtWidgets.QStyle.StandardPixmap.SP_TrashIcon)
        # A button that shows only an icon has no name until it is given one.
        remove = QtWidgets.QPushButton(icon=icon, accessibleName=f"Remove {description}")
        row = QtWidgets.QWidget()
        line = QtWidgets.QHBoxLayout(row)
        line.addWidget(QtWidgets.QLabel(f"{description}: {amount:.2f}"), stretch=1)
        line.addWidget(remove)
        remove.clicked.connect(lambda: self.remove(row))
        self.list.layout().addWidget(row)
        category = self.category.currentText()
        self.expenses[row] = (description, amount, category, self.receipt.isChecked())
        self.description.clear()
        self.show_change()

    def remove(self, row):
        del self.expenses[row]
        row.deleteLater()
        self.show_change()

    def show_change(self):
        total = sum(amount for _, amount, _, _ in self.expenses.values())
        self.total.setText(f"Total: {total:.2f}")
        self.status.setText("Not saved")

    def save(self):
        lines = [
            f"{description}\t{amount:.2f}\t{category}\t{'yes' if receipt else 'no'}\n"
            for description, amount, category, receipt in self.expenses.values()
        ]
        try:
            self.path.write_text("".join(lines), encoding="utf-8")
        except OSError as error:
            print(f"cannot save: {error}", file=sys.stderr)
            self.status.setText("Could not save")
        else:
            self.status.setText("Saved")


if __name__ == "__main__":
    app = QtWidgets.QApplication(["expenses"])
    window = Expenses(Path(sys.argv[1] if len(sys.argv) > 1 else "expenses.tsv"))
    window.show()
    sys.exit(app.exec())
