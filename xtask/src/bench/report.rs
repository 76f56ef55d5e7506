//! Prints the results as Markdown tables.

use std::time::Duration;

use super::contender::Contender;

/// A window and each server's results on it, with a11y first.
pub(super) type Row<T> = (&'static str, Vec<T>);

/// A time is compared with the best peer's as a speed-up, and a size as a percentage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Metric {
    Time,
    Size,
}

pub(super) fn ms(time: Duration) -> String {
    let ms = time.as_secs_f64() * 1000.0;
    if ms < 20.0 { format!("{ms:.1}") } else { format!("{ms:.0}") }
}

pub(super) fn truncation_mark(is_complete: bool) -> &'static str {
    if is_complete { "" } else { "\\*" }
}

/// A time as a figure for [`table`].
pub(super) fn time_figure(time: Duration, is_complete: bool) -> Option<(f64, String)> {
    Some((time.as_secs_f64(), format!("{}{}", ms(time), truncation_mark(is_complete))))
}

pub(super) fn server_headings(contenders: &[Contender]) -> String {
    contenders.iter().map(|server| format!(" {} |", server.kind.name())).collect()
}

/// Prints one figure per server, and how a11y compares with the best peer that has a figure.
pub(super) fn table<T>(
    title: &str,
    contenders: &[Contender],
    rows: &[Row<T>],
    metric: Metric,
    figure: impl Fn(&T) -> Option<(f64, String)>,
) {
    let names = server_headings(contenders);
    let last = if metric == Metric::Time { "times the fastest peer" } else { "of the least peer" };
    println!(
        "\n### {title}\n\n| window |{names} {last} |\n|---|{}",
        "--:|".repeat(contenders.len() + 1)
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
        println!("| geometric mean |{} **{}** |", " |".repeat(contenders.len()), show(mean));
    }
}
