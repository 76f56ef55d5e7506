//! Builds AT-SPI calls and encodes them as D-Bus messages.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use serde::Serialize;
use zbus::Message;
use zbus::zvariant::{Type, Value};

use crate::protocol::constants::{ACCESSIBLE, PROPERTIES, REGISTRY, ROOT, TABLE, TEXT, VALUE};
use crate::protocol::key::Key;

#[derive(Clone, Debug)]
pub(crate) enum Arguments {
    None,
    Index(i32),
    Unsigned(u32),
    Pair(i32, i32),
    Triple(i32, i32, i32),
    /// An offset in a text, and the unit of text to return from there.
    Granular(i32, u32),
    /// x, y and the coordinate type.
    Point(i32, i32, u32),
    Text(String),
    /// An offset in a text, and what to insert there.
    Insertion(i32, String),
    Get(&'static str, &'static str),
    SetNumber(&'static str, &'static str, f64),
    /// Requests all entries of a tray menu.
    WholeLayout,
    /// A click on the tray menu entry with this id.
    Clicked(i32),
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    key: Key,
    interface: &'static str,
    member: &'static str,
    arguments: Arguments,
}

impl Call {
    pub(crate) fn new(key: impl Into<Key>, interface: &'static str, member: &'static str) -> Self {
        Self { key: key.into(), interface, member, arguments: Arguments::None }
    }

    pub(crate) fn on(key: &Key, interface: &'static str, member: &'static str) -> Self {
        Self::new(key.clone(), interface, member)
    }

    /// Reads one property. There is no call for all properties, because `GetAll` crashes Qt 5.
    pub(crate) fn get(key: &Key, interface: &'static str, property: &'static str) -> Self {
        Self::on(key, PROPERTIES, "Get").with(Arguments::Get(interface, property))
    }

    pub(crate) fn set_number(key: &Key, number: f64) -> Self {
        Self::on(key, PROPERTIES, "Set").with(Arguments::SetNumber(VALUE, "CurrentValue", number))
    }

    /// A call to the bus itself.
    pub(crate) fn bus(member: &'static str) -> Self {
        Self::new("org.freedesktop.DBus/org/freedesktop/DBus", "org.freedesktop.DBus", member)
    }

    /// A call that the app's main loop must answer. D-Bus's own ping is answered without it.
    pub(crate) fn ping() -> Self {
        Self::new(ROOT, ACCESSIBLE, "GetRole")
    }

    /// A call that the registry answers only after the keys that apps have offered it. It queues the
    /// calls to this object, and answers those to its other objects at once.
    pub(crate) fn ping_key_controller() -> Self {
        let controller = format!("{REGISTRY}/org/a11y/atspi/registry/deviceeventcontroller");
        Self::new(controller, "org.freedesktop.DBus.Introspectable", "Introspect")
    }

    pub(crate) fn with(self, arguments: Arguments) -> Self {
        Self { arguments, ..self }
    }

    /// The same call, to another object.
    pub(crate) fn to(&self, key: &Key) -> Self {
        Self { key: key.clone(), ..self.clone() }
    }

    pub(crate) fn key(&self) -> &Key {
        &self.key
    }

