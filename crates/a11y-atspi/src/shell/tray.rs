//! Tray icons and their menus, read from the session bus (StatusNotifierItem and dbusmenu). AT-SPI
//! is of no use here, because a panel exposes the icons as unnamed buttons, if at all.

use std::collections::HashMap;
use std::time::Duration;

use a11y_core::backend::{Action, App, Delivery, Environment, Shell};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, Result, Role, States, Traits,
    Unread,
};
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::transport::bus;
use crate::transport::errors::{in_doubt_error, unreachable_error};
use crate::transport::wire::Wire;

/// The tray's app id. It cannot collide with the registry's ids, which count up from 1.
pub(crate) const ID: AppId = AppId(1 << 62);
const WATCHER: &str = "org.kde.StatusNotifierWatcher";
const ITEM: &str = "org.kde.StatusNotifierItem";
const MENU: &str = "com.canonical.dbusmenu";
const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_MENU_DEPTH: usize = 20;

/// An entry's id, its properties, and the entries under it.
type Layout = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);
/// An icon's name, its pixels, a title and a text.
type Tooltip = (String, Vec<(i32, i32, Vec<u8>)>, String, String);

fn query(wire: &mut Wire, calls: &[Call], deadline: &Deadline) -> Result<Vec<Reply>> {
    bus::query_all(wire, calls, REPLY_TIMEOUT, deadline).map_err(unreachable_error)
}

fn new_element(key: impl Into<Key>, role: Role, name: &str) -> Element {
    let mut element = Element::new(Handle { app: ID, key: key.into() }, role, name);
    element.loaded = Fields::all();
    element.traits = Traits::ACTIONS;
    element
}

pub(crate) fn app(environment: &Environment, deadline: &Deadline) -> Option<App> {
    let call = Call::bus("GetConnectionUnixProcessID").with(Arguments::Text(WATCHER.into()));
    let pid = bus::query(&mut bus::connect_session(environment, deadline).ok()?, &call, deadline)
        .ok()?
        .get()?;
    Some(App {
        id: ID,
        name: "tray".into(),
        aliases: Vec::new(),
        pid,
        toolkit: String::new(),
        shell: Some(Shell::Tray),
    })
}

pub(crate) fn window() -> Element {
    new_element("tray", Role::Window, "Tray")
}

pub(crate) fn fetch(
    environment: &Environment,
    roots: &[&Element],
    deadline: &Deadline,
) -> Result<Vec<Branch>> {
    let wire = &mut bus::connect_session(environment, deadline)?;
    let listed = Call::get(
        &format!("{WATCHER}/StatusNotifierWatcher").into(),
        WATCHER,
        "RegisteredStatusNotifierItems",
    );
    let names: Vec<String> = query(wire, &[listed], deadline)?[0].property().unwrap_or_default();
    let mut all = Branch::from(window());
    for name in names {
        let key = if name.contains('/') { name } else { format!("{name}/StatusNotifierItem") };
        all.children.push(read_icon(wire, &key.into(), deadline)?);
    }
    Ok(roots
        .iter()
        .filter_map(|root| all.find(&|element| element.handle == root.handle).cloned())
        .collect())
}

