//! Thunar, a GTK 3 file manager whose list can report stale names.
//!
//! Thunar notifies GTK of a new row order in a way that GTK ignores, so each cell keeps the name of
//! the file that used to be in its position. In 4.18 this happens after a sort or a rename, and in
//! 4.20 after a rename. Reloading the folder corrects the cells.

use std::time::Duration;

use a11y_core::backend::{Action, Delivery, FetchOptions};
use a11y_core::{Branch, Element, Result, Role, States, Unread};
use foldhash::{HashMap, HashSet};

use crate::action::perform::do_action;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::read::walk;
use crate::session::context::{Quirks, Session};
use crate::toolkit::gtk3::quirks::Gtk3;

/// Translations of the name of the toolbar's Reload button, which exists even while it is hidden.
/// In any other language, stale rows are marked as unread instead.
const RELOAD_NAMES: [&str; 17] = [
    "Reload",
    "Neu laden",
    "Recharger",
    "Recargar",
    "Aggiorna",
    "Recarregar",
    "Verversen",
    "Wczytaj ponownie",
    "Обновить",
    "Оновити",
    "再読込み",
    "刷新",
    "更新",
    "다시 읽기",
    "Yeniden Yükle",
    "Aktualizovat",
    "Uppdatera",
];
/// How long a reload takes to reach the cells.
const RELOAD_DELAY: Duration = Duration::from_millis(300);
const MAX_LISTS: usize = 100;

pub(super) struct Thunar;

#[derive(Default)]
struct Cache {
    /// The last read of each file list, by table.
    lists: HashMap<Key, FileList>,
    /// Whether a column header or a menu toggle has been used since the last read.
    may_have_sorted: bool,
}

/// A list of files as it was last read.
#[derive(Clone, Default, PartialEq)]
struct FileList {
    /// The cell and the name of each file, in order.
    files: Vec<(Key, String)>,
    /// The name in the one selected row.
    selected: Option<String>,
    /// The file that the status bar names.
    in_status: Option<String>,
    is_out_of_date: bool,
}

impl FileList {
    fn of(window: &Branch, table: &Branch) -> Self {
        let file = |row: &Branch| {
            let is_name = |part: &Element| {
                matches!(part.role, Role::Text | Role::Cell) && !part.name.is_empty()
            };
            let cell = row.children.first().filter(|_| row.element.position.is_some())?;
            let inner = cell.children.iter().find_map(|part| part.find(&is_name));
            Some((
                cell.element.handle.key.clone(),
                inner.or(cell.find(&is_name))?.element.name.clone(),
            ))
        };
        let mut selected = table.children.iter().filter(|row| row.element.is(States::SELECTED));
        let selected = selected.next().filter(|_| selected.next().is_none()).and_then(file);
        let status = window.find(&|part| part.role == Role::Status).map(|bar| &*bar.element.name);
        let in_status =
            status.and_then(|text| Some(text.strip_prefix('"')?.rsplit_once('"')?.0.to_owned()));
        let files = table.children.iter().filter_map(file).collect();
        Self { files, selected: selected.map(|(_, name)| name), in_status, is_out_of_date: false }
    }

    fn seems_out_of_date(&self, last: &Self, may_have_sorted: bool) -> bool {
        if last.is_out_of_date {
            return self.files == last.files;
        }
        let old: HashMap<_, _> = last.files.iter().cloned().collect();
        // After a rename, even the selected file's new name may be in another file's cell, with all
        // the names in between shifted.
        let is_renamed =
            self.files.iter().any(|(cell, name)| old.get(cell).is_some_and(|old| old != name));
        let names: HashSet<_> = self.files.iter().map(|(_, name)| name).collect();
        let is_new_selection =
            (&self.selected, &self.in_status) != (&last.selected, &last.in_status);
        let disagrees = self
            .selected
            .as_ref()
            .zip(self.in_status.as_ref())
            .is_some_and(|(row, bar)| row != bar && names.contains(bar));
        is_renamed
            || (may_have_sorted && self.files == last.files)
            || (is_new_selection && disagrees)
    }
}

