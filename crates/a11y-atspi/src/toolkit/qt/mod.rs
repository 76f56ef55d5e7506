//! Qt 5 and 6. There is no bulk read, so the aim is few calls for each object.

mod controls;
mod editor;
mod file_dialog;
mod menu;
mod quick;

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::act;
use crate::bulk::Bulk;
use crate::call::{ACCESSIBLE, Call, Key, SCREEN, address};
use crate::details;
use crate::fields::FieldRequest;
use crate::grid;
use crate::link::Session;
use crate::loose;
use crate::node::{Interfaces, Node};
use crate::questions::{self, Properties};
use crate::quirks::Quirks;
use crate::scrollbar::{self, Bar, Orientation};
use crate::toolkit::web::{self, Engine};
use crate::toolkit::{Caches, Standard};
use crate::visibility;
use crate::walk::{self, Walk};
use crate::windows;

const MAX_CACHED: usize = 50_000;

pub(super) struct Qt;

impl Quirks for Qt {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn uses_utf16_offsets(&self) -> bool {
        true
    }

    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        let mut menus = unlisted_with_role(session, Native::PopupMenu)?;
        menus.extend(menu::detached_submenu(session, &menus)?);
        Ok(menus)
    }

    /// Qt returns screen coordinates for most windows, whichever type is requested.
    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        for window in &mut walk.nodes {
            window.element.traits.set(Traits::INSIDE_OWN_BORDER, windows::is_wayland());
        }
        windows::measure_in(walk, &[SCREEN])
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        if !walk::has_window(roots) {
            return walk::fetch(session, roots, options);
        }
        let bulk = prefetch(session, roots)?;
        let mut walk = Walk::read(session, roots, options, bulk)?;
        walk.session.app.caches.get::<Cache>().record_read(&walk.nodes);
        editor::add(&mut walk)?;
        walk.finish()
    }

    fn known_role(&self, caches: &mut Caches, key: &Key) -> Option<u32> {
        caches.get::<Cache>().role(key)
    }

    /// Interfaces are never queried, because `correct_node` derives them from the role.
    fn known_interfaces(&self, _: &mut Caches, _: &Key) -> Option<Interfaces> {
        Some(Interfaces::empty())
    }

    fn correct_node(&self, caches: &mut Caches, node: &mut Node) {
        infer_interfaces(node, caches.get::<Cache>());
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::mark_by_states(walk, level.iter().copied());
        quick::mark_scrolled_away(walk, level)?;
        menu::place_shared_entries(walk, level)?;
        hide_closed_combo_lists(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        if walk.nodes[index].native_role() == Native::PopupMenu
            && !walk.is_child_of(index, Role::MenuItem)
        {
            menu::claim_actions_for_menu_bars(walk.session)?;
        }
        // In Qt Quick, any item can have children. A Qt Quick page has the role of a tab, even when
        // it is embedded among widgets.
        let is_page =
            walk.nodes[index].element.role == Role::Tab && !walk.is_child_of(index, Role::Tablist);
        let is_leaf = !may_have_children(&walk.nodes[index])
            && !is_page
            && !quick::is_in_quick_window(walk, index)?;
        Ok(is_leaf.then(Vec::new))
    }

    fn column_headers(
        &self,
        session: &mut Session,
        table: &Element,
        columns: Range<i32>,
    ) -> Result<Vec<Option<Key>>> {
        if table.size.is_some_and(|size| size.rows > 0) {
            cached_headers(session, &table.handle.key, columns)
        } else {
            headers_of_empty_table(session, &table.handle.key, columns)
        }
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        controls::refine(walk)?;
        web::refine(walk, Engine::Other)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        match field {
            // Qt already names a field after its label, unless it is a combo box.
            Fields::LABELLED_BY if request.element.role != Role::Combobox => {}
            Fields::DESCRIPTION => {
                let call = Call::get(address(request.element), ACCESSIBLE, "Description");
                request.add(call, |element, reply| {
                    element.description = without_markup(reply.property().unwrap_or_default());
                });
            }
            _ => request.add_standard(field),
        }
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        let mut details = details::read(session, element)?;
        // An item view scrolls by three rows.
        if element.size.is_some() && !element.has(Traits::WEB) {
            details.notch = Some(90);
        }
        Ok(details)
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

/// The unlisted objects with the `wanted` role. Context menus and the scroll bars of tables are not
/// listed as the child of any object, so they are found from their events.
fn unlisted_with_role(session: &mut Session, wanted: Native) -> Result<Vec<Key>> {
    let history = session.app.peer.history.clone();
    let mut sources = history.lock().take_recent_sources();
    let cache = session.app.caches.get::<Cache>();
    for key in sources.iter().filter(|key| cache.may_be_reused(key)) {
        history.lock().remove_unlisted(key);
    }
    let found = history.lock().unlisted_with_role(Native::PopupMenu);
    let is_submenu =
        |key: &&Key| cache.role(key) == Some(Native::PopupMenu as u32) && !found.contains(key);
    let mut submenus: Vec<_> = sources.iter().filter(is_submenu).cloned().collect();
    sources.retain(|key| cache.role(key).is_none());
    let roles = [Native::PopupMenu, Native::ScrollBar];
    let listed =
        loose::classify_sources(session, sources, &roles, |parent| parent != Native::MenuItem)?;
    submenus.extend(
        listed.into_iter().filter(|(_, role)| *role == Native::PopupMenu).map(|(key, _)| key),
    );
    let open = &mut session.app.caches.get::<Cache>().open_submenus;
    submenus.retain(|key| !open.contains(key));
    open.extend(submenus);
    Ok(history.lock().unlisted_with_role(wanted))
}

/// What earlier reads have learned about a Qt app.
#[derive(Default)]
pub(super) struct Cache {
    /// The roles that never change, so that each is queried only once.
    roles: HashMap<Key, u32>,
    /// The highest object number seen in a path. Qt reuses only its latest number, once that object
    /// has been destroyed.
    newest: u64,
    /// The windows of the last read, and each object in them with whether it may have children.
    last_read: (Vec<Key>, Vec<(Key, bool)>),
    is_quick: HashMap<Key, bool>,
    claimed_menu_bars: HashSet<Key>,
    /// The submenus that have reported opening, oldest first.
    open_submenus: Vec<Key>,
    /// The header objects, by table and column.
    headers: HashMap<(Key, i32), Key>,
}

impl Cache {
    fn role(&self, key: &Key) -> Option<u32> {
        self.roles.get(key).copied()
    }

    /// Records an object's number, and returns whether Qt may reuse its path for another object.
    fn may_be_reused(&mut self, key: &Key) -> bool {
        let Some(number) = key.rsplit('/').next().and_then(|last| last.parse().ok()) else {
            return false;
        };
        self.newest = self.newest.max(number);
        number == self.newest
    }

    fn record_read(&mut self, nodes: &[Node]) {
        for gone in nodes.iter().filter(|node| node.dropped && node.element.column.is_some()) {
            self.headers.retain(|_, header| header != gone.key());
        }
        let windows = nodes.iter().take_while(|node| node.parent.is_none());
        let opened = |node: &Node| {
            !node.element.is(States::HIDDEN)
                && !node.has(State::ManagesDescendants)
                && (may_have_children(node) || !node.children.is_empty())
        };
        let objects = nodes.iter().filter(|node| !node.dropped && node.role_number != 0);
        self.last_read = (
            windows.map(|window| window.key().clone()).collect(),
            objects.map(|node| (node.key().clone(), opened(node))).collect(),
        );
    }
}

/// Substitutes for a bulk read by querying every object of the last read again in one pipelined
/// exchange, where a walk would wait at each level. Only the list of objects is cached, never the
/// replies.
fn prefetch(session: &mut Session, windows: &[&Element]) -> Result<Bulk> {
    let cache = session.app.caches.get::<Cache>();
    let (last_windows, mut objects) = std::mem::take(&mut cache.last_read);
    if !last_windows.iter().all(|last| windows.iter().any(|window| window.handle.key == *last)) {
        objects.clear();
    }
    let properties =
        |opened| if opened { Properties::OWN | Properties::CHILDREN } else { Properties::OWN };
    let found = questions::describe(
        session,
        objects.iter().map(|(key, opened)| (key, properties(*opened))),
    )?;
    Ok(Bulk::of(objects.into_iter().map(|(key, _)| key).zip(found)))
}

/// Returns the headers of `columns`, requesting each only once. Qt creates a new object for every
/// request and never frees it, but that object reports its column's current title for as long as
/// the table exists.
fn cached_headers(
    session: &mut Session,
    table: &Key,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let known = &mut session.app.caches.get::<Cache>().headers;
    if known.len() >= MAX_CACHED {
        known.clear();
    }
    let cache_key = |column| (table.clone(), column);
    let new: Vec<_> =
        columns.clone().filter(|&column| !known.contains_key(&cache_key(column))).collect();
    let replies = session.query_each(&new, |&column| grid::get_column_header(table, column))?;
    let known = &mut session.app.caches.get::<Cache>().headers;
    known.extend(
        new.into_iter()
            .zip(replies)
            .filter_map(|(new_column, reply)| Some((cache_key(new_column), reply.key()?))),
    );
    Ok(columns.map(|column| known.get(&cache_key(column)).cloned()).collect())
}

/// Returns the headers of a table with no rows. Qt looks a header up through the first row, so they
/// are taken from the table's children instead, after the corner button if there is one.
fn headers_of_empty_table(
    session: &mut Session,
    table: &Key,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let children = session.query_one(Call::on(table, ACCESSIBLE, "GetChildren"))?.keys();
    let first = children.first().cloned().unwrap_or_default();
    let role = session.query_one(Call::on(&first, ACCESSIBLE, "GetRole"))?.role();
    let skipped = usize::from(!matches!(role, Native::TableColumnHeader | Native::ColumnHeader));
    let header = |column: i32| children.get(usize::try_from(column).ok()? + skipped).cloned();
    Ok(columns.map(header).collect())
}

/// Finds a table's vertical scroll bar, which is known only if it has moved while we were
/// listening.
fn vertical_bar(session: &mut Session, table: &Key) -> Result<Option<Bar>> {
    for bar in unlisted_with_role(session, Native::ScrollBar)? {
        let [holder, extents] =
            session.query([Call::get(&bar, ACCESSIBLE, "Parent"), session.quirks.extents(&bar)])?;
        let ancestor = session.query_one(Call::get(
            &holder.key().unwrap_or_default(),
            ACCESSIBLE,
            "Parent",
        ))?;
        let is_upright =
            extents.get().is_some_and(|(_, _, width, height): (i32, i32, i32, i32)| height > width);
        if is_upright && ancestor.key().as_ref() == Some(table) {
            return Bar::read(session, bar, Orientation::Vertical);
        }
    }
    Ok(None)
}

/// Caches a node's role, and derives its interfaces from the role.
fn infer_interfaces(node: &mut Node, cache: &mut Cache) {
    let text = Interfaces::TEXT | Interfaces::EDITABLE_TEXT;
    node.interfaces = Interfaces::ACTION
        | match node.native_role() {
            _ if node.has(State::ManagesDescendants) => Interfaces::TABLE,
            Native::Text | Native::PasswordText => text,
            Native::SpinButton => text | Interfaces::VALUE,
            Native::Slider | Native::Dial | Native::ScrollBar | Native::ProgressBar => {
                Interfaces::VALUE
            }
            _ => Interfaces::empty(),
        };
    // A text field can turn into a password field, which changes its role.
    let may_change =
        matches!(node.native_role(), Native::Text | Native::PasswordText | Native::Invalid);
    if !cache.may_be_reused(node.key()) && !may_change && !cache.roles.contains_key(node.key()) {
        if cache.roles.len() >= MAX_CACHED {
            cache.roles.clear();
        }
        cache.roles.insert(node.key().clone(), node.role_number);
    }
}

fn may_have_children(node: &Node) -> bool {
    match node.element.role {
        Role::Button => node.has(State::HasPopup) || node.native_role() == Native::PushButtonMenu,
        Role::Text | Role::Checkbox | Role::Radio | Role::Tab | Role::Slider | Role::Scrollbar => {
            false
        }
        Role::Progressbar | Role::Separator => false,
        role => !role.is_cell() && node.element.position.is_none(),
    }
}

/// Hides the list of a closed combo box. Qt 5 reports that it is showing, but it has no size.
fn hide_closed_combo_lists(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_list = |&index: &usize| {
        let element = &walk.nodes[index].element;
        let in_combo =
            walk.parent(index).is_some_and(|parent| parent.element.role == Role::Combobox);
        in_combo && element.role == Role::Listbox && !element.is(States::HIDDEN)
    };
    let lists: Vec<_> = level.iter().copied().filter(is_list).collect();
    walk.measure(lists.iter().copied())?;
    for index in lists {
        let element = &mut walk.nodes[index].element;
        element.states.set(States::HIDDEN, element.bounds.is_none_or(|bounds| bounds.is_empty()));
    }
    Ok(())
}

/// Converts a tooltip to plain text. Qt returns the rich text that the app wrote.
fn without_markup(text: String) -> String {
    if !text.starts_with('<') || !text.ends_with('>') {
        return text;
    }
    let parts = text.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    parts.collect::<String>().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Selecting an item only highlights it. It does not become the current item, which is what most
/// apps respond to.
fn selects_only_by_pointer(element: &Element) -> bool {
    element.role != Role::Tab && !element.is(States::OFFSCREEN)
}

/// A menu item's own action leaves the menu open, so an app that waits for the choice never gets
/// it. The action of a shared item would open its submenu from the other menu.
fn activates_only_by_pointer(element: &Element) -> bool {
    element.role.is_menu_item()
        && (!element.has(Traits::OPENS_MENU) || element.has(Traits::SHARED_ENTRY))
}

fn perform(session: &mut Session, element: &Element, action: &Action) -> Result<Delivery> {
    let key = address(element);
    match action {
        Action::Focus => act::do_action(session, key, &["SetFocus"]),
        _ if element.has(Traits::WEB) => act::standard(session, element, action),
        Action::Activate if activates_only_by_pointer(element) => Ok(Delivery::Refused),
        // A tool button that opens its menu immediately has only this action, and ignores it.
        Action::Activate
            if element.role == Role::Button && act::action_names(session, key)? == ["ShowMenu"] =>
        {
            Ok(Delivery::Refused)
        }
        // In Qt Quick, one of a toggle's actions does nothing, and the other does not notify
        // the app.
        Action::Activate if element.is(States::CHECKABLE) && quick::is_item(session, key)? => {
            Ok(Delivery::Refused)
        }
        // Qt Quick accepts the request, but only moves the caret.
        Action::SelectText(_) if quick::is_item(session, key)? => Ok(Delivery::Refused),
        Action::Select if selects_only_by_pointer(element) => Ok(Delivery::Refused),
        Action::Choose if element.has(Traits::SHARED_ENTRY) || quick::is_item(session, key)? => {
            act::do_action(session, key, &["Press"])
        }
        // Selecting in a drop-down's list only moves the highlight, and does not commit the
        // choice.
        Action::Choose => act::do_action(session, key, &["click"]),
        // Qt passes a cell's text to its model, if the model is editable.
        Action::SetText(text) if element.role == Role::Cell => act::set_text(session, key, text),
        Action::ShowRow(row) => {
            let bar = vertical_bar(session, key)?;
            scrollbar::show_row(session, bar, element, *row)
        }
        _ => act::standard(session, element, action),
    }
}
