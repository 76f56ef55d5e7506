//! Names unnamed controls after a label that is not among their children.

use a11y_core::{Result, States, Traits};

use crate::call::{ACCESSIBLE, Call, short_name};
use crate::fields::{LABELLED_BY, get_text};
use crate::walk::Walk;

/// Fields are left to the engine, which also removes their labels from the tree.
pub(crate) fn from_labels(walk: &mut Walk) -> Result<()> {
    let is_nameless = |&at: &usize| {
        let element = &walk.nodes[at].element;
        element.name.is_empty()
            && element.role.is_pressed()
            && walk.first(at, &|part| !part.element.name.is_empty()).is_none()
            && !element.has(Traits::WEB)
            && (walk.extra.hidden || !element.is(States::HIDDEN))
    };
    let controls: Vec<_> = (0..walk.nodes.len()).filter(is_nameless).collect();
    let relations = |&at: &usize| Call::on(walk.nodes[at].key(), ACCESSIBLE, "GetRelationSet");
    let replies = walk.session.ask_each(&controls, relations)?;
    let labelled: Vec<_> = (controls.into_iter().zip(replies))
        .filter_map(|(at, reply)| Some((at, reply.related(LABELLED_BY)?)))
        .collect();
    let questions = labelled.iter().flat_map(|(_, label)| {
        [
            Call::get(label, ACCESSIBLE, "Name"),
            get_text(label, 0, walk.session.quirks.end_of_text()),
        ]
    });
    let replies = walk.session.ask_all(&questions.collect::<Vec<_>>())?;
    for ((at, _), replies) in labelled.into_iter().zip(replies.chunks(2)) {
        let text = || short_name(&replies[1].get::<String>().unwrap_or_default());
        let name = Some(replies[0].name()).filter(|name| !name.is_empty());
        walk.nodes[at].element.name = name.unwrap_or_else(text);
    }
    Ok(())
}
