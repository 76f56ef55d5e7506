//! [`Reader`] holds all that it takes to read apps for one caller.

use std::time::Duration;

use a11y_core::{Handle, Result};
use a11y_policy::Settings;

use crate::runtime::call::Call;
use crate::snapshot::cache::{CallerMemory, DesktopCache, RequestMemory};

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) cache: &'a DesktopCache,
    pub(crate) memory: &'a CallerMemory,
    pub(crate) request: &'a RequestMemory,
    /// The window that the caller had used last when the command began. It decides between several main windows.
    pub(crate) preferred_window: Option<Handle>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        call: Call<'a>,
        cache: &'a DesktopCache,
        memory: &'a CallerMemory,
        request: &'a RequestMemory,
    ) -> Self {
        let preferred_window =
            memory.last_used.lock().as_ref().and_then(|last| last.window.clone());
        Self { call, cache, memory, request, preferred_window }
    }

    pub(crate) fn with_call(&self, call: Call<'a>) -> Self {
        Self { call, ..self.clone() }
    }

    /// This reader with a new deadline, which leaves it `wait` on top of its work.
    pub(crate) fn allowing(&self, wait: Duration) -> Result<Self> {
        Ok(self.with_call(self.call.allowing(wait)?))
    }

    pub(crate) fn settings(&self) -> &'a Settings {
        self.call.settings()
    }
}
