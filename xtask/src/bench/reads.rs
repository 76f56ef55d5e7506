//! Times `tree` and `find` for each server on each window.

use std::time::Duration;

use a11y_tests::TestDesktop;
use anyhow::Result;

use super::contender::{Contender, Kind, Query};
use super::report::{Metric, Row, table, time_figure, truncation_mark};
use super::windows::{WINDOWS, Window};
use super::{Options, median, repeat};

/// The most warm calls of one kind in one start.
const WARM_CALLS: usize = 11;

/// The calls of one kind that a server has answered on a window.
#[derive(Default)]
struct Samples {
    times: Vec<Duration>,
    /// The length of the last reply's text.
    bytes: usize,
    /// Whether the last reply contained everything that was asked for.
    is_complete: bool,
}

impl Samples {
    fn figure(&self) -> Option<(f64, String)> {
        time_figure(median(self.times.clone()), self.is_complete)
    }
}

#[derive(Default)]
struct Reads {
    first: Samples,
    tree: Samples,
    find: Samples,
    /// The tree with its limits raised. It is asked for only if the usual one is incomplete.
    whole: Samples,
}

/// Lets `visit` add to each server's results on each window. a11y has a turn before each peer's, so
/// that any drift in the machine's speed affects both. Every turn is to start an app of its own,
/// because one server's reads fill the app's caches for the next.
fn take_turns<T: Default>(
    contenders: &[Contender],
    options: &Options,
    visit: impl Fn(&Window, &Contender, &mut T) -> Result<()>,
) -> Result<Vec<Row<T>>> {
    let mut turns: Vec<_> = (1..contenders.len()).flat_map(|peer| [0, peer]).collect();
    turns.extend(turns.is_empty().then_some(0));
    let row = |window: &Window| {
        eprintln!("{}", window.name);
        let mut results: Vec<_> = contenders.iter().map(|_| T::default()).collect();
        for turn in turns.repeat(options.starts.get()) {
            visit(window, &contenders[turn], &mut results[turn])?;
        }
        Ok((window.name, results))
    };
    WINDOWS.iter().filter(|window| options.wants(window.name)).map(row).collect()
}

/// Starts a server and an app that nothing has read. The returned function makes a query up to the
/// given number of times.
fn start<'a>(
    desk: &TestDesktop,
    window: &'a Window,
    contender: &'a Contender,
) -> impl FnMut(Query, usize, &mut Samples) -> Result<()> + use<'a> {
    let (mut mcp, app) = (contender.start(desk, None), window.open(desk));
    move |query, most, samples| {
        let times = repeat(most, || {
            let reply = contender.ask(&mut mcp, app.pid(), query)?;
            samples.bytes = reply.text.len();
            samples.is_complete = window.is_complete(&reply, query);
            Ok(reply.took)
        })?;
        samples.times.extend(times);
        Ok(())
    }
}

pub(super) fn measure(
    desk: &TestDesktop,
    contenders: &[Contender],
    options: &Options,
) -> Result<()> {
    let rows = take_turns(contenders, options, |window, contender, reads: &mut Reads| {
        let mut sample = start(desk, window, contender);
        sample(Query::Tree, 1, &mut reads.first)?;
        sample(Query::Tree, WARM_CALLS, &mut reads.tree)?;
        sample(Query::Find(window.button), WARM_CALLS, &mut reads.find)?;
        // The usual query to xa11y has its only limit raised already.
        if !reads.tree.is_complete && contender.kind != Kind::Xa11y {
            sample(Query::WholeTree, WARM_CALLS, &mut reads.whole)?;
        }
        Ok(())
    })?;
    let times = |title: &str, samples: fn(&Reads) -> Option<&Samples>| {
        table(title, contenders, &rows, Metric::Time, |reads| samples(reads)?.figure());
    };
    times("`tree`, warm, ms", |reads| Some(&reads.tree));
    times("`tree`, first read, ms", |reads| Some(&reads.first));
    times("`tree`, complete, warm, ms", |reads| {
        [&reads.tree, &reads.whole].into_iter().find(|samples| samples.is_complete)
    });
    times("`find`, warm, ms", |reads| Some(&reads.find));
    table("`tree`, bytes", contenders, &rows, Metric::Size, |Reads { tree, .. }| {
        Some((tree.bytes as f64, format!("{}{}", tree.bytes, truncation_mark(tree.is_complete))))
    });
    Ok(())
}

pub(super) fn first_finds(
    desk: &TestDesktop,
    contenders: &[Contender],
    options: &Options,
) -> Result<()> {
    let rows = take_turns(contenders, options, |window, contender, samples| {
        start(desk, window, contender)(Query::Find(window.button), 1, samples)
    })?;
    table("`find`, first read, ms", contenders, &rows, Metric::Time, Samples::figure);
    Ok(())
}
