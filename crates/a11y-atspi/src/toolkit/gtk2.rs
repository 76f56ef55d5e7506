//! GTK 2, whose accessibility is in the GAIL module. It inherits what it shares with GTK 3.

use a11y_core::{Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::SELECTION;
use crate::protocol::flags::Interfaces;
use crate::protocol::reply::Reply;
use crate::session::context::{Quirks, Walk};
use crate::toolkit::gtk3::quirks::Gtk3;

pub(crate) struct Gtk2;

impl Quirks for Gtk2 {
    fn base(&self) -> &'static dyn Quirks {
        &Gtk3
    }

    fn correct_node(&self, _: &mut Caches, node: &mut Node) {
        match node.native_role() {
            // That is what tells an entry with a submenu from a menu.
            Native::Menu if !node.element.name.is_empty() => node.states.add(State::Selectable),
            // Only the current tab is showing, and none says that it is selected.
            Native::PageTab if node.has(State::Showing) => node.states.add(State::Selected),
            Native::PageTab => node.states.add(State::Showing),
            _ => {}
        }
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        show_open_entries(walk, level)?;
        Gtk3.mark_visibility(walk, level)
    }

    /// An open menu's item does not say that it is selected, so closed menus are read too.
    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        if walk.nodes[index].native_role() == Native::Menu {
            return Ok(None);
        }
        Gtk3.add_children(walk, index)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        mark_file_dialogs(walk);
        Gtk3.refine(walk)
    }
}

/// The entries of an open menu do not say that they are showing, and they keep their positions after
/// it has closed. But what opened it is then the selected child of its own menu or menu bar.
fn show_open_entries(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let opener_of = |index: usize| {
        let opener = walk.parent(index).filter(|menu| menu.native_role() == Native::Menu)?;
        Some((index, walk.nodes[index].parent?, opener.parent))
    };
    let entries: Vec<_> = level.iter().copied().filter_map(opener_of).collect();
    let mut shells: Vec<_> = entries.iter().filter_map(|&(.., shell)| shell).collect();
    shells.dedup();
    shells.retain(|&shell| walk.nodes[shell].interfaces.contains(Interfaces::SELECTION));
    let selected = walk.session.query_each(&shells, |&shell| {
        Call::on(walk.nodes[shell].key(), SELECTION, "GetSelectedChild").with(Arguments::Index(0))
    })?;
    let selected: Vec<_> = selected.iter().filter_map(Reply::key).collect();
    for (entry, opener, _) in entries {
        let opener = &walk.nodes[opener];
        let is_popup = opener.element.name.is_empty() && !opener.element.is(States::HIDDEN);
        if is_popup || selected.contains(opener.key()) {
            walk.nodes[entry].states.add(State::Showing);
        }
    }
    Ok(())
}

/// An app may give its file dialog a window role of its own, as GIMP does. The dialog is then known
/// by its split pane, which has a named table on each side: the places and the files.
fn mark_file_dialogs(walk: &mut Walk) {
    let is_named_table =
        |node: &Node| node.element.role == Role::Table && !node.element.name.is_empty();
    for pane in 0..walk.nodes.len() {
        let (node, root) = (&walk.nodes[pane], walk.root_of(pane));
        let has_table = |&side: &usize| walk.find_shown(side, &is_named_table).is_some();
        if node.native_role() == Native::SplitPane
            && walk.nodes[root].element.role == Role::Dialog
            && node.children.iter().filter(|side| has_table(side)).count() == 2
        {
            walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
        }
    }
}
