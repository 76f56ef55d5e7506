//! Measures how a table's length affects the cost of reading it, and whether an app grows from
//! being read.

use std::time::{Duration, Instant};

use a11y_tests::Toolkit;
use anyhow::Result;

use super::contender::Contender;
use super::report::ms;
use super::subject::{Content, Subject};
use super::windows::Opening;
use super::{Options, median, processes, repeat};

const SHORT: usize = 100;
const LONG: usize = 50_000;
const APPS: [(&str, Content, usize); 5] = [
    ("GTK 3", Content::Table(Toolkit::Gtk3), LONG),
    ("GTK 4", Content::Table(Toolkit::Gtk4), LONG),
    ("Qt 6", Content::Table(Toolkit::Qt6), LONG),
    ("Chromium", Content::Page(Opening::AtStartup), SHORT),
    ("Calc", Content::Sheet, LONG),
];
const READS: usize = 50;
/// Calc holds an object for each cell that is read for 15 s. With this pause after each round, the
/// next one starts without them.
const PAUSE: Duration = Duration::from_secs(16);

/// An app that is read in rounds.
struct Rounds {
    name: &'static str,
    subject: Subject,
    /// The anonymous memory of the app's processes in MiB, at the start and after each round.
    memory: Vec<f64>,
    ended: Option<Instant>,
}

fn anonymous_memory(subject: &Subject) -> f64 {
    // A browser's helper process may end at any moment, and then has no such line.
    let of = |pid| a11y_tests::try_memory(pid, "RssAnon:");
    processes::group(subject.pid).into_iter().filter_map(of).sum()
}

impl Rounds {
    fn new(name: &'static str, subject: Subject) -> Self {
        Self { name, memory: vec![anonymous_memory(&subject)], subject, ended: None }
    }

    /// Does one round, and returns the median time of a read.
    fn read(&mut self) -> Duration {
        if let Some(ended) = self.ended {
            std::thread::sleep(PAUSE.saturating_sub(ended.elapsed()));
        }
        let times = (0..READS).map(|_| self.subject.tree().took).collect();
        self.memory.push(anonymous_memory(&self.subject));
        self.ended = Some(Instant::now());
        median(times)
    }
}

pub(super) fn measure(ours: &Contender, options: &Options) -> Result<()> {
    println!(
        "\n### Long tables\n\n| `tree` | 100 rows, ms | 50,000 rows, ms | ratio |\n|---|--:|--:|--:|"
    );
    let mut apps = Vec::new();
    for (name, content, rows) in APPS.into_iter().filter(|(name, ..)| options.wants(name)) {
        let mut app = Rounds::new(name, Subject::start(ours, content, rows)?);
        let long = app.read();
        apps.push(app);
        if rows == LONG {
            let mut subject = Subject::start(ours, content, SHORT)?;
            let short = median(repeat(READS, || Ok(subject.tree().took))?);
            println!(
                "| {name} | {} | {} | {:.1} |",
                ms(short),
                ms(long),
                long.div_duration_f64(short)
            );
        }
    }
    // The apps take turns, so that one's pause is spent on reading the others.
    for _ in 0..2 {
        apps.iter_mut().for_each(|app| _ = app.read());
    }
    println!("\n### An app's memory, over rounds of {READS} reads\n");
    println!(
        "| anonymous MiB | before | after the warm-up | after round 1 | after round 2 | KiB for each read of round 2 |"
    );
    println!("|---|{}", "--:|".repeat(5));
    for Rounds { name, memory, .. } in &apps {
        let cells: String = memory.iter().map(|size| format!(" {size:.1} |")).collect();
        println!("| {name} |{cells} {:.1} |", (memory[3] - memory[2]) * 1024.0 / READS as f64);
    }
    Ok(())
}
