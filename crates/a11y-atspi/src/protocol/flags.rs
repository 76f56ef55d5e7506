//! An object's interfaces and states, as AT-SPI reports them.

use std::fmt;

use a11y_core::Result;
use atspi::State;
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use zbus::zvariant::{Signature, Type};

use crate::protocol::constants;
use crate::protocol::reply::Reply;

impl Type for Interfaces {
    const SIGNATURE: &'static Signature = <Vec<String>>::SIGNATURE;
}

/// Deserializes straight to flags without allocating, because interface names make up most of the
/// bytes of a bulk reply.
impl<'de> Deserialize<'de> for Interfaces {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::empty())
    }
}

impl<'de> Visitor<'de> for Interfaces {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("interface names")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut names: A) -> Result<Self, A::Error> {
        while let Some(name) = names.next_element()? {
            self |= Self::named(name);
        }
        Ok(self)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Interfaces: u16 {
        const COMPONENT = 1;
        const TEXT = 1 << 1;
        const EDITABLE_TEXT = 1 << 2;
        const VALUE = 1 << 3;
        const TABLE = 1 << 4;
        const IMAGE = 1 << 5;
        const ACTION = 1 << 6;
        const SELECTION = 1 << 7;
        const HYPERLINK = 1 << 8;
    }
}

impl Interfaces {
    /// Whether an object with these interfaces appears as a U+FFFC mark in its parent's text.
    pub(crate) fn has_mark(self) -> bool {
        self.contains(Self::HYPERLINK) || (self.contains(Self::IMAGE) && !self.contains(Self::TEXT))
    }

    pub(crate) fn named(name: &str) -> Self {
        match name {
            constants::COMPONENT => Self::COMPONENT,
            constants::ACTION => Self::ACTION,
            constants::SELECTION => Self::SELECTION,
            constants::HYPERLINK => Self::HYPERLINK,
            constants::TEXT => Self::TEXT,
            constants::EDITABLE_TEXT => Self::EDITABLE_TEXT,
            constants::VALUE => Self::VALUE,
            constants::TABLE => Self::TABLE,
            "org.a11y.atspi.Image" => Self::IMAGE,
            _ => Self::empty(),
        }
    }
}

/// AT-SPI's state set. Unknown bits are preserved and ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NativeStates(u64);

impl NativeStates {
    pub(crate) const DEFUNCT: Self = Self(State::Defunct as u64);

    pub(crate) fn new(words: &[u32]) -> Self {
        let word = |index: usize| u64::from(words.get(index).copied().unwrap_or(0));
        Self(word(0) | word(1) << 32)
    }

    /// Decodes a reply to `GetState`. Returns `None` if the object no longer exists.
    pub(crate) fn of(reply: &Reply) -> Option<Self> {
        Some(Self::new(&reply.get::<Vec<u32>>()?)).filter(|states| !states.has(State::Defunct))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn add(&mut self, state: State) {
        self.0 |= state as u64;
    }

    pub(crate) fn remove(&mut self, state: State) {
        self.0 &= !(state as u64);
    }

    pub(crate) fn has(self, state: State) -> bool {
        self.0 & state as u64 != 0
    }
}
