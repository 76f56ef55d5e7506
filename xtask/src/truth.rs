//! `cargo xtask truth`: checks that replies are accurate on generated apps that keep changing.

use a11y_tests::Toolkit;
use a11y_tests::generated::{self, Queue, QueueTally, Tally};
use anyhow::{Result, ensure};
use xshell::Shell;

use crate::setup;

const TOOLKITS: [Toolkit; 5] =
    [Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt5, Toolkit::Qt6, Toolkit::Chromium];
const QUEUES: [Queue; 4] = [
    Queue::Rows(Toolkit::Gtk3, 500),
    Queue::Rows(Toolkit::Qt6, 500),
    Queue::Rows(Toolkit::Chromium, 500),
    Queue::Cards(Toolkit::Qt6, 10),
];

#[derive(clap::Subcommand)]
pub(crate) enum Trial {
    /// Act on forms, cards, panes, dialogs and lists, in five toolkits at once
    Scenes {
        #[arg(default_value_t = 20_000)]
        actions: usize,
        #[arg(long, default_value_t = 2)]
        seed: u64,
    },
    /// Click in queues that gain a row every so many milliseconds
    Queues {
        #[arg(default_values_t = [3000, 300])]
        intervals: Vec<u64>,
        #[arg(long, default_value_t = 100)]
        clicks: usize,
    },
}

pub(crate) fn run(shell: &Shell, trial: &Trial) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS])?;
    setup::browser(shell)?;
    match trial {
        Trial::Scenes { actions, seed } => scenes(*actions, *seed),
        Trial::Queues { intervals, clicks } => queues(intervals, *clicks),
    }
}

/// Runs all the items in parallel, since each has its own desktop and spends most of its time
/// waiting.
fn in_parallel<T: Copy + Send, R: Send>(all: &[T], work: impl Fn(T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = all.iter().map(|&each| scope.spawn(move || work(each))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn scenes(actions: usize, seed: u64) -> Result<()> {
    let each = actions.div_ceil(TOOLKITS.len());
    let tallies =
        in_parallel(&TOOLKITS, |toolkit| generated::run(toolkit, seed * 10 + toolkit as u64, each));
    for (toolkit, tally) in TOOLKITS.iter().zip(&tallies) {
        tally.faults.iter().for_each(|fault| println!("{toolkit:?}, {fault}\n"));
    }
    println!(
        "| toolkit | actions | `verified` | false successes | wrong targets | refused after a change | refused with no change |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (toolkit, tally) in TOOLKITS.iter().zip(&tallies) {
        let Tally { actions, verified, false_successes, wrong_targets, .. } = tally;
        println!(
            "| {toolkit:?} | {actions} | {verified} | {false_successes} | {wrong_targets} | {} of {} | {} of {} |",
            tally.refused_after_change,
            tally.after_change,
            tally.refused_unchanged,
            tally.on_unchanged
        );
    }
    ensure!(tallies.iter().all(Tally::passes), "a reply was false, or too many were refusals");
    Ok(())
}

fn queues(intervals: &[u64], clicks: usize) -> Result<()> {
    println!(
        "| queue | interval | hit | hit, but reported as an error | refused | hit another | of those, not reported |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut passes = true;
    for &interval in intervals {
        for (queue, tally) in
            QUEUES.iter().zip(in_parallel(&QUEUES, |queue| queue.click(interval, clicks)))
        {
            let QueueTally { hits, hits_reported_as_errors, refused, misses, unreported } = tally;
            println!(
                "| {queue:?} | {interval} ms | {hits} | {hits_reported_as_errors} | {refused} | {misses} | {} |",
                unreported.len()
            );
            unreported.iter().for_each(|reply| println!("{reply}\n"));
            passes &= unreported.is_empty()
                && if interval < 3000 { misses * 10 < clicks } else { misses == 0 };
        }
    }
    ensure!(passes, "too many clicks hit another record, or one did so unreported");
    Ok(())
}
