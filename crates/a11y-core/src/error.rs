//! The workspace's only error type. It has a code for programs, and details and a recovery hint for
//! people.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

/// The result of anything that touches a desktop.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// Nothing matches.
    NotFound,
    /// Several things match where one is needed.
    Ambiguous,
    /// A ref's element is gone, or now shows something else.
    Stale,
    /// The element is disabled. Nothing was sent.
    Disabled,
    /// The element cannot be edited. Nothing was sent.
    ReadOnly,
    /// A modal dialog is in the way. Nothing was sent.
    Blocked,
    /// Real input would have gone to something else.
    Occluded,
    /// The action was sent, but the value read back differs.
    Mismatch,
    /// The app does not answer. Nothing was sent.
    NotResponding,
    /// The action was sent and not answered. It may still take effect.
    InDoubt,
    /// A wait ran out, or the call was cancelled.
    Timeout,
    /// Coordinates were given without the screenshot that they are pixels of. Nothing was sent.
    FrameRequired,
    /// The screenshot is too old, or the window has moved or changed since. Nothing was sent.
    FrameStale,
    /// The settings or the person do not allow it, or a11y has been stopped.
    Denied,
    /// It needs to be confirmed.
    ConfirmationRequired,
    /// The person is using the keyboard or the pointer. Nothing was sent.
    UserActive,
    /// The screen is locked. Nothing was sent.
    ScreenLocked,
    /// Another caller is acting in the app, or has the keyboard, pointer or clipboard.
    Leased,
    /// The system has not given a11y a permission that this needs.
    PermissionDenied,
    /// The app runs with higher rights than a11y. Nothing was sent.
    ElevationRequired,
    /// There is no desktop to talk to.
    NoDesktop,
    /// This machine, app or element cannot do it.
    Unsupported,
    /// An argument is wrong. Nothing was sent.
    InvalidArgument,
    /// A step of a flow no longer matches the app.
    Drift,
    /// A bug in a11y.
    Internal,
}

impl Code {
    /// The code as replies spell it, such as `not_found`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotFound => "not_found",
            Self::Ambiguous => "ambiguous",
            Self::Stale => "stale",
            Self::Disabled => "disabled",
            Self::ReadOnly => "read_only",
            Self::Blocked => "blocked",
            Self::Occluded => "occluded",
            Self::Mismatch => "mismatch",
            Self::NotResponding => "not_responding",
            Self::InDoubt => "in_doubt",
            Self::Timeout => "timeout",
            Self::FrameRequired => "frame_required",
            Self::FrameStale => "frame_stale",
            Self::Denied => "denied",
            Self::ConfirmationRequired => "confirmation_required",
            Self::UserActive => "user_active",
            Self::ScreenLocked => "screen_locked",
            Self::Leased => "leased",
            Self::PermissionDenied => "permission_denied",
            Self::ElevationRequired => "elevation_required",
            Self::NoDesktop => "no_desktop",
            Self::Unsupported => "unsupported",
            Self::InvalidArgument => "invalid_argument",
            Self::Drift => "drift",
            Self::Internal => "internal",
        }
    }

    fn default_recovery(self) -> &'static str {
        match self {
            Self::NotFound => "call tree to see what is there",
            Self::Ambiguous => "pick one of the matches",
            Self::Stale => "read the window again, or use a selector",
            Self::Disabled => "do what enables it, then try again",
            Self::ReadOnly => "pick a control that can be edited",
            Self::Blocked => "answer the dialog first",
            Self::Occluded => "move or close what is in the way",
            Self::Mismatch => "check the value that the app kept",
            Self::NotResponding => "wait for the app, then try again",
            Self::InDoubt => "do not repeat it: read the window to see whether it took effect",
            Self::Timeout => "read the window, or wait longer",
            Self::FrameRequired => "take a screenshot, and give its frame with x and y",
            Self::FrameStale => "look again with screenshot or ocr",
            Self::Denied => "leave it to the person, and do not look for another way",
            Self::ConfirmationRequired => "if the person wants this, repeat it with confirm",
            Self::UserActive => "try again when the keyboard and pointer are free",
            Self::ScreenLocked => "try again when it is unlocked",
            Self::Leased => "try again, or give a longer timeout_ms",
            Self::ElevationRequired => {
                "start the app as an ordinary user, or a11y as an administrator"
            }
            Self::NoDesktop | Self::PermissionDenied | Self::Unsupported => "call doctor",
            Self::InvalidArgument => "correct the argument",
            Self::Drift => "bring the app to where the flow starts, or edit the step",
            Self::Internal => "report this as a bug in a11y",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Why a call was cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    Cancelled,
    TimedOut,
    /// The person ran `a11y stop`.
    Stopped,
}

