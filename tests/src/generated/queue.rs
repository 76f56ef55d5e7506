//! Clicks records in a queue that keeps gaining new ones at the top.

use fastrand::Rng;
use serde_json::json;

use super::row_selector;
use super::scene::{Kind, Scene};
use super::stage::Stage;
use crate::Toolkit;

/// The widgets that show the queue. A tree view or a table inserts a row, while a page's table and
/// Qt's cards keep their widgets and refill them.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Rows(Toolkit, usize),
    Cards(Toolkit, usize),
}

#[derive(Debug, Default)]
pub struct QueueTally {
    /// The right record was hit, and the reply was a success.
    pub hits: usize,
    /// The right record was hit, and the reply was an error.
    pub hits_reported_as_errors: usize,
    pub refused: usize,
    /// Another record was hit.
    pub misses: usize,
    /// The replies that failed to report a miss, or that claimed success when nothing was hit.
    pub unreported: Vec<String>,
}

impl Queue {
    pub fn click(self, interval_ms: u64, clicks: usize) -> QueueTally {
        let (toolkit, count, kind) = match self {
            Self::Rows(toolkit, count) => (toolkit, count, Kind::List),
            Self::Cards(toolkit, count) => (toolkit, count, Kind::Cards),
        };
        let records = (0..count).rev().map(|number| format!("Ticket {}", 1000 + number)).collect();
        let (mut stage, mut rng) = (Stage::new(toolkit), Rng::with_seed(interval_ms));
        stage.show(&Scene { kind, records, verb: "Approve", fields: Vec::new() }, true);
        // The caller reads the queue, which then moves on before the first click.
        stage.mcp.tree();
        stage.command(&json!({"tick_ms": interval_ms}));
        let next = format!("'Ticket {}'", 1000 + count);
        stage.mcp.call("wait", json!({"target": next, "timeout_ms": 60_000})).starts("present");
        let (mut tally, mut last) = (QueueTally::default(), String::new());
        for _ in 0..clicks {
            let first = stage.report()["first"].as_str().unwrap()["Ticket ".len()..]
                .parse::<usize>()
                .unwrap();
            let pick = || format!("Ticket {}", first - rng.usize(..3));
            last = std::iter::repeat_with(pick).find(|record| *record != last).unwrap();
            let reply = stage.mcp.click(&match kind {
                Kind::List => row_selector(&last),
                _ => format!("group '{last}' button"),
            });
            let log = stage.report()["log"].take();
            let log = log.as_array().unwrap();
            let is_miss = log.iter().any(|entry| entry[1] != last);
            let reports_doubt = ["error in_doubt", "error mismatch"]
                .iter()
                .any(|code| reply.text.starts_with(code));
            *match (is_miss, log.is_empty(), reply.is_error) {
                (true, ..) => &mut tally.misses,
                (false, true, _) => &mut tally.refused,
                (false, false, true) => &mut tally.hits_reported_as_errors,
                (false, false, false) => &mut tally.hits,
            } += 1;
            let claims_success =
                reply.text.starts_with("verified") && !reply.text.contains("nothing was sent");
            if (is_miss && !reports_doubt) || (log.is_empty() && claims_success) {
                tally.unreported.push(format!("{last}: {log:?}\n{}", reply.text));
            }
        }
        tally
    }
}
