//! Key chords, as in `Cmd+A Delete`.

use std::fmt;

use crate::text::{closest, quote_short};
use crate::{Error, Result};

const MAX_CHORDS: usize = 1000;

/// A key that is held while another is pressed, or during a click.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    /// The platform's shortcut key: Command on macOS, Control elsewhere.
    Cmd,
    /// Control.
    Ctrl,
    /// Alt, or Option.
    Alt,
    /// Shift.
    Shift,
    /// The Windows key, or Command.
    Super,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Function(u8),
    Modifier(Modifier),
    /// A number pad key: a digit, or one of `+-*/.`.
    Keypad(char),
    KeypadEnter,
    Media(Media),
    Backspace,
    CapsLock,
    Delete,
    Down,
    End,
    Enter,
    Escape,
    Home,
    Insert,
    Left,
    Menu,
    NumLock,
    PageDown,
    PageUp,
    Pause,
    PrintScreen,
    Right,
    ScrollLock,
    Tab,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Media {
    PlayPause,
    Stop,
    Next,
    Previous,
    VolumeUp,
    VolumeDown,
    Mute,
}

impl Key {
    /// Maps a number pad key to its equivalent on the main keyboard. Other keys are unchanged.
    pub fn on_main_block(self) -> Self {
        match self {
            Self::Keypad(character) => Self::Char(character),
            Self::KeypadEnter => Self::Enter,
            key => key,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    pub modifiers: Vec<Modifier>,
    pub key: Key,
}

impl Chord {
    /// Whether the chord types a character, as opposed to being a shortcut.
    pub fn types_character(&self) -> bool {
        matches!(self.key, Key::Char(_) | Key::Keypad(_))
            && self.modifiers.iter().all(|&held| held == Modifier::Shift)
    }
}

impl From<Key> for Chord {
    fn from(key: Key) -> Self {
        Self { modifiers: Vec::new(), key }
    }
}

impl Key {
    /// Every key that has a name, as opposed to a character or a number.
    pub fn named() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|(key, _)| *key)
    }
}

/// As [`parse_chords`] reads it.
impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.iter().try_for_each(|modifier| write!(f, "{modifier:?}+"))?;
        let name = NAMES.iter().find(|(key, _)| *key == self.key).map_or("", |(_, names)| names[0]);
        match self.key {
            Key::Function(number) => write!(f, "F{number}"),
            Key::Keypad(digit) if name.is_empty() => write!(f, "Numpad{digit}"),
            Key::Char(letter) if name.is_empty() && self.modifiers.is_empty() => {
                write!(f, "{letter}")
            }
            Key::Char(letter) if name.is_empty() => write!(f, "{}", letter.to_ascii_uppercase()),
            _ => write!(f, "{}{}", name[..1].to_uppercase(), &name[1..]),
        }
    }
}

const NAMES: &[(Key, &[&str])] = &[
    (Key::Modifier(Modifier::Cmd), &["cmd", "command", "mod", "primary", "cmdorctrl"]),
    (Key::Modifier(Modifier::Ctrl), &["ctrl", "control"]),
    (Key::Modifier(Modifier::Alt), &["alt", "option"]),
    (Key::Modifier(Modifier::Shift), &["shift"]),
    (Key::Modifier(Modifier::Super), &["super", "win", "meta"]),
    (Key::Backspace, &["backspace"]),
    (Key::Delete, &["delete", "del"]),
    (Key::Down, &["down", "arrowdown"]),
    (Key::End, &["end"]),
    (Key::Enter, &["enter", "return"]),
    (Key::Escape, &["escape", "esc"]),
    (Key::Home, &["home"]),
    (Key::Insert, &["insert", "ins"]),
    (Key::Left, &["left", "arrowleft"]),
    (Key::Menu, &["menu", "contextmenu"]),
    (Key::PageDown, &["pagedown", "pgdn"]),
    (Key::PageUp, &["pageup", "pgup"]),
    (Key::PrintScreen, &["printscreen", "print"]),
    (Key::Right, &["right", "arrowright"]),
    (Key::Tab, &["tab"]),
    (Key::Up, &["up", "arrowup"]),
    (Key::CapsLock, &["capslock"]),
    (Key::NumLock, &["numlock"]),
    (Key::ScrollLock, &["scrolllock"]),
    (Key::Pause, &["pause", "break"]),
    (Key::KeypadEnter, &["numpadenter"]),
    (Key::Keypad('+'), &["numpadadd", "numpadplus"]),
    (Key::Keypad('-'), &["numpadsubtract", "numpadminus"]),
    (Key::Keypad('*'), &["numpadmultiply"]),
    (Key::Keypad('/'), &["numpaddivide"]),
    (Key::Keypad('.'), &["numpaddecimal"]),
    (Key::Media(Media::PlayPause), &["mediaplaypause", "playpause", "mediaplay", "xf86audioplay"]),
    (Key::Media(Media::Stop), &["mediastop", "xf86audiostop"]),
    (Key::Media(Media::Next), &["medianext", "mediatracknext", "xf86audionext"]),
    (Key::Media(Media::Previous), &["mediaprevious", "mediatrackprevious", "xf86audioprev"]),
    (Key::Media(Media::VolumeUp), &["volumeup", "audiovolumeup", "xf86audioraisevolume"]),
    (Key::Media(Media::VolumeDown), &["volumedown", "audiovolumedown", "xf86audiolowervolume"]),
    (Key::Media(Media::Mute), &["volumemute", "mute", "audiovolumemute", "xf86audiomute"]),
    (Key::Char(' '), &["space"]),
    (Key::Char('+'), &["plus"]),
    (Key::Char('-'), &["minus"]),
    (Key::Char(','), &["comma"]),
    (Key::Char('.'), &["period"]),
];

