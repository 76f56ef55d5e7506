//! Formats the census's tables, and checks its minimum scores.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::visit::Count;
use crate::system::Release;

const MIN_TOOLKIT_PERCENT: f64 = 98.0;
const MIN_APP_PERCENT: f64 = 90.0;

/// The totals over a group of apps.
#[derive(Default)]
struct Total {
    apps: usize,
    words: usize,
    missing: usize,
    invisible: usize,
    menus: usize,
    unopened: usize,
}

impl Total {
    fn of<'a>(counts: impl IntoIterator<Item = &'a Count>) -> Self {
        counts.into_iter().fold(Self::default(), |sum, count| Self {
            apps: sum.apps + 1,
            words: sum.words + count.words,
            missing: sum.missing + count.missing.len(),
            invisible: sum.invisible + count.invisible.len(),
            menus: sum.menus + count.menus,
            unopened: sum.unopened + count.unopened.len(),
        })
    }

    fn percent(&self) -> f64 {
        100.0 - 100.0 * self.missing as f64 / self.words.max(1) as f64
    }

    fn cells(&self) -> String {
        let Self { words, missing, invisible, menus, unopened, .. } = self;
        format!(
            "{} of {words} ({:.1}%) | {invisible} | {} of {menus}",
            words - missing,
            self.percent(),
            menus - unopened
        )
    }
}

fn by_toolkit(counts: &[Count]) -> BTreeMap<&str, Total> {
    let mut groups = BTreeMap::<&str, Vec<&Count>>::new();
    for count in counts.iter().filter(|count| count.failure.is_none()) {
        groups.entry(&count.toolkit).or_default().push(count);
    }
    groups.into_iter().map(|(toolkit, counts)| (toolkit, Total::of(counts))).collect()
}

/// Describes everything that was found in one app.
pub(super) fn details(count: &Count) -> String {
    if let Some(failure) = &count.failure {
        return format!("{}: not counted: {failure}", count.app);
    }
    let mut text = format!("{} ({}): {}", count.app, count.toolkit, Total::of([count]).cells());
    for (what, found) in
        [("missing", &count.missing), ("invisible", &count.invisible), ("menu", &count.unopened)]
    {
        if !found.is_empty() {
            _ = write!(text, "\n    {what}: {}", found.join(" | "));
        }
    }
    text
}

pub(super) fn shortfalls(counts: &[Count]) -> Vec<String> {
    let toolkits =
        by_toolkit(counts).into_iter().filter(|(_, total)| total.percent() < MIN_TOOLKIT_PERCENT);
    let falls_short = |count: &&Count| {
        count.failure.is_some()
            || (Total::of([*count]).percent() < MIN_APP_PERCENT && !count.says_not_read)
    };
    let apps = counts.iter().filter(falls_short).map(|count| count.app.clone());
    toolkits.map(|(toolkit, _)| toolkit.to_owned()).chain(apps).collect()
}

pub(super) fn tables(releases: &[(Release, Vec<Count>)]) -> String {
    let mut text = "| Release | Toolkit | Apps | Words in `tree` | Texts not seen | Menus opened |\n|---|---|---|---|---|---|\n".to_owned();
    let mut apps = BTreeMap::<&str, Vec<String>>::new();
    for (nth, (release, counts)) in releases.iter().enumerate() {
        for (toolkit, total) in by_toolkit(counts) {
            _ = writeln!(
                text,
                "| {} | {toolkit} | {} | {} |",
                release.title(),
                total.apps,
                total.cells()
            );
        }
        for count in counts {
            let (found, menus) =
                (count.words - count.missing.len(), count.menus - count.unopened.len());
            let cell = match count.failure {
                Some(_) => "not counted".to_owned(),
                None => format!(
                    "{}: {found}/{} words, {menus}/{} menus",
                    count.toolkit, count.words, count.menus
                ),
            };
            apps.entry(&count.app).or_insert_with(|| vec![String::new(); releases.len()])[nth] =
                cell;
        }
    }
    let titles: Vec<_> = releases.iter().map(|(release, _)| release.title()).collect();
    _ = writeln!(text, "\n| App | {} |\n|---|{}", titles.join(" | "), "---|".repeat(titles.len()));
    for (app, cells) in apps {
        _ = writeln!(text, "| {app} | {} |", cells.join(" | "));
    }
    text
}
