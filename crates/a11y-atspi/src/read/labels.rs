//! Names unnamed controls after a label that is not among their children.

use a11y_core::{Result, States, Traits};

use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, LABELLED_BY};
use crate::protocol::reply::clip_name;
use crate::session::context::Walk;

/// Fields are left to the engine, which also removes their labels from the tree.
pub(super) fn from_labels(walk: &mut Walk) -> Result<()> {
    let is_nameless = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.name.is_empty()
            && element.role.is_pressable()
            && walk.find_shown(index, &|part| !part.element.name.is_empty()).is_none()
            && !element.has(Traits::WEB)
            && (walk.options.hidden || !element.is(States::HIDDEN))
    };
    let controls: Vec<_> = (0..walk.nodes.len()).filter(is_nameless).collect();
    let relations =
        |&index: &usize| Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetRelationSet");
    let replies = walk.session.query_each(&controls, relations)?;
    let labelled: Vec<_> = (controls.into_iter().zip(replies))
        .filter_map(|(index, reply)| Some((index, reply.relation_target(LABELLED_BY)?)))
        .collect();
    let queries = labelled.iter().flat_map(|(_, label)| {
        [
            Call::get(label, ACCESSIBLE, "Name"),
            get_text(label, 0, walk.session.quirks.end_of_text()),
        ]
    });
    let replies = walk.session.query_all(&queries.collect::<Vec<_>>())?;
    for ((index, _), replies) in labelled.into_iter().zip(replies.chunks(2)) {
        let text = || clip_name(&replies[1].get::<String>().unwrap_or_default());
        let name = Some(replies[0].name()).filter(|name| !name.is_empty());
        walk.nodes[index].element.name = name.unwrap_or_else(text);
    }
    Ok(())
}
