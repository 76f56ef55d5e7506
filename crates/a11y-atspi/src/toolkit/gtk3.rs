//! GTK 3, and GTK 2, which has the same bridge.

use a11y_core::backend::{Action, Delivery, Details};
use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use super::web;
use crate::call::{ACCESSIBLE, ACTION, Arguments, COMPONENT, Call, Key, SELECTION, address};
use crate::grid::{cell_at, locate_row};
use crate::link::Session;
use crate::node::{Interfaces, Node};
use crate::quirks::Quirks;
use crate::walk::Walk;
use crate::{act, details, loose, order, visibility, windows};

/// The apps that are known to edit their lists without emitting `row-changed`. HomeBank does up to 5.9 at least.
const EDIT_SILENTLY: [&str; 1] = ["homebank"];

pub(super) struct Gtk3;

impl Quirks for Gtk3 {
    fn blocks_in_handlers(&self) -> bool {
        true
    }

    /// A menu that belongs to a button is nobody's child.
    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        let heard = session.link.peer.loose.lock().take_heard();
        loose::sift(session, heard, &[Native::Menu], |parent| {
            matches!(parent, Native::Button | Native::ToggleButton)
        })?;
        Ok(session.link.peer.loose.lock().with_role(Native::Menu))
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if windows::are_on_wayland() { trim_shadows(walk) } else { Ok(()) }
    }

    fn judge(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        judge_by_states(walk, level);
        judge(walk, level)
    }

    fn open(&self, walk: &mut Walk, at: usize) -> Result<Option<Vec<usize>>> {
        if !is_socket(walk, at) {
            return Ok(None);
        }
        Ok(Some(plug(walk, at)?.into_iter().collect()))
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine(walk)?;
        web::refine(walk, web::Engine::Other)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details_with_notch(session, element)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        match (action, locate_row(session, element)?) {
            (Action::Expand(_), Some((table, row))) => expand_row(session, &table, row),
            (Action::Expand(_), None) => Ok(Delivery::Refused),
            (Action::Select, Some((table, row))) if element.is(States::OFFSCREEN) => {
                focus_row(session, &table, row)
            }
            // Its "toggle" activates the row, as a double click does, and toggles nothing.
            (Action::Activate | Action::Named(_), _) if element.has(Traits::TOGGLES_BY_SPACE) => {
                Ok(Delivery::Refused)
            }
            (Action::Choose, _) if !element.has(Traits::WEB) => choose(session, address(element)),
            _ => act::standard(session, element, action),
        }
    }
}

/// In every version of GTK, how far the wheel scrolls depends on the size of the view.
pub(super) fn details_with_notch(session: &mut Session, element: &Element) -> Result<Details> {
    let mut details = details::read(session, element)?;
    if !element.has(Traits::WEB) {
        let notch = |height: i32| f64::from(height.min(1000)).powf(2.0 / 3.0) as i32;
        details.notch = element.bounds.map(|view| notch(view.height));
    }
    Ok(details)
}

/// The action is on the cell that has the expander.
fn expand_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let Some(cell) = session.ask_one(cell_at(table, row, 0))?.key() else {
        return Ok(Delivery::Refused);
    };
    act::do_action(session, &cell, &["expand or contract"])
}

/// The combo box has the selection, and not the menu that its options are in.
fn choose(session: &mut Session, option: &Key) -> Result<Delivery> {
    let Some((menu, index)) = act::place(session, option)? else { return Ok(Delivery::Refused) };
    let Some(combo) = session.ask_one(Call::get(&menu, ACCESSIBLE, "Parent"))?.key() else {
        return Ok(Delivery::Refused);
    };
    act::select_child(session, &combo, index)
}

pub(super) fn judge_by_states(walk: &mut Walk, level: &[usize]) {
    let has_states = |&at: &usize| !holds_a_page(&walk.nodes[at]) && !is_shown_viewport(walk, at);
    let nodes: Vec<_> = level.iter().copied().filter(has_states).collect();
    visibility::by_states(walk, nodes);
}

