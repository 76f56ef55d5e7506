//! Makes the outline of a part of a snapshot, and checks that what it lists is current.

use a11y_core::outline::{self, Outline};
use a11y_core::{Code, Error, NodeId, Result, States, Traits};

use crate::report::element::{Bounds, ElementInfo};
use crate::report::read::{OutlineLine, OutlineReport};
use crate::snapshot::elements::is_given_ref;
use crate::snapshot::labels::{Namer, ref_of, scope_label};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;

/// The start of a row says which record it is.
const MAX_REVALIDATED: usize = 50;

pub(crate) fn list_outline(
    reader: &Reader,
    snapshot: &mut Snapshot,
    roots: &[NodeId],
    options: &outline::Options,
) -> Result<OutlineReport> {
    let outline = Outline::new(&mut snapshot.view, roots, options, &reader.call)?;
    let snapshot = &*snapshot;
    let listed = || outline.elements(snapshot.tree()).map(|(depth, id)| (depth, snapshot.node(id)));
    revalidate_rows(reader, snapshot, listed().map(|(_, node)| node))?;
    let texts = outline.lines(snapshot.tree(), &mut Namer::new(reader, snapshot).with_heading());
    reader.memory.shown.lock().add_lines(listed().map(|(_, node)| node));
    let line = |((_, entry), text)| match entry {
        &outline::Entry::Element(_) => OutlineLine::Element(text),
        _ => OutlineLine::Omission(text),
    };
    let info = |(depth, node): (usize, Node)| {
        let bounds = node.bounds.filter(|_| options.bounds).map(Bounds::of);
        ElementInfo {
            bounds,
            depth,
            ..ElementInfo::of(&node, is_given_ref(node).then(|| ref_of(reader, node)))
        }
    };
    let entries = outline.entries.iter().map(|(depth, entry)| (depth, entry));
    Ok(OutlineReport {
        lines: entries.zip(texts).map(line).collect(),
        elements: listed().map(info).collect(),
    })
}

/// No action may rest on a back end's cache: not for its target, its containers or its row.
pub(crate) fn revalidate_target(reader: &Reader, target: Node) -> Result<()> {
    let record = target.item().unwrap_or(target).descendants().take(MAX_REVALIDATED);
    revalidate(
        reader,
        target.snapshot(),
        target.ancestors().chain(record.filter(|_| !target.is_root())),
    )
}

/// Nor may a reply, for the rows out of view that these elements are or are in.
pub(crate) fn revalidate_rows<'s>(
    reader: &Reader,
    snapshot: &Snapshot,
    nodes: impl Iterator<Item = Node<'s>>,
) -> Result<()> {
    let mut rows: Vec<_> =
        nodes.filter_map(Node::item).filter(|row| row.is(States::OFFSCREEN)).collect();
    rows.dedup();
    revalidate(reader, snapshot, rows.into_iter())
}

fn revalidate<'s>(
    reader: &Reader,
    snapshot: &Snapshot,
    nodes: impl Iterator<Item = Node<'s>>,
) -> Result<()> {
    let cached: Vec<_> = nodes.filter(|node| node.has(Traits::CACHED)).map(Node::element).collect();
    if cached.is_empty()
        || reader.call.accessibility().revalidate(&cached, &reader.call.deadline)?
    {
        return Ok(());
    }
    let message = format!("{} changed as it was read", scope_label(reader, snapshot));
    Err(Error::new(Code::NotFound, message).with_hint("try again"))
}
