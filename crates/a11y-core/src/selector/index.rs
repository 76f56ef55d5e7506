//! `:index`, which picks a match by its position, and refuses if unread rows could change which.

use crate::outline::{NoRefs, describe};
use crate::{Code, Error, NodeId, Result, Tree};

/// `found` is in tree order, and was looked for inside `outer`. A negative `index` counts from its end.
pub(super) fn pick(
    tree: &Tree,
    found: &[NodeId],
    outer: Option<&[NodeId]>,
    index: isize,
) -> Result<Vec<NodeId>> {
    let is_from_end = index < 0;
    let position = if is_from_end {
        found.len().checked_add_signed(index)
    } else {
        Some(index.unsigned_abs())
    };
    let picked = position.and_then(|position| found.get(position)).copied();
    // A list whose read items have matches is likely to have more in the others.
    let mut lists: Vec<_> = found
        .iter()
        .filter(|&&id| !tree.ancestors(id).any(|around| tree.is_header_row(around)))
        .flat_map(|&id| tree.ancestors(id).skip(1))
        .collect();
    lists.sort_unstable();
    lists.dedup();
    // Counting the cells of one row passes no other row.
    let is_within_one_item = |list| {
        let holds_all = |(_, item)| {
            outer.is_some_and(|ids| ids.iter().all(|id| tree.subtree(item).contains(id)))
        };
        tree.items(list).any(holds_all)
    };
    let shifts = |&list: &NodeId| {
        tree.lacks_items(list)
            && !is_within_one_item(list)
            && picked.is_none_or(|picked| has_gap_on_the_way(tree, list, picked, is_from_end))
    };
    match lists.into_iter().find(shifts) {
        None => Ok(picked.into_iter().collect()),
        Some(list) => {
            let list = describe(tree, list, &mut NoRefs);
            let message = format!("{list} has unread items, so match {index} cannot be told");
            Err(Error::new(Code::NotFound, message)
                .with_hint("scroll to the item, and pick it by its text"))
        }
    }
}

/// Whether counting from one end to `picked` passes items of `list` that were not read.
fn has_gap_on_the_way(tree: &Tree, list: NodeId, picked: NodeId, is_from_end: bool) -> bool {
    let items: Vec<_> = tree.items(list).collect();
    let Some(nth) = items.iter().position(|&(_, item)| tree.subtree(item).contains(&picked)) else {
        let is_before_items = items.first().map_or(picked <= list, |&(_, first)| picked < first);
        return is_before_items == is_from_end;
    };
    let (position, item) = items[nth];
    let has_size = tree[list].size.is_some();
    if is_from_end {
        !has_size || tree.item_count(list).saturating_sub(position) > items.len() - nth
    } else {
        position > nth || (!has_size && tree[item].position.is_none())
    }
}