/// A viewport takes itself for scrolled out of view once its contents have moved by its own height.
fn is_shown_viewport(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    node.native() == Native::Viewport
        && node.has(State::Visible)
        && walk.parent(at).is_some_and(|pane| pane.has(State::Showing))
}

/// A window with a title bar of its own counts its shadow, whose size not every compositor tells. Its
/// bar and its one other child fill the rest.
fn trim_shadows(walk: &mut Walk) -> Result<()> {
    for at in 0..walk.nodes.len() {
        let keys =
            walk.session.ask_one(Call::on(walk.nodes[at].key(), ACCESSIBLE, "GetChildren"))?.keys();
        let (quirks, window) = (walk.session.quirks, &mut walk.nodes[at].element);
        let replies = walk.session.ask_each(keys.iter().take(2), |key| quirks.extents(key))?;
        let parts: Vec<_> =
            replies.iter().filter_map(|reply| crate::node::bounds(window, reply)).collect();
        if let (&[bar, rest], Some(whole)) = (&parts[..], &mut window.bounds) {
            let border = rest.x - bar.x;
            if bar.x > whole.x
                && bar.x - whole.x == whole.right() - bar.right()
                && rest.y == bar.bottom() + border
            {
                *whole =
                    a11y_core::Rect::new(bar.x, bar.y, bar.width, rest.bottom() + border - bar.y);
            }
        }
    }
    Ok(())
}

/// Hidden and scrolled away look the same: visible, not showing, and with no position. So this goes
/// by what the widget is in.
pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let in_doubt = |&at: &usize| {
        let in_row = walk.above(at).take(3).any(|outer| outer.element.role == Role::Row);
        walk.nodes[at].element.is(States::OFFSCREEN)
            && !in_row
            && !walk.nodes[at].element.has(Traits::WEB)
    };
    let (maybe, hidden): (Vec<_>, Vec<_>) =
        level.iter().copied().filter(in_doubt).partition(|&at| may_be_scrolled_away(walk, at));
    walk.measure(maybe.iter().filter_map(|&at| walk.nodes[at].parent).collect::<Vec<_>>())?;
    // A closed revealer is there, but flat.
    let in_flat_parent = |&at: &usize| {
        let bounds = walk.parent(at).and_then(|parent| parent.element.bounds);
        bounds.is_some_and(|bounds| bounds.width <= 1 || bounds.height <= 1)
    };
    for at in maybe.into_iter().filter(in_flat_parent).chain(hidden).collect::<Vec<_>>() {
        walk.nodes[at].element.states ^= States::OFFSCREEN | States::HIDDEN;
    }
    Ok(())
}

/// Whether `pane` holds more than it can show.
fn scrolls(walk: &Walk, pane: &Node) -> bool {
    let mut parts = pane.children.iter().map(|&part| &walk.nodes[part]);
    pane.native() == Native::ScrollPane
        && parts.any(|part| part.native() == Native::ScrollBar && part.has(State::Showing))
}

fn may_be_scrolled_away(walk: &Walk, at: usize) -> bool {
    let Some(parent) = walk.parent(at) else { return false };
    let is_showing = |&node: &usize| walk.nodes[node].has(State::Showing);
    let is_shown_by_parent = match parent.element.role {
        Role::Tab => parent.has(State::Selected),
        Role::Button => parent.has(State::Expanded),
        role => !role.is_menu_item() && parent.native() != Native::ScrollPane,
    };
    // A row between two that show has been filtered out.
    let (before, after) =
        parent.children.split_at(parent.children.partition_point(|&child| child < at));
    let is_filtered = || {
        walk.nodes[at].element.role.is_item()
            && before.iter().any(is_showing)
            && after.iter().any(is_showing)
    };
    is_shown_by_parent && walk.above(at).any(|outer| scrolls(walk, outer)) && !is_filtered()
}

/// A table cannot be asked to scroll, but focusing a cell selects its row and brings it into view.
fn focus_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let first = cell_at(table, row, 0);
    let Some(cell) = session.ask_one(first)?.key() else { return Ok(Delivery::Refused) };
    session.command(Call::on(&cell, COMPONENT, "GrabFocus"))
}

