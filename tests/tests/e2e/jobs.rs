//! Runs each complete job within a limit on its calls, and then again as a saved flow.

use a11y_tests::{Browser, Cost, Job, Toolkit};

use crate::{for_each, on_gtk_and_qt};

fn run_within_calls(calls: usize, job: Job) -> Cost {
    let (cost, flow) = job.record();
    assert!(cost.calls <= calls, "{cost:?}");
    job.replay(&flow, 0);
    cost
}

#[test]
fn mousepad_saves_over_a_file() {
    run_within_calls(5, Job::Mousepad);
}

#[test]
fn calc_takes_an_invoice() {
    run_within_calls(6, Job::CalcInvoice);
}

#[test]
fn calc_changes_a_cell_near_row_10000() {
    run_within_calls(5, Job::CalcLastRows);
}

#[test]
fn writer_makes_a_sentence_bold() {
    run_within_calls(6, Job::WriterBold);
}

#[test]
fn office_imports_sorts_filters_and_formats_a_csv() {
    run_within_calls(14, Job::CalcImport);
}

#[test]
fn office_exports_a_letter_with_a_list_and_a_table() {
    run_within_calls(12, Job::WriterLetter);
}

#[test]
fn office_makes_three_slides() {
    run_within_calls(12, Job::ImpressSlides);
}

#[test]
fn office_takes_the_figures_of_a_pdf() {
    run_within_calls(7, Job::PdfToCalc);
}

#[test]
fn swing_saves_an_order() {
    run_within_calls(8, Job::SwingOrder);
}

for_each!(Browser [chromium Chromium, firefox Firefox, webkit WebKit]: a_form_is_submitted);

fn a_form_is_submitted(browser: Browser) {
    assert!(run_within_calls(3, Job::WebForm(browser)).bytes <= 20_000);
}

on_gtk_and_qt!(row_43210_is_selected);

fn row_43210_is_selected(toolkit: Toolkit) {
    run_within_calls(4, Job::FarRow(toolkit));
}

#[test]
fn mousepad_takes_keys_after_its_dialogs() {
    let desk = a11y_tests::TestDesktop::start();
    let mut mcp = desk.mcp();
    Job::Mousepad.run(&desk, &mut mcp);
    mcp.call("type", serde_json::json!({"text": "!", "target": "textbox"})).starts("verified: ");
}
