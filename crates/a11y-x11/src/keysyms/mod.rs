//! Converts keys and characters to keysyms. Wayland uses the same keysyms as X11, so the Wayland
//! back end shares this module.

mod typing;

use a11y_core::keys::{Key, Media, Modifier};
use xkeysym::Keysym;

pub use typing::{FocusScope, Typist};

/// Normalises a keysym. Many characters have both a legacy keysym and a Unicode one, and we always
/// use the Unicode one.
pub fn canonical(sym: Keysym) -> Keysym {
    let printable = sym.key_char().filter(|c| !c.is_control() && !sym.is_keypad_key());
    printable.map_or(sym, of_char)
}

pub fn of_char(c: char) -> Keysym {
    match c {
        '\n' => Keysym::Return,
        '\t' => Keysym::Tab,
        '\0'..='\u{ff}' => Keysym::new(c.into()),
        _ => Keysym::new(0x0100_0000 + u32::from(c)),
    }
}

pub fn of_modifier(modifier: Modifier) -> Keysym {
    match modifier {
        Modifier::Cmd | Modifier::Ctrl => Keysym::Control_L,
        Modifier::Alt => Keysym::Alt_L,
        Modifier::Shift => Keysym::Shift_L,
        Modifier::Super => Keysym::Super_L,
    }
}

pub fn of_key(key: Key) -> Keysym {
    match key {
        Key::Char(c) => of_char(c),
        Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number) - 1),
        Key::Modifier(modifier) => of_modifier(modifier),
        // Keypad keysyms are at a fixed offset from ASCII.
        Key::Keypad(c) => Keysym::new(Keysym::KP_Space.raw() + u32::from(c)),
        Key::KeypadEnter => Keysym::KP_Enter,
        Key::Media(Media::PlayPause) => Keysym::XF86_AudioPlay,
        Key::Media(Media::Stop) => Keysym::XF86_AudioStop,
        Key::Media(Media::Next) => Keysym::XF86_AudioNext,
        Key::Media(Media::Previous) => Keysym::XF86_AudioPrev,
        Key::Media(Media::VolumeUp) => Keysym::XF86_AudioRaiseVolume,
        Key::Media(Media::VolumeDown) => Keysym::XF86_AudioLowerVolume,
        Key::Media(Media::Mute) => Keysym::XF86_AudioMute,
        Key::CapsLock => Keysym::Caps_Lock,
        Key::NumLock => Keysym::Num_Lock,
        Key::ScrollLock => Keysym::Scroll_Lock,
        Key::Pause => Keysym::Pause,
        Key::Backspace => Keysym::BackSpace,
        Key::Delete => Keysym::Delete,
        Key::Down => Keysym::Down,
        Key::End => Keysym::End,
        Key::Enter => Keysym::Return,
        Key::Escape => Keysym::Escape,
        Key::Home => Keysym::Home,
        Key::Insert => Keysym::Insert,
        Key::Left => Keysym::Left,
        Key::Menu => Keysym::Menu,
        Key::PageDown => Keysym::Page_Down,
        Key::PageUp => Keysym::Page_Up,
        Key::PrintScreen => Keysym::Print,
        Key::Right => Keysym::Right,
        Key::Tab => Keysym::Tab,
        Key::Up => Keysym::Up,
    }
}