    pub(crate) fn interface(&self) -> &'static str {
        self.interface
    }

    pub(crate) fn member(&self) -> &'static str {
        self.member
    }

    pub(crate) fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    /// Whether the call goes to a process other than the app.
    pub(crate) fn is_foreign(&self) -> bool {
        self.key.find('/').is_some_and(|path| path > 0)
    }

    /// The root object of the process that the call goes to.
    pub(crate) fn root(&self) -> Key {
        format!("{}{ROOT}", self.key.split('/').next().unwrap_or_default()).into()
    }

    /// Encodes the call. Returns `None` if the app gave us an address that is invalid in D-Bus.
    pub(crate) fn message(&self, app: &str) -> Option<Message> {
        let builder = self.builder(app)?;
        match &self.arguments {
            Arguments::None => builder.build(&()),
            Arguments::Index(index) => builder.build(index),
            Arguments::Unsigned(number) => builder.build(number),
            Arguments::Pair(a, b) => builder.build(&(a, b)),
            Arguments::Granular(offset, unit) => builder.build(&(offset, unit)),
            Arguments::Triple(a, b, c) => builder.build(&(a, b, c)),
            Arguments::Point(x, y, kind) => builder.build(&(x, y, kind)),
            Arguments::Text(text) => builder.build(text),
            Arguments::Insertion(offset, text) => {
                builder.build(&(offset, text, to_i32(text.len())))
            }
            Arguments::WholeLayout => builder.build(&(0, -1, Vec::<String>::new())),
            Arguments::Clicked(id) => builder.build(&(id, "clicked", Value::from(0), 0_u32)),
            Arguments::Get(interface, property) => builder.build(&(interface, property)),
            Arguments::SetNumber(interface, property, number) => {
                builder.build(&(interface, property, Value::from(number)))
            }
        }
        .ok()
    }

    /// Encodes the call with file descriptors as extra arguments, which the ATK bridge ignores.
    /// Returns `None` for calls that only move a selection, since those open no dialog.
    pub(crate) fn message_with_fds(
        &self,
        app: &str,
        fds: [impl Serialize + Type; 2],
    ) -> Option<Message> {
        let builder = self.builder(app)?;
        let [socket, pipe] = fds;
        match &self.arguments {
            Arguments::None => builder.build(&(socket, pipe)),
            Arguments::Index(index) => builder.build(&(index, socket, pipe)),
            Arguments::Text(text) => builder.build(&(text, socket, pipe)),
            Arguments::SetNumber(interface, property, number) => {
                builder.build(&(interface, property, Value::from(number), socket, pipe))
            }
            _ => return None,
        }
        .ok()
    }

    fn builder<'a>(&'a self, app: &'a str) -> Option<zbus::message::Builder<'a>> {
        let (name, path) = self.key.split_at(self.key.find('/')?);
        let builder = Message::method_call(path, self.member).ok()?;
        builder
            .interface(self.interface)
            .ok()?
            .destination(if name.is_empty() { app } else { name })
            .ok()
    }
}

/// Encoded messages for the queries that every read repeats. Encoding a message takes longer than
/// sending it.
#[derive(Default)]
pub(crate) struct MessageCache(HashMap<(Key, &'static str), Message>);

impl MessageCache {
    const MAX_MESSAGES: usize = 20_000;

    pub(crate) fn message(&mut self, call: &Call, app: &str) -> Option<Message> {
        let member = match (call.interface, &call.arguments) {
            (ACCESSIBLE, Arguments::None) => call.member,
            (_, &Arguments::Get(ACCESSIBLE, property)) => property,
            _ => return call.message(app),
        };
        if self.0.len() >= Self::MAX_MESSAGES {
            self.0.clear();
        }
        match self.0.entry((call.key.clone(), member)) {
            Entry::Occupied(cached) => Some(cached.get().clone()),
            Entry::Vacant(slot) => Some(slot.insert(call.message(app)?).clone()),
        }
    }
}

/// Converts a count or an offset to AT-SPI's integer type, saturating.
pub(crate) fn to_i32(number: usize) -> i32 {
    i32::try_from(number).unwrap_or(i32::MAX)
}

pub(crate) fn get_text(key: &Key, start: i32, end: i32) -> Call {
    Call::on(key, TEXT, "GetText").with(Arguments::Pair(start, end))
}

/// The attributes of the run of text at `offset`, with the run's start and end.
pub(crate) fn get_text_attributes(key: &Key, offset: i32) -> Call {
    Call::on(key, TEXT, "GetAttributes").with(Arguments::Index(offset))
}

pub(crate) fn get_attributes(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetAttributes")
}

pub(crate) fn get_child(parent: &Key, index: usize) -> Call {
    Call::on(parent, ACCESSIBLE, "GetChildAtIndex").with(Arguments::Index(to_i32(index)))
}

pub(crate) fn get_cell(table: &Key, row: i32, column: i32) -> Call {
    Call::on(table, TABLE, "GetAccessibleAt").with(Arguments::Pair(row, column))
}

pub(crate) fn get_column_header(table: &Key, column: i32) -> Call {
    Call::on(table, TABLE, "GetColumnHeader").with(Arguments::Index(column))
}

pub(crate) fn get_selection(key: &Key) -> Call {
    Call::on(key, TEXT, "GetSelection").with(Arguments::Index(0))
}