/// Whether it is GTK's, and not part of a page or of a LibreOffice document.
fn is_widget(node: &Node) -> bool {
    !node.element.has(Traits::WEB) && (node.has(State::Sensitive) || !node.has(State::Enabled))
}

/// The wrappers around a WebKit page have no states.
fn holds_a_page(node: &Node) -> bool {
    (node.native() == Native::Filler && node.states.is_empty())
        || (node.native() == Native::ScrollPane && node.is_foreign() && !node.has(State::Visible))
}

/// A socket holds a part of another process, and does not list it among its children.
fn is_socket(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    node.native() == Native::Filler && (node.states.is_empty() || node.has(State::Resizable))
}

fn plug(walk: &mut Walk, socket: usize) -> Result<Option<usize>> {
    let child =
        Call::on(walk.nodes[socket].key(), ACCESSIBLE, "GetChildAtIndex").with(Arguments::Index(0));
    let Some(key) = walk.session.ask_one(child)?.key() else {
        let node = &mut walk.nodes[socket];
        node.element.unread = node.states.is_empty().then_some(Unread::NotBuilt);
        return Ok(None);
    };
    let call = Call::on(&key, ACCESSIBLE, "GetRole");
    if call.is_foreign() && !walk.nodes[socket].states.is_empty() {
        walk.session.link.peer.loose.lock().embedded.insert(call.root());
    }
    Ok(walk.add(key, Some(socket)))
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    combo_values(walk)?;
    rows_out_of_view(walk)?;
    inherit_tooltips(walk)?;
    mark_list_headers(walk)?;
    mark_model_buttons(walk)?;
    let toggles = toggles(walk)?;
    for at in 0..walk.nodes.len() {
        if holds_a_page(&walk.nodes[at]) {
            walk.nodes[at].element.states -= States::DISABLED;
        }
        if draws_its_own_items(walk, at) {
            let element = &mut walk.nodes[at].element;
            (element.role, element.unread) = (Role::Group, Some(Unread::NotExposed));
        }
        if is_blank_status_bar(&walk.nodes[at]) {
            walk.nodes[at].element.unread = Some(Unread::NotExposed);
        }
        // WebKit's page is as long as what it holds, and moves with it.
        if walk.nodes[at].native() == Native::DocumentWeb
            && !walk.parent(at).is_some_and(|outer| outer.element.has(Traits::WEB))
        {
            walk.nodes[at].element.states -= States::OFFSCREEN;
        }
        if is_tree_view(&walk.nodes[at]) {
            let link = &walk.session.link;
            let is_silent = EDIT_SILENTLY.contains(&&*link.app_name);
            let is_told = link.peer.loose.lock().told_of_rows.contains(walk.nodes[at].key());
            let traits = &mut walk.nodes[at].element.traits;
            traits.set(Traits::CACHED_TEXT, is_silent || !is_told);
            traits.set(Traits::SILENT_EDITS, is_silent);
        }
        if walk.nodes[at].native() == Native::TableCell && is_widget(&walk.nodes[at]) {
            cell(walk, at, toggles.contains(&at));
        }
    }
    // A box lists its children in order already, and each position costs GTK a call to the X server.
    let mut containers = order::containers(walk);
    containers
        .retain(|&at| walk.nodes[at].native() != Native::Filler && is_widget(&walk.nodes[at]));
    let children: Vec<_> = containers.iter().flat_map(|&at| order::shown(walk, at)).collect();
    walk.measure(children)?;
    reverse_unplaced_grids(walk, &containers);
    order::sort(walk, &containers);
    Ok(())
}

/// Its cells take a new text only when its model emits `row-changed`, which an app that draws them
/// from data of its own need not do.
fn is_tree_view(node: &Node) -> bool {
    matches!(node.native(), Native::Table | Native::TreeTable)
        && is_widget(node)
        && node.element.size.is_some()
        && !node.element.has(Traits::SHEET)
}

