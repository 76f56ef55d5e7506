//! What every part of a run works with.

use a11y_engine::Executor;
use parking_lot::Mutex;

use crate::format::bindings::Bindings;
use crate::record::history::History;
use crate::record::secrets::PASSWORD;
use crate::toolbox::Toolbox;
use crate::trace::recorder::Trace;

#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub executor: &'a Executor<'a>,
    pub history: &'a Mutex<History>,
    pub toolbox: &'a dyn Toolbox,
    /// It is told of each step of a flow file as the step begins, or of each row or flow of many.
    pub progress: &'a dyn Fn(String),
    pub traces: &'a [&'a Trace],
}

impl RunContext<'_> {
    pub(crate) fn report_progress(&self, line: &str) {
        (self.progress)(self.executor.engine().mask().reply(line));
    }

    pub(crate) fn declare_secrets(&self, bindings: &Bindings) {
        for (name, value) in bindings.secrets() {
            self.history.lock().secrets.add(&value, PASSWORD);
            self.executor.engine().declare_secret(&value, &format!("${{{name}}}"));
        }
    }
}
