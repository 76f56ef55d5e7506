//! What must be known of a call to make it again after a restart.

use parking_lot::Mutex;

pub use crate::recording::effect::Effect;
pub use crate::recording::target::{Aimed, RecordedTarget};

use crate::Call;

#[derive(Debug, Default)]
pub struct Recording {
    /// What it was aimed at, and then where a drag ended.
    pub sites: Vec<RecordedTarget>,
    /// The field that had the focus, if it was aimed at none.
    pub field: Option<String>,
    pub secrecy: Secrecy,
    pub effect: Option<Effect>,
    /// The name and the value that the effect was made of.
    pub seen: String,
    pub has_no_window_left: bool,
    pub was_confirmed: bool,
    /// It only listed a menu.
    pub is_listing: bool,
}

/// Whether keys went into a password.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    Open,
    /// They did if they moved the focus: the window has such a field.
    Near,
    /// It cannot be told, as the window has no tree.
    Unknown,
    Password,
}

impl Call<'_> {
    /// Does `work` with a call that leaves a trace.
    pub fn traced<T>(&self, work: impl FnOnce(Call) -> T) -> (T, Recording) {
        let trace = Mutex::default();
        let done = work(Call { trace: Some(&trace), ..self.clone() });
        (done, trace.into_inner())
    }

    /// Tracing takes time, so `note` is called only if a trace is wanted.
    pub(crate) fn trace(&self, note: impl FnOnce(&mut Recording)) {
        self.trace.inspect(|trace| note(&mut trace.lock()));
    }
}
