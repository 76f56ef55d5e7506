//! The virtual keyboard's keymap. It is based on the US layout, because some apps match a shortcut
//! by the position of its key. Other characters are mapped onto whichever keys the next batch of
//! text does not need.

use std::fmt::Write;

use a11y_x11::keysyms::of_char;
use xkeysym::Keysym;

/// The evdev code of each row's first key, and the row's characters without and with Shift.
const ROWS: [(u32, &str, &str); 4] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
];

#[rustfmt::skip]
const NAMED_KEYS: [(u32, Keysym); 17] = [
    (1, Keysym::Escape), (14, Keysym::BackSpace), (15, Keysym::Tab), (28, Keysym::Return), (57, Keysym::space),
    (99, Keysym::Print), (102, Keysym::Home), (103, Keysym::Up), (104, Keysym::Page_Up), (105, Keysym::Left),
    (106, Keysym::Right), (107, Keysym::End), (108, Keysym::Down), (109, Keysym::Page_Down), (110, Keysym::Insert),
    (111, Keysym::Delete), (127, Keysym::Menu),
];

pub(super) const SHIFT_MASK: u32 = 1;

pub(super) struct ModifierKey {
    /// The key's evdev code.
    code: u32,
    pub(super) sym: Keysym,
    /// The modifier's name in XKB.
    name: &'static str,
    pub(super) mask: u32,
}

pub(super) const MODIFIERS: [ModifierKey; 4] = [
    ModifierKey { code: 42, sym: Keysym::Shift_L, name: "Shift", mask: SHIFT_MASK },
    ModifierKey { code: 29, sym: Keysym::Control_L, name: "Control", mask: 4 },
    ModifierKey { code: 56, sym: Keysym::Alt_L, name: "Mod1", mask: 8 },
    ModifierKey { code: 125, sym: Keysym::Super_L, name: "Mod4", mask: 64 },
];

/// An XKB keycode is the evdev code plus this offset.
pub(super) const XKB_KEYCODE_OFFSET: u32 = 8;

#[derive(Clone, PartialEq)]
pub(super) struct Keymap(Vec<(u32, [Keysym; 2])>);

fn printing_keys() -> impl Iterator<Item = (u32, [Keysym; 2])> {
    ROWS.into_iter().flat_map(|(first, plain, shifted)| {
        (first..).zip(
            plain
                .chars()
                .zip(shifted.chars())
                .map(|(plain, shifted)| [plain, shifted].map(of_char)),
        )
    })
}

impl Keymap {
    pub(super) fn us() -> Self {
        let functions =
            (59..=68).chain(87..=88).chain(183..=194).zip((Keysym::F1.raw()..).map(Keysym::new));
        let others =
            NAMED_KEYS.into_iter().chain(functions).chain(MODIFIERS.map(|key| (key.code, key.sym)));
        let levels = |(code, sym)| {
            (code, [sym, if sym == Keysym::Tab { Keysym::ISO_Left_Tab } else { sym }])
        };
        Self(printing_keys().chain(others.map(levels)).collect())
    }

    /// Builds a keymap for as long a prefix of `syms` as fits, and returns it with the length of
    /// that prefix.
    pub(super) fn with_keysyms(syms: &[Keysym]) -> (Self, usize) {
        let mut keymap = Self::us();
        let capacity = printing_keys().count();
        let syms = &syms[..syms.len().min(capacity)];
        let mut free: Vec<_> = (0..capacity)
            .filter(|&index| !keymap.0[index].1.iter().any(|mapped| syms.contains(mapped)))
            .collect();
        for &sym in syms {
            if keymap.stroke(sym).is_none()
                && let Some(index) = free.pop()
            {
                keymap.0[index].1 = [sym; 2];
            }
        }
        (keymap, syms.len())
    }

    /// Returns the evdev code of the key for `sym`, and whether it needs Shift.
    pub(super) fn stroke(&self, sym: Keysym) -> Option<(u32, bool)> {
        self.0.iter().find_map(|(code, levels)| {
            Some((*code, levels.iter().position(|&mapped| mapped == sym)? == 1))
        })
    }

    /// Serialises the keymap in XKB's text format.
    pub(super) fn to_xkb(&self) -> String {
        let (mut codes, mut symbols) = (String::new(), String::new());
        // GTK 3 ignores a shortcut on the highest keycode, so add an unused key at the end.
        for (code, [plain, shifted]) in
            self.0.iter().copied().chain([(247, [Keysym::new(0xff_ffff); 2])])
        {
            let (plain, shifted) = (plain.raw(), shifted.raw());
            let levels = if plain == shifted {
                format!("\"ONE_LEVEL\", [{plain:#x}]")
            } else {
                format!("\"TWO_LEVEL\", [{plain:#x}, {shifted:#x}]")
            };
            _ = writeln!(codes, "<K{code}> = {};", code + XKB_KEYCODE_OFFSET);
            _ = writeln!(symbols, "key <K{code}> {{ type = {levels} }};");
        }
        for ModifierKey { code, name, .. } in MODIFIERS {
            _ = writeln!(symbols, "modifier_map {name} {{ <K{code}> }};");
        }
        let standard =
            "xkb_types { include \"complete\" }; xkb_compatibility { include \"complete\" };";
        format!(
            "xkb_keymap {{ xkb_keycodes \"a11y\" {{ minimum = 8; maximum = 255;\n{codes}}};\n{standard}\nxkb_symbols \"a11y\" {{\n{symbols}}}; }};\n\0"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_character_of_a_run_has_a_key() {
        let all: Vec<_> = ('!'..='~')
            .zip('一'..)
            .flat_map(<[char; 2]>::from)
            .chain("é\n\t é😀".chars())
            .map(of_char)
            .collect();
        for start in 0..all.len() {
            let (keymap, count) = Keymap::with_keysyms(&all[start..]);
            assert!(
                count > 0 && all[start..][..count].iter().all(|&sym| keymap.stroke(sym).is_some()),
                "{start}"
            );
        }
    }
}
