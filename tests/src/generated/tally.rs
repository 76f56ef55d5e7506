#[derive(Debug, Default)]
pub struct Tally {
    pub actions: usize,
    pub verified: usize,
    /// `verified` or `changed`, where the app's model lacks the value or its log the click.
    pub false_successes: usize,
    /// Another record or control was hit, and the reply did not say that it may have been.
    pub wrong_targets: usize,
    /// Those after a change to the app, and how many of them failed.
    pub after_change: usize,
    pub refused_after_change: usize,
    /// Those that an app which had not changed should take, and how many failed or said `unchanged`.
    pub on_unchanged: usize,
    pub refused_unchanged: usize,
    /// A description of each that went wrong.
    pub faults: Vec<String>,
    /// With the app's report after it. A fault may begin there.
    pub(super) last_reply: String,
}

impl Tally {
    pub fn passes(&self) -> bool {
        self.false_successes + self.wrong_targets == 0
            && self.refused_unchanged * 100 < self.on_unchanged
    }
}
