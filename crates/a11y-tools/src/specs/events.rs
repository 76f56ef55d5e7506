//! The `events` tool.

use std::time::Duration;

use a11y_core::Result;
use a11y_engine::{Command, EventsCommand, TargetSpec};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::Spec;
use crate::specs::shared::nonblank;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Start,
    Poll,
    Stop,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Events {
    /// What to do
    action: Action,
    /// As in tree. With none, window and notification cover the desktop
    window: Option<String>,
    /// focus, value, name, state, structure, text, window, notification. Default: all
    #[serde(default)]
    kinds: Vec<String>,
    /// From start. Default: your last
    id: Option<String>,
    /// For poll to get one (2000)
    timeout_ms: Option<u64>,
}

impl Spec for Events {
    const ABOUT: &str = "Follow what changes in an app over time, in order.";
    const POSITIONAL: &[&str] = &["action"];

    fn into_request(self) -> Result<Request> {
        let target = TargetSpec::parse(None, self.window.as_deref())?;
        let words = self.kinds.iter().flat_map(|words| words.split([',', ' ']));
        let kinds = words.filter(|word| !word.is_empty()).map(str::parse).collect::<Result<_>>()?;
        let id = nonblank(self.id).map(|id| id.parse()).transpose()?;
        let timeout = self.timeout_ms.map(Duration::from_millis);
        let command = match self.action {
            Action::Start => EventsCommand::Start { target, kinds, timeout },
            Action::Poll => EventsCommand::Poll { id, timeout },
            Action::Stop => EventsCommand::Stop { id },
        };
        Ok(Command::Events(command).into())
    }
}
