//! What an action is meant to bring about, and how that can be seen.

use a11y_core::{NodeId, Tree};

type Test = Box<dyn Fn(&Tree, NodeId) -> bool>;

pub(super) struct Goal {
    /// What was done, such as `clicked button "Save" [e4]`.
    pub(super) did: String,
    pub(super) read_back: ReadBack,
}

pub(super) enum ReadBack {
    /// Only changes can speak for it.
    Nothing,
    /// The target cannot be read, and the action may well have worked with no change to see.
    Impossible,
    /// The target must pass the test. The text says what that would look like.
    Required(Test, String),
    /// Passing verifies it, but failing does not show that it went wrong.
    Optional(Test),
}

impl Goal {
    pub(super) fn effect(did: String) -> Self {
        Self { did, read_back: ReadBack::Nothing }
    }

    pub(super) fn blind(did: String) -> Self {
        Self { did, read_back: ReadBack::Impossible }
    }

    pub(super) fn state(
        did: String,
        wanted: String,
        test: impl Fn(&Tree, NodeId) -> bool + 'static,
    ) -> Self {
        Self { did, read_back: ReadBack::Required(Box::new(test), wanted) }
    }

    pub(super) fn hoped(did: String, test: impl Fn(&Tree, NodeId) -> bool + 'static) -> Self {
        Self { did, read_back: ReadBack::Optional(Box::new(test)) }
    }

    pub(super) fn test(&self) -> Option<&Test> {
        match &self.read_back {
            ReadBack::Required(test, _) | ReadBack::Optional(test) => Some(test),
            ReadBack::Nothing | ReadBack::Impossible => None,
        }
    }
}
