//! egui's combo boxes. AccessKit leaves out the text that one shows, so only its list tells its value.
//! The list exists only while it is open, and its options are toggle buttons.

use std::time::{Duration, Instant};

use a11y_core::backend::Delivery;
use a11y_core::{Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::action::perform::do_action;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{Key, address};
use crate::read::describe::{Properties, describe};
use crate::session::context::{Session, Walk};

/// How long the app gets to draw the frame in which a list opens or closes.
const FRAME_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub(super) fn refine(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let node = &walk.nodes[index];
        let lists = node.children.iter().map(|&list| &walk.nodes[list]);
        if node.element.role != Role::Combobox
            || node.element.has(Traits::TEXT)
            || lists.clone().any(|list| list.interfaces.contains(Interfaces::COMPONENT))
        {
            continue;
        }
        let options: Vec<_> = lists
            .flat_map(|list| list.children.iter().copied())
            .filter(|&option| walk.nodes[option].native_role() == Native::ToggleButton)
            .collect();
        let is_open = !node.children.is_empty();
        let mut chosen = Vec::new();
        for option in options {
            let option = &mut walk.nodes[option].element;
            chosen.extend(option.is(States::CHECKED).then(|| option.name.clone()));
            option.role = Role::Option;
            option.states.set(States::SELECTED, option.is(States::CHECKED));
            option.states -= States::CHECKABLE | States::CHECKED;
            option.states |= States::SELECTABLE;
            option.traits |= Traits::NO_HIGHLIGHT;
        }
        let element = &mut walk.nodes[index].element;
        element.states.set(States::EXPANDED, is_open);
        element.traits.set(Traits::UNREAD_VALUE, !is_open);
        element.value = (!chosen.is_empty()).then(|| chosen.join(", "));
        element.loaded |= Fields::VALUE;
    }
}

fn children(session: &mut Session, key: &Key) -> Result<Vec<Key>> {
    Ok(session.query_one(Call::on(key, ACCESSIBLE, "GetChildren"))?.keys())
}

/// What is in the list of a combo box. There is nothing until the list has been laid out.
fn entries(session: &mut Session, combo_box: &Key) -> Result<Vec<Key>> {
    let list = children(session, combo_box)?.pop();
    list.map_or(Ok(Vec::new()), |list| children(session, &list))
}

/// Clicks a combo box, and waits until its list has opened or closed.
fn toggle(session: &mut Session, combo_box: &Key) -> Result<()> {
    let was_closed = entries(session, combo_box)?.is_empty();
    if do_action(session, combo_box, &["click"])? == Delivery::Accepted {
        let until = session.deadline.within(FRAME_TIMEOUT);
        while entries(session, combo_box)?.is_empty() == was_closed && !until.is_expired() {
            until.sleep(POLL_INTERVAL);
        }
    }
    Ok(())
}

/// None if the list has no options, as when the app has filled it with other widgets.
fn read_value(session: &mut Session, combo_box: &Key) -> Result<Option<String>> {
    let entries = entries(session, combo_box)?;
    let mut options = describe(session, entries.iter().map(|key| (key, Properties::OWN)))?;
    options.retain(|entry| entry.role == Native::ToggleButton as u32);
    let chosen = options.iter().filter(|option| option.states.has(State::Pressed));
    let names: Vec<_> = chosen.map(|option| &*option.name).collect();
    Ok((!options.is_empty()).then(|| names.join(", ")))
}

/// Opens the list and closes it again, which chooses nothing.
pub(super) fn probe(session: &mut Session, element: &mut Element) -> Result<()> {
    if element.is(States::DISABLED) {
        return Ok(());
    }
    let (combo_box, started) = (address(element).clone(), Instant::now());
    let value = toggle(session, &combo_box).and_then(|()| read_value(session, &combo_box));
    session.with_cleanup_deadline(started.elapsed(), |session| {
        if children(session, &combo_box)?.is_empty() { Ok(()) } else { toggle(session, &combo_box) }
    })?;
    element.value = value?;
    element.traits.set(Traits::UNREAD_VALUE, element.value.is_none());
    Ok(())
}
