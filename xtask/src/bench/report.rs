//! Prints the results as Markdown tables.

use std::time::Duration;

use super::reads::{Measured, Timing};

/// A window and each server's results on it, with a11y first.
type Row = (&'static str, Vec<Measured>);

/// A time is compared with the best peer's as a speed-up, and a size as a percentage.
#[derive(Clone, Copy, PartialEq)]
enum Metric {
    Time,
    Size,
}

pub(super) fn ms(time: Duration) -> String {
    let ms = time.as_secs_f64() * 1000.0;
    if ms < 20.0 { format!("{ms:.1}") } else { format!("{ms:.0}") }
}

fn truncation_mark(timing: &Timing) -> &'static str {
    if timing.complete { "" } else { "\\*" }
}

/// Prints one figure per server, and how a11y compares with the best peer that has a figure.
fn table(
    title: &str,
    rows: &[Row],
    metric: Metric,
    figure: impl Fn(&Measured) -> Option<(f64, String)>,
) {
    let Some((_, servers)) = rows.first() else { return };
    let names: String = servers.iter().map(|server| format!(" {} |", server.kind.name())).collect();
    let last = if metric == Metric::Time { "times the fastest peer" } else { "of the least peer" };
    println!(
        "\n### {title}\n\n| window |{names} {last} |\n|---|{}",
        "--:|".repeat(servers.len() + 1)
    );
    let show = |ratio: f64| {
        if metric == Metric::Time {
            format!("{ratio:.1}")
        } else {
            format!("{:.0}%", 100.0 / ratio)
        }
    };
    let mut ratios = Vec::new();
    for (window, servers) in rows {
        let figures: Vec<_> = servers.iter().map(&figure).collect();
        let best = figures[1..].iter().flatten().map(|peer| peer.0).reduce(f64::min);
        let ratio = best.zip(figures[0].as_ref()).map(|(best, ours)| best / ours.0);
        let cells: String =
            figures.iter().map(|f| format!(" {} |", f.as_ref().map_or("none", |f| &f.1))).collect();
        println!("| {window} |{cells} {} |", ratio.map(show).unwrap_or_default());
        ratios.extend(ratio);
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("| geometric mean |{} **{}** |", " |".repeat(servers.len()), show(mean));
    }
}

pub(super) fn print(rows: &[Row]) {
    let time =
        |time: Duration, mark: &str| Some((time.as_secs_f64(), format!("{}{mark}", ms(time))));
    table("`tree`, warm, ms", rows, Metric::Time, |m| time(m.tree.warm, truncation_mark(&m.tree)));
    table("`tree`, first read, ms", rows, Metric::Time, |m| {
        time(m.tree.first, truncation_mark(&m.tree))
    });
    table("`tree`, complete, warm, ms", rows, Metric::Time, |m| time(m.whole?, ""));
    table("`find`, warm, ms", rows, Metric::Time, |m| time(m.find.warm, truncation_mark(&m.find)));
    table("`find`, first read, ms", rows, Metric::Time, |m| {
        time(m.find.first, truncation_mark(&m.find))
    });
    table("`tree`, bytes", rows, Metric::Size, |m| {
        Some((m.tree.bytes as f64, format!("{}{}", m.tree.bytes, truncation_mark(&m.tree))))
    });
    table("`tree`, D-Bus calls, first / warm", rows, Metric::Size, |m| {
        Some((
            m.calls[1] as f64,
            format!("{} / {}{}", m.calls[0], m.calls[1], truncation_mark(&m.tree)),
        ))
    });
}
