//! What each action hands to the pipeline, and what the pipeline needs and returns.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::App;
use a11y_core::{Error, Handle, NodeId, Result};

use crate::capture::trace::TraceSlot;
use crate::command::target::TargetSpec;
use crate::events::subscriptions::Subscriptions;
use crate::input::operation::Operation;
use crate::input::state::InputState;
use crate::policy::guard::Guard;
use crate::policy::intent::PolicyScope;
use crate::query::locate::locate_usable;
use crate::recording::recorder::Recorder;
use crate::report::action::ActionReport;
use crate::report::recording::Recording;
use crate::runtime::leases::Lease;
use crate::runtime::per_app::PerApp;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::snapshot::window::Scope;
use crate::verify::background::BackgroundChanges;
use crate::verify::fingerprint::Fingerprint;
use crate::verify::postcondition::Postcondition;

type Choose<'p> = Box<dyn Fn(&Reader, &mut Snapshot, &TargetSpec) -> Result<NodeId> + 'p>;
type Deliver<'p> = Box<dyn Fn(&mut Operation) -> Result<Postcondition> + 'p>;

/// All that differs between one action and another.
pub(crate) struct Plan<'p> {
    /// Picks the target in a snapshot. It is retried while it fails in a way that may pass.
    pub(crate) choose: Choose<'p>,
    /// Sends the action, and says how to tell that it has worked.
    pub(crate) deliver: Deliver<'p>,
    pub(crate) scope: PolicyScope,
    /// How long the delivery itself may take.
    pub(crate) duration: Duration,
    pub(crate) accepts_point: bool,
    /// Whether to start again if the target's list moves before anything has been sent.
    pub(crate) retries_moving_list: bool,
}

impl<'p> Plan<'p> {
    /// Its target is the element that the command names, or else the main window, and must be usable.
    pub(crate) fn new(deliver: impl Fn(&mut Operation) -> Result<Postcondition> + 'p) -> Self {
        Self {
            choose: Box::new(locate_usable),
            deliver: Box::new(deliver),
            scope: PolicyScope::Acting,
            duration: Duration::ZERO,
            accepts_point: false,
            retries_moving_list: false,
        }
    }

    pub(crate) fn choosing(
        self,
        choose: impl Fn(&Reader, &mut Snapshot, &TargetSpec) -> Result<NodeId> + 'p,
    ) -> Self {
        Self { choose: Box::new(choose), ..self }
    }

    pub(crate) fn in_scope(self, scope: PolicyScope) -> Self {
        Self { scope, ..self }
    }

    pub(crate) fn with_duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    pub(crate) fn accepting_point(self) -> Self {
        Self { accepts_point: true, ..self }
    }

    pub(crate) fn retrying_moving_list(self) -> Self {
        Self { retries_moving_list: true, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct ActionContext<'a> {
    pub(crate) reader: Reader<'a>,
    pub(crate) guard: Guard<'a>,
    pub(crate) input: &'a InputState,
    pub(crate) background: &'a PerApp<BackgroundChanges>,
    pub(crate) subscriptions: &'a Subscriptions,
    /// Each attempt starts with a copy of it.
    pub(crate) recorder: Recorder,
    /// Whether the action is a step of a run.
    pub(crate) is_in_batch: bool,
    pub(crate) trace: Option<Arc<TraceSlot>>,
}

impl<'a> ActionContext<'a> {
    /// Gets the app to itself, and then lets its subscriptions log all that came before.
    pub(crate) fn lock_app(&self, app: &App, timeout: Duration) -> Result<Lease<'a>> {
        let call = &self.reader.call;
        let lease = self.input.leases.app(call, app, timeout)?;
        if let Some(end) = self.input.apps.with(app.id, |state| state.menu_cooldown_end.take()) {
            call.deadline.until(end).wait();
        }
        self.subscriptions.catch_up(&self.reader, app.id);
        Ok(lease)
    }
}

/// An action that fails still has a recording, and may have changed the app.
pub(crate) struct ActionResult {
    pub(crate) report: Result<ActionReport>,
    pub(crate) recording: Recording,
    /// The app before the action. It is kept only for a step of a run.
    pub(crate) before: Option<Snapshot>,
    pub(crate) aftermath: Option<Aftermath>,
}

impl From<Error> for ActionResult {
    fn from(error: Error) -> Self {
        Self { report: Err(error), recording: Recording::default(), before: None, aftermath: None }
    }
}

/// The app as an action has left it.
#[derive(Clone)]
pub(crate) struct Aftermath {
    pub(crate) snapshot: Arc<Snapshot>,
    /// The window that was acted on.
    pub(crate) window: Scope,
    /// The dialogs that were there before the action, and those that its `expect` matched in.
    pub(crate) known_dialogs: Vec<Handle>,
    pub(crate) has_changes: bool,
    pub(crate) is_refused: bool,
    /// What the action's refusals matched before it.
    pub(crate) earlier_refusal: Option<Fingerprint>,
}
