//! What counts as an entry of a menu, and how entries are listed and picked.

use std::fmt;

use a11y_core::text::{filter_by_name, quote_short};
use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits};

use crate::render::label::to_lines;
use crate::report::action::{Finding, MenuEntry};
use crate::snapshot::model::{Node, Snapshot};

const MAX_LISTED: usize = 200;

pub(crate) fn is_menu_entry(element: &Element) -> bool {
    element.role.is_toggle() || element.role.is_menu_item() || element.role == Role::Button
}

/// The entries among `nodes`, without those of their submenus.
pub(crate) fn outermost_entries<'s>(nodes: impl Iterator<Item = Node<'s>>) -> Vec<Node<'s>> {
    let mut entries: Vec<Node> = Vec::new();
    for node in nodes.filter(|node| is_menu_entry(node)) {
        if entries.last().is_none_or(|last| !last.contains(node)) {
            entries.push(node);
        }
    }
    entries
}

/// The entries of an opener's menu, if that is open.
pub(crate) fn open_entries(opener: Node) -> Vec<Node> {
    if !opener.has(Traits::OPENS_MENU) {
        return Vec::new();
    }
    outermost_entries(opener.descendants().filter(|node| node.role.is_menu_item()))
}

/// What a path can start with: the items of menu bars and of open menus, and menu buttons.
pub(crate) fn first_entries(snapshot: &Snapshot) -> Vec<Node<'_>> {
    outermost_entries(
        snapshot
            .scope_nodes()
            .filter(|node| node.role.is_menu_item() || node.has(Traits::OPENS_MENU)),
    )
}

pub(crate) fn entries_named<'s>(entries: &[Node<'s>], name: &str) -> Vec<Node<'s>> {
    filter_by_name(name, entries, |entry| &entry.element().name)
}

/// Whether the wanted entry is there, and enabled.
pub(crate) fn offers_entry(entries: &[Node], wanted: Option<&str>) -> bool {
    wanted.is_some_and(|name| {
        entries_named(entries, name).iter().any(|entry| !entry.is(States::DISABLED))
    })
}

pub(crate) fn list_menu_entries(entries: &[Node]) -> Vec<Finding> {
    // These states only say where the keyboard or the pointer is.
    let transient = States::FOCUSED | States::SELECTED | States::EXPANDED | States::COLLAPSED;
    let describe = |entry: &Node| {
        Finding::MenuEntry(MenuEntry {
            role: entry.role,
            name: entry.name.clone(),
            states: (entry.states - transient).printed().chain(entry.missing_text()).collect(),
            opens_menu: entry.has(Traits::OPENS_MENU),
        })
    };
    let mut findings: Vec<_> = entries.iter().take(MAX_LISTED).map(describe).collect();
    if entries.len() > MAX_LISTED {
        findings.push(Finding::MoreMenuEntries(entries.len() - MAX_LISTED));
    }
    findings
        .extend(entries.first().and_then(|first| first.parent()?.unread).map(Finding::MenuNotRead));
    findings
}

/// `menu` is how an error names what the entries are in.
pub(crate) fn pick_entry(entries: &[Node], name: &str, menu: &dyn fmt::Display) -> Result<NodeId> {
    match entries_named(entries, name)[..] {
        [only] => Ok(only.index()),
        [] => {
            Err(Error::new(Code::NotFound, format!("{menu} has no {}; it has:", quote_short(name)))
                .with_details(to_lines(list_menu_entries(entries))))
        }
        ref several => {
            let message =
                format!("{menu} has {} entries named {}", several.len(), quote_short(name));
            Err(Error::new(Code::Ambiguous, message)
                .with_hint("click the one that you mean; if they are in different windows, give window")
                .with_program_hint(
                    "click the one that you mean; if they are in different windows, call window with a title or a ref",
                ))
        }
    }
}
