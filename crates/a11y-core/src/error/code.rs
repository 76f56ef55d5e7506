//! The kinds of failure.

use std::fmt;

use serde::Deserialize;

/// Declares [`Code`] and its list, names and descriptions from one table.
macro_rules! codes {
    ($(#[doc = $about:literal] $variant:ident = $name:literal,)*) => {
        /// The kind of a failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $about] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as replies spell it, such as `not_found`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What the code means, in one line.
            pub fn about(self) -> &'static str {
                match self {
                    $(Self::$variant => $about.trim_start(),)*
                }
            }
        }
    };
}

codes! {
    /// Nothing matches.
    NotFound = "not_found",
    /// Several things match where one is needed.
    Ambiguous = "ambiguous",
    /// A ref's element is gone, or now shows something else.
    Stale = "stale",
    /// The element is disabled. Nothing was sent.
    Disabled = "disabled",
    /// The element cannot be edited. Nothing was sent.
    ReadOnly = "read_only",
    /// A modal dialog is in the way. Nothing was sent.
    Blocked = "blocked",
    /// Real input would have gone to something else.
    Occluded = "occluded",
    /// The action was sent, but the value read back differs.
    Mismatch = "mismatch",
    /// The app does not answer. Nothing was sent.
    NotResponding = "not_responding",
    /// The action was sent and not answered. It may still take effect.
    InDoubt = "in_doubt",
    /// A wait ran out, or the call was cancelled.
    Timeout = "timeout",
    /// Coordinates were given without the screenshot that they are pixels of. Nothing was sent.
    FrameRequired = "frame_required",
    /// The screenshot is too old, or the window has moved or changed since. Nothing was sent.
    FrameStale = "frame_stale",
    /// The settings or the person do not allow it, or a11y has been stopped.
    Denied = "denied",
    /// It needs to be confirmed.
    ConfirmationRequired = "confirmation_required",
    /// The person is using the keyboard or the pointer. Nothing was sent.
    UserActive = "user_active",
    /// The screen is locked. Nothing was sent.
    ScreenLocked = "screen_locked",
    /// Another caller is acting in the app, or has the keyboard, pointer or clipboard.
    Leased = "leased",
    /// The system has not given a11y a permission that this needs.
    PermissionDenied = "permission_denied",
    /// The app runs with higher rights than a11y. Nothing was sent.
    ElevationRequired = "elevation_required",
    /// There is no desktop to talk to.
    NoDesktop = "no_desktop",
    /// This machine, app or element cannot do it.
    Unsupported = "unsupported",
    /// An argument is wrong. Nothing was sent.
    InvalidArgument = "invalid_argument",
    /// A step of a flow no longer matches the app.
    Drift = "drift",
    /// A bug in a11y.
    Internal = "internal",
    /// An assertion of a program did not come to hold.
    AssertionFailed = "assertion_failed",
}

impl Code {
    /// What to do next, if the error itself does not say.
    pub(super) fn default_recovery(self) -> &'static str {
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
            Self::AssertionFailed => "compare what was seen with what was expected",
        }
    }

    /// Like [`Self::default_recovery`], in the names that the libraries use.
    pub(super) fn default_recovery_for_programs(self) -> &'static str {
        match self {
            Self::FrameRequired => "take a screenshot, and act on a point of it",
            Self::ConfirmationRequired => "if this is intended, allow it with confirm",
            Self::Leased => "try again, or give a longer timeout",
            _ => self.default_recovery(),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, StrDeserializer};

    use super::*;

    #[test]
    fn every_code_is_read_back_from_its_name() {
        for code in Code::ALL {
            assert_eq!(Code::deserialize(StrDeserializer::<Error>::new(code.as_str())), Ok(*code));
            assert!(code.about().starts_with(char::is_uppercase) && code.about().ends_with('.'));
        }
    }
}
