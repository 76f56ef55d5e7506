//! `menu`. Each menu on the way is really opened, since apps fill and update theirs only then.

use std::time::Duration;

use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits};

use crate::actions::activate::activate;
use crate::actions::menu::entries::{entries_named, first_entries, list_menu_entries, pick_entry};
use crate::actions::menu::open::open_menu;
use crate::actions::menu::trail::MenuTrail;
use crate::actions::plan::Plan;
use crate::command::target::TargetSpec;
use crate::input::fading::start_fade;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::operation::Operation;
use crate::policy::destructive::{may_be_text_command, track_text_focus};
use crate::policy::intent::{Intent, MenuKind, PolicyScope};
use crate::query::locate::{main_window, require_usable};
use crate::render::label::to_lines;
use crate::report::action::{MenuPath, Performed};
use crate::report::concern::Concern;
use crate::report::note::Note;
use crate::runtime::call::Call;
use crate::runtime::poll::poll_condition;
use crate::snapshot::labels::{label_of, scope_label};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::read_subtree_with_hidden;
use crate::snapshot::reader::Reader;
use crate::timing::{MENU_COOLDOWN, MENU_TOGGLE_TIMEOUT, POLL};
use crate::verify::postcondition::Postcondition;

/// If `spec` names an element, the path is in its context menu.
pub(crate) fn plan_menu<'p>(spec: &TargetSpec, path: &'p [String]) -> Plan<'p> {
    if spec.element.is_some() {
        return Plan::new(|op| use_menu(op, MenuKind::Context, path));
    }
    if path.is_empty() {
        return Plan::new(list_menu_bar).in_scope(PolicyScope::Looking);
    }
    Plan::new(|op| use_menu(op, MenuKind::Bar, path)).choosing(|reader, snapshot, _| {
        require_usable(reader, snapshot.node(find_first_menu(reader, snapshot, path)?))
    })
}

fn opens_menu(call: &Call, element: &Element) -> Result<bool> {
    Ok(element.has(Traits::OPENS_MENU)
        || (element.role == Role::Button
            && call.accessibility().details(element, &call.deadline)?.opens_menu))
}

/// A window that cannot be read may well have menus, so it must not be said to have none.
fn require_readable_windows(reader: &Reader, snapshot: &Snapshot) -> Result<()> {
    let is_unread =
        |root: &Node| root.unread.is_some() && root.is_leaf() && root.blocker().is_none();
    let Some(window) = snapshot.scope_roots().find(is_unread) else {
        return Ok(());
    };
    let message = format!("the menus of {} cannot be read", label_of(reader, window));
    Err(Error::new(Code::Unsupported, message)
        .with_hint("use their keys, or click them in a screenshot"))
}

fn list_menu_bar(op: &mut Operation) -> Result<Postcondition> {
    let menus = first_entries(op.snapshot());
    let scope = scope_label(&op.reader, op.snapshot());
    if menus.is_empty() {
        require_readable_windows(&op.reader, op.snapshot())?;
        return Ok(Postcondition::verified(Performed::ListedNoMenus(scope)));
    }
    Ok(Postcondition::verified(Performed::ListedMenuBar(scope))
        .with_findings(list_menu_entries(&menus)))
}

fn find_first_menu(reader: &Reader, snapshot: &Snapshot, path: &[String]) -> Result<NodeId> {
    let (name, mut entries) = (&path[0], first_entries(snapshot));
    // Not every toolkit marks a menu button, but a button that does something else must not be pressed.
    if entries_named(&entries, name).is_empty() {
        let buttons: Vec<_> =
            snapshot.scope_nodes().filter(|node| node.role == Role::Button).collect();
        for button in entries_named(&buttons, name) {
            let is_released_toggle = button.is(States::CHECKABLE)
                && !button.is(States::CHECKED | States::COLLAPSED | States::EXPANDED);
            if opens_menu(&reader.call, &button)? || (is_released_toggle && path.len() > 1) {
                entries.push(button);
            }
        }
    }
    let window = main_window(reader, snapshot).ok();
    let preferences: [&dyn Fn(&Node) -> bool; 2] =
        [&|entry| Some(entry.root()) == window, &|entry| entry.role.is_menu_item()];
    for is_preferred in preferences {
        if entries_named(&entries, name).iter().any(is_preferred) {
            entries.retain(is_preferred);
        }
    }
    if entries.is_empty() {
        require_readable_windows(reader, snapshot)?;
        let error = Error::new(
            Code::NotFound,
            format!("{} shows no menu bar or menu button", scope_label(reader, snapshot)),
        );
        return Err(error
            .with_hint("give target for a context menu, or click the button that opens a menu").with_program_hint("call menu on a locator for its context menu, or click the button that opens a menu"));
    }
    pick_entry(&entries, name, &scope_label(reader, snapshot)).map_err(|error| {
        // These are on the screen, unlike the entries of a menu that is about to be closed.
        let describe = |entry: &Node| {
            format!("match: {} in {}", label_of(reader, *entry), label_of(reader, entry.root()))
        };
        error.with_details(entries_named(&entries, name).iter().map(describe))
    })
}

