//! A short run of the checks that `cargo xtask truth` runs at length.

use a11y_tests::Toolkit;
use a11y_tests::generated::{self, Queue};

use crate::on_every_toolkit;

on_every_toolkit!(replies_are_true_of_apps_that_change);

fn replies_are_true_of_apps_that_change(toolkit: Toolkit) {
    let tally = generated::run(toolkit, 1, 56);
    assert!(tally.passes(), "{}", tally.faults.join("\n\n"));
    assert!(tally.verified > 0 && tally.refused_after_change > 0, "{tally:?}");
}

#[test]
fn a_row_of_a_moving_queue_is_hit_by_its_identity() {
    let tally = Queue::Rows(Toolkit::Gtk3, 500).click(300, 12);
    assert!(tally.unreported.is_empty() && tally.hits > 0, "{tally:#?}");
}

#[test]
fn a_click_that_may_have_hit_a_refilled_card_says_so() {
    for toolkit in [Toolkit::Qt6, Toolkit::Chromium] {
        let tally = Queue::Cards(toolkit, 8).click(700, 8);
        assert!(
            tally.unreported.is_empty() && tally.hits + tally.hits_reported_as_errors > 0,
            "{tally:#?}"
        );
    }
}
