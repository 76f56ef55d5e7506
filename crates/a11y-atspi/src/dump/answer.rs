//! A reply as a dump stores it, and the conversions from and to a D-Bus message.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zbus::zvariant::{OwnedObjectPath, Type, as_value};

use crate::dump::names::{
    full_interfaces, role_name, role_number, short_interfaces, state_names, state_words,
};
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{NULL_PATH, ROOT};
use crate::protocol::reply::{Reference, Reply};

pub(super) const ERROR_PREFIX: &str = "org.freedesktop.DBus.Error.";

pub(super) type Attributes = BTreeMap<String, String>;

/// An object is given by its key, and the null object by an empty string.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Error(String),
    /// A reply of a type that no reading code accepts. Only its signature is kept.
    Unexpected(String),
    Flag(bool),
    Integer(i32),
    Unsigned(u32),
    /// `None` if it is not finite, which JSON cannot express.
    Number(Option<f64>),
    Range(i32, i32),
    Extents(i32, i32, i32, i32),
    Integers(Vec<i32>),
    Role(String),
    States(String),
    Interfaces(String),
    Text(String),
    TextRun(String, i32, i32),
    Attributes(Attributes),
    AttributeRun(Attributes, i32, i32),
    Object(String),
    Objects(Vec<String>),
    Relations(Vec<(u32, Vec<String>)>),
    Items(Vec<Item>),
}

/// One object of a bulk read.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Item {
    pub(super) object: String,
    pub(super) parent: String,
    index: i32,
    child_count: i32,
    role: String,
    pub(super) name: String,
    pub(super) description: String,
    states: String,
    interfaces: String,
}