fn parse_key(word: &str) -> Result<Key> {
    let mut chars = word.chars();
    if let (Some(only), None) = (chars.next(), chars.next())
        && !only.is_control()
    {
        return Ok(Key::Char(only));
    }
    let name = word.replace('_', "").to_lowercase();
    if let Some(number @ 1..=24) = name.strip_prefix('f').and_then(|n| n.parse().ok()) {
        return Ok(Key::Function(number));
    }
    let on_keypad = ["numpad", "keypad", "kp"].iter().find_map(|start| name.strip_prefix(start));
    if let Some(digit) = on_keypad.and_then(|rest| rest.parse().ok()).filter(char::is_ascii_digit) {
        return Ok(Key::Keypad(digit));
    }
    let name = on_keypad.map_or(name.clone(), |rest| format!("numpad{rest}"));
    let known = NAMES.iter().find(|(_, names)| names.contains(&&*name));
    known.map(|(key, _)| *key).ok_or_else(|| {
        let names = NAMES.iter().flat_map(|(_, names)| names.iter().copied());
        let error = Error::invalid(format!("{} is not a key", quote_short(word)));
        match closest(&name, names) {
            Some(suggestion) if !word.contains('-') => {
                error.with_hint(format!("did you mean {suggestion}?"))
            }
            _ => error
                .with_hint("write chords as in `Ctrl+S Enter`, and use type for text")
                .with_program_hint("write chords as in `Ctrl+S Enter`, and use type_text for text"),
        }
    })
}

pub fn parse_modifier(word: &str) -> Result<Modifier> {
    match parse_key(word.trim()) {
        Ok(Key::Modifier(modifier)) => Ok(modifier),
        _ => Err(Error::invalid(format!("{} is not a modifier", quote_short(word)))
            .with_hint("use Cmd, Ctrl, Alt, Shift or Super")),
    }
}

fn parse_chord(word: &str) -> Result<Chord> {
    // The last character always belongs to the key, so that `Ctrl++` works.
    let last = word.char_indices().next_back().map_or(0, |(at, _)| at);
    let Some(split) = word[..last].rfind('+') else { return parse_key(word).map(Chord::from) };
    let modifiers: Vec<_> = word[..split].split('+').map(parse_modifier).collect::<Result<_>>()?;
    let key = match parse_key(&word[split + 1..])? {
        // `Ctrl+A` names the A key. It does not ask for a capital letter.
        Key::Char(letter) => Key::Char(letter.to_lowercase().next().unwrap_or(letter)),
        Key::Keypad('0'..='9' | '.') if modifiers.contains(&Modifier::Shift) => {
            let message = format!("in {}, Shift makes it another key", quote_short(word));
            return Err(Error::invalid(message).with_hint("name that key, such as Home or Delete"));
        }
        key => key,
    };
    Ok(Chord { modifiers, key })
}

pub fn parse_chords(keys: &str) -> Result<Vec<Chord>> {
    let mut words: Vec<String> = Vec::new();
    let mut parts = keys.split_whitespace().peekable();
    while let Some(part) = parts.next() {
        // People also write `Ctrl + S`, which must not press three keys in turn.
        let ends_in_modifier = |word: &&mut String| {
            word.rsplit('+').next().is_some_and(|last| parse_modifier(last).is_ok())
        };
        match words.last_mut().filter(ends_in_modifier) {
            Some(open) if part == "+" && parts.peek().is_some() => {
                open.extend(["+", parts.next().unwrap_or_default()]);
            }
            _ => words.push(part.to_owned()),
        }
        if words.len() > MAX_CHORDS {
            return Err(Error::invalid(format!("keys holds more than {MAX_CHORDS} chords")));
        }
    }
    if words.is_empty() {
        return Err(Error::invalid("keys is empty").with_hint("name a key, such as Enter or Space"));
    }
    words.iter().map(|word| parse_chord(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_as_people_write_them() {
        let ctrl = |c| vec![Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char(c) }];
        for keys in ["Ctrl+S", "ctrl+s", " Control + S\n"] {
            assert_eq!(parse_chords(keys).unwrap(), ctrl('s'), "{keys}");
        }
        assert_eq!(parse_chords("Ctrl++").unwrap(), ctrl('+'));
        let plain = [Key::Char('1'), Key::Char('+'), Key::Function(12), Key::PageDown];
        assert_eq!(parse_chords("1 + F12 Page_Down").unwrap(), plain.map(Chord::from));
        assert!(parse_chords("Shift+NumpadDecimal").is_err());
        let others = [Key::Keypad('5'), Key::KeypadEnter, Key::NumLock, Key::Media(Media::Mute)];
        assert_eq!(
            parse_chords("Numpad5 KP_Enter Num_Lock Mute").unwrap(),
            others.map(Chord::from)
        );
    }

    #[test]
    fn a_printed_chord_reads_back() {
        let others = [Key::Char('é'), Key::Char('s'), Key::Function(5), Key::Keypad('7')];
        for key in Key::named().chain(others) {
            for modifiers in [vec![], vec![Modifier::Ctrl, Modifier::Alt]] {
                let chord = Chord { modifiers, key };
                assert_eq!(parse_chords(&chord.to_string()).unwrap(), [chord]);
            }
        }
    }

    #[test]
    fn a_wrong_key_is_named() {
        let error = |keys| parse_chords(keys).unwrap_err().to_string();
        assert!(error("Entr").contains("did you mean enter?"));
        assert!(error("ctrl-s").contains("Ctrl+S"));
        assert!(error("A+B").contains("\"A\" is not a modifier"));
        assert!(error("Ctrl+").contains("not a key"));
        assert!(error(" ").contains("empty"));
    }
}