fn read_icon(wire: &mut Wire, key: &Key, deadline: &Deadline) -> Result<Branch> {
    let replies = query(
        wire,
        &["Title", "Id", "Status", "ToolTip", "Menu"].map(|name| Call::get(key, ITEM, name)),
        deadline,
    )?;
    let [title, id, status] =
        [0, 1, 2].map(|index| replies[index].property::<String>().unwrap_or_default());
    let (_, _, tip, more) = replies[3].property::<Tooltip>().unwrap_or_default();
    let name = [&title, &tip, &id].into_iter().find(|name| !name.is_empty());
    let mut icon = Branch::from(new_element(key.clone(), Role::Button, name.unwrap_or(&id)));
    icon.element.value =
        Some(format!("{tip} {more}").trim().to_owned()).filter(|tip| Some(tip) != name);
    icon.element.states.set(States::HIDDEN, status == "Passive");
    icon.element.unread = replies[0].message.is_none().then_some(Unread::NotBuilt);
    if let Some(path) = replies[4].property::<OwnedObjectPath>() {
        let menu =
            Key::from(format!("{}{}", key.split('/').next().unwrap_or_default(), path.as_str()));
        // Some apps fill their menu only when told that it is about to show.
        let calls = [
            Call::on(&menu, MENU, "AboutToShow").with(Arguments::Index(0)),
            Call::on(&menu, MENU, "GetLayout").with(Arguments::WholeLayout),
        ];
        let layout = query(wire, &calls, deadline)?[1].get::<(u32, Layout)>();
        icon.children = layout.map(|(_, top)| menu_entries(&menu, top.2, 0)).unwrap_or_default();
    }
    icon.element.traits.set(Traits::OPENS_MENU, !icon.children.is_empty());
    Ok(icon)
}

fn menu_entries(menu: &Key, layouts: Vec<OwnedValue>, depth: usize) -> Vec<Branch> {
    let entry = |(id, properties, inner): Layout| {
        let text = |name: &str| {
            properties
                .get(name)
                .and_then(|value| value.downcast_ref::<&str>().ok())
                .unwrap_or_default()
        };
        let is_off = |name: &str| {
            properties.get(name).and_then(|value| value.downcast_ref().ok()) == Some(false)
        };
        let role = match (text("type"), text("toggle-type")) {
            ("separator", _) => Role::Separator,
            (_, "checkmark") => Role::MenuItemCheckbox,
            (_, "radio") => Role::MenuItemRadio,
            _ => Role::MenuItem,
        };
        let parts: Vec<_> = text("label").split("__").map(|part| part.replace('_', "")).collect();
        let mut element = new_element(format!("{menu}#{id}"), role, &parts.join("_"));
        element.states.set(States::DISABLED, is_off("enabled"));
        element.states.set(States::HIDDEN, is_off("visible"));
        element.states.set(
            States::CHECKED,
            properties.get("toggle-state").and_then(|value| value.downcast_ref().ok()) == Some(1),
        );
        element.traits.set(Traits::OPENS_MENU, !inner.is_empty());
        Branch {
            element,
            children: if depth < MAX_MENU_DEPTH {
                menu_entries(menu, inner, depth + 1)
            } else {
                Vec::new()
            },
        }
    };
    layouts.into_iter().filter_map(|layout| Layout::try_from(layout).ok()).map(entry).collect()
}

pub(crate) fn perform(
    environment: &Environment,
    element: &Element,
    action: &Action,
    deadline: &Deadline,
) -> Result<Delivery> {
    let key = &element.handle.key;
    let entry =
        key.split_once('#').and_then(|(menu, id)| Some((Key::from(menu), id.parse().ok()?)));
    let (alive, call) = match (action, entry) {
        (Action::Activate, Some((menu, id))) => (
            Call::get(&menu, MENU, "Version"),
            Call::on(&menu, MENU, "Event").with(Arguments::Clicked(id)),
        ),
        (Action::Activate, None) => (
            Call::get(key, ITEM, "Status"),
            Call::on(key, ITEM, "Activate").with(Arguments::Pair(0, 0)),
        ),
        _ => return Ok(Delivery::Refused),
    };
    let wire = &mut bus::connect_session(environment, deadline)?;
    if query(wire, &[alive], deadline)?[0].message.is_none() {
        return Err(Error::new(Code::NotResponding, "the icon's app does not answer"));
    }
    let reply = query(wire, &[call], deadline).map_err(|_| in_doubt_error())?.remove(0);
    match &reply.message {
        None => Err(in_doubt_error()),
        Some(_) if reply.success().is_some() || reply.is_disconnected() => Ok(Delivery::Accepted),
        Some(_) => Err(Error::new(Code::Unsupported, "the icon's app takes no click on it")
            .with_hint("click an item of its menu")),
    }
}
