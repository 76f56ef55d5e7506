//! Enters rows into a real app while the run is killed again and again. The tests do a few rows, and
//! `cargo xtask soak rows` does thousands.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use crate::{App, Reply, TestDesktop, eventually, memory};

pub const FLOW: &str = r#"version: 1
window: {app: erp, title: Orders}
steps:
  - {tool: set, target: textbox "Customer", value: "${customer}"}
  - {tool: set, target: textbox "Amount", value: "${amount}"}
  - {tool: click, target: button "Submit", expect: "text[name^=Receipt]"}
  - {tool: read, target: "text[name^=Receipt]", into: receipt}
on_error:
  - {tool: click, window: {app: erp}, target: dialog button "OK", if: dialog "Error"}
"#;
const RUN: [&str; 7] =
    ["run", "enter.yaml", "--each", "orders.csv", "--out", "results.csv", "--keep-going"];
/// Every so many rows, one has an amount that the app refuses.
const REFUSED_EVERY: usize = 17;
/// A kill comes this long after a row has ended at most, which is longer than a row takes.
const MAX_KILL_DELAY_MS: u64 = 400;

pub struct RowsJob {
    app: App,
    pub desk: TestDesktop,
    rows: usize,
}

/// How the rows have ended.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub done: usize,
    pub rejected: usize,
    pub in_doubt: usize,
    /// Those of the rows in doubt that the app has.
    pub in_doubt_and_taken: usize,
}

impl RowsJob {
    pub fn start(rows: usize, flow: &str) -> Self {
        let desk = TestDesktop::start();
        let app = desk.python("qt_erp.py", &[]);
        let amount = |number: usize| {
            if number.is_multiple_of(REFUSED_EVERY) {
                "many".to_owned()
            } else {
                format!("{number:04}")
            }
        };
        let lines: String =
            (1..=rows).map(|number| format!("Zoë {number},{}\n", amount(number))).collect();
        desk.write("orders.csv", &format!("Customer,Amount\n{lines}"));
        desk.write("enter.yaml", flow);
        Self { app, desk, rows }
    }

    /// Each row's cells up to its status. None of those has a comma.
    fn results(&self) -> Vec<Vec<String>> {
        let text =
            std::fs::read_to_string(self.desk.0.home().join("results.csv")).unwrap_or_default();
        text.lines()
            .skip(1)
            .map(|line| {
                line.split(',').take(4).map(|cell| cell.trim_matches('"').to_owned()).collect()
            })
            .collect()
    }

    fn rows_reached(&self) -> usize {
        self.results().iter().filter(|row| row[3] != "pending").count()
    }

    fn command(&self, more: &[&str]) -> std::process::Command {
        let resume = self.desk.0.home().join("results.csv").exists().then_some("--resume");
        let mut command = self.desk.a11y("", &[&RUN[..], more].concat());
        command.args(resume);
        command
    }

    /// Kills a run with SIGKILL at `kills` random points. Every other one goes through the daemon.
    pub fn kill_runs(&self, kills: usize, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut points: Vec<_> = (0..kills).map(|_| random.usize(1..self.rows - 2)).collect();
        points.sort_unstable();
        for (number, point) in points.into_iter().enumerate() {
            let mut command = self.command(if number % 2 == 0 { &["--no-daemon"] } else { &[] });
            let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            let first = self.rows_reached() + 1;
            for row in first..=point.max(first).min(self.rows) {
                eventually("the next row", || (self.rows_reached() >= row).then_some(()));
            }
            // This picks the moment of the kill, and waits for nothing.
            std::thread::sleep(Duration::from_millis(random.u64(..MAX_KILL_DELAY_MS)));
            run.kill().unwrap();
            run.wait().unwrap();
        }
    }

    pub fn finish(&self, more: &[&str]) -> Reply {
        Reply::of_command(&mut self.command(more))
    }

    /// Runs it in `count` shards, each twice, and joins their results in the order of the input.
    pub fn run_in_shards(&self, count: usize) {
        let mut shards = Vec::new();
        for number in 1..=count {
            let (shard, out) = (format!("{number}/{count}"), format!("results-{number}.csv"));
            for resume in [&[][..], &["--resume"]] {
                let arguments =
                    [&RUN[..5], &[&out, "--keep-going", "--shard", &shard], resume].concat();
                self.desk.cli("", &arguments).has(&format!("shard {shard} has"));
            }
            shards.push(std::fs::read_to_string(self.desk.0.home().join(out)).unwrap());
        }
        let line = |row: usize| shards[row % count].lines().nth(1 + row / count).unwrap();
        assert_eq!(shards.concat().lines().count(), self.rows + count);
        self.desk.write(
            "results.csv",
            &format!("\n{}", Vec::from_iter((0..self.rows).map(line)).join("\n")),
        );
    }

    /// Runs it to its end in one process, and returns the peak of that one's memory in MiB.
    pub fn peak_memory(&self) -> f64 {
        let mut mcp = self.desk.mcp();
        let arguments =
            serde_json::json!({"path": RUN[1], "each": RUN[3], "out": RUN[5], "keep_going": true});
        let call = mcp.begin("run", arguments);
        // A reply is awaited only so long, so this first follows the app's log.
        for row in (1..=self.rows).step_by(20) {
            eventually("more rows", || (self.app.line_count() >= row).then_some(()));
        }
        mcp.finish(call);
        memory(mcp.pid(), "VmHWM:")
    }

    /// Compares the results with the app's own log, and panics if a row is doubled, lost or misreported.
    pub fn audit(&self) -> Tally {
        // The app logs in order, so once it has logged this order, it has logged all the others.
        let last = serde_json::json!([
            {"tool": "click", "target": "dialog button", "if": "dialog"},
            {"tool": "set", "target": "'Customer'", "value": "last"},
            {"tool": "set", "target": "'Amount'", "value": "1"},
            {"tool": "click", "target": "'Submit'"},
        ]);
        self.desk
            .mcp()
            .call("run", serde_json::json!({"window": "erp", "steps": last}))
            .starts("1. ");
        let log = self.app.take_until("the last order", |line| line.starts_with("taken\tlast"));
        let mut taken = HashMap::new();
        for line in log.iter().filter_map(|line| line.strip_prefix("taken\t")) {
            let (customer, rest) = line.split_once('\t').unwrap();
            assert!(taken.insert(customer, rest).is_none(), "{customer} was entered twice");
        }
        let (results, mut tally) = (self.results(), Tally::default());
        assert_eq!(results.len(), self.rows);
        for (number, row) in (1..).zip(&results) {
            assert_eq!(row[0], format!("Zoë {number}"));
            match (&*row[3], taken.remove(&*row[0])) {
                ("done", Some(order)) if order == format!("{}\t{}", row[1], row[2]) => {
                    tally.done += 1
                }
                ("rejected", None) if row[1] == "many" => tally.rejected += 1,
                ("in_doubt", order) => {
                    tally.in_doubt += 1;
                    tally.in_doubt_and_taken += usize::from(order.is_some());
                }
                (_, order) => panic!("the results say {row:?}, and the app has {order:?}"),
            }
        }
        assert_eq!(taken.into_keys().collect::<Vec<_>>(), ["last"]);
        tally
    }
}
