//! The workspace's only error type. It has a code for programs, and details and a recovery hint for
//! people.

mod code;

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::{Serialize, Serializer, ser::SerializeStruct};

pub use code::Code;

use crate::CallId;

/// The result of anything that touches a desktop.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    Cancelled,
    TimedOut,
    /// The person ran `a11y stop`.
    Stopped,
    /// The person has taken the desktop over in its viewer.
    TakenOver,
}

impl Interruption {
    fn text(self) -> &'static str {
        match self {
            Self::Cancelled => "the call was cancelled",
            Self::TimedOut => "the call ran out of time",
            Self::Stopped => "a11y has been stopped",
            Self::TakenOver => "the person has taken over this desktop",
        }
    }
}

/// A failure. It prints as `error CODE: what happened`, then what was seen and what to do next.
#[derive(Clone, thiserror::Error)]
pub struct Error {
    code: Code,
    texts: Texts,
    /// The texts in the libraries' names, if they differ from those in the tools' names.
    program_texts: Option<Box<Texts>>,
    /// Whether [`Self::for_programs`] has been called.
    is_for_programs: bool,
    sent: bool,
    /// How many keys were sent, and the length of the message's suffix that reports this.
    progress: Option<(u32, u32)>,
    /// If this is set, the message starts with the interruption's text.
    interruption: Option<Interruption>,
    /// Typed data for a handler further up, so that no handler has to read the message.
    cause: Option<Cause>,
    call_id: Option<CallId>,
}

/// What an error says to one kind of reader.
#[derive(Clone)]
struct Texts {
    message: String,
    seen: Vec<String>,
    /// A `String` would make every `Result` larger.
    recovery: Option<Box<str>>,
}

/// A cause is never changed, so a panic cannot leave it half updated.
type Cause = Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>;