/// The check and radio items of a popover's menu never say that they are checked. Only their height
/// tells them from real check boxes: they are as high as a menu's other entries.
fn mark_model_buttons(walk: &mut Walk) -> Result<()> {
    const MIN_ENTRY_HEIGHT: i32 = 24;
    let is_popover = |node: &Node| node.native() == Native::Panel && node.has(State::Modal);
    let is_entry = |&at: &usize| {
        let node = &walk.nodes[at];
        matches!(node.native(), Native::CheckBox | Native::RadioButton | Native::Button)
            && node.has(State::Showing)
            && is_widget(node)
            && walk.above(at).any(is_popover)
    };
    let entries: Vec<_> = (0..walk.nodes.len()).filter(is_entry).collect();
    let (plain, toggles): (Vec<_>, Vec<_>) =
        entries.iter().partition(|&&at| walk.nodes[at].native() == Native::Button);
    if toggles.is_empty() {
        return Ok(());
    }
    walk.measure(entries)?;
    let height = |at: usize| walk.nodes[at].element.bounds.map(|bounds| bounds.height);
    let least = plain.into_iter().filter_map(height).fold(MIN_ENTRY_HEIGHT, i32::min);
    let is_model = |&at: &usize| height(at) >= Some(least) && !walk.nodes[at].has(State::Checked);
    for at in toggles.into_iter().filter(is_model).collect::<Vec<_>>() {
        walk.nodes[at].element.traits |= Traits::UNREAD_CHECK;
    }
    Ok(())
}

/// A list box does not list the headers between its rows, which leave gaps.
fn mark_list_headers(walk: &mut Walk) -> Result<()> {
    // A header that is less high is a separator.
    const MIN_HEADER_HEIGHT: i32 = 14;
    for list in 0..walk.nodes.len() {
        let node = &walk.nodes[list];
        if node.native() != Native::ListBox || !is_widget(node) || node.element.unread.is_some() {
            continue;
        }
        let is_showing = |&row: &usize| walk.nodes[row].has(State::Showing);
        let rows: Vec<_> = node.children.iter().copied().filter(is_showing).collect();
        walk.measure(rows.iter().copied().chain([list]))?;
        let Some(own) = walk.nodes[list].element.bounds else { continue };
        let mut places: Vec<_> =
            rows.iter().filter_map(|&row| walk.nodes[row].element.bounds).collect();
        places.sort_by_key(|row| row.y);
        // The room above the first row counts only if the list is not scrolled.
        let is_at_top = rows.first() == walk.nodes[list].children.first();
        let above = places.first().filter(|_| is_at_top).map(|row| row.y.saturating_sub(own.y));
        let between = places.windows(2).map(|pair| pair[1].y.saturating_sub(pair[0].bottom()));
        if between.chain(above).any(|gap| gap >= MIN_HEADER_HEIGHT) {
            walk.nodes[list].element.unread = Some(Unread::Headers);
        }
    }
    Ok(())
}

/// A grid lists its children last first. With no positions to sort by, as in a row that is scrolled
/// away, the order in which they were added is the best guess, and keeps the row's name the same.
fn reverse_unplaced_grids(walk: &mut Walk, containers: &[usize]) {
    for &at in containers {
        let node = &walk.nodes[at];
        let is_grid = node.native() == Native::Panel
            && (node.has(State::Horizontal) || node.has(State::Vertical));
        if is_grid && order::shown(walk, at).all(|child| walk.nodes[child].element.bounds.is_none())
        {
            walk.nodes[at].children.reverse();
        }
    }
}

/// Every cell claims to be showing.
fn rows_out_of_view(walk: &mut Walk) -> Result<()> {
    let scrolling_row = |at: usize| {
        let (row, table) = (&walk.nodes[at], walk.nodes[at].parent?);
        let is_data = row.element.role == Role::Row
            && row.element.position.is_some()
            && !row.element.has(Traits::SHEET);
        Some((at, table, *row.children.first()?))
            .filter(|_| is_data && walk.parent(table).is_some_and(|pane| scrolls(walk, pane)))
    };
    let rows: Vec<_> = (0..walk.nodes.len()).filter_map(scrolling_row).collect();
    walk.measure(rows.iter().flat_map(|&(_, table, cell)| [table, cell]))?;
    for (row, table, first_cell) in rows {
        let [view, own] = [table, first_cell].map(|at| walk.nodes[at].element.bounds);
        let shows =
            view.zip(own).is_some_and(|(view, own)| own.bottom() > view.y && own.y < view.bottom());
        for cell in walk.nodes[row].children.clone() {
            walk.nodes[cell].element.states.set(States::OFFSCREEN, !shows);
        }
    }
    Ok(())
}