/// The path is checked by its words, so that nothing is opened before the person has been asked.
fn check_path(op: &mut Operation, kind: MenuKind, path: &[String]) -> Result<()> {
    op.guard.scope = PolicyScope::InCheckedMenu;
    let Some(entry) = path.last() else { return Ok(()) };
    let is_in_background = op.node().window().native.as_ref().is_some_and(|native| !native.focused);
    match kind {
        // The entry may paste.
        MenuKind::Context => op.enforce(Intent::WriteInto(op.node()))?,
        // The decision depends on whether a text has the focus, which a window in the background does not say.
        MenuKind::Bar
            if is_in_background
                && op.settings().is_destructive(entry)
                && may_be_text_command(Some(&path[0]), entry) =>
        {
            bring_forward(op, Raise::IfUnfocused)?;
            track_text_focus(&op.reader, op.node());
        }
        MenuKind::Bar => {}
    }
    op.enforce(Intent::ChooseMenu { path, at: op.node(), kind })
}

fn use_menu(op: &mut Operation, kind: MenuKind, path: &[String]) -> Result<Postcondition> {
    check_path(op, kind, path)?;
    let (start, rest) = match kind {
        MenuKind::Context => (MenuPath { context_of: Some(op.label()), names: Vec::new() }, path),
        MenuKind::Bar => {
            (MenuPath { context_of: None, names: vec![op.element().name.clone()] }, &path[1..])
        }
    };
    let mut trail = MenuTrail::new(op, start);
    let result = follow_path(op, kind, rest, &mut trail);
    let still_open = match op.preserving_target(|op| trail.close(op)) {
        Ok(false) => Some(Note::MenuStillOpen),
        Err(error) if trail.newest_popup(op).is_some() => {
            Some(Note::MenuMayBeOpen(error.message().to_owned()))
        }
        _ => None,
    };
    if op.element().has(Traits::WEB) && !trail.appeared.is_empty() {
        start_fade(op);
    }
    // Only the last step does anything, so it does not matter how the menus were opened.
    op.log.notes.retain(|note| !matches!(note, Note::UsedPointer(_) | Note::UsedKeyboard(_)));
    let has_chosen =
        result.as_ref().is_ok_and(|postcondition| !postcondition.performed.is_listing());
    if !has_chosen && !trail.appeared.is_empty() {
        start_cooldown(op);
        if still_open.is_none() {
            // The listing or the error stands even if this fails.
            _ = trail.return_focus(op);
        }
    }
    // Menus that were only opened and closed have done nothing, so the command can run again once confirmed.
    let concern = result.as_ref().err().and_then(Error::cause_of_type::<Concern>);
    if still_open.is_none() && matches!(concern, Some(Concern::Destruction(_))) {
        op.log.via = None;
    }
    let mut postcondition = result.map_err(|error| error.with_details(to_lines(&still_open)))?;
    // A page may hide all else while a menu is open, and its return must not be taken for an effect.
    if let Some(start) = trail.start.take().filter(|_| op.element().has(Traits::WEB)) {
        op.target = start;
        if let Some(entry) = trail.unread_toggle.take().filter(|_| still_open.is_none()) {
            let checked =
                op.preserving_target(|op| read_toggle_again(op, kind, rest, &entry, &trail.path));
            op.log
                .notes
                .retain(|note| !matches!(note, Note::UsedPointer(_) | Note::UsedKeyboard(_)));
            postcondition = checked?.unwrap_or(postcondition);
        }
    }
    op.log.notes.extend(still_open);
    Ok(postcondition.ignoring(move |change, node| trail.explains(change, &node)))
}

/// Opens the menus again to see whether `entry` has toggled. The target is what opened the first. None if
/// the entry cannot be reached any more.
fn read_toggle_again(
    op: &mut Operation,
    kind: MenuKind,
    rest: &[String],
    entry: &Element,
    path: &MenuPath,
) -> Result<Option<Postcondition>> {
    let Some((_, menus)) = rest.split_last() else { return Ok(None) };
    // A page that hid the opener takes a moment to show it again.
    if !op.poll_until(|op| Ok(op.rebaseline().is_ok()))? {
        return Ok(None);
    }
    let (mut trail, was_checked) = (MenuTrail::new(op, path.clone()), entry.is(States::CHECKED));
    let mut is_checked = None;
    if follow_path(op, kind, menus, &mut trail).is_ok() {
        poll_condition(&op.call().within(MENU_TOGGLE_TIMEOUT), POLL, || {
            let now = op.peek()?;
            let mut same = now.nodes().filter(|now| {
                trail.appeared.contains(&now.handle)
                    && now.role == entry.role
                    && now.name == entry.name
            });
            is_checked =
                same.next().filter(|_| same.next().is_none()).map(|now| now.is(States::CHECKED));
            Ok(is_checked != Some(was_checked))
        })?;
    }
    if !trail.close(op)? {
        op.note(Note::MenuStillOpen);
    }
    start_fade(op);
    if is_checked == Some(was_checked) {
        let state = if was_checked { "checked" } else { "unchecked" };
        return Err(Error::new(Code::Mismatch, format!("chose {path}, but it is still {state}")));
    }
    Ok(is_checked.map(|checked| {
        Postcondition::verified(Performed::ToggledMenuEntry { path: path.clone(), checked })
    }))
}

