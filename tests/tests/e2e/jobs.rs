//! Whole jobs, each within its number of calls.

use a11y_tests::{Browser, Cost, Desk, Mcp, Toolkit, jobs};

use crate::{for_each, on_gtk_and_qt};

fn within(calls: usize, job: impl Fn(&Desk, &mut Mcp) -> Cost) -> Cost {
    let desk = Desk::start();
    let cost = job(&desk, &mut desk.mcp());
    assert!(cost.calls <= calls, "{cost:?}");
    cost
}

#[test]
fn mousepad_saves_over_a_file() {
    within(5, jobs::mousepad_save_as);
}

#[test]
fn calc_takes_an_invoice() {
    within(6, jobs::calc_invoice);
}

#[test]
fn calc_changes_a_cell_near_row_10000() {
    within(5, jobs::calc_last_rows);
}

#[test]
fn writer_makes_a_sentence_bold() {
    within(6, jobs::writer_bold);
}

for_each!(Browser [chromium Chromium, firefox Firefox, webkit WebKit]: a_form_is_submitted);

fn a_form_is_submitted(browser: Browser) {
    assert!(within(3, |desk, mcp| jobs::web_form(desk, mcp, browser)).bytes <= 20_000);
}

on_gtk_and_qt!(row_43210_is_selected);

fn row_43210_is_selected(toolkit: Toolkit) {
    within(4, |desk, mcp| jobs::far_row(desk, mcp, toolkit));
}