type RawItem =
    (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

fn is_property(call: &Call) -> bool {
    matches!(call.arguments(), Arguments::Get(..))
}

fn decode<T: DeserializeOwned + Type>(call: &Call, reply: &Reply) -> Option<T> {
    if is_property(call) { reply.property() } else { reply.get() }
}

fn encode<T: Serialize + Type>(call: &Call, app: &Arc<str>, body: &T) -> Reply {
    if is_property(call) {
        Reply::from_us(call, app, &as_value::Serialize(body))
    } else {
        Reply::from_us(call, app, body)
    }
}

fn reference(key: &str) -> Option<Reference> {
    let (name, path) = if key.is_empty() { ("", NULL_PATH) } else { key.split_at(key.find('/')?) };
    Some((name.to_owned(), OwnedObjectPath::try_from(path).ok()?))
}

fn references(keys: &[String]) -> Option<Vec<Reference>> {
    keys.iter().map(|key| reference(key)).collect()
}

impl Answer {
    /// An error's message, and the name of an app's own error, may hold its text and are left out.
    pub(super) fn of(call: &Call, reply: &Reply) -> Self {
        let Some(message) = reply.success() else {
            let name = reply.error_name().unwrap_or_default();
            return Self::Error(name.strip_prefix(ERROR_PREFIX).unwrap_or("Failed").to_owned());
        };
        Self::of_success(call, reply)
            .unwrap_or_else(|| Self::Unexpected(message.body().signature().to_string()))
    }

    fn of_success(call: &Call, reply: &Reply) -> Option<Self> {
        let key = |object: &Reference| reply.key_of(object).as_deref().unwrap_or("").to_owned();
        let keys = |objects: Vec<Reference>| objects.iter().map(key).collect::<Vec<_>>();
        let item = |raw: RawItem| Item {
            object: key(&raw.0),
            parent: key(&raw.2),
            index: raw.3,
            child_count: raw.4,
            interfaces: short_interfaces(&raw.5),
            name: raw.6,
            role: role_name(raw.7),
            description: raw.8,
            states: state_names(&raw.9),
        };
        Some(match call.member() {
            "GetRole" => Self::Role(role_name(reply.get()?)),
            "GetState" => Self::States(state_names(&reply.get::<Vec<_>>()?)),
            "GetInterfaces" => Self::Interfaces(short_interfaces(&reply.get::<Vec<_>>()?)),
            "GetItems" => Self::Items(reply.get::<Vec<_>>()?.into_iter().map(item).collect()),
            "GetRelationSet" => {
                let relations = reply.get::<Vec<(u32, _)>>()?.into_iter();
                Self::Relations(relations.map(|(kind, targets)| (kind, keys(targets))).collect())
            }
            _ => {
                let finite = |number: f64| Some(number).filter(|number| number.is_finite());
                let object = || reply.get().or_else(|| reply.property());
                (decode(call, reply).map(Self::Text))
                    .or_else(|| decode(call, reply).map(Self::Integer))
                    .or_else(|| decode(call, reply).map(Self::Unsigned))
                    .or_else(|| decode(call, reply).map(Self::Flag))
                    .or_else(|| decode(call, reply).map(finite).map(Self::Number))
                    .or_else(|| reply.get().map(|(a, b, c, d)| Self::Extents(a, b, c, d)))
                    .or_else(|| reply.get().map(|(start, end)| Self::Range(start, end)))
                    .or_else(|| reply.get().map(Self::Integers))
                    .or_else(|| reply.get().map(Self::Attributes))
                    .or_else(|| reply.get().map(keys).map(Self::Objects))
                    .or_else(|| reply.get().map(|(text, a, b)| Self::TextRun(text, a, b)))
                    .or_else(|| reply.get().map(|(all, a, b)| Self::AttributeRun(all, a, b)))
                    .or_else(|| object().map(|object| Self::Object(key(&object))))?
            }
        })
    }

    /// Returns `None` if the answer has a name or a key that is not valid.
    pub(super) fn to_reply(&self, call: &Call, app: &Arc<str>) -> Option<Reply> {
        let raw_item = |item: &Item| -> Option<RawItem> {
            Some((
                reference(&item.object)?,
                reference(ROOT)?,
                reference(&item.parent)?,
                item.index,
                item.child_count,
                full_interfaces(&item.interfaces),
                item.name.clone(),
                role_number(&item.role)?,
                item.description.clone(),
                state_words(&item.states)?,
            ))
        };
        let reply = match self {
            Self::Error(name) => Reply::error_from_us(call, app, &format!("{ERROR_PREFIX}{name}")),
            Self::Unexpected(_) => Reply::from_us(call, app, &()),
            Self::Flag(flag) => encode(call, app, flag),
            Self::Integer(number) => encode(call, app, number),
            Self::Unsigned(number) => encode(call, app, number),
            Self::Number(number) => encode(call, app, &number.unwrap_or(f64::NAN)),
            Self::Range(start, end) => encode(call, app, &(start, end)),
            Self::Extents(x, y, width, height) => encode(call, app, &(x, y, width, height)),
            Self::Integers(numbers) => encode(call, app, numbers),
            Self::Role(name) => encode(call, app, &role_number(name)?),
            Self::States(names) => encode(call, app, &state_words(names)?),
            Self::Interfaces(names) => encode(call, app, &full_interfaces(names)),
            Self::Text(text) => encode(call, app, text),
            Self::TextRun(text, start, end) => encode(call, app, &(text, start, end)),
            Self::Attributes(all) => encode(call, app, all),
            Self::AttributeRun(all, start, end) => encode(call, app, &(all, start, end)),
            Self::Object(key) => encode(call, app, &reference(key)?),
            Self::Objects(keys) => encode(call, app, &references(keys)?),
            Self::Relations(relations) => {
                let raw = relations.iter().map(|(kind, keys)| Some((kind, references(keys)?)));
                encode(call, app, &raw.collect::<Option<Vec<_>>>()?)
            }
            Self::Items(items) => {
                encode(call, app, &items.iter().map(raw_item).collect::<Option<Vec<_>>>()?)
            }
        };
        reply.message.is_some().then_some(reply)
    }

    /// The keys of all the objects that it refers to.
    pub(super) fn keys_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Object(key) => vec![key],
            Self::Objects(keys) => keys.iter_mut().collect(),
            Self::Relations(all) => all.iter_mut().flat_map(|(_, targets)| targets).collect(),
            Self::Items(items) => {
                items.iter_mut().flat_map(|item| [&mut item.object, &mut item.parent]).collect()
            }
            _ => Vec::new(),
        }
    }
}
