//! Text for a classic edit control in the background, as messages posted to that control.
//!
//! A background window has no focused control, and a posted key carries no modifiers. So only text
//! is posted, and only to controls that take it without the focus. Chromium, WPF, XAML and Tk
//! accept such messages and then ignore them.

use std::time::Duration;

use a11y_core::backend::{KeyPoster, Keyboard, NativeId, with_progress};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::UI::Input::KeyboardAndMouse::VK_RETURN;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::system::os_error;
use crate::window::Window;
use crate::{access, wait};

const EM_GETSEL: u32 = 0xb0;
const EM_SETSEL: u32 = 0xb1;
/// Windows 11's Notepad, a `RichEditD2DPT`, is left out: it reads the keyboard through XAML.
const EDIT_CLASSES: [&str; 4] = ["edit", "richedit20a", "richedit20w", "richedit50w"];
/// A repeat count of 1 and the Enter key's scan code. The high bits mark a release.
const ENTER_DOWN: u32 = 0x001c_0001;
const ENTER_UP: u32 = 0xc01c_0001;
const ECHO_TIMEOUT: Duration = Duration::from_millis(500);
/// A field may skip a character, as a mask does with its own punctuation.
const MAX_MISSED_ECHOES: usize = 3;

pub(super) struct ControlPoster;

fn is_edit_class(class: &str) -> bool {
    let class = class.to_lowercase();
    // Windows Forms derives names such as `WindowsForms10.EDIT.app.0.141b42a_r7_ad1`.
    let base = class.strip_prefix("windowsforms10.").and_then(|rest| rest.split('.').next());
    EDIT_CLASSES.contains(&base.unwrap_or(&class))
}

/// A posted message would get through to a control that a dialog blocks.
fn require_usable(control: Window, deadline: &Deadline) -> Result<()> {
    deadline.check()?;
    access::require_responsive(control, deadline)?;
    let is_disabled = |window: Window| window.has_style(WS_DISABLED);
    if !control.is_visible() || is_disabled(control) || control.root().is_some_and(is_disabled) {
        return Err(Error::new(Code::Blocked, "the field takes no more input"));
    }
    Ok(())
}

/// Posts one character, and returns whether the text or the caret was then seen to change.
fn post_character(control: Window, character: char, deadline: &Deadline) -> Result<bool> {
    let state =
        || [WM_GETTEXTLENGTH, EM_GETSEL].map(|what| control.send_message(what, ECHO_TIMEOUT).ok());
    let post = |message, wparam: u16, lparam: u32| {
        control.post(message, wparam.into(), lparam as isize).map_err(os_error("post a key"))
    };
    let before = state();
    if character == '\n' {
        // A rich edit acts on the key, and a plain one on the character that the app makes of it.
        post(WM_KEYDOWN, VK_RETURN.0, ENTER_DOWN)?;
        post(WM_KEYUP, VK_RETURN.0, ENTER_UP).map_err(Error::after_sending)?;
    } else {
        character.encode_utf16(&mut [0; 2]).iter().try_for_each(|&unit| post(WM_CHAR, unit, 1))?;
    }
    // Without this wait, the next character would overtake the one that the app makes of Enter.
    Ok(wait::poll_until(&deadline.within(ECHO_TIMEOUT), || state() != before))
}

impl KeyPoster for ControlPoster {
    fn obstacle(
        &self,
        id: NativeId,
        chords: &[Chord],
        _: &Deadline,
    ) -> Result<Option<&'static str>> {
        let control = Window::from(id);
        // Windows refuses messages to a process with higher rights.
        access::require_window(control)?;
        Ok(if !chords.is_empty() {
            Some("a posted key misses the app's shortcuts")
        } else if !is_edit_class(&control.class()) {
            Some("the control may ignore posted keys")
        } else {
            None
        })
    }
}

impl Keyboard for ControlPoster {
    fn type_text(
        &self,
        id: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        let (control, mut sent, mut missed) = (Window::from(id), 0, 0);
        let typed = text.chars().try_for_each(|character| {
            require_usable(control, deadline)?;
            if missed == MAX_MISSED_ECHOES {
                return Err(Error::new(Code::Mismatch, "the field does not take the characters"));
            }
            missed = if post_character(control, character, deadline)? { 0 } else { missed + 1 };
            sent += 1;
            deadline.sleep(delay);
            Ok(())
        });
        typed.map_err(|error| with_progress(error, sent, text.chars().count(), "characters"))
    }

    /// Takes only End, with which the engine puts the caret at the end of the text.
    fn press(
        &self,
        id: NativeId,
        chords: &[Chord],
        _: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        if chords.iter().any(|chord| chord.key != Key::End) {
            return Err(Error::new(Code::Unsupported, "that key cannot be posted"));
        }
        let control = Window::from(id);
        require_usable(control, deadline)?;
        let end = control.send_message(WM_GETTEXTLENGTH, ECHO_TIMEOUT);
        let end = end.map_err(os_error("read the length of the field"))?;
        control.post(EM_SETSEL, end, end.cast_signed()).map_err(os_error("move the caret"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_classic_edit_controls_get_posted_text() {
        let classic = ["Edit", "RICHEDIT50W", "WindowsForms10.RichEdit20W.app.0.141b42a_r7_ad1"];
        assert!(classic.into_iter().all(is_edit_class));
        let others =
            ["RichEditD2DPT", "Chrome_RenderWidgetHostHWND", "WindowsForms10.Window.8.app.0"];
        assert!(!others.into_iter().any(is_edit_class));
    }
}
