"""GNOME Calculator, judged by the file in which it keeps its variables."""

import pytest
from a11y_desktop import expect


@pytest.fixture
def calculator(desktop, tmp_path):
    # The calculator would otherwise download exchange rates.
    settings = tmp_path / "config/glib-2.0/settings/keyfile"
    settings.parent.mkdir(parents=True)
    settings.write_text("[org/gnome/calculator]\nrefresh-interval=0\n")
    env = {
        "GSETTINGS_BACKEND": "keyfile",
        "XDG_CONFIG_HOME": tmp_path / "config",
        "XDG_DATA_HOME": tmp_path,
    }
    return desktop.open("gnome-calculator", env=env)


@pytest.fixture
def entry(calculator):
    return calculator.locator("textbox[editable]")


@pytest.fixture
def variables(tmp_path):
    def variables():
        lines = (tmp_path / "gnome-calculator/registers").read_text().splitlines()
        return dict(line.split("=") for line in lines)

    return variables


def test_a_sum_is_typed(entry, variables):
    entry.type_text("total=12+30")
    entry.key("Enter")
    expect(entry).to_have_value("42")
    assert variables()["total"] == "4.2×10¹"


def test_a_product_is_clicked(calculator, entry, variables):
    entry.type_text("area=")
    for key in "6×7=":
        calculator.get_by_role("button", name=key).click()
    expect(entry).to_have_value("42")
    assert variables()["area"] == "4.2×10¹"


def test_a_flow_runs_with_a_parameter(desktop, calculator, entry, variables):
    steps = [
        {"tool": "type", "target": entry.selector, "text": "half=${whole}÷2"},
        {"tool": "key", "keys": "Enter"},
    ]
    desktop.run(steps, params={"whole": 90}, window=calculator)
    expect(entry).to_have_value("45")
    assert variables()["half"] == "4.5×10¹"
