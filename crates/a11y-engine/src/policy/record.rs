//! The record that a destructive action is about, in words for whoever confirms it.

use a11y_core::context::{Relation, context};
use a11y_core::text::{quote_short, without_times};
use a11y_core::{NodeId, Role, States, Tree};

/// Of the texts of a row, and of the selected rows.
const MAX_NAMED: usize = 3;

fn item_name(tree: &Tree, item: NodeId) -> String {
    let own = tree.subtree(item).take_while(|&id| id == item || !tree[id].role.is_item());
    let texts = own.filter_map(|id| match tree[id].role {
        Role::Textbox => tree[id].value.as_deref(),
        Role::Button | Role::Row => None,
        _ => Some(&*tree[id].name),
    });
    let mut texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    texts.dedup();
    texts.truncate(MAX_NAMED);
    quote_short(without_times(&texts.join(", ")).trim())
}

/// Such as `for "INV-7, Ada"`. It is empty if nothing names a record.
pub(crate) fn record_of(tree: &Tree, id: NodeId) -> String {
    let mut parts = Vec::new();
    if let Some(item) = tree.ancestors(id).find(|&outer| tree[outer].role.is_item()) {
        parts.push(format!("for {}", item_name(tree, item)));
    } else {
        let is_selected = |&item: &NodeId| {
            tree[item].role.is_item()
                && tree[item].is(States::SELECTED)
                && !tree.ancestors(item).any(|outer| tree[outer].role == Role::Combobox)
        };
        let selected: Vec<_> = tree.subtree(tree.root_of(id)).filter(is_selected).collect();
        let mut names: Vec<_> =
            selected.iter().take(MAX_NAMED).map(|&item| item_name(tree, item)).collect();
        if selected.len() > MAX_NAMED {
            names.push(format!("{} more", selected.len() - MAX_NAMED));
        }
        parts.extend((!names.is_empty()).then(|| format!("with {} selected", names.join(", "))));
    }
    let clues = context(tree, id);
    let around = clues.iter().filter(|clue| {
        !matches!(clue.relation, Relation::Name | Relation::Title | Relation::Address)
    });
    let texts: Vec<_> = around.map(|clue| quote_short(without_times(clue.text).trim())).collect();
    parts.extend((!texts.is_empty()).then(|| format!("under {}", texts.join(", "))));
    parts.join(", ")
}
