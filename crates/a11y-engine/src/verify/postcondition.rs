//! What an action is meant to bring about, and how that can be seen.

use a11y_core::diff::Change;
use a11y_core::{Handle, NodeId, Role, Tree};

use crate::input::operation::Verdict;

type Test = Box<dyn Fn(&Tree, NodeId) -> bool>;
/// Given a change, and the tree and the element that it is about.
type Filter = Box<dyn Fn(&Change, &Tree, NodeId) -> bool>;

pub(crate) struct Postcondition {
    /// What was done, such as `clicked button "Save" [e4]`.
    pub(crate) did: String,
    pub(crate) read_back: ReadBack,
    /// Picks the changes that are no news: those of our own making, or that are told already.
    pub(crate) aside: Option<Filter>,
}

pub(crate) enum ReadBack {
    /// Only changes can speak for it.
    Nothing,
    /// The target cannot be read, and the action may well have worked with no change to see.
    Impossible,
    /// The target must pass the test. The text says what that would look like.
    Required(Test, String),
    /// Passing verifies it, but failing does not show that it went wrong.
    Optional(Test),
    /// The action has seen its own result, which these lines show.
    Done(Verdict, Vec<String>),
}

impl Postcondition {
    fn new(did: String, read_back: ReadBack) -> Self {
        Self { did, read_back, aside: None }
    }

    pub(crate) fn effect(did: String) -> Self {
        Self::new(did, ReadBack::Nothing)
    }

    pub(crate) fn blind(did: String) -> Self {
        Self::new(did, ReadBack::Impossible)
    }

    pub(crate) fn state(
        did: String,
        wanted: String,
        test: impl Fn(&Tree, NodeId) -> bool + 'static,
    ) -> Self {
        Self::new(did, ReadBack::Required(Box::new(test), wanted))
    }

    pub(crate) fn optional(did: String, test: impl Fn(&Tree, NodeId) -> bool + 'static) -> Self {
        Self::new(did, ReadBack::Optional(Box::new(test)))
    }

    pub(crate) fn seen(verdict: Verdict, did: String, lines: Vec<String>) -> Self {
        Self::new(did, ReadBack::Done(verdict, lines))
    }

    pub(crate) fn verified(did: String) -> Self {
        Self::seen(Verdict::Verified, did, Vec::new())
    }

    pub(crate) fn apart_from(
        self,
        aside: impl Fn(&Change, &Tree, NodeId) -> bool + 'static,
    ) -> Self {
        Self { aside: Some(Box::new(aside)), ..self }
    }

    /// Leaves out what scrolling changes: scroll bars, and all that is in `view`.
    pub(crate) fn apart_from_scrolling(self, view: Handle) -> Self {
        self.apart_from(move |_, tree, id| {
            tree[id].role == Role::Scrollbar
                || tree.ancestors(id).any(|outer| tree[outer].handle == view)
        })
    }

    pub(crate) fn test(&self) -> Option<&Test> {
        match &self.read_back {
            ReadBack::Required(test, _) | ReadBack::Optional(test) => Some(test),
            _ => None,
        }
    }
}
