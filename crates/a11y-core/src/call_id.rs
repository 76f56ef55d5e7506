//! The id that ties a reply to its lines in the audit log.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU64;

use serde::{Serialize, Serializer};

/// Identifies one call in the audit log. It prints as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(NonZeroU64);

impl CallId {
    /// Many processes and machines may write one log, so it is random and no counter.
    #[doc(hidden)]
    pub fn random() -> Self {
        Self(NonZeroU64::MIN | RandomState::new().hash_one(()))
    }

    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        NonZeroU64::new(u64::from_str_radix(text, 16).ok()?).map(Self)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for CallId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
