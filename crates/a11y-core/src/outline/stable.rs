//! An outline that is the same in every run of an app, for a test to keep in a file.

use super::{NoRefs, Style, is_inline_row, line};
use crate::text::pluralize;
use crate::{NodeId, States, Tree};

/// Every element and its whole text, with no refs and no focus. The values must be loaded.
pub fn stable_outline(tree: &Tree, roots: &[NodeId]) -> String {
    let mut unfocused = tree.clone();
    for id in tree.ids() {
        unfocused[id].states -= States::FOCUSED;
    }
    let mut lines = Vec::new();
    roots.iter().for_each(|&root| push_lines(&mut lines, &unfocused, root, 0));
    lines.join("\n")
}

fn push_lines(lines: &mut Vec<String>, tree: &Tree, id: NodeId, indent: usize) {
    let style = Style { whole_texts: true, ..Style::default() };
    lines.push(format!("{:indent$}{}", "", line(tree, id, style, &mut NoRefs)));
    if !is_inline_row(tree, id) {
        tree.children(id).for_each(|child| push_lines(lines, tree, child, indent + 2));
    }
    lines.extend(
        describe_unread(tree, id).map(|what| format!("{:indent$}  … not read: {what}", "")),
    );
}

/// Says what was not read directly inside `id`, if anything.
pub fn describe_unread(tree: &Tree, id: NodeId) -> Option<String> {
    tree.is_truncated(id).then(|| match tree[id].unread {
        Some(unread) => unread.reason().to_owned(),
        None => {
            let (total, read) = (tree.item_count(id), tree.items(id).count());
            format!("{} of {}", total - read, pluralize(total, "item"))
        }
    })
}
