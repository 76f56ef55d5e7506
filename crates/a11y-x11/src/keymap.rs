//! Maps characters to the keys that produce them on the active layout.

use std::collections::HashMap;

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt, ID, KeySymMap, MapPart, SetMapAux, VMod};
use x11rb::protocol::xproto::Keycode;
use xkeysym::Keysym;

use crate::keysyms::{canonical, of_char};
use crate::server::{RequestError, Server};

/// The letter rows of a US keyboard, each with the keycode of its first key.
const US_ROWS: [(&str, Keycode); 3] = [("qwertyuiop", 24), ("asdfghjkl", 38), ("zxcvbnm", 52)];

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub(crate) code: Keycode,
    pub(crate) shifted: bool,
}

pub(crate) struct Keymap {
    /// The keysyms that need no modifier other than Shift. AltGr and dead keys differ too much
    /// between toolkits and input methods, so all other keysyms are bound to spare keys.
    strokes: HashMap<Keysym, Stroke>,
    keys: HashMap<Keycode, KeySymMap>,
    /// Keycodes that have no keysym.
    pub(crate) spare: Vec<Keycode>,
}

impl Keymap {
    pub(crate) fn read(server: &Server, group: u8) -> Result<Self, RequestError> {
        let no_mods = VMod::default();
        let request = server.conn.xkb_get_map(
            ID::USE_CORE_KBD.into(),
            MapPart::KEY_SYMS,
            MapPart::default(),
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            no_mods,
            0,
            0,
            0,
            0,
            0,
            0,
        );
        let reply = request?.reply()?;
        let mut keymap = Self { strokes: HashMap::new(), keys: HashMap::new(), spare: Vec::new() };
        for (key, code) in reply.map.syms_rtrn.iter().flatten().zip(reply.first_key_sym..=u8::MAX) {
            if key.syms.iter().all(|&sym| sym == x11rb::NO_SYMBOL) {
                // Toolkits treat the lowest keycode as "no key".
                keymap.spare.extend((code > 8).then_some(code));
                continue;
            }
            keymap.keys.insert(code, key.clone());
            let groups = (key.group_info & 0x0f).max(1);
            let width = usize::from(key.width);
            let levels = key.syms.iter().skip(usize::from(group % groups) * width).take(width);
            for (&sym, shifted) in levels.zip([false, true]) {
                keymap.strokes.entry(canonical(sym.into())).or_insert(Stroke { code, shifted });
            }
        }
        Ok(keymap)
    }

    /// If the layout lacks `letter`, remaps the key that has it on a US keyboard, and returns that
    /// key's original mapping.
    ///
    /// A spare key would not work for shortcuts on a layout without Latin letters, because GTK
    /// matches a shortcut by its letter and Chromium by the position of its key.
    pub(crate) fn remap_latin_key(
        &mut self,
        server: &Server,
        letter: char,
    ) -> Result<Option<KeyMapping>, RequestError> {
        let us_keycode = |(row, first): &(&str, Keycode)| Some(first + row.find(letter)? as u8);
        let found = US_ROWS
            .iter()
            .find_map(us_keycode)
            .and_then(|code| Some((code, self.keys.get(&code)?)));
        let Some((code, key)) = found.filter(|_| self.stroke(of_char(letter)).is_none()) else {
            return Ok(None);
        };
        let mut latin = key.clone();
        let cases = [letter, letter.to_ascii_uppercase()].map(u32::from);
        for group in latin.syms.chunks_mut(usize::from(key.width).max(1)) {
            group.iter_mut().zip(cases).for_each(|(sym, case)| *sym = case);
        }
        KeyMapping(code, latin).write(server)?;
        let original = KeyMapping(code, key.clone());
        self.strokes.retain(|_, stroke| stroke.code != code);
        self.strokes.insert(of_char(letter), Stroke { code, shifted: false });
        Ok(Some(original))
    }

    pub(crate) fn stroke(&self, sym: Keysym) -> Option<Stroke> {
        self.strokes.get(&sym).copied()
    }
}

/// A keycode and all of its keysyms.
pub(crate) struct KeyMapping(Keycode, KeySymMap);

impl KeyMapping {
    pub(crate) fn write(self, server: &Server) -> Result<(), RequestError> {
        let Self(code, key) = self;
        let setup = server.conn.setup();
        let (first, last) = (setup.min_keycode, setup.max_keycode);
        let count = key.syms.len() as u16;
        let keyboard = ID::USE_CORE_KBD.into();
        let values = SetMapAux::new().syms(vec![key]);
        let (flags, no_mods) = Default::default();
        let request = server.conn.xkb_set_map(
            keyboard, flags, first, last, 0, 0, code, 1, count, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
            0, 0, 0, no_mods, &values,
        );
        Ok(request?.check()?)
    }
}
