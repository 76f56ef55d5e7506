//! What an action is meant to bring about, and how that can be seen.

use std::time::Duration;

use a11y_core::diff::Change;
use a11y_core::{Handle, Role};

use crate::report::action::{Finding, Performed, Verdict};
use crate::snapshot::model::Node;
use crate::verify::observation::Proof;

type Test = Box<dyn Fn(Node) -> bool>;
/// It takes a change and the element that the change is about.
type ChangeFilter = Box<dyn Fn(&Change, Node) -> bool>;

/// What delivering an action returns.
pub(crate) struct Postcondition {
    pub(crate) performed: Performed,
    pub(crate) proof: Proof,
    /// What the target looks like if it passes the test, for the error if it does not.
    pub(crate) wanted: String,
    pub(crate) findings: Vec<Finding>,
    /// How long the app may take to report all that the action did.
    pub(crate) report_lag: Duration,
    /// Whether text was typed while no field had the focus. If nothing changes, the text is lost.
    pub(crate) lacks_field: bool,
    test: Option<Test>,
    ignored: Option<ChangeFilter>,
}

impl Postcondition {
    fn new(performed: Performed, proof: Proof, test: Option<Test>) -> Self {
        Self {
            performed,
            proof,
            wanted: String::new(),
            findings: Vec::new(),
            report_lag: Duration::ZERO,
            lacks_field: false,
            test,
            ignored: None,
        }
    }

    /// See [`Proof::Changes`].
    pub(crate) fn any_change(performed: Performed) -> Self {
        Self::new(performed, Proof::Changes, None)
    }

    /// See [`Proof::Impossible`].
    pub(crate) fn unreadable(performed: Performed) -> Self {
        Self::new(performed, Proof::Impossible, None)
    }

    /// See [`Proof::RequiredTest`].
    pub(crate) fn required(
        performed: Performed,
        wanted: impl Into<String>,
        test: impl Fn(Node) -> bool + 'static,
    ) -> Self {
        Self {
            wanted: wanted.into(),
            ..Self::new(performed, Proof::RequiredTest, Some(Box::new(test)))
        }
    }

    /// See [`Proof::OptionalTest`].
    pub(crate) fn optional(performed: Performed, test: impl Fn(Node) -> bool + 'static) -> Self {
        Self::new(performed, Proof::OptionalTest, Some(Box::new(test)))
    }

    /// See [`Proof::Given`].
    pub(crate) fn given(verdict: Verdict, performed: Performed) -> Self {
        Self::new(performed, Proof::Given(verdict), None)
    }

    pub(crate) fn verified(performed: Performed) -> Self {
        Self::given(Verdict::Verified, performed)
    }

    pub(crate) fn with_findings(self, findings: Vec<Finding>) -> Self {
        Self { findings, ..self }
    }

    /// Leaves out the changes that the delivery itself made, or that the report tells already.
    pub(crate) fn ignoring(self, filter: impl Fn(&Change, Node) -> bool + 'static) -> Self {
        Self { ignored: Some(Box::new(filter)), ..self }
    }

    /// Leaves out what scrolling changes: scroll bars, and all that is in `view`.
    pub(crate) fn ignoring_scrolling(self, view: Handle) -> Self {
        self.ignoring(move |_, node| {
            node.role == Role::Scrollbar || node.ancestors().any(|outer| outer.handle == view)
        })
    }

    pub(crate) fn has_test(&self) -> bool {
        self.test.is_some()
    }

    pub(crate) fn is_met_by(&self, target: Node) -> bool {
        self.test.as_ref().is_some_and(|test| test(target))
    }

    pub(crate) fn ignores(&self, change: &Change, node: Node) -> bool {
        self.ignored.as_ref().is_some_and(|filter| filter(change, node))
    }
}
