//! Works out what a key press means under the active layout.

use a11y_core::keys::{Chord, Key, Modifier};
use unicode_normalization::char::compose;
use x11rb::protocol::xkb::{ConnectionExt, ID, MapPart, VMod};
use x11rb::protocol::xproto::{KeyButMask, Keycode};
use xkeysym::Keysym;

use crate::keysyms::of_key;
use crate::server::{RequestError, Server};

/// Each dead key, the combining mark that it adds, and what it gives before a space.
const DEAD_KEYS: [(Keysym, char, char); 13] = [
    (Keysym::dead_grave, '\u{300}', '`'),
    (Keysym::dead_acute, '\u{301}', '\''),
    (Keysym::dead_circumflex, '\u{302}', '^'),
    (Keysym::dead_tilde, '\u{303}', '~'),
    (Keysym::dead_macron, '\u{304}', '¯'),
    (Keysym::dead_breve, '\u{306}', '˘'),
    (Keysym::dead_abovedot, '\u{307}', '˙'),
    (Keysym::dead_diaeresis, '\u{308}', '"'),
    (Keysym::dead_abovering, '\u{30a}', '°'),
    (Keysym::dead_doubleacute, '\u{30b}', '˝'),
    (Keysym::dead_caron, '\u{30c}', 'ˇ'),
    (Keysym::dead_cedilla, '\u{327}', '¸'),
    (Keysym::dead_ogonek, '\u{328}', '˛'),
];
/// Other keysyms for keys that have a name: those of the number pad without Num Lock, and Shift+Tab's.
const ALIASES: [(Keysym, Key); 12] = [
    (Keysym::ISO_Left_Tab, Key::Tab),
    (Keysym::KP_Delete, Key::Delete),
    (Keysym::KP_Down, Key::Down),
    (Keysym::KP_End, Key::End),
    (Keysym::KP_Enter, Key::Enter),
    (Keysym::KP_Home, Key::Home),
    (Keysym::KP_Left, Key::Left),
    (Keysym::KP_Page_Down, Key::PageDown),
    (Keysym::KP_Page_Up, Key::PageUp),
    (Keysym::KP_Right, Key::Right),
    (Keysym::KP_Up, Key::Up),
    (Keysym::Linefeed, Key::Enter),
];
/// Where an event's state has the number of the layout.
const GROUP_SHIFT: u16 = 13;

pub(super) fn modifiers_of(state: KeyButMask) -> Vec<Modifier> {
    let masks = [
        (KeyButMask::CONTROL, Modifier::Ctrl),
        (KeyButMask::MOD1, Modifier::Alt),
        (KeyButMask::SHIFT, Modifier::Shift),
        (KeyButMask::MOD4, Modifier::Super),
    ];
    masks.into_iter().filter(|(mask, _)| state.contains(*mask)).map(|(_, held)| held).collect()
}

#[derive(Default)]
pub(super) struct KeyDecoder {
    /// The mark and the plain character of a dead key that waits for its letter.
    dead_key: Option<(char, char)>,
}

impl KeyDecoder {
    /// None for a key that only changes what the next one means.
    pub(super) fn decode(
        &mut self,
        server: &Server,
        code: Keycode,
        state: KeyButMask,
    ) -> Result<Option<Chord>, RequestError> {
        let modifiers = modifiers_of(state);
        let is_shortcut = modifiers.iter().any(|&held| held != Modifier::Shift);
        // A shortcut names its key and Shift apart.
        let ignored = if is_shortcut { u16::from(KeyButMask::SHIFT | KeyButMask::LOCK) } else { 0 };
        let sym = keysym_of(server, code, u16::from(state) & !ignored)?;
        Ok(self.chord_of(sym, modifiers, is_shortcut))
    }

    fn chord_of(
        &mut self,
        sym: Keysym,
        modifiers: Vec<Modifier>,
        is_shortcut: bool,
    ) -> Option<Chord> {
        if sym.is_modifier_key() {
            return None;
        }
        if let Some(&(_, mark, plain)) = DEAD_KEYS.iter().find(|(dead, ..)| *dead == sym) {
            let is_repeated = self.dead_key.take().is_some();
            self.dead_key = (!is_repeated).then_some((mark, plain));
            return is_repeated.then_some(Key::Char(plain).into());
        }
        let key = match (sym.key_char().filter(|c| !c.is_control()), self.dead_key.take()) {
            (Some(c), _) if is_shortcut => Key::Char(c),
            (Some(' '), Some((_, plain))) => return Some(Key::Char(plain).into()),
            (Some(c), dead) => {
                return Some(
                    Key::Char(dead.and_then(|(mark, _)| compose(c, mark)).unwrap_or(c)).into(),
                );
            }
            (None, _) => {
                let alias = ALIASES.iter().find(|(alias, _)| *alias == sym).map(|(_, key)| *key);
                alias.or_else(|| {
                    Key::named().chain((1..=24).map(Key::Function)).find(|&key| of_key(key) == sym)
                })?
            }
        };
        Some(Chord { modifiers, key })
    }
}

/// The map is read for each key, as the person may change the layout at any time.
fn keysym_of(server: &Server, code: Keycode, state: u16) -> Result<Keysym, RequestError> {
    let (keyboard, whole, part) = (ID::USE_CORE_KBD.into(), MapPart::KEY_TYPES, MapPart::KEY_SYMS);
    let request = server.conn.xkb_get_map(
        keyboard,
        whole,
        part,
        0,
        0,
        code,
        1,
        0,
        0,
        0,
        0,
        VMod::default(),
        0,
        0,
        0,
        0,
        0,
        0,
    );
    let map = request?.reply()?.map;
    let sym = || {
        let key = map.syms_rtrn.as_ref()?.first()?;
        let group =
            usize::from(state >> GROUP_SHIFT & 3) % usize::from((key.group_info & 0x0f).max(1));
        let kind = map.types_rtrn.as_ref()?.get(usize::from(*key.kt_index.get(group)?))?;
        let held = state & u16::from(kind.mods_mask);
        let level = kind
            .map
            .iter()
            .find(|entry| entry.active && u16::from(entry.mods_mask) == held)
            .map_or(0, |entry| entry.level);
        key.syms.get(group * usize::from(key.width) + usize::from(level)).copied()
    };
    Ok(sym().unwrap_or(x11rb::NO_SYMBOL).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chords(syms: &[Keysym]) -> Vec<String> {
        let mut decoder = KeyDecoder::default();
        syms.iter()
            .filter_map(|&sym| Some(decoder.chord_of(sym, Vec::new(), false)?.to_string()))
            .collect()
    }

    #[test]
    fn a_dead_key_joins_the_letter_after_it() {
        assert_eq!(
            chords(&[Keysym::dead_diaeresis, Keysym::Shift_L, Keysym::E, Keysym::e]),
            ["Ë", "e"]
        );
        assert_eq!(chords(&[Keysym::dead_circumflex, Keysym::space]), ["^"]);
    }

    #[test]
    fn the_number_pad_gives_the_keys_of_the_main_block() {
        assert_eq!(
            chords(&[Keysym::KP_7, Keysym::KP_Enter, Keysym::KP_Home, Keysym::F2]),
            ["7", "Enter", "Home", "F2"]
        );
    }
}
