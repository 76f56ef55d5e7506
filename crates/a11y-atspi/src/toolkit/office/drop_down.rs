//! LibreOffice's own drop-downs. Each is a button beside a hidden combo box, plus a field if it is
//! editable. Without a field, only the selected row of its list tells its value, and the list can be
//! found only while it is open. The list outlives that, so it has to be opened only once.

use std::time::{Duration, Instant};

use a11y_core::backend::Delivery;
use a11y_core::{Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::action::perform::do_action;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, ROOT, SELECTION};
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::parts::{has_state, shown_under};

const MAX_CACHED_LISTS: usize = 1000;
const OPEN_TIMEOUT: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The list of each button that has been opened.
#[derive(Default)]
struct Lists(HashMap<Key, Key>);

/// The button of the drop-down that a hidden combo box belongs to, unless it has a field.
fn button_beside(walk: &Walk, hidden: usize) -> Option<usize> {
    let parts = walk.parent(hidden)?.children.iter().copied();
    let mut shown = parts.filter(|&part| !walk.nodes[part].element.is(States::HIDDEN));
    let only = shown.next().filter(|_| shown.next().is_none())?;
    matches!(walk.nodes[only].native_role(), Native::ToggleButton | Native::ComboBox)
        .then_some(only)
}

/// In 25.2, the button of an editable drop-down and the box around it are both combo boxes, and only
/// the button has the name.
fn merge_with_field(walk: &mut Walk, hidden: usize) {
    let Some(holder) = walk.nodes[hidden].parent else { return };
    let parts = walk.nodes[holder].children.iter().copied();
    let shown: Vec<_> =
        parts.filter(|&part| !walk.nodes[part].element.is(States::HIDDEN)).collect();
    if let [field, button] = shown[..]
        && walk.nodes[field].element.role == Role::Textbox
        && walk.nodes[button].native_role() == Native::ComboBox
    {
        walk.nodes[holder].element.name = std::mem::take(&mut walk.nodes[button].element.name);
        walk.nodes[button].dropped = true;
    }
}

/// Turns the buttons into combo boxes, with their values where those are known.
pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    let is_hidden_combo_box = |&index: &usize| {
        let node = &walk.nodes[index];
        node.native_role() == Native::ComboBox && node.element.is(States::HIDDEN)
    };
    let hidden = (0..walk.nodes.len()).filter(is_hidden_combo_box);
    let hidden: Vec<_> = hidden.collect();
    let buttons: Vec<_> = hidden.iter().filter_map(|&index| button_beside(walk, index)).collect();
    hidden.into_iter().for_each(|index| merge_with_field(walk, index));
    for index in buttons {
        let is_open = walk.nodes[index].has(State::Checked);
        let element = &mut walk.nodes[index].element;
        element.role = Role::Combobox;
        element.states -= States::CHECKABLE | States::CHECKED;
        element.states.set(States::EXPANDED, is_open);
        element.loaded |= Fields::VALUE;
        // While the list is open, its selected row is only highlighted.
        element.value = if is_open { None } else { read_value(walk.session, address(element))? };
        element.traits.set(Traits::UNREAD_VALUE, element.value.is_none() && !is_open);
    }
    Ok(())
}

fn read_value(session: &mut Session, button: &Key) -> Result<Option<String>> {
    let Some(list) = session.app.caches.get::<Lists>().0.get(button).cloned() else {
        return Ok(None);
    };
    let selected = session
        .query_one(Call::on(&list, SELECTION, "GetSelectedChild").with(Arguments::Index(0)))?;
    let Some(cell) = selected.key() else { return Ok(selected.success().map(|_| String::new())) };
    let name = |key: &Key| Call::get(key, ACCESSIBLE, "Name");
    let [own, parts] = session.query([name(&cell), Call::on(&cell, ACCESSIBLE, "GetChildren")])?;
    // A row with an icon is made of two parts.
    let parts = session.query_each(&parts.keys(), name)?;
    Ok(parts.iter().rev().chain([&own]).map(Reply::name).find(|name| !name.is_empty()))
}

fn windows(session: &mut Session) -> Result<Vec<Key>> {
    Ok(session.query_one(Call::new(ROOT, ACCESSIBLE, "GetChildren"))?.keys())
}

fn find_open_list(session: &mut Session, earlier_windows: &[Key]) -> Result<Option<Key>> {
    let is_list = |role| matches!(role, Native::Table | Native::TreeTable);
    let until = session.deadline.within(OPEN_TIMEOUT);
    loop {
        let mut opened = windows(session)?;
        opened.retain(|window| !earlier_windows.contains(window));
        let parts = shown_under(session, opened, |role| !is_list(role))?;
        let list = parts.into_iter().find(|part| is_list(part.2));
        if list.is_some() || until.is_expired() {
            return Ok(list.map(|part| part.0));
        }
        until.sleep(POLL_INTERVAL);
    }
}

/// Opens the list and closes it again, which chooses nothing.
pub(super) fn probe(session: &mut Session, element: &mut Element) -> Result<()> {
    let (button, started) = (address(element).clone(), Instant::now());
    let earlier_windows = windows(session)?;
    if do_action(session, &button, &["click"])? == Delivery::Refused {
        return Ok(());
    }
    let list = find_open_list(session, &earlier_windows);
    session.with_cleanup_deadline(started.elapsed(), |session| {
        if has_state(session, &button, State::Checked)? {
            _ = do_action(session, &button, &["click"])?;
        }
        Ok(())
    })?;
    let Lists(lists) = session.app.caches.get();
    if lists.len() >= MAX_CACHED_LISTS {
        lists.clear();
    }
    lists.extend(list?.map(|list| (button.clone(), list)));
    element.value = read_value(session, &button)?;
    element.traits.set(Traits::UNREAD_VALUE, element.value.is_none());
    Ok(())
}
