//! Decodes replies. A reply of the wrong type is treated like a missing one.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use a11y_core::{Element, InWindow, Rect};
use atspi::Role;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Message;
use zbus::message::Type as Kind;
use zbus::zvariant::{OwnedObjectPath, Type, as_value};

use crate::protocol::call::Call;
use crate::protocol::key::{Key, key_of};

/// Truncates a name to a length that is safe to store and compare.
pub(crate) fn clip_name(name: &str) -> String {
    a11y_core::text::truncate(name, Element::MAX_VALUE_CHARS).to_owned()
}

/// A bus name and a path, which is how a reply refers to an object.
pub(crate) type Reference = (String, OwnedObjectPath);

#[derive(Clone)]
pub(crate) struct Reply {
    /// `None` if the call was not answered.
    pub(crate) message: Option<Message>,
    /// The app's bus name, which distinguishes its objects from those of other processes.
    pub(crate) app: Arc<str>,
}

impl Reply {
    /// A reply to `call` that we give in the app's place.
    pub(crate) fn from_us<T: Serialize + Type>(call: &Call, app: &Arc<str>, body: &T) -> Self {
        let message =
            || Message::method_return(&call.message(app)?.header()).ok()?.build(body).ok();
        Self { message: message(), app: app.clone() }
    }

    /// An error that we give in the app's place. It has no message if `name` is not valid in D-Bus.
    pub(crate) fn error_from_us(call: &Call, app: &Arc<str>, name: &str) -> Self {
        let message = || Message::error(&call.message(app)?.header(), name).ok()?.build(&()).ok();
        Self { message: message(), app: app.clone() }
    }

    /// The name of the error, if the call failed.
    pub(crate) fn error_name(&self) -> Option<String> {
        let error = self.message.as_ref().filter(|message| message.message_type() == Kind::Error);
        error?.header().error_name().map(ToString::to_string)
    }

    /// The message, unless the call failed or was not answered.
    pub(crate) fn success(&self) -> Option<&Message> {
        self.message.as_ref().filter(|message| message.message_type() == Kind::MethodReturn)
    }

    /// Whether the bus reports that the callee has disconnected.
    pub(crate) fn is_disconnected(&self) -> bool {
        let error = self.error_name();
        let name = error.as_deref().and_then(|name| name.rsplit('.').next());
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

    pub(crate) fn key_of(&self, (name, path): &Reference) -> Option<Key> {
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

/// The value of the first of `names` that is present in a reply to `GetAttributes`.
pub(crate) fn find_attribute(reply: &Reply, names: &[&str]) -> String {
    let mut all: HashMap<String, String> = reply.get().unwrap_or_default();
    names.iter().find_map(|name| all.remove(*name)).unwrap_or_default()
}

/// Decodes a reply to `GetExtents`, relative to the window of `element`.
pub(crate) fn parse_bounds(element: &Element, reply: &Reply) -> Option<Rect<InWindow>> {
    let (x, y, width, height): (i32, i32, i32, i32) = reply.get()?;
    let (left, top) = element.origin.map_or((0, 0), |origin| (origin.x, origin.y));
    // GTK 3 and Firefox use these values for an object that is not drawn.
    (x != i32::MIN && width >= 0)
        .then(|| Rect::new(x.saturating_sub(left), y.saturating_sub(top), width, height))
}

/// Decodes a reply to `GetSelection`. Returns `None` for an empty range.
pub(crate) fn parse_selection(reply: &Reply) -> Option<Range<usize>> {
    let (a, b): (i32, i32) = reply.get()?;
    Some(a.min(b).try_into().ok()?..a.max(b).try_into().ok()?)
        .filter(|range: &Range<usize>| !range.is_empty())
}
