//! Selects row 43,210 of the Qt table by screenshots and the pointer. No peer can reach it through
//! the tree: cua-driver leaves the table's rows out, and a search by the others runs out of time.

use serde_json::json;

use super::Peer;
use super::attempt::Attempt;

const APP: &str = "work";
const ROW: i64 = 43_210;
const ROWS: i64 = 50_000;
const ROWS_PER_NOTCH: i64 = 3;
/// The distance from either end of the scroll bar to the middle of its handle at that end.
const BAR_MARGIN: i64 = 28;

/// Takes a screenshot, and returns the numbers of the rows that it shows.
fn rows_in_view(peer: &dyn Peer, attempt: &mut Attempt) -> Vec<i64> {
    attempt.pause();
    peer.screenshot(attempt);
    let shown = attempt.observe(APP, "tree", json!({})).text;
    let number = |rest: &str| rest.split(' ').next()?.parse().ok();
    shown.split("| No. ").skip(1).filter_map(number).collect()
}

pub(super) fn select(peer: &dyn Peer, attempt: &mut Attempt) {
    attempt.step = "scrolling to the row";
    attempt.wait_until_idle();
    rows_in_view(peer, attempt);
    let [x, y, width, height] = attempt.bounds_of(APP, "table");
    let (bar, travel) = (x + width - 7, height - 2 * BAR_MARGIN);
    // In Qt, a middle click moves the handle of a scroll bar to the pointer.
    peer.click(attempt, [bar, y + BAR_MARGIN + travel * ROW / ROWS], "middle");
    let mut nudge = 1;
    loop {
        let rows = rows_in_view(peer, attempt);
        if rows.contains(&ROW) {
            break;
        }
        let distance = ROW - rows[rows.len() / 2];
        if !peer.scroll(attempt, [x + width / 2, y + height / 2], distance / ROWS_PER_NOTCH) {
            let beside_handle = if distance < 0 { y + BAR_MARGIN } else { y + height - BAR_MARGIN };
            // bad-ass-mcp takes 15 s for a click where the pointer is already.
            for _ in 0..(distance.abs() / rows.len() as i64).max(1) {
                nudge = -nudge;
                peer.click(attempt, [bar + nudge, beside_handle], "left");
            }
        }
    }
    attempt.step = "selecting the row";
    let cell = attempt.centre_of(APP, &format!("cell 'No. {ROW}'"));
    peer.click(attempt, cell, "left");
}
