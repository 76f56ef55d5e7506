//! AT-SPI calls and their replies. A reply of the wrong shape reads as no answer.

use std::collections::hash_map::Entry;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use a11y_core::Element;
use atspi::Role;
use foldhash::HashMap;
use serde::de::DeserializeOwned;
use zbus::Message;
use zbus::message::Type as Kind;
use zbus::zvariant::{Fd, OwnedObjectPath, Type, Value, as_value};

pub(crate) const ROOT: &str = "/org/a11y/atspi/accessible/root";
const NULL_PATH: &str = "/org/a11y/atspi/null";

pub(crate) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(crate) const ACTION: &str = "org.a11y.atspi.Action";
pub(crate) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(crate) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(crate) const DOCUMENT: &str = "org.a11y.atspi.Document";
pub(crate) const HYPERLINK: &str = "org.a11y.atspi.Hyperlink";
pub(crate) const HYPERTEXT: &str = "org.a11y.atspi.Hypertext";
pub(crate) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(crate) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(crate) const TABLE: &str = "org.a11y.atspi.Table";
pub(crate) const TEXT: &str = "org.a11y.atspi.Text";
pub(crate) const VALUE: &str = "org.a11y.atspi.Value";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

/// AT-SPI's coordinate types.
pub(crate) const SCREEN: u32 = 0;
pub(crate) const WINDOW: u32 = 1;
pub(crate) const PARENT: u32 = 2;

/// An object's address: its D-Bus path, prefixed by its bus name if another process owns it. A
/// synthetic element, such as a row that the app has no object for, has its parent's key followed
/// by `#` and a suffix.
pub(crate) type Key = Arc<str>;

/// The key of the object that currently represents an element.
pub(crate) fn address(element: &Element) -> &Key {
    element.address.as_ref().unwrap_or(&element.handle.key)
}

/// The key for a bus name and path that `app` gave us, or `None` for the null object.
pub(crate) fn key_of(app: &str, name: &str, path: &str) -> Option<Key> {
    let is_app_object = name == app || name.is_empty();
    (path != NULL_PATH)
        .then(|| if is_app_object { path.into() } else { format!("{name}{path}").into() })
}

/// Truncates a name to a length that is safe to store and compare.
pub(crate) fn clip_name(name: &str) -> String {
    a11y_core::text::clip(name, Element::VALUE_LIMIT).to_owned()
}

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

    pub(crate) fn with(self, arguments: Arguments) -> Self {
        Self { arguments, ..self }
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
    pub(crate) fn message_with_fds(&self, app: &str, fds: [BorrowedFd; 2]) -> Option<Message> {
        let builder = self.builder(app)?;
        let [socket, pipe] = fds.map(Fd::from);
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
    const MAX_MESSAGES: usize = 5000;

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

/// A bus name and a path, which is how a reply refers to an object.
type Reference = (String, OwnedObjectPath);

#[derive(Clone)]
pub(crate) struct Reply {
    /// `None` if the call was not answered.
    pub(crate) message: Option<Message>,
    /// The app's bus name, which distinguishes its objects from those of other processes.
    pub(crate) app: Arc<str>,
}

impl Reply {
    /// The message, unless the call failed or was not answered.
    pub(crate) fn success(&self) -> Option<&Message> {
        self.message.as_ref().filter(|message| message.message_type() == Kind::MethodReturn)
    }

    /// Whether the bus reports that the callee has disconnected.
    pub(crate) fn is_disconnected(&self) -> bool {
        let error = self.message.as_ref().filter(|message| message.message_type() == Kind::Error);
        let header = error.map(Message::header);
        let name = header.as_ref().and_then(|header| header.error_name()?.rsplit('.').next());
        matches!(name, Some("ServiceUnknown" | "NameHasNoOwner" | "NoReply"))
    }

    pub(crate) fn get<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.success()?.body().deserialize().ok()
    }

    pub(crate) fn property<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.success()?.body().deserialize::<as_value::Deserialize<T>>().ok().map(|value| value.0)
    }

    /// A string property, truncated by [`clip_name`].
    pub(crate) fn name(&self) -> String {
        let body = self.success().map(Message::body);
        let name =
            body.as_ref().and_then(|body| body.deserialize::<as_value::Deserialize<&str>>().ok());
        name.map(|name| clip_name(name.0)).unwrap_or_default()
    }

    /// Decodes a reply to `GetRole`.
    pub(crate) fn role(&self) -> Role {
        self.get::<u32>().and_then(|role| role.try_into().ok()).unwrap_or(Role::Unknown)
    }

    /// A property that holds a count. Some toolkits report -1, which yields `None`.
    pub(crate) fn count(&self) -> Option<usize> {
        usize::try_from(self.property::<i32>()?).ok()
    }

    fn key_of(&self, (name, path): &Reference) -> Option<Key> {
        key_of(&self.app, name, path)
    }

    /// The object that a method returned or a property holds.
    pub(crate) fn key(&self) -> Option<Key> {
        self.key_of(&self.get().or_else(|| self.property())?)
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        let references: Vec<Reference> = self.get().unwrap_or_default();
        references.iter().filter_map(|reference| self.key_of(reference)).collect()
    }

    /// The first target of a relation, from `GetRelationSet`.
    pub(crate) fn relation_target(&self, relation: u32) -> Option<Key> {
        let relations: Vec<(u32, Vec<Reference>)> = self.get()?;
        self.key_of(relations.iter().find(|found| found.0 == relation)?.1.first()?)
    }
}

/// Calls about many items, each with a handler that applies its reply to its item.
pub(crate) struct Batch<T> {
    pub(crate) calls: Vec<Call>,
    pub(crate) handlers: Vec<(usize, ReplyHandler<T>)>,
}

type ReplyHandler<T> = fn(&mut T, &Reply);

impl<T> Batch<T> {
    pub(crate) fn new() -> Self {
        Self { calls: Vec::new(), handlers: Vec::new() }
    }

    pub(crate) fn add(&mut self, item: usize, call: Call, apply: ReplyHandler<T>) {
        self.calls.push(call);
        self.handlers.push((item, apply));
    }
}

/// Converts a count or an offset to AT-SPI's integer type, saturating.
pub(crate) fn to_i32(number: usize) -> i32 {
    i32::try_from(number).unwrap_or(i32::MAX)
}