/// The next action in the app waits it out. A one-shot caller's next action is in another process, so
/// this one waits instead.
fn start_cooldown(op: &Operation) {
    let cooldown = op.call().within(MENU_COOLDOWN);
    if op.call().profile.is_one_shot() {
        cooldown.wait()
    } else {
        op.with_app_state(|state| state.menu_cooldown_end = Some(cooldown.end()))
    }
}

/// The target is what opens the first menu, and `rest` are the names that follow it.
fn follow_path(
    op: &mut Operation,
    mut kind: MenuKind,
    rest: &[String],
    trail: &mut MenuTrail,
) -> Result<Postcondition> {
    let mut rest = rest.iter().map(String::as_str);
    let mut is_known_opener = kind == MenuKind::Context || !op.element().role.is_menu_item();
    loop {
        let (next, element) = (rest.next(), op.element());
        let opens = is_known_opener
            || (next.is_some() && element.has(Traits::MAY_OPEN_MENU))
            || opens_menu(op.call(), element)?;
        if !opens {
            return if next.is_none() {
                choose_entry(op, trail)
            } else {
                Err(no_submenu(element, &trail.path))
            };
        }
        let entries = open_menu(op, kind, next, trail)?;
        let entries: Vec<_> = entries.into_iter().map(|id| op.snapshot().node(id)).collect();
        let Some(name) = next else {
            return Ok(Postcondition::verified(Performed::ListedMenu(trail.path.clone()))
                .with_findings(list_menu_entries(&entries)));
        };
        let entry = pick_entry(&entries, name, &trail.path)?;
        op.target.move_to(entry);
        trail.path.names.push(op.element().name.clone());
        if op.element().is(States::DISABLED) {
            return Err(Error::new(Code::Disabled, format!("{} is disabled", trail.path)));
        }
        // A submenu opens as a menu of the bar does.
        kind = MenuKind::Bar;
        is_known_opener = false;
    }
}

fn no_submenu(entry: &Element, path: &MenuPath) -> Error {
    if entry.role == Role::Button {
        let message = format!("the app does not say whether {path} opens a submenu");
        return Error::new(Code::Unsupported, message)
            .with_hint("end the path there, then click what it shows");
    }
    Error::new(Code::NotFound, format!("{path} has no submenu")).with_hint("end the path there")
}

fn choose_entry(op: &mut Operation, trail: &mut MenuTrail) -> Result<Postcondition> {
    let (entry, path) = (op.element().clone(), trail.path.clone());
    let was_checked = entry.is(States::CHECKED);
    if entry.role == Role::MenuItemRadio && was_checked {
        return Ok(Postcondition::verified(Performed::MenuEntryAlreadyChecked(path)));
    }
    let kind = if path.context_of.is_some() { MenuKind::Context } else { MenuKind::Bar };
    op.enforce(Intent::ChooseEntry { path: &path.names, entry: op.node(), kind })?;
    activate(op)?;
    if entry.has(Traits::UNREAD_CHECK) {
        return Ok(Postcondition::unreadable(Performed::ChoseMenuEntry(path)));
    }
    // An entry that is off may not say that it can be checked, so every entry is read at least once.
    let timeout = if entry.is(States::CHECKABLE) {
        op.call().time(MENU_TOGGLE_TIMEOUT)
    } else {
        Duration::ZERO
    };
    let mut has_toggled = false;
    poll_condition(&op.call().within(timeout), POLL, || {
        let now = read_subtree_with_hidden(&op.reader, &entry)
            .ok()
            .filter(|now| now[0].name == entry.name);
        has_toggled = now.as_ref().is_some_and(|now| now[0].is(States::CHECKED) != was_checked);
        Ok(has_toggled || now.is_none())
    })?;
    if has_toggled {
        // A page's menu may be fading out, and Escape would then go to what is behind it.
        if entry.has(Traits::WEB) {
            poll_condition(&op.call().within(MENU_TOGGLE_TIMEOUT), POLL, || {
                Ok(!trail.is_open(op)?)
            })?;
        }
        return Ok(Postcondition::verified(Performed::ToggledMenuEntry {
            path,
            checked: !was_checked,
        }));
    }
    // The menu closes by itself, and Escape must not get there first.
    if (!entry.is(States::CHECKABLE) || entry.has(Traits::WEB)) && !trail.appeared.is_empty() {
        trail.has_closed = op.poll_until(|op| Ok(!trail.is_open(op)?)).unwrap_or(false);
    }
    trail.unread_toggle = entry.is(States::CHECKABLE).then_some(entry);
    Ok(Postcondition::any_change(Performed::ChoseMenuEntry(path)))
}
