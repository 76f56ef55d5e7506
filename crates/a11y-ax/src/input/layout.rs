//! Maps a chord to a key. The key codes come from `Events.h`.

use a11y_core::keys::{Chord, Key, Media, Modifier};
use a11y_core::{Code, Error, Result};

use crate::host::{KeyMapping, flags};

pub(super) const MODIFIER_KEYS: [(u64, u16); 4] =
    [(flags::COMMAND, 0x37), (flags::CONTROL, 0x3b), (flags::OPTION, 0x3a), (flags::SHIFT, 0x38)];
#[rustfmt::skip]
const KEYPAD: [(char, u16); 15] = [
    ('0', 0x52), ('1', 0x53), ('2', 0x54), ('3', 0x55), ('4', 0x56), ('5', 0x57), ('6', 0x58), ('7', 0x59),
    ('8', 0x5b), ('9', 0x5c), ('+', 0x45), ('-', 0x4e), ('*', 0x43), ('/', 0x4b), ('.', 0x41),
];
const FUNCTION_KEYS: [u16; 20] = [
    0x7a, 0x78, 0x63, 0x76, 0x60, 0x61, 0x62, 0x64, 0x65, 0x6d, 0x67, 0x6f, 0x69, 0x6b, 0x71, 0x6a,
    0x40, 0x4f, 0x50, 0x5a,
];

pub(super) struct Keystroke {
    pub(super) modifiers: u64,
    /// `None` for a modifier pressed by itself.
    pub(super) code: Option<u16>,
    /// The flags that the key itself sets, such as the function flag of an arrow key.
    pub(super) flags: u64,
    pub(super) text: Option<char>,
}

pub(super) fn modifier_flags(modifiers: &[Modifier]) -> u64 {
    let flag = |modifier: &Modifier| match modifier {
        Modifier::Cmd | Modifier::Super => flags::COMMAND,
        Modifier::Ctrl => flags::CONTROL,
        Modifier::Alt => flags::OPTION,
        Modifier::Shift => flags::SHIFT,
    };
    modifiers.iter().map(flag).fold(0, |all, one| all | one)
}

fn no_key_error(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("the keyboard has no key for {what}"))
        .with_hint("use another key, or a menu")
}

/// A keystroke that carries the character itself, whatever the layout. The key code is for apps
/// that look only at that.
fn character_keystroke(layout: &[KeyMapping], wanted: char) -> Keystroke {
    let mapping = layout.iter().find(|key| key.character == wanted && key.flags != flags::COMMAND);
    Keystroke {
        modifiers: 0,
        code: Some(mapping.map_or(0, |key| key.code)),
        flags: 0,
        text: Some(wanted),
    }
}

/// Finds the key for a shortcut. A layout may have different letters while Command is down: Russian
/// has Latin ones, and one Dvorak layout has QWERTY.
fn shortcut_keystroke(layout: &[KeyMapping], wanted: char, modifiers: u64) -> Result<Keystroke> {
    let levels = if modifiers & flags::COMMAND != 0 {
        [flags::COMMAND, 0, flags::SHIFT]
    } else {
        [0, flags::SHIFT, flags::COMMAND]
    };
    let wanted = wanted.to_ascii_lowercase();
    let find_at_level =
        |level| layout.iter().find(|key| key.flags == level && key.character == wanted);
    let key = levels
        .into_iter()
        .find_map(find_at_level)
        .ok_or_else(|| no_key_error("a character of the shortcut in this layout"))?;
    Ok(Keystroke {
        modifiers: modifiers | (key.flags & flags::SHIFT),
        code: Some(key.code),
        flags: 0,
        text: None,
    })
}

pub(super) fn keystroke(layout: &Result<Vec<KeyMapping>>, chord: &Chord) -> Result<Keystroke> {
    let modifiers = modifier_flags(&chord.modifiers);
    let (code, flags) = match chord.key {
        Key::Char(wanted) if modifiers == 0 => {
            return Ok(character_keystroke(layout.as_deref().unwrap_or_default(), wanted));
        }
        Key::Char(wanted) => {
            return shortcut_keystroke(layout.as_deref().map_err(Error::clone)?, wanted, modifiers);
        }
        Key::Modifier(modifier) => {
            return Ok(Keystroke {
                modifiers: modifiers | modifier_flags(&[modifier]),
                code: None,
                flags: 0,
                text: None,
            });
        }
        Key::Function(number) => {
            let code =
                usize::from(number).checked_sub(1).and_then(|index| FUNCTION_KEYS.get(index));
            (*code.ok_or_else(|| no_key_error(&format!("F{number}")))?, flags::FUNCTION)
        }
        Key::Enter => (0x24, 0),
        Key::Tab => (0x30, 0),
        Key::Backspace => (0x33, 0),
        Key::Escape => (0x35, 0),
        Key::Menu => (0x6e, 0),
        Key::Home => (0x73, flags::FUNCTION),
        Key::PageUp => (0x74, flags::FUNCTION),
        Key::Delete => (0x75, flags::FUNCTION),
        Key::End => (0x77, flags::FUNCTION),
        Key::PageDown => (0x79, flags::FUNCTION),
        Key::Left => (0x7b, flags::FUNCTION),
        Key::Right => (0x7c, flags::FUNCTION),
        Key::Down => (0x7d, flags::FUNCTION),
        Key::Up => (0x7e, flags::FUNCTION),
        Key::Keypad(character) => {
            let code = KEYPAD.iter().find(|(label, _)| *label == character);
            (code.ok_or_else(|| no_key_error(&format!("{:?}", chord.key)))?.1, 0)
        }
        Key::KeypadEnter => (0x4c, 0),
        Key::Media(Media::VolumeUp) => (0x48, 0),
        Key::Media(Media::VolumeDown) => (0x49, 0),
        Key::Media(Media::Mute) => (0x4a, 0),
        // A Mac has no such keys, or delivers them only as another kind of event.
        Key::Media(_)
        | Key::CapsLock
        | Key::NumLock
        | Key::ScrollLock
        | Key::Pause
        | Key::Insert
        | Key::PrintScreen => return Err(no_key_error(&format!("{:?}", chord.key))),
    };
    Ok(Keystroke { modifiers, code: Some(code), flags, text: None })
}
