//! Maps a chord to keys, in the keyboard layout of the window that receives it.

use a11y_core::keys::{Chord, Key, Media, Modifier};
use a11y_core::{Code, Error, Result};
use windows::Win32::UI::Input::KeyboardAndMouse::*;

use super::stream::EventPair;
use crate::window::Window;

/// The keys that need the extended-key flag. Without it, most would be read as their number pad
/// equivalents.
const EXTENDED_KEYS: [VIRTUAL_KEY; 22] = [
    VK_APPS,
    VK_DELETE,
    VK_DIVIDE,
    VK_NUMLOCK,
    VK_MEDIA_NEXT_TRACK,
    VK_MEDIA_PLAY_PAUSE,
    VK_MEDIA_PREV_TRACK,
    VK_MEDIA_STOP,
    VK_VOLUME_DOWN,
    VK_VOLUME_MUTE,
    VK_VOLUME_UP,
    VK_DOWN,
    VK_END,
    VK_HOME,
    VK_INSERT,
    VK_LEFT,
    VK_LWIN,
    VK_NEXT,
    VK_PRIOR,
    VK_RIGHT,
    VK_SNAPSHOT,
    VK_UP,
];
/// The modifier key for each bit of the shift state that `VkKeyScanEx` returns.
const SHIFT_STATE_KEYS: [(u8, VIRTUAL_KEY); 3] = [(1, VK_SHIFT), (2, VK_CONTROL), (4, VK_MENU)];
/// The primary language ids of Chinese, Japanese and Korean.
const INPUT_METHOD_LANGUAGES: [usize; 3] = [0x04, 0x11, 0x12];
/// A flag that stops `ToUnicodeEx` from remembering a dead key.
const KEEP_KEYBOARD_STATE: u32 = 1 << 2;

pub(super) struct Layout(HKL);

pub(super) struct Keystroke {
    pub(super) held: Vec<EventPair>,
    /// One key, or the UTF-16 units of a character that has none.
    pub(super) tapped: Vec<EventPair>,
}

fn modifier_key(modifier: Modifier) -> VIRTUAL_KEY {
    match modifier {
        Modifier::Cmd | Modifier::Ctrl => VK_CONTROL,
        Modifier::Alt => VK_MENU,
        Modifier::Shift => VK_SHIFT,
        Modifier::Super => VK_LWIN,
    }
}

/// A keystroke that sends the character itself, whatever the layout.
pub(super) fn unicode(character: char) -> Keystroke {
    let unit = |&unit: &u16| EventPair::key(VIRTUAL_KEY(0), unit, KEYEVENTF_UNICODE);
    let tapped = character.encode_utf16(&mut [0; 2]).iter().map(unit).collect();
    Keystroke { held: Vec::new(), tapped }
}

impl Layout {
    pub(super) fn of(window: Window) -> Self {
        // SAFETY: the call takes no pointers.
        let of_thread = |thread| unsafe { GetKeyboardLayout(thread) };
        // A console's thread has no layout, so ours is the best guess.
        let window_layout = window.thread().map(of_thread).filter(|layout| !layout.is_invalid());
        Self(window_layout.unwrap_or_else(|| of_thread(0)))
    }

    fn map(&self, key: VIRTUAL_KEY, to: MAP_VIRTUAL_KEY_TYPE) -> u32 {
        // SAFETY: the call takes only a handle, which the system checks.
        unsafe { MapVirtualKeyExW(key.0.into(), to, Some(self.0)) }
    }

    fn event_pair(&self, key: VIRTUAL_KEY) -> EventPair {
        let flags =
            if EXTENDED_KEYS.contains(&key) { KEYEVENTF_EXTENDEDKEY } else { KEYBD_EVENT_FLAGS(0) };
        EventPair::key(key, self.map(key, MAPVK_VK_TO_VSC) as u16, flags)
    }

    pub(super) fn event_pairs(
        &self,
        keys: impl IntoIterator<Item = VIRTUAL_KEY>,
    ) -> Vec<EventPair> {
        let mut distinct = Vec::new();
        for key in keys {
            if !distinct.contains(&key) {
                distinct.push(key);
            }
        }
        distinct.into_iter().map(|key| self.event_pair(key)).collect()
    }

    pub(super) fn modifiers(&self, modifiers: &[Modifier]) -> Vec<EventPair> {
        self.event_pairs(modifiers.iter().copied().map(modifier_key))
    }

    /// The key and the shift state that produce a character.
    fn find(&self, character: char) -> Option<(VIRTUAL_KEY, u8)> {
        let unit = u16::try_from(u32::from(character)).ok()?;
        // SAFETY: the call takes only a handle, which the system checks.
        let [key, shift_state] = unsafe { VkKeyScanExW(unit, self.0) }.to_le_bytes();
        // The higher bits are shift states that we cannot press. All bits are set if there is no
        // key.
        (shift_state < 8).then_some((VIRTUAL_KEY(key.into()), shift_state))
    }

    /// Whether a real key is certain to produce the character. It might not with an input method or
    /// with AltGr.
    pub(super) fn has_reliable_key(&self, character: char) -> bool {
        let has_input_method = INPUT_METHOD_LANGUAGES.contains(&(self.0.0 as usize & 0x3ff));
        !has_input_method
            && self.find_plain(character).is_some_and(|(_, shift_state)| shift_state <= 1)
    }

