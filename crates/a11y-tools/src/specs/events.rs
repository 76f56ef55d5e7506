//! `events`.

use std::time::Duration;

use a11y_core::Result;
use a11y_engine::{EventOptions, TargetSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actions::given;
use crate::{Job, Reply, Spec};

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
    const NAME: &str = "events";
    const ABOUT: &str = "Follow what changes in an app over time, in order.";
    const POSITIONAL: &[&str] = &["action"];

    fn prepare(self) -> Result<Job> {
        let place = TargetSpec::new(None, self.window.as_deref())?;
        let words = self.kinds.iter().flat_map(|words| words.split([',', ' ']));
        let kinds = words.filter(|word| !word.is_empty()).map(str::parse).collect::<Result<_>>()?;
        let id = given(self.id).map(|id| id.parse()).transpose()?;
        let timeout = self.timeout_ms.map(Duration::from_millis);
        Ok(Box::new(move |call| match self.action {
            Action::Start => call
                .start_events(&place, &EventOptions { kinds, timeout, life: None })
                .map(Reply::of),
            Action::Poll => call.poll_events(id, timeout).map(Reply::of),
            Action::Stop => call.stop_events(id).map(Reply::of),
        }))
    }
}
