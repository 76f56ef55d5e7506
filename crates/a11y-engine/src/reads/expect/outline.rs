//! Assertions on outlines.

use a11y_core::outline::{Pattern, stable_outline};
use a11y_core::{Code, Fields, Result};

use crate::command::target::TargetSpec;
use crate::reads::assert::compare_outline;
use crate::reads::elements::load_whole;
use crate::reads::expect::observation::Observation;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;

/// How many lines of each side a difference shows.
const MAX_LISTED_LINES: usize = 20;

pub(crate) fn observe_pattern(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    pattern: &Pattern,
) -> Result<Observation> {
    let roots = load_whole(reader, snapshot, spec, Fields::VALUE)?;
    match compare_outline(reader, snapshot, spec, pattern) {
        Ok(label) => Ok(Observation::new(Some(true), format!("{label} matches it"))),
        Err(error) if error.code() == Code::NotFound => {
            let mut nodes = roots.iter().flat_map(|&id| snapshot.node(id).subtree());
            let is_whole = !nodes.any(|node| node.is_truncated() || node.length.is_some());
            let error = error.for_programs();
            let (seen, details) = (error.message().to_owned(), error.seen().to_vec());
            Ok(Observation { holds: is_whole.then_some(false), seen, details })
        }
        Err(error) => Err(error),
    }
}

/// The lines that count, without the indentation that they all have, as a string in a program does.
fn lines_of(outline: &str) -> Vec<&str> {
    let lines = outline.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    let lines = lines.filter(|line| !line.is_empty());
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.clone().map(indent).min().unwrap_or(0);
    lines.map(|line| &line[shared..]).collect()
}

pub(crate) fn observe_whole(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    expected: &str,
) -> Result<Observation> {
    let roots = load_whole(reader, snapshot, spec, Fields::VALUE)?;
    // An outline that was saved from a reply has its secrets masked.
    let mask = reader.cache.secrets.mask();
    let [expected, outline] =
        [expected, &stable_outline(snapshot.tree(), &roots)].map(|text| mask.reply(text));
    let (expected, seen) = (lines_of(&expected), lines_of(&outline));
    if expected == seen {
        let mut nodes = roots.iter().flat_map(|&id| snapshot.node(id).subtree());
        if let Some(long) = nodes.find(|node| node.length.is_some()) {
            return Ok(Observation::new(
                None,
                format!("the text of {} is too long for an outline", label_of(reader, long)),
            ));
        }
        return Ok(Observation::new(Some(true), "it has that outline".to_owned()));
    }
    let is_same = |(expected, seen): &(&&str, &&str)| expected == seen;
    let start = expected.iter().zip(&seen).take_while(is_same).count();
    let (expected, seen) = (&expected[start..], &seen[start..]);
    let end = expected.iter().rev().zip(seen.iter().rev()).take_while(is_same).count();
    let list = |mark: char, lines: &[&str]| {
        let lines = &lines[..lines.len() - end];
        let more = lines.len().checked_sub(MAX_LISTED_LINES).filter(|more| *more > 0);
        let listed = lines.iter().take(MAX_LISTED_LINES).map(|line| format!("{mark} {line}"));
        listed.chain(more.map(|more| format!("{mark} … {more} more"))).collect::<Vec<_>>()
    };
    Ok(Observation {
        holds: Some(false),
        seen: format!("it differs from line {} (- expected, + seen)", start + 1),
        details: [list('-', expected), list('+', seen)].concat(),
    })
}