impl Error {
    #[doc(hidden)]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            texts: Texts { message: message.into(), seen: Vec::new(), recovery: None },
            program_texts: None,
            is_for_programs: false,
            sent: false,
            progress: None,
            interruption: None,
            cause: None,
            call_id: None,
        }
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    fn all_texts(&mut self) -> impl Iterator<Item = &mut Texts> {
        std::iter::once(&mut self.texts).chain(self.program_texts.as_deref_mut())
    }

    fn program_texts(&mut self) -> &mut Texts {
        self.program_texts.get_or_insert_with(|| Box::new(self.texts.clone()))
    }

    #[doc(hidden)]
    pub fn with_details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let lines: Vec<String> = lines.into_iter().map(Into::into).collect();
        self.all_texts().for_each(|texts| texts.seen.extend_from_slice(&lines));
        self
    }

    #[doc(hidden)]
    pub fn with_hint(mut self, recovery: impl Into<String>) -> Self {
        let recovery = recovery.into().into_boxed_str();
        self.all_texts().for_each(|texts| texts.recovery = Some(recovery.clone()));
        self
    }

    #[doc(hidden)]
    pub fn with_message(self, message: impl Into<String>) -> Self {
        let message = message.into();
        self.map_message(|_| message.clone())
    }

    /// Puts the message into a longer one.
    #[doc(hidden)]
    pub fn map_message(mut self, wrap: impl Fn(&str) -> String) -> Self {
        self.all_texts().for_each(|texts| texts.message = wrap(&texts.message));
        (self.progress, self.interruption) = (None, None);
        self
    }

    /// Adds to the end of the message.
    #[doc(hidden)]
    pub fn with_suffix(mut self, suffix: &str) -> Self {
        self.all_texts().for_each(|texts| texts.message.push_str(suffix));
        self.progress = None;
        self
    }

    /// Gives programs another hint than the one set so far.
    #[doc(hidden)]
    pub fn with_program_hint(mut self, recovery: impl Into<String>) -> Self {
        self.program_texts().recovery = Some(recovery.into().into());
        self
    }

    /// Gives programs another message than the one set so far.
    #[doc(hidden)]
    pub fn with_program_message(mut self, message: impl Into<String>) -> Self {
        self.program_texts().message = message.into();
        self
    }

    /// Gives programs other details than those added so far.
    #[doc(hidden)]
    pub fn with_program_details(
        mut self,
        lines: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.program_texts().seen = lines.into_iter().map(Into::into).collect();
        self
    }

    /// Switches to the wording for a program, which knows the libraries' names and not the tools'
    /// arguments or the shell's flags.
    #[doc(hidden)]
    pub fn for_programs(mut self) -> Self {
        if let Some(texts) = self.program_texts.take() {
            self.texts = *texts;
        }
        self.is_for_programs = true;
        self
    }

    #[doc(hidden)]
    pub fn interrupted(reason: Interruption) -> Self {
        let error = match reason {
            Interruption::Cancelled | Interruption::TimedOut => {
                Self::new(Code::Timeout, reason.text())
            }
            Interruption::Stopped => Self::new(Code::Denied, reason.text())
                .with_hint("wait for the person to run `a11y resume`"),
            Interruption::TakenOver => Self::new(Code::UserActive, reason.text())
                .with_hint("try again when they have handed it back, and read the window first"),
        };
        Self { interruption: Some(reason), ..error }
    }

    #[doc(hidden)]
    pub fn interruption(&self) -> Option<Interruption> {
        self.interruption
    }

    /// Changes the reason of an interruption, and keeps the part of the message that says how far
    /// the call got.
    #[doc(hidden)]
    pub fn with_reason(self, reason: Interruption) -> Self {
        let Some(old) = self.interruption else { return self };
        let suffix = self.message().get(old.text().len()..).unwrap_or_default();
        let error = Self {
            is_for_programs: self.is_for_programs,
            ..Self::interrupted(reason).with_suffix(suffix)
        };
        if self.was_sent() { error.after_sending() } else { error }
    }

    #[doc(hidden)]
    pub fn with_cause(mut self, cause: impl Any + Send + Sync) -> Self {
        self.cause = Some(Arc::new(AssertUnwindSafe(Box::new(cause))));
        self
    }

    #[doc(hidden)]
    pub fn cause_of_type<T: Any>(&self) -> Option<&T> {
        self.cause.as_ref()?.0.downcast_ref()
    }

    /// Appends how much of the input was sent before the failure.
    pub(crate) fn with_progress(self, sent: usize, total: usize, unit: &str) -> Self {
        let suffix = format!("; {sent} of {total} {unit} were sent");
        let progress = u32::try_from(sent).ok().zip(u32::try_from(suffix.len()).ok());
        let error = self.with_suffix(&suffix);
        let error = match error.code {
            _ if sent == 0 => error,
            Code::NotResponding => Self::new(Code::InDoubt, error.texts.message).after_sending(),
            _ => error.after_sending(),
        };
        Self { progress, ..error }
    }

    /// Undoes [`Self::with_progress`], and returns how much had been sent.
    pub(crate) fn take_progress(&mut self) -> usize {
        let Some((sent, length)) = self.progress.take() else { return 0 };
        for Texts { message, .. } in self.all_texts() {
            let start = message.len().saturating_sub(length as usize);
            message.truncate(message.floor_char_boundary(start));
        }
        sent as usize
    }

    #[doc(hidden)]
    pub fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for Texts { message, seen, recovery } in self.all_texts() {
            seen.iter_mut().chain([message]).for_each(|text| *text = rewrite(text));
            *recovery = recovery.as_deref().map(|text| rewrite(text).into());
        }
        self
    }

    /// Marks a failure that came after something reached the app.
    #[doc(hidden)]
    pub fn after_sending(mut self) -> Self {
        self.sent = true;
        // Such a message is otherwise the same as that of a call which was refused at its start.
        let halts = [Interruption::Stopped, Interruption::TakenOver];
        if halts
            .into_iter()
            .any(|halt| self.interruption == Some(halt) && self.message() == halt.text())
        {
            return self
                .with_suffix("; a part of the action had been sent, so do not simply repeat it");
        }
        self
    }

    /// Whether the call had sent something to the app before it failed, such as a click or a part
    /// of a text. If so, it may have taken effect, and repeating the call may do it twice.
    pub fn was_sent(&self) -> bool {
        self.sent || matches!(self.code, Code::Mismatch | Code::InDoubt)
    }

    #[doc(hidden)]
    pub fn with_call_id(self, call_id: Option<CallId>) -> Self {
        Self { call_id, ..self }
    }

    /// The id that the call has in the audit log, if there is such a log.
    pub fn call_id(&self) -> Option<CallId> {
        self.call_id
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What happened, in one line.
    pub fn message(&self) -> &str {
        &self.texts.message
    }

    /// What was seen instead: near misses, the matches, or the changes.
    pub fn seen(&self) -> &[String] {
        &self.texts.seen
    }

    /// What to do next.
    pub fn recovery(&self) -> &str {
        match &self.texts.recovery {
            Some(recovery) => recovery,
            None if self.is_for_programs => self.code.default_recovery_for_programs(),
            None => self.code.default_recovery(),
        }
    }

    /// Whether the same call is safe to repeat, and might then succeed.
    pub fn is_retryable(&self) -> bool {
        use Code::*;
        let transient = [
            NotFound,
            Disabled,
            Blocked,
            Occluded,
            NotResponding,
            Timeout,
            UserActive,
            ScreenLocked,
            Leased,
        ];
        !self.sent && transient.contains(&self.code)
    }
}

