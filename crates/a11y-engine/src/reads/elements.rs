//! The whole tree, for a program.

use a11y_core::outline::stable_outline;
use a11y_core::{Fields, NodeId, Result};

use crate::command::read::ElementsCommand;
use crate::command::target::TargetSpec;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::report::elements::{ElementNode, ElementTree};
use crate::snapshot::elements::ElementCopier;
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;

pub(crate) fn read_elements(reader: &Reader, command: &ElementsCommand) -> Result<ElementTree> {
    let timeout = reader.call.target_timeout();
    let reader = &reader.allowing(timeout)?;
    let fields = if command.bounds { Fields::VALUE | Fields::BOUNDS } else { Fields::VALUE };
    let search = Search { hidden: command.hidden, ..Search::new(&command.target, timeout) };
    let (snapshot, ids) =
        search.run(reader, |snapshot| load_whole(reader, snapshot, &command.target, fields))?;
    let mut copier = ElementCopier::new(reader, fields);
    let roots: Vec<_> = ids.iter().map(|&id| copier.subtree(snapshot.node(id))).collect();
    let complete = roots.iter().flat_map(ElementNode::walk).all(|node| node.unread.is_none());
    Ok(ElementTree { roots, complete, outline: stable_outline(snapshot.tree(), &ids) })
}

/// Loads `fields` for the target and all that is in it, and returns the target or the windows.
pub(crate) fn load_whole(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
    fields: Fields,
) -> Result<Vec<NodeId>> {
    let roots = match &spec.element {
        Some(target) => vec![locate(reader, snapshot, target)?],
        None => snapshot.view.scope.clone(),
    };
    let all: Vec<_> = roots.iter().flat_map(|&root| snapshot.tree().subtree(root)).collect();
    revalidate_rows(reader, snapshot, all.iter().map(|&id| snapshot.node(id)))?;
    snapshot.load(&reader.call, all, fields)?;
    Ok(roots)
}