    /// Like [`Self::find`], but allows for Caps Lock and rejects dead keys.
    fn find_plain(&self, character: char) -> Option<(VIRTUAL_KEY, u8)> {
        // SAFETY: the call takes no pointers.
        let read_caps_lock = || unsafe { GetKeyState(VK_CAPITAL.0.into()) } & 1 != 0;
        // A thread's copy of the key state is as old as its last message, so a new thread reads it.
        let is_caps_lock_on =
            std::thread::scope(|scope| scope.spawn(read_caps_lock).join()).ok()?;
        let (key, shift_state) = self.find(character)?;
        let has_case = character.is_lowercase() || character.is_uppercase();
        let shift_state = shift_state ^ u8::from(is_caps_lock_on && has_case);
        let (mut state, mut produced) = ([0; 256], [0; 4]);
        state[usize::from(VK_CAPITAL.0)] = is_caps_lock_on.into();
        for (_, held) in SHIFT_STATE_KEYS.into_iter().filter(|(bit, _)| shift_state & bit != 0) {
            state[usize::from(held.0)] = 0x80;
        }
        let scan = self.map(key, MAPVK_VK_TO_VSC);
        // SAFETY: both buffers carry their lengths. For a dead key the count is negative.
        let count = unsafe {
            ToUnicodeEx(
                key.0.into(),
                scan,
                &state,
                &mut produced,
                KEEP_KEYBOARD_STATE,
                Some(self.0),
            )
        };
        (count == 1 && u32::from(produced[0]) == u32::from(character)).then_some((key, shift_state))
    }

    /// Finds the key for a shortcut. Shortcuts use the Latin virtual keys, which exist even in
    /// layouts without Latin letters.
    fn find_for_shortcut(&self, character: char) -> Result<(VIRTUAL_KEY, u8)> {
        if character.is_ascii_alphanumeric() {
            return Ok((VIRTUAL_KEY(character.to_ascii_uppercase() as u16), 0));
        }
        self.find(character).ok_or_else(|| {
            Error::new(Code::Unsupported, "the keyboard layout has no key for a character")
                .with_hint("use another shortcut, or switch to a layout that has it")
        })
    }

    pub(super) fn keystroke(&self, chord: &Chord) -> Result<Keystroke> {
        let (key, shift_state) = match chord.key {
            Key::Char(character) if chord.modifiers.is_empty() => {
                match self.find_plain(character) {
                    Some(found) => found,
                    None => return Ok(unicode(character)),
                }
            }
            Key::Char(character) => self.find_for_shortcut(character)?,
            Key::Function(number) => (VIRTUAL_KEY(VK_F1.0 + u16::from(number) - 1), 0),
            Key::Modifier(modifier) => (modifier_key(modifier), 0),
            Key::Keypad('+') => (VK_ADD, 0),
            Key::Keypad('-') => (VK_SUBTRACT, 0),
            Key::Keypad('*') => (VK_MULTIPLY, 0),
            Key::Keypad('/') => (VK_DIVIDE, 0),
            Key::Keypad('.') => (VK_DECIMAL, 0),
            Key::Keypad(digit) => (VIRTUAL_KEY(VK_NUMPAD0.0 + (digit as u16 & 0xf)), 0),
            Key::Media(Media::PlayPause) => (VK_MEDIA_PLAY_PAUSE, 0),
            Key::Media(Media::Stop) => (VK_MEDIA_STOP, 0),
            Key::Media(Media::Next) => (VK_MEDIA_NEXT_TRACK, 0),
            Key::Media(Media::Previous) => (VK_MEDIA_PREV_TRACK, 0),
            Key::Media(Media::VolumeUp) => (VK_VOLUME_UP, 0),
            Key::Media(Media::VolumeDown) => (VK_VOLUME_DOWN, 0),
            Key::Media(Media::Mute) => (VK_VOLUME_MUTE, 0),
            Key::CapsLock => (VK_CAPITAL, 0),
            Key::NumLock => (VK_NUMLOCK, 0),
            Key::ScrollLock => (VK_SCROLL, 0),
            Key::Pause => (VK_PAUSE, 0),
            Key::Backspace => (VK_BACK, 0),
            Key::Delete => (VK_DELETE, 0),
            Key::Down => (VK_DOWN, 0),
            Key::End => (VK_END, 0),
            Key::Enter | Key::KeypadEnter => (VK_RETURN, 0),
            Key::Escape => (VK_ESCAPE, 0),
            Key::Home => (VK_HOME, 0),
            Key::Insert => (VK_INSERT, 0),
            Key::Left => (VK_LEFT, 0),
            Key::Menu => (VK_APPS, 0),
            Key::PageDown => (VK_NEXT, 0),
            Key::PageUp => (VK_PRIOR, 0),
            Key::PrintScreen => (VK_SNAPSHOT, 0),
            Key::Right => (VK_RIGHT, 0),
            Key::Tab => (VK_TAB, 0),
            Key::Up => (VK_UP, 0),
        };
        let shift_keys = SHIFT_STATE_KEYS
            .into_iter()
            .filter(|(bit, _)| shift_state & bit != 0)
            .map(|(_, key)| key);
        let held = chord.modifiers.iter().copied().map(modifier_key).chain(shift_keys);
        Ok(Keystroke {
            held: self.event_pairs(held.filter(|&held| held != key)),
            // Only the extended-key flag distinguishes the number pad's Enter from the main one.
            tapped: vec![match chord.key {
                Key::KeypadEnter => EventPair::key(
                    key,
                    self.map(key, MAPVK_VK_TO_VSC) as u16,
                    KEYEVENTF_EXTENDEDKEY,
                ),
                _ => self.event_pair(key),
            }],
        })
    }
}
