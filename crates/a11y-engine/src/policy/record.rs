//! Finds the data that a destructive action is about, for whoever confirms it.

use a11y_core::context::{Relation, context};
use a11y_core::text::without_times;
use a11y_core::{Role, States};

use crate::report::concern::AffectedRecord;
use crate::snapshot::model::Node;

/// How many texts of a row are named, and how many of the selected rows.
const MAX_NAMED: usize = 3;

/// Times are left out, as they change between the question and the retry.
fn stable_text(text: &str) -> String {
    without_times(text).trim().to_owned()
}

fn item_name(item: Node) -> String {
    let own_parts =
        item.subtree().take_while(|part| *part == item || !part.role.is_item()).map(Node::element);
    let texts = own_parts.filter_map(|part| match part.role {
        Role::Textbox => part.value.as_deref(),
        Role::Button | Role::Row => None,
        _ => Some(&*part.name),
    });
    let mut texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    texts.dedup();
    texts.truncate(MAX_NAMED);
    stable_text(&texts.join(", "))
}

pub(crate) fn affected_record(node: Node) -> AffectedRecord {
    let mut record =
        AffectedRecord { item: node.item().map(item_name), ..AffectedRecord::default() };
    if record.item.is_none() {
        let is_selected = |item: &Node| {
            item.role.is_item()
                && item.is(States::SELECTED)
                && item.closest(Role::Combobox).is_none()
        };
        let mut selected = node.root().subtree().filter(is_selected);
        record.selected = selected.by_ref().take(MAX_NAMED).map(item_name).collect();
        record.more_selected = selected.count();
    }
    let texts = context(node.tree(), node.index());
    let around = texts.iter().filter(|entry| {
        !matches!(entry.relation, Relation::Name | Relation::Title | Relation::Address)
    });
    record.context = around.map(|entry| stable_text(entry.text)).collect();
    record
}
