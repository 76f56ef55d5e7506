//! GTK 3, and GTK 2, which has the same bridge.

use a11y_core::backend::{Action, Delivery, Details};
use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use crate::act;
use crate::call::{ACCESSIBLE, ACTION, Arguments, COMPONENT, Call, Key, SELECTION, address};
use crate::details;
use crate::grid::{get_cell, locate_row};
use crate::link::Session;
use crate::loose;
use crate::node::{Interfaces, Node, parse_bounds};
use crate::order;
use crate::quirks::Quirks;
use crate::toolkit::Standard;
use crate::toolkit::web::{self, Engine};
use crate::visibility;
use crate::walk::Walk;
use crate::windows;

/// The apps that are known to edit their lists without emitting `row-changed`. HomeBank does so up
/// to version 5.9 at least.
const APPS_WITH_SILENT_EDITS: [&str; 1] = ["homebank"];

pub(super) struct Gtk3;

impl Quirks for Gtk3 {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn blocks_in_handlers(&self) -> bool {
        true
    }

    /// A button's menu is not listed as the child of any object.
    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        let sources = session.app.peer.history.lock().take_recent_sources();
        loose::classify_sources(session, sources, &[Native::Menu], |parent| {
            matches!(parent, Native::Button | Native::ToggleButton)
        })?;
        Ok(session.app.peer.history.lock().unlisted_with_role(Native::Menu))
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if windows::is_wayland() { trim_shadows(walk) } else { Ok(()) }
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        mark_by_widget_states(walk, level);
        hide_unshown_widgets(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        if !is_socket(walk, index) {
            return Ok(None);
        }
        Ok(Some(add_plug(walk, index)?.into_iter().collect()))
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine_widgets(walk)?;
        web::refine(walk, Engine::Other)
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
        perform(session, element, action)
    }
}

/// Reads an element's details. In every version of GTK, how far the wheel scrolls depends on the
/// size of the view.
pub(super) fn details_with_notch(session: &mut Session, element: &Element) -> Result<Details> {
    let mut details = details::read(session, element)?;
    if !element.has(Traits::WEB) {
        let notch = |height: i32| f64::from(height.min(1000)).powf(2.0 / 3.0) as i32;
        details.notch = element.bounds.map(|view| notch(view.height));
    }
    Ok(details)
}

/// Expands or collapses a row through its first cell, which has the expander and its action.
fn expand_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let Some(cell) = session.query_one(get_cell(table, row, 0))?.key() else {
        return Ok(Delivery::Refused);
    };
    act::do_action(session, &cell, &["expand or contract"])
}

/// Chooses an option through its combo box, which owns the selection in place of the menu.
fn choose(session: &mut Session, option: &Key) -> Result<Delivery> {
    let Some((menu, index)) = act::parent_and_index(session, option)? else {
        return Ok(Delivery::Refused);
    };
    let Some(combo) = session.query_one(Call::get(&menu, ACCESSIBLE, "Parent"))?.key() else {
        return Ok(Delivery::Refused);
    };
    act::select_child(session, &combo, index)
}

pub(super) fn mark_by_widget_states(walk: &mut Walk, level: &[usize]) {
    let has_states =
        |&index: &usize| !is_page_wrapper(&walk.nodes[index]) && !is_shown_viewport(walk, index);
    let nodes: Vec<_> = level.iter().copied().filter(has_states).collect();
    visibility::mark_by_states(walk, nodes);
}

/// A viewport wrongly reports that it is not showing once its contents have scrolled by its own
/// height.
fn is_shown_viewport(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Viewport
        && node.has(State::Visible)
        && walk.parent(index).is_some_and(|pane| pane.has(State::Showing))
}

