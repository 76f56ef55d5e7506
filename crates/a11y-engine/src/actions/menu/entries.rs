//! What counts as an entry of a menu, and how entries are listed and picked.

use a11y_core::outline::UNNAMED;
use a11y_core::text::{named, quote, quote_short};
use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits, Tree};

use crate::snapshot::read::Snapshot;

const MAX_LISTED: usize = 200;

pub(crate) fn is_entry(element: &Element) -> bool {
    element.role.is_toggle() || element.role.is_menu_item() || element.role == Role::Button
}

/// Those of `among` that are entries, without the entries of their submenus.
pub(crate) fn outermost(tree: &Tree, among: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
    let mut found: Vec<NodeId> = Vec::new();
    for id in among.filter(|&id| is_entry(&tree[id])) {
        if found.last().is_none_or(|&outer| !tree.subtree(outer).contains(&id)) {
            found.push(id);
        }
    }
    found
}

/// The entries of an opener's menu, if that is open.
pub(crate) fn shown_under(tree: &Tree, opener: NodeId) -> Vec<NodeId> {
    if !tree[opener].has(Traits::OPENS_MENU) {
        return Vec::new();
    }
    outermost(tree, tree.descendants(opener).filter(|&id| tree[id].role.is_menu_item()))
}

/// Whether the wanted entry is there, and enabled.
pub(crate) fn offers(tree: &Tree, entries: &[NodeId], wanted: Option<&String>) -> bool {
    wanted.is_some_and(|name| {
        named(name, entries, |id| &tree[id].name).iter().any(|&id| !tree[id].is(States::DISABLED))
    })
}

/// What a path can start with: the items of menu bars and of open menus, and menu buttons.
pub(crate) fn starts(snapshot: &Snapshot) -> Vec<NodeId> {
    let tree = &snapshot.view.tree;
    outermost(
        tree,
        snapshot
            .view
            .in_scope()
            .filter(|&id| tree[id].role.is_menu_item() || tree[id].has(Traits::OPENS_MENU)),
    )
}

pub(crate) fn listing(tree: &Tree, entries: &[NodeId]) -> Vec<String> {
    let line = |&id: &NodeId| {
        let states = (tree[id].states
            - States::FOCUSED
            - States::SELECTED
            - States::EXPANDED
            - States::COLLAPSED)
            .printed();
        let more = tree[id].has(Traits::OPENS_MENU).then_some(">");
        let name = match &*tree[id].name {
            "" => format!("{} {UNNAMED}", tree[id].role),
            name => quote(name),
        };
        states
            .chain(tree[id].missing_text())
            .chain(more)
            .fold(format!("  {name}"), |line, word| format!("{line} {word}"))
    };
    let rest =
        (entries.len() > MAX_LISTED).then(|| format!("  … {} more", entries.len() - MAX_LISTED));
    let mut menus = entries.first().into_iter().flat_map(|&first| tree.parent(first));
    let unread = menus
        .find_map(|menu| tree[menu].unread)
        .map(|why| format!("  … not read: {}", why.reason()));
    entries.iter().take(MAX_LISTED).map(line).chain(rest).chain(unread).collect()
}

pub(crate) fn pick(tree: &Tree, entries: &[NodeId], name: &str, within: &str) -> Result<NodeId> {
    match named(name, entries, |id| &tree[id].name)[..] {
        [only] => Ok(only),
        [] => Err(Error::new(
            Code::NotFound,
            format!("{within} has no {}; it has:", quote_short(name)),
        )
        .with_details(listing(tree, entries))),
        ref several => Err(Error::new(
            Code::Ambiguous,
            format!("{within} has {} entries named {}", several.len(), quote_short(name)),
        )
        .with_hint("give window as a title or a ref, or click the one that you mean")),
    }
}