/// A combo box that has no name gives its value, or the icon beside that, as its name.
fn combo_values(walk: &mut Walk) -> Result<()> {
    let is_shown_combo = |&at: &usize| {
        let element = &walk.nodes[at].element;
        element.role == Role::Combobox
            && !element.has(Traits::WEB)
            && (walk.extra.hidden || !element.is(States::HIDDEN))
    };
    let combos: Vec<_> = (0..walk.nodes.len()).filter(is_shown_combo).collect();
    let selected = |&at: &usize| {
        Call::on(walk.nodes[at].key(), SELECTION, "GetSelectedChild").with(Arguments::Index(0))
    };
    let options = walk.session.ask_each(&combos, selected)?;
    let chosen: Vec<_> =
        combos.into_iter().zip(options).filter_map(|(at, o)| Some((at, o.key()?))).collect();
    let names =
        walk.session.ask_each(&chosen, |(_, option)| Call::get(option, ACCESSIBLE, "Name"))?;
    for ((at, option), name) in chosen.into_iter().zip(names) {
        let name = name.name();
        if name != walk.nodes[at].element.name && has_twin(walk.session, &option, &name)? {
            undescribed_options(walk, at, name);
            continue;
        }
        let element = &mut walk.nodes[at].element;
        element.value = Some(name);
        element.known |= Fields::VALUE;
        if element.value.as_ref() == Some(&element.name) || element.name.ends_with("-symbolic") {
            element.name.clear();
        }
    }
    Ok(())
}