/// Finds the table of files, which is inside the tabs. The side pane is a table too, but lies
/// outside them.
fn file_table(branch: &mut Branch) -> Option<&mut Branch> {
    match branch.element.role {
        _ if branch.element.is(States::HIDDEN) => None,
        Role::Tablist => branch.children.iter_mut().find_map(first_shown_table),
        _ => branch.children.iter_mut().find_map(file_table),
    }
}

fn first_shown_table(branch: &mut Branch) -> Option<&mut Branch> {
    match branch.element.role {
        _ if branch.element.is(States::HIDDEN) => None,
        Role::Table => Some(branch),
        _ => branch.children.iter_mut().find_map(first_shown_table),
    }
}

fn list_in(window: &mut Branch) -> Option<(Key, FileList)> {
    let table = file_table(window)?.clone();
    Some((table.element.handle.key.clone(), FileList::of(window, &table)))
}

fn reload(session: &mut Session, window: &Branch) -> Result<bool> {
    let Some(toolbar) = window.find(&|part| part.role == Role::Toolbar) else { return Ok(false) };
    let children = |key: &Key| Call::on(key, ACCESSIBLE, "GetChildren");
    let items = session.query_one(children(&toolbar.element.handle.key))?.keys();
    let buttons: Vec<_> =
        session.query_each(&items, children)?.iter().flat_map(|reply| reply.keys()).collect();
    let names = session.query_each(&buttons, |key| Call::get(key, ACCESSIBLE, "Name"))?;
    let is_reload = |name: &str| {
        RELOAD_NAMES
            .iter()
            .any(|known| name.split('(').next().is_some_and(|label| label.trim() == *known))
    };
    let Some(index) = names.iter().position(|name| is_reload(&name.name())) else {
        return Ok(false);
    };
    let is_done = do_action(session, &buttons[index], &["click"])? == Delivery::Accepted;
    if is_done {
        session.deadline.sleep(RELOAD_DELAY);
    }
    Ok(is_done)
}

impl Quirks for Thunar {
    fn base(&self) -> &'static dyn Quirks {
        &Gtk3
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        let mut windows = walk::fetch(session, roots, options)?;
        if !walk::has_window(roots) {
            return Ok(windows);
        }
        let may_have_sorted =
            std::mem::take(&mut session.app.caches.get::<Cache>().may_have_sorted);
        for window in &mut windows {
            let Some((table, mut list)) = list_in(window) else { continue };
            let last = session.app.caches.get::<Cache>().lists.get(&table);
            let is_suspect = last.is_some_and(|last| list.seems_out_of_date(last, may_have_sorted));
            // On our first read the cells may already be stale, because another process may have
            // read them before the order changed.
            let is_first = last.is_none() && !list.files.is_empty();
            if (is_suspect || is_first) && !options.no_scrolling && reload(session, window)? {
                let root = roots.iter().find(|root| root.handle == window.element.handle);
                if let Some(fresh) = walk::fetch(session, root.copied().as_slice(), options)?.pop()
                {
                    *window = fresh;
                }
                list = list_in(window).map(|(_, list)| list).unwrap_or_default();
            } else if let Some(stale_table) = file_table(window).filter(|_| is_suspect) {
                stale_table.children.retain(|row| row.element.position.is_none());
                stale_table.element.unread = Some(Unread::OutOfDate);
                stale_table.element.size = None;
                list.is_out_of_date = true;
            }
            let lists = &mut session.app.caches.get::<Cache>().lists;
            if lists.len() >= MAX_LISTS {
                lists.clear();
            }
            lists.insert(table, list);
        }
        Ok(windows)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        session.app.caches.get::<Cache>().may_have_sorted |= element.role == Role::ColumnHeader
            || (element.role.is_menu_item() && element.role.is_toggle());
        Gtk3.perform(session, element, action)
    }
}