/// A failed test prints this form, so it is as readable as `Display`, unless `{:#?}` asks for the fields.
/// The cause is left out, as it is not masked when the texts are.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !f.alternate() {
            return fmt::Display::fmt(self, f);
        }
        f.debug_struct("Error")
            .field("code", &self.code)
            .field("message", &self.texts.message)
            .field("seen", &self.texts.seen)
            .field("recovery", &self.texts.recovery)
            .field("sent", &self.sent)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}: {}", self.code, self.texts.message)?;
        self.texts.seen.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        // Near misses and an invalid argument already show what to do, so they need no default
        // hint.
        let is_self_explanatory = self.code == Code::InvalidArgument
            || (matches!(self.code, Code::NotFound | Code::Ambiguous)
                && !self.texts.seen.is_empty());
        if self.texts.recovery.is_some() || !is_self_explanatory {
            write!(f, "\nnext: {}", self.recovery())?;
        }
        Ok(())
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Error", 6)?;
        fields.serialize_field("code", self.code.as_str())?;
        fields.serialize_field("message", &self.texts.message)?;
        fields.serialize_field("seen", &self.texts.seen)?;
        fields.serialize_field("retryable", &self.is_retryable())?;
        fields.serialize_field("recovery", self.recovery())?;
        fields.serialize_field("sent", &self.was_sent())?;
        if let Some(id) = self.call_id {
            fields.serialize_field("call_id", &id)?;
        }
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_halt_says_whether_it_came_in_the_middle_of_an_action() {
        let refused = Error::interrupted(Interruption::TakenOver);
        let cut_short = Error::interrupted(Interruption::Cancelled).after_sending();
        assert!(!refused.message().contains("sent"));
        for error in [refused.after_sending(), cut_short.with_reason(Interruption::TakenOver)] {
            assert_eq!(error.after_sending().message().matches("had been sent").count(), 1);
        }
    }

    #[test]
    fn later_changes_reach_the_wording_for_both_readers() {
        let mut error = Error::new(Code::Occluded, "no target")
            .with_program_message("no locator")
            .with_hint("give target")
            .with_program_hint("use a locator")
            .with_details(["pin 1234"])
            .map_message(|message| format!("step 2: {message}"))
            .map_text(|text| text.replace("1234", "…"))
            .with_progress(1, 2, "keys");
        assert_eq!(error.take_progress(), 1);
        assert_eq!(
            error.to_string(),
            "error occluded: step 2: no target\npin …\nnext: give target"
        );
        let for_programs = error.for_programs().to_string();
        assert_eq!(for_programs, "error occluded: step 2: no locator\npin …\nnext: use a locator");
    }

    #[test]
    fn a_default_hint_names_the_readers_own_option() {
        let error = Error::new(Code::Leased, "busy");
        assert!(error.recovery().ends_with("timeout_ms"));
        assert!(error.for_programs().recovery().ends_with("timeout"));
    }
}