/// Whether the first and the last option of a list both have the name of `option`.
fn has_twin(session: &mut Session, option: &Key, name: &str) -> Result<bool> {
    let menu = session.ask_one(Call::get(option, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
    let [first, .., last] =
        &session.ask_one(Call::on(&menu, ACCESSIBLE, "GetChildren"))?.keys()[..]
    else {
        return Ok(false);
    };
    let ends = session.ask([first, last].map(|end| Call::get(end, ACCESSIBLE, "Name")))?;
    Ok(ends.iter().all(|end| end.name() == name))
}

/// An option is named after its first cell, which may be a caption that all share, or an icon. The
/// combo box's name is then the only place that has its value.
fn undescribed_options(walk: &mut Walk, combo: usize, caption: String) {
    for list in walk.nodes[combo].children.clone() {
        walk.nodes[list].dropped |= walk.nodes[list].element.role == Role::Listbox;
    }
    let element = &mut walk.nodes[combo].element;
    element.value = Some(std::mem::replace(&mut element.name, caption));
    element.known |= Fields::VALUE;
    element.unread = Some(Unread::NotExposed);
}

/// A tool item has the tooltip, and the button that fills it has nothing.
fn inherit_tooltips(walk: &mut Walk) -> Result<()> {
    let with_holder = |at: usize| {
        let button = &walk.nodes[at].element;
        let is_bare = button.role == Role::Button
            && button.name.is_empty()
            && button.description.is_empty()
            && !button.is(States::HIDDEN)
            && is_widget(&walk.nodes[at]);
        let holder = walk.parent(at).filter(|outer| is_bare && outer.children.len() == 1)?;
        (holder.element.role == Role::Generic).then(|| (at, holder.key().clone()))
    };
    let buttons: Vec<_> = (0..walk.nodes.len()).filter_map(with_holder).collect();
    let tooltips = walk
        .session
        .ask_each(&buttons, |(_, holder)| Call::get(holder, ACCESSIBLE, "Description"))?;
    for ((at, _), tooltip) in buttons.into_iter().zip(tooltips) {
        let (button, tooltip) = (&mut walk.nodes[at].element, tooltip.name());
        if !tooltip.is_empty() {
            button.description = tooltip;
            button.known |= Fields::DESCRIPTION;
        }
    }
    Ok(())
}

/// Something that scrolls and takes the focus, yet has nothing in it, such as a file manager's icons.
fn draws_its_own_items(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    let is_blank = node.children.is_empty()
        && matches!(node.native(), Native::Panel | Native::Unknown | Native::DrawingArea);
    let mut beside = walk.parent(at).into_iter().flat_map(|parent| &parent.children);
    is_blank
        && is_widget(node)
        && node.has(State::Focusable)
        && node.has(State::Showing)
        && beside.any(|&other| walk.nodes[other].native() == Native::ScrollBar)
}

/// A status bar gives its message as its name, and never lists the widgets that an app has added to it.
fn is_blank_status_bar(node: &Node) -> bool {
    node.native() == Native::StatusBar
        && is_widget(node)
        && node.has(State::Showing)
        && node.children.is_empty()
        && node.element.name.is_empty()
}

/// The cells that are check boxes. An app's own renderers have no text or image either, and no toggle.
fn toggles(walk: &mut Walk) -> Result<HashSet<usize>> {
    let is_bare = |node: &Node| {
        let has_content = node.interfaces.intersects(Interfaces::TEXT | Interfaces::IMAGE)
            || !node.children.is_empty();
        node.native() == Native::TableCell
            && is_widget(node)
            && node.interfaces.contains(Interfaces::ACTION)
            && !has_content
    };
    let bare: Vec<_> = (0..walk.nodes.len()).filter(|&at| is_bare(&walk.nodes[at])).collect();
    let first_action =
        |&at: &usize| Call::on(walk.nodes[at].key(), ACTION, "GetName").with(Arguments::Index(0));
    let names = walk.session.ask_each(&bare, first_action)?;
    Ok(bare
        .into_iter()
        .zip(names)
        .filter(|(_, name)| name.get::<String>().as_deref() == Some("toggle"))
        .map(|(at, _)| at)
        .collect())
}

/// Each renderer in a column is a "cell".
fn cell(walk: &mut Walk, at: usize, is_toggle: bool) {
    let node = &walk.nodes[at];
    let role = match node.interfaces {
        _ if !node.children.is_empty() => Role::Cell,
        has if has.contains(Interfaces::TEXT) => Role::Text,
        _ if is_toggle => Role::Checkbox,
        _ => Role::Img,
    };
    let has_image = node.interfaces.contains(Interfaces::IMAGE);
    let toggles = if role == Role::Checkbox { Traits::TOGGLES_BY_SPACE } else { Traits::empty() };
    let is_part = walk.parent(at).is_some_and(|parent| parent.native() == Native::TableCell);
    if is_part {
        // A sidebar has one renderer for headings and one for items, and the hidden one does not say so.
        let siblings = walk.parent(at).into_iter().flat_map(|parent| &parent.children);
        let is_repeat = siblings.take_while(|&&other| other != at).any(|&other| {
            let other = &walk.nodes[other];
            other.interfaces.contains(Interfaces::TEXT) && other.element.name == node.element.name
        });
        let element = &mut walk.nodes[at].element;
        (element.role, element.traits) = (role, element.traits | toggles);
        if (role == Role::Img && !has_image) || (role == Role::Text && is_repeat) {
            element.name.clear();
        }
        element.states -= States::SELECTED | States::FOCUSABLE | States::FOCUSED;
    } else if role == Role::Checkbox {
        // The cell and the box in it are one object, and must be two elements.
        let inner = walk.nodes[at].element.clone();
        let Some(added) = walk.add(format!("{}#box", inner.handle.key).into(), Some(at)) else {
            return;
        };
        let cell_handle = std::mem::replace(&mut walk.nodes[added].element, inner).handle;
        walk.nodes[at].element.handle = cell_handle;
        walk.nodes[at].element.states -= States::CHECKABLE | States::CHECKED;
        walk.nodes[added].element.role = role;
        walk.nodes[added].element.traits |= toggles;
        walk.nodes[added].element.states -= States::SELECTED | States::FOCUSED;
    }
}
