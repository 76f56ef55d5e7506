//! An element of a dump.

use std::any::Any;
use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use a11y_core::Deadline;

use crate::dump::format::{Key, Recording, Saved, SavedElement, Tagged};
use crate::element::{AxElement, AxError, AxResult, Source};
use crate::value::Value;

pub(super) struct Recorded {
    recording: Arc<Recording>,
    /// `None` for an item of a list that was not asked for.
    key: Option<Key>,
}

impl Recorded {
    pub(super) fn element(recording: &Arc<Recording>, key: Option<Key>) -> AxElement {
        AxElement::new(Self { recording: recording.clone(), key })
    }

    fn saved(&self, deadline: &Deadline) -> AxResult<&SavedElement> {
        deadline.check().map_err(|_| AxError::DeadlineExpired)?;
        self.key.and_then(|key| self.recording.elements.get(&key)).ok_or(AxError::NotRecorded)
    }

    fn other(&self, key: Option<Key>) -> Value {
        Value::Element(Self::element(&self.recording, key))
    }

    fn value(&self, saved: &Saved) -> Value {
        match saved {
            Saved::Null => Value::None,
            Saved::Flag(flag) => Value::Flag(*flag),
            Saved::Number(number) => Value::Number(*number),
            Saved::Text(text) => Value::Text(text.clone()),
            Saved::List(items) => Value::List(items.iter().map(|item| self.value(item)).collect()),
            Saved::Tagged(Tagged::Element(key)) => self.other(Some(*key)),
            Saved::Tagged(Tagged::Point(pair)) => Value::Point(*pair),
            Saved::Tagged(Tagged::Size(pair)) => Value::Size(*pair),
            Saved::Tagged(Tagged::Range([start, length])) => {
                Value::Range(*start as usize..start.saturating_add(*length) as usize)
            }
            Saved::Tagged(Tagged::Error(code)) => Value::Failed(*code),
            Saved::Tagged(Tagged::Partial { count, items }) => {
                let missing = (items.len() < *count as usize).then_some(None);
                let keys = items.iter().map(|(_, key)| Some(*key)).chain(missing);
                Value::List(keys.map(|key| self.other(key)).collect())
            }
            Saved::Tagged(Tagged::Other {}) => Value::Other,
        }
    }
}

impl Source for Recorded {
    fn attributes(&self, names: &[&str], deadline: &Deadline) -> AxResult<Vec<Value>> {
        let saved = &self.saved(deadline)?.attributes;
        let value = |name: &&str| saved.get(*name).map_or(Value::None, |saved| self.value(saved));
        Ok(names.iter().map(value).collect())
    }

    fn count(&self, name: &str, deadline: &Deadline) -> AxResult<usize> {
        Ok(match self.saved(deadline)?.attributes.get(name) {
            Some(Saved::List(items)) => items.len(),
            Some(Saved::Tagged(Tagged::Partial { count, .. })) => *count as usize,
            _ => 0,
        })
    }

    fn slice(&self, name: &str, part: Range<usize>, deadline: &Deadline) -> AxResult<Value> {
        let part = part.start..part.end.min(self.count(name, deadline)?);
        Ok(Value::List(match self.saved(deadline)?.attributes.get(name) {
            Some(Saved::List(items)) => part.map(|index| self.value(&items[index])).collect(),
            Some(Saved::Tagged(Tagged::Partial { items, .. })) => {
                let key =
                    |index| items.iter().find(|(at, _)| *at as usize == index).map(|item| item.1);
                part.map(|index| self.other(key(index))).collect()
            }
            _ => Vec::new(),
        }))
    }

    fn parameterized(&self, _: &str, _: Value, _: &Deadline) -> AxResult<Value> {
        Err(AxError::NotRecorded)
    }

    fn is_settable(&self, name: &str, deadline: &Deadline) -> AxResult<bool> {
        Ok(self.saved(deadline)?.settable.iter().any(|settable| settable == name))
    }

    fn actions(&self, deadline: &Deadline) -> AxResult<Vec<String>> {
        Ok(self.saved(deadline)?.actions.clone())
    }

    fn window_id(&self, deadline: &Deadline) -> AxResult<Option<u32>> {
        Ok(self.saved(deadline)?.window_id)
    }

    fn is_same(&self, other: &dyn Any) -> bool {
        other.downcast_ref::<Self>().is_some_and(|other| other.key == self.key)
    }

    fn hash_into(&self, state: &mut dyn Hasher) {
        state.write_u32(self.key.unwrap_or_default());
    }
}