/// Removes the shadow from the bounds of windows that draw their own title bar. Not every
/// compositor reports the shadow's size, so it is inferred from the title bar and the window's one
/// other child, which together fill the rest.
fn trim_shadows(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        let keys = walk
            .session
            .query_one(Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetChildren"))?
            .keys();
        let quirks = walk.session.quirks;
        let window = &mut walk.nodes[index].element;
        let replies = walk.session.query_each(keys.iter().take(2), |key| quirks.extents(key))?;
        let parts: Vec<_> =
            replies.iter().filter_map(|reply| parse_bounds(window, reply)).collect();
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

/// Decides which off-screen widgets are really hidden. GTK 3 reports hidden and scrolled-away
/// widgets alike (visible, not showing, no position), so this goes by their containers.
pub(super) fn hide_unshown_widgets(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_ambiguous = |&index: &usize| {
        let in_row =
            walk.ancestors(index).take(3).any(|ancestor| ancestor.element.role == Role::Row);
        walk.nodes[index].element.is(States::OFFSCREEN)
            && !in_row
            && !walk.nodes[index].element.has(Traits::WEB)
    };
    let (maybe, hidden): (Vec<_>, Vec<_>) = level
        .iter()
        .copied()
        .filter(is_ambiguous)
        .partition(|&index| may_be_scrolled_away(walk, index));
    walk.measure(maybe.iter().filter_map(|&index| walk.nodes[index].parent).collect::<Vec<_>>())?;
    // A closed revealer is still showing, but has no width or no height.
    let in_flat_parent = |&index: &usize| {
        let bounds = walk.parent(index).and_then(|parent| parent.element.bounds);
        bounds.is_some_and(|bounds| bounds.width <= 1 || bounds.height <= 1)
    };
    for index in maybe.into_iter().filter(in_flat_parent).chain(hidden).collect::<Vec<_>>() {
        walk.nodes[index].element.states ^= States::OFFSCREEN | States::HIDDEN;
    }
    Ok(())
}

/// Whether `pane` holds more than it can show.
fn scrolls(walk: &Walk, pane: &Node) -> bool {
    let mut parts = pane.children.iter().map(|&part| &walk.nodes[part]);
    pane.native_role() == Native::ScrollPane
        && parts.any(|part| part.native_role() == Native::ScrollBar && part.has(State::Showing))
}

fn may_be_scrolled_away(walk: &Walk, index: usize) -> bool {
    let Some(parent) = walk.parent(index) else { return false };
    let is_showing = |&node: &usize| walk.nodes[node].has(State::Showing);
    let is_shown_by_parent = match parent.element.role {
        Role::Tab => parent.has(State::Selected),
        Role::Button => parent.has(State::Expanded),
        role => !role.is_menu_item() && parent.native_role() != Native::ScrollPane,
    };
    // A row that is not showing between two rows that are has been filtered out.
    let (before, after) =
        parent.children.split_at(parent.children.partition_point(|&child| child < index));
    let is_filtered = || {
        walk.nodes[index].element.role.is_item()
            && before.iter().any(is_showing)
            && after.iter().any(is_showing)
    };
    is_shown_by_parent
        && walk.ancestors(index).any(|ancestor| scrolls(walk, ancestor))
        && !is_filtered()
}

/// Focuses a row's first cell, which selects the row and scrolls it into view. A table has no call
/// for scrolling.
fn focus_row(session: &mut Session, table: &Key, row: i32) -> Result<Delivery> {
    let first = get_cell(table, row, 0);
    let Some(cell) = session.query_one(first)?.key() else { return Ok(Delivery::Refused) };
    session.command(Call::on(&cell, COMPONENT, "GrabFocus"))
}

/// Whether a node is a GTK widget, as opposed to part of a web page or a LibreOffice document.
fn is_widget(node: &Node) -> bool {
    !node.element.has(Traits::WEB) && (node.has(State::Sensitive) || !node.has(State::Enabled))
}

/// Whether a node is one of the wrappers around a WebKit page, which report no states.
fn is_page_wrapper(node: &Node) -> bool {
    (node.native_role() == Native::Filler && node.states.is_empty())
        || (node.native_role() == Native::ScrollPane
            && node.is_foreign()
            && !node.has(State::Visible))
}

/// A socket holds a part of another process, and does not list it among its children.
fn is_socket(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Filler && (node.states.is_empty() || node.has(State::Resizable))
}

fn add_plug(walk: &mut Walk, socket: usize) -> Result<Option<usize>> {
    let child =
        Call::on(walk.nodes[socket].key(), ACCESSIBLE, "GetChildAtIndex").with(Arguments::Index(0));
    let Some(key) = walk.session.query_one(child)?.key() else {
        let node = &mut walk.nodes[socket];
        node.element.unread = node.states.is_empty().then_some(Unread::NotBuilt);
        return Ok(None);
    };
    let call = Call::on(&key, ACCESSIBLE, "GetRole");
    if call.is_foreign() && !walk.nodes[socket].states.is_empty() {
        walk.session.app.peer.history.lock().embedded.insert(call.root());
    }
    Ok(walk.add(key, Some(socket)))
}

pub(super) fn refine_widgets(walk: &mut Walk) -> Result<()> {
    read_combo_values(walk)?;
    mark_rows_out_of_view(walk)?;
    inherit_tooltips(walk)?;
    mark_list_headers(walk)?;
    mark_model_buttons(walk)?;
    let toggles = find_toggle_cells(walk)?;
    for index in 0..walk.nodes.len() {
        if is_page_wrapper(&walk.nodes[index]) {
            walk.nodes[index].element.states -= States::DISABLED;
        }
        if draws_its_own_items(walk, index) {
            let element = &mut walk.nodes[index].element;
            element.role = Role::Group;
            element.unread = Some(Unread::NotExposed);
        }
        if is_blank_status_bar(&walk.nodes[index]) {
            walk.nodes[index].element.unread = Some(Unread::NotExposed);
        }
        // WebKit's page is as long as its content and moves when scrolled, so it can seem off
        // screen.
        if walk.nodes[index].native_role() == Native::DocumentWeb
            && !walk.parent(index).is_some_and(|ancestor| ancestor.element.has(Traits::WEB))
        {
            walk.nodes[index].element.states -= States::OFFSCREEN;
        }
        if is_tree_view(&walk.nodes[index]) {
            mark_stale_text(walk, index);
        }
        if walk.nodes[index].native_role() == Native::TableCell && is_widget(&walk.nodes[index]) {
            refine_cell(walk, index, &toggles);
        }
    }
    // Boxes are skipped: they already list their children in order, and each position costs GTK a
    // call to the X server.
    let mut containers = order::containers(walk);
    containers.retain(|&index| {
        walk.nodes[index].native_role() != Native::Filler && is_widget(&walk.nodes[index])
    });
    let children: Vec<_> =
        containers.iter().flat_map(|&index| order::shown_children(walk, index)).collect();
    walk.measure(children)?;
    reverse_unplaced_grids(walk, &containers);
    order::sort(walk, &containers);
    Ok(())
}

/// Whether a node is a tree view. Its cells update their text only when the model emits
/// `row-changed`, which an app that draws the cells from its own data need not do.
fn is_tree_view(node: &Node) -> bool {
    matches!(node.native_role(), Native::Table | Native::TreeTable)
        && is_widget(node)
        && node.element.size.is_some()
        && !node.element.has(Traits::SHEET)
}

/// Marks the check and radio items of a popover menu, which never report being checked. Only their
/// height distinguishes them from real check boxes: they are as tall as the menu's other entries.
fn mark_model_buttons(walk: &mut Walk) -> Result<()> {
    const MIN_ENTRY_HEIGHT: i32 = 24;
    let is_popover = |node: &Node| node.native_role() == Native::Panel && node.has(State::Modal);
    let is_entry = |&index: &usize| {
        let node = &walk.nodes[index];
        matches!(node.native_role(), Native::CheckBox | Native::RadioButton | Native::Button)
            && node.has(State::Showing)
            && is_widget(node)
            && walk.ancestors(index).any(is_popover)
    };
    let entries: Vec<_> = (0..walk.nodes.len()).filter(is_entry).collect();
    let (plain, toggles): (Vec<_>, Vec<_>) =
        entries.iter().partition(|&&index| walk.nodes[index].native_role() == Native::Button);
    if toggles.is_empty() {
        return Ok(());
    }
    walk.measure(entries)?;
    let height = |index: usize| walk.nodes[index].element.bounds.map(|bounds| bounds.height);
    let min_height = plain.into_iter().filter_map(height).fold(MIN_ENTRY_HEIGHT, i32::min);
    let is_model = |&index: &usize| {
        height(index) >= Some(min_height) && !walk.nodes[index].has(State::Checked)
    };
    for index in toggles.into_iter().filter(is_model).collect::<Vec<_>>() {
        walk.nodes[index].element.traits |= Traits::UNREAD_CHECK;
    }
    Ok(())
}

/// Marks list boxes that have headers between their rows. GTK does not list the headers, so they
/// are detected from the gaps that they leave.
fn mark_list_headers(walk: &mut Walk) -> Result<()> {
    // A shorter header is only a separator.
    const MIN_HEADER_HEIGHT: i32 = 14;
    for list in 0..walk.nodes.len() {
        let node = &walk.nodes[list];
        if node.native_role() != Native::ListBox
            || !is_widget(node)
            || node.element.unread.is_some()
        {
            continue;
        }
        let is_showing = |&row: &usize| walk.nodes[row].has(State::Showing);
        let rows: Vec<_> = node.children.iter().copied().filter(is_showing).collect();
        walk.measure(rows.iter().copied().chain([list]))?;
        let Some(bounds) = walk.nodes[list].element.bounds else { continue };
        let mut row_bounds: Vec<_> =
            rows.iter().filter_map(|&row| walk.nodes[row].element.bounds).collect();
        row_bounds.sort_by_key(|row| row.y);
        // The gap above the first row counts only if the list is not scrolled.
        let is_at_top = rows.first() == walk.nodes[list].children.first();
        let above =
            row_bounds.first().filter(|_| is_at_top).map(|row| row.y.saturating_sub(bounds.y));
        let between = row_bounds.windows(2).map(|pair| pair[1].y.saturating_sub(pair[0].bottom()));
        if between.chain(above).any(|gap| gap >= MIN_HEADER_HEIGHT) {
            walk.nodes[list].element.unread = Some(Unread::Headers);
        }
    }
    Ok(())
}

/// Reverses the children of grids whose children have no positions, as in a row that is scrolled
/// away. A grid lists its children last first. The order in which they were added is the best
/// guess, and keeps the row's name stable.
fn reverse_unplaced_grids(walk: &mut Walk, containers: &[usize]) {
    for &index in containers {
        let node = &walk.nodes[index];
        let is_grid = node.native_role() == Native::Panel
            && (node.has(State::Horizontal) || node.has(State::Vertical));
        if is_grid
            && order::shown_children(walk, index)
                .all(|child| walk.nodes[child].element.bounds.is_none())
        {
            walk.nodes[index].children.reverse();
        }
    }
}

/// Marks the rows that are scrolled out of view by their bounds, because every cell claims to be
/// showing.
fn mark_rows_out_of_view(walk: &mut Walk) -> Result<()> {
    let scrolling_row = |index: usize| {
        let row = &walk.nodes[index];
        let table = walk.nodes[index].parent?;
        let is_data = row.element.role == Role::Row
            && row.element.position.is_some()
            && !row.element.has(Traits::SHEET);
        Some((index, table, *row.children.first()?))
            .filter(|_| is_data && walk.parent(table).is_some_and(|pane| scrolls(walk, pane)))
    };
    let rows: Vec<_> = (0..walk.nodes.len()).filter_map(scrolling_row).collect();
    walk.measure(rows.iter().flat_map(|&(_, table, cell)| [table, cell]))?;
    for (row, table, first_cell) in rows {
        let [view, bounds] = [table, first_cell].map(|index| walk.nodes[index].element.bounds);
        let shows = view
            .zip(bounds)
            .is_some_and(|(view, bounds)| bounds.bottom() > view.y && bounds.y < view.bottom());
        for cell in walk.nodes[row].children.clone() {
            walk.nodes[cell].element.states.set(States::OFFSCREEN, !shows);
        }
    }
    Ok(())
}

/// Reads the values of combo boxes. An unnamed combo box reports its value, or the name of the icon
/// beside the value, as its name.
fn read_combo_values(walk: &mut Walk) -> Result<()> {
    let is_shown_combo = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Combobox
            && !element.has(Traits::WEB)
            && (walk.options.hidden || !element.is(States::HIDDEN))
    };
    let combos: Vec<_> = (0..walk.nodes.len()).filter(is_shown_combo).collect();
    let selected = |&index: &usize| {
        Call::on(walk.nodes[index].key(), SELECTION, "GetSelectedChild").with(Arguments::Index(0))
    };
    let options = walk.session.query_each(&combos, selected)?;
    let chosen: Vec<_> =
        combos.into_iter().zip(options).filter_map(|(index, o)| Some((index, o.key()?))).collect();
    let names =
        walk.session.query_each(&chosen, |(_, option)| Call::get(option, ACCESSIBLE, "Name"))?;
    for ((index, option), name) in chosen.into_iter().zip(names) {
        let name = name.name();
        if name != walk.nodes[index].element.name
            && all_options_share_name(walk.session, &option, &name)?
        {
            drop_indistinct_options(walk, index, name);
            continue;
        }
        let element = &mut walk.nodes[index].element;
        element.value = Some(name);
        element.known |= Fields::VALUE;
        if element.value.as_ref() == Some(&element.name) || element.name.ends_with("-symbolic") {
            element.name.clear();
        }
    }
    Ok(())
}

/// Whether the first and the last option of a list both have the name of `option`.
fn all_options_share_name(session: &mut Session, option: &Key, name: &str) -> Result<bool> {
    let menu =
        session.query_one(Call::get(option, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
    let [first, .., last] =
        &session.query_one(Call::on(&menu, ACCESSIBLE, "GetChildren"))?.keys()[..]
    else {
        return Ok(false);
    };
    let ends = session.query([first, last].map(|end| Call::get(end, ACCESSIBLE, "Name")))?;
    Ok(ends.iter().all(|end| end.name() == name))
}

/// Handles a combo box whose options cannot be told apart. An option is named after its first cell,
/// which may be a caption that all options share, or an icon. The combo box's name is then the only
/// place that has its value.
fn drop_indistinct_options(walk: &mut Walk, combo: usize, caption: String) {
    for list in walk.nodes[combo].children.clone() {
        walk.nodes[list].dropped |= walk.nodes[list].element.role == Role::Listbox;
    }
    let element = &mut walk.nodes[combo].element;
    element.value = Some(std::mem::replace(&mut element.name, caption));
    element.known |= Fields::VALUE;
    element.unread = Some(Unread::NotExposed);
}

/// Copies a tool item's tooltip to the button that fills it, which has no name or description of
/// its own.
fn inherit_tooltips(walk: &mut Walk) -> Result<()> {
    let with_holder = |index: usize| {
        let button = &walk.nodes[index].element;
        let is_bare = button.role == Role::Button
            && button.name.is_empty()
            && button.description.is_empty()
            && !button.is(States::HIDDEN)
            && is_widget(&walk.nodes[index]);
        let holder =
            walk.parent(index).filter(|ancestor| is_bare && ancestor.children.len() == 1)?;
        (holder.element.role == Role::Generic).then(|| (index, holder.key().clone()))
    };
    let buttons: Vec<_> = (0..walk.nodes.len()).filter_map(with_holder).collect();
    let tooltips = walk
        .session
        .query_each(&buttons, |(_, holder)| Call::get(holder, ACCESSIBLE, "Description"))?;
    for ((index, _), tooltip) in buttons.into_iter().zip(tooltips) {
        let button = &mut walk.nodes[index].element;
        let tooltip = tooltip.name();
        if !tooltip.is_empty() {
            button.description = tooltip;
            button.known |= Fields::DESCRIPTION;
        }
    }
    Ok(())
}

/// Whether a node scrolls and takes the focus but has no children, like a file manager's icon view.
fn draws_its_own_items(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    let is_blank = node.children.is_empty()
        && matches!(node.native_role(), Native::Panel | Native::Unknown | Native::DrawingArea);
    let mut beside = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
    is_blank
        && is_widget(node)
        && node.has(State::Focusable)
        && node.has(State::Showing)
        && beside.any(|&other| walk.nodes[other].native_role() == Native::ScrollBar)
}

/// A status bar reports its message as its name, and never lists the widgets that an app has added
/// to it.
fn is_blank_status_bar(node: &Node) -> bool {
    node.native_role() == Native::StatusBar
        && is_widget(node)
        && node.has(State::Showing)
        && node.children.is_empty()
        && node.element.name.is_empty()
}

/// Finds the cells that are check boxes. An app's custom renderers also lack text and an image, so
/// the "toggle" action is what distinguishes a check box.
fn find_toggle_cells(walk: &mut Walk) -> Result<HashSet<usize>> {
    let is_bare = |node: &Node| {
        let has_content = node.interfaces.intersects(Interfaces::TEXT | Interfaces::IMAGE)
            || !node.children.is_empty();
        node.native_role() == Native::TableCell
            && is_widget(node)
            && node.interfaces.contains(Interfaces::ACTION)
            && !has_content
    };
    let bare: Vec<_> = (0..walk.nodes.len()).filter(|&index| is_bare(&walk.nodes[index])).collect();
    let first_action = |&index: &usize| {
        Call::on(walk.nodes[index].key(), ACTION, "GetName").with(Arguments::Index(0))
    };
    let names = walk.session.query_each(&bare, first_action)?;
    Ok(bare
        .into_iter()
        .zip(names)
        .filter(|(_, name)| name.get::<String>().as_deref() == Some("toggle"))
        .map(|(index, _)| index)
        .collect())
}

/// Gives a cell its real role. GTK calls every renderer in a column a "cell".
fn refine_cell(walk: &mut Walk, index: usize, toggle_cells: &HashSet<usize>) {
    let node = &walk.nodes[index];
    let role = match node.interfaces {
        _ if !node.children.is_empty() => Role::Cell,
        has if has.contains(Interfaces::TEXT) => Role::Text,
        _ if toggle_cells.contains(&index) => Role::Checkbox,
        _ => Role::Img,
    };
    let has_image = node.interfaces.contains(Interfaces::IMAGE);
    let toggles = if role == Role::Checkbox { Traits::TOGGLES_BY_SPACE } else { Traits::empty() };
    let is_part =
        walk.parent(index).is_some_and(|parent| parent.native_role() == Native::TableCell);
    if is_part {
        // A sidebar has one renderer for headings and one for items. The hidden one does not report
        // being hidden, and repeats the other's text.
        let siblings = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
        let is_repeat = siblings.take_while(|&&other| other != index).any(|&other| {
            let other = &walk.nodes[other];
            other.interfaces.contains(Interfaces::TEXT) && other.element.name == node.element.name
        });
        let element = &mut walk.nodes[index].element;
        element.role = role;
        element.traits |= toggles;
        if (role == Role::Img && !has_image) || (role == Role::Text && is_repeat) {
            element.name.clear();
        }
        element.states -= States::SELECTED | States::FOCUSABLE | States::FOCUSED;
    } else if role == Role::Checkbox {
        // GTK has one object for the cell and its check box, but we need two elements.
        let inner = walk.nodes[index].element.clone();
        let Some(added) = walk.add(format!("{}#box", inner.handle.key).into(), Some(index)) else {
            return;
        };
        let cell_handle = std::mem::replace(&mut walk.nodes[added].element, inner).handle;
        walk.nodes[index].element.handle = cell_handle;
        walk.nodes[index].element.states -= States::CHECKABLE | States::CHECKED;
        walk.nodes[added].element.role = role;
        walk.nodes[added].element.traits |= toggles;
        walk.nodes[added].element.states -= States::SELECTED | States::FOCUSED;
    }
}

fn perform(session: &mut Session, element: &Element, action: &Action) -> Result<Delivery> {
    match (action, locate_row(session, element)?) {
        (Action::Expand(_), Some((table, row))) => expand_row(session, &table, row),
        (Action::Expand(_), None) => Ok(Delivery::Refused),
        (Action::Select, Some((table, row))) if element.is(States::OFFSCREEN) => {
            focus_row(session, &table, row)
        }
        // The cell's "toggle" action toggles nothing. It activates the row, as a double click
        // does.
        (Action::Activate | Action::Named(_), _) if element.has(Traits::TOGGLES_BY_SPACE) => {
            Ok(Delivery::Refused)
        }
        (Action::Choose, _) if !element.has(Traits::WEB) => choose(session, address(element)),
        _ => act::standard(session, element, action),
    }
}

/// Marks a tree view whose cells may keep their old text after an edit.
fn mark_stale_text(walk: &mut Walk, index: usize) {
    let link = &walk.session.app;
    let is_silent = APPS_WITH_SILENT_EDITS.contains(&&*link.name);
    let has_row_events =
        link.peer.history.lock().tables_with_row_events.contains(walk.nodes[index].key());
    let traits = &mut walk.nodes[index].element.traits;
    traits.set(Traits::CACHED_TEXT, is_silent || !has_row_events);
    traits.set(Traits::SILENT_EDITS, is_silent);
}
