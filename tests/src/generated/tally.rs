#[derive(Debug, Default)]
pub struct Tally {
    pub actions: usize,
    pub verified: usize,
    /// Replies of `verified` or `changed` for which the app's model lacks the value, or its log
    /// lacks the click.
    pub false_successes: usize,
    /// Actions that hit another record or control, without the reply warning that they may have.
    pub wrong_targets: usize,
    /// The number of actions that followed a change to the app, and how many of them failed.
    pub after_change: usize,
    pub refused_after_change: usize,
    /// The number of valid actions on an unchanged app, and how many of them failed or replied
    /// `unchanged`.
    pub on_unchanged: usize,
    pub refused_unchanged: usize,
    /// A description of each action that went wrong.
    pub faults: Vec<String>,
    /// The previous reply and the app's report after it, because a fault may have started there.
    pub(super) last_reply: String,
}

impl Tally {
    pub fn passes(&self) -> bool {
        self.false_successes + self.wrong_targets == 0
            && self.refused_unchanged * 100 < self.on_unchanged
    }
}