impl Interruption {
    fn text(self) -> &'static str {
        match self {
            Self::Cancelled => "the call was cancelled",
            Self::TimedOut => "the call ran out of time",
            Self::Stopped => "a11y has been stopped",
        }
    }
}

/// A failure. It prints as `error CODE: what happened`, then what was seen and what to do next.
#[derive(Clone, thiserror::Error)]
pub struct Error {
    code: Code,
    message: String,
    seen: Vec<String>,
    recovery: Option<String>,
    sent: bool,
    /// How many keys were sent, and the offset in the message of the suffix that reports this.
    progress: Option<(u32, u32)>,
    /// If this is set, the message starts with the interruption's text.
    interruption: Option<Interruption>,
    /// Typed data for a handler further up, so that no handler has to read the message.
    cause: Option<Cause>,
}

/// A cause is never changed, so a panic cannot leave it half updated.
type Cause = Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>;

impl Error {
    #[doc(hidden)]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            seen: Vec::new(),
            recovery: None,
            sent: false,
            progress: None,
            interruption: None,
            cause: None,
        }
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    #[doc(hidden)]
    pub fn with_details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.seen.extend(lines.into_iter().map(Into::into));
        self
    }

    #[doc(hidden)]
    pub fn with_hint(mut self, recovery: impl Into<String>) -> Self {
        self.recovery = Some(recovery.into());
        self
    }

    #[doc(hidden)]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.message = message.into();
        (self.progress, self.interruption) = (None, None);
        self
    }

    /// Adds to the end of the message.
    #[doc(hidden)]
    pub fn with_suffix(mut self, suffix: &str) -> Self {
        self.message.push_str(suffix);
        self.progress = None;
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
        let suffix = self.message.get(old.text().len()..).unwrap_or_default();
        Self { sent: self.was_sent(), ..Self::interrupted(reason).with_suffix(suffix) }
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
        let progress = u32::try_from(sent).ok().zip(u32::try_from(self.message.len()).ok());
        let error = self.with_suffix(&format!("; {sent} of {total} {unit} were sent"));
        let error = match error.code {
            _ if sent == 0 => error,
            Code::NotResponding => Self::new(Code::InDoubt, error.message).after_sending(),
            _ => error.after_sending(),
        };
        Self { progress, ..error }
    }

    /// Undoes [`Self::with_progress`], and returns how much had been sent.
    pub(crate) fn take_progress(&mut self) -> usize {
        let Some((sent, start)) = self.progress.take() else { return 0 };
        self.message.truncate(self.message.floor_char_boundary(start as usize));
        sent as usize
    }

    #[doc(hidden)]
    pub fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        let texts = self.seen.iter_mut().chain(&mut self.recovery).chain([&mut self.message]);
        texts.for_each(|text| *text = rewrite(text));
        self
    }

    /// Marks a failure that came after something reached the app.
    #[doc(hidden)]
    pub fn after_sending(mut self) -> Self {
        self.sent = true;
        self
    }

    /// Whether something is known to have reached the app.
    #[doc(hidden)]
    pub fn was_sent(&self) -> bool {
        self.sent || matches!(self.code, Code::Mismatch | Code::InDoubt)
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What happened, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What was seen instead: near misses, the matches, or the changes.
    pub fn seen(&self) -> &[String] {
        &self.seen
    }

    /// What to do next.
    pub fn recovery(&self) -> &str {
        self.recovery.as_deref().unwrap_or(self.code.default_recovery())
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

/// The cause is left out, as it is not masked when the texts are.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("code", &self.code)
            .field("message", &self.message)
            .field("seen", &self.seen)
            .field("recovery", &self.recovery)
            .field("sent", &self.sent)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}: {}", self.code, self.message)?;
        self.seen.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        // Near misses and an invalid argument already show what to do, so they need no default
        // hint.
        let is_self_explanatory = self.code == Code::InvalidArgument
            || (matches!(self.code, Code::NotFound | Code::Ambiguous) && !self.seen.is_empty());
        if self.recovery.is_some() || !is_self_explanatory {
            write!(f, "\nnext: {}", self.recovery())?;
        }
        Ok(())
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Error", 5)?;
        fields.serialize_field("code", self.code.as_str())?;
        fields.serialize_field("message", &self.message)?;
        fields.serialize_field("seen", &self.seen)?;
        fields.serialize_field("retryable", &self.is_retryable())?;
        fields.serialize_field("recovery", self.recovery())?;
        fields.end()
    }
}
