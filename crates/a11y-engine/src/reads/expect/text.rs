//! Assertions on names, values and texts.

use a11y_core::text::{quote, truncate};
use a11y_core::{Fields, Result, States};

use crate::command::expect::{Matching, Spacing, TextTest};
use crate::command::target::TargetSpec;
use crate::reads::elements::load_whole;
use crate::reads::expect::observation::{Observation, there_is};
use crate::reads::text::{MAX_CHARS, text_range_of};
use crate::render::label::to_lines;
use crate::snapshot::elements::shown_text;
use crate::snapshot::labels::unsearched_among;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;

const MAX_QUOTED_CHARS: usize = 2000;

pub(crate) fn observe_name(reader: &Reader, node: Node, test: &TextTest) -> Observation {
    let is_known = node.missing_text().is_none() || node.role.is_control();
    let holds = is_known.then(|| test.passes(node.shown_name(), Spacing::Collapsed));
    Observation::new(holds, there_is(reader, node))
}

pub(crate) fn observe_value(reader: &Reader, node: Node, test: &TextTest) -> Result<Observation> {
    let seen = there_is(reader, node);
    if node.is(States::PASSWORD) {
        return Ok(Observation::new(None, format!("{seen}, whose value is never read")));
    }
    if node.missing_text().is_some() {
        return Ok(Observation::new(None, seen));
    }
    // A cell's value is what it shows.
    let has_value = node.role.has_value() || (node.role.is_cell() && node.is_leaf());
    let whole = if has_value { text_range_of(&reader.call, &node, 0..MAX_CHARS)? } else { None };
    let Some(whole) = whole else {
        return Ok(Observation::new(None, format!("{seen}, which has no value")));
    };
    let is_whole = !whole.is_cut && whole.length <= MAX_CHARS;
    Ok(Observation::new(decide(test, test.passes(&whole.text, Spacing::Counts), is_whole), seen))
}

/// A part of a text can show only that the whole contains something.
fn decide(test: &TextTest, passes: bool, is_whole: bool) -> Option<bool> {
    (is_whole || (passes && test.matching() == Matching::Contains)).then_some(passes)
}

pub(crate) fn observe_text(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    test: &TextTest,
) -> Result<Observation> {
    let roots = load_whole(reader, snapshot, spec, Fields::VALUE)?;
    // A snapshot has only the start of a long text.
    let all = roots.iter().flat_map(|&root| snapshot.tree().subtree(root));
    let (long, snapshot) = (
        all.filter(|&id| snapshot.node(id).length.is_some()).collect::<Vec<_>>(),
        &mut snapshot.clone(),
    );
    for id in long {
        let whole = text_range_of(&reader.call, &snapshot.node(id), 0..MAX_CHARS)?;
        if let Some(whole) = whole.filter(|whole| !whole.is_cut && whole.length <= MAX_CHARS) {
            let element = &mut snapshot.view.tree[id];
            (element.value, element.length) = (Some(whole.text), None);
        }
    }
    let roots = roots.iter().map(|&id| snapshot.node(id));
    let nodes = roots.clone().flat_map(Node::subtree);
    let text = roots.clone().map(shown_text).collect::<Vec<_>>().join(" ");
    // A label or a title is on the screen too, as the name of its field or its window.
    let is_in_name =
        || nodes.clone().any(|node| test.passes(node.shown_name(), Spacing::Collapsed));
    let passes = test.passes(&text, Spacing::Collapsed)
        || (test.matching() == Matching::Contains && is_in_name());
    let is_cut =
        |node: Node| node.is_truncated() || node.length.is_some() || node.missing_text().is_some();
    let is_whole =
        !nodes.clone().any(is_cut) && !roots.clone().any(|root| root.is(States::PASSWORD));
    let start = truncate(&text, MAX_QUOTED_CHARS);
    let rest = if start.len() < text.len() { "…" } else { "" };
    let doubt = if is_whole { "" } else { ", and not all of it can be read" };
    Ok(Observation {
        holds: decide(test, passes, is_whole),
        seen: format!("its text is {}{rest}{doubt}", quote(start)),
        details: to_lines(unsearched_among(reader, nodes)),
    })
}
