//! Finds out which characters the user's keyboard layouts can produce. The portal silently drops
//! any other character.
//!
//! Only the focused window is told which layout is active, so a character is usable only if every
//! layout has it.

use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};
use a11y_x11::keysyms::canonical;
use foldhash::HashMap;
use wayland_client::protocol::wl_keyboard::{self, WlKeyboard};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use xkbcommon_dl::{
    xkb_context_flags, xkb_keymap_compile_flags, xkb_keymap_format, xkbcommon_option,
};
use xkeysym::Keysym;

use super::KeyUse;
use super::keymap::XKB_KEYCODE_OFFSET;
use crate::connection::{WaylandConnection, compositor_error};

const MAX_KEYMAP_BYTES: u32 = 1 << 22;

/// For each layout, the keys of the characters that need no modifier other than Shift.
#[derive(Default)]
pub(super) struct Layouts(Vec<HashMap<Keysym, LayoutKey>>);

struct LayoutKey {
    /// The key's evdev code.
    code: u32,
    level: u32,
    /// The keysym as the layout has it, which may differ from the canonical one.
    sym: Keysym,
}

pub(super) enum Stroke {
    Sym(Keysym),
    /// An evdev keycode.
    Code(u32),
}

impl Layouts {
    pub(super) fn read(environment: &Environment, deadline: &Deadline) -> Result<Self> {
        let mut conn = WaylandConnection::connect(environment, deadline)?;
        let seat: WlSeat = conn.bind(1)?;
        // Requesting a keyboard from a seat that has none crashes GNOME Shell.
        let has_keyboard = conn.wait_for(deadline, |_: WlSeat, event| match event {
            wl_seat::Event::Capabilities { capabilities } => {
                Some(u32::from(capabilities) & Capability::Keyboard.bits() != 0)
            }
            _ => None,
        })?;
        if !has_keyboard {
            return Err(Error::new(
                Code::Unsupported,
                "the desktop has no keyboard, though it has granted one",
            )
            .with_hint("try again"));
        }
        seat.get_keyboard(&conn.handle, ());
        let (file, size) = conn.wait_for(deadline, |_: WlKeyboard, event| match event {
            wl_keyboard::Event::Keymap { fd, size, .. } => {
                Some((File::from(fd), size.min(MAX_KEYMAP_BYTES)))
            }
            _ => None,
        })?;
        let mut text = vec![0; size as usize + 1];
        file.read_exact_at(&mut text[..size as usize], 0).map_err(compositor_error)?;
        CStr::from_bytes_until_nul(&text).ok().and_then(Self::parse).ok_or_else(|| {
            Error::new(Code::Unsupported, "the keyboard's layout cannot be read")
                .with_hint("install libxkbcommon")
        })
    }

    #[allow(unsafe_code)]
    fn parse(text: &CStr) -> Option<Self> {
        let xkb = xkbcommon_option()?;
        // SAFETY: the context and the keymap are checked for null, used only here, and released
        // once. `syms` points into the keymap, and is valid when the returned count is 1.
        unsafe {
            let context =
                Some((xkb.xkb_context_new)(xkb_context_flags::XKB_CONTEXT_NO_DEFAULT_INCLUDES))
                    .filter(|context| !context.is_null())?;
            let format = xkb_keymap_format::XKB_KEYMAP_FORMAT_TEXT_V1;
            let flags = xkb_keymap_compile_flags::XKB_KEYMAP_COMPILE_NO_FLAGS;
            let keymap = (xkb.xkb_keymap_new_from_string)(context, text.as_ptr(), format, flags);
            (xkb.xkb_context_unref)(context);
            if keymap.is_null() {
                return None;
            }
            let layout = |layout| {
                let mut keys = HashMap::default();
                for (code, level) in
                    (XKB_KEYCODE_OFFSET..256).flat_map(|code| [(code, 0), (code, 1)])
                {
                    let mut syms = std::ptr::null();
                    if (xkb.xkb_keymap_key_get_syms_by_level)(
                        keymap,
                        code,
                        layout,
                        level,
                        &raw mut syms,
                    ) == 1
                    {
                        keys.entry(canonical(Keysym::new(*syms))).or_insert(LayoutKey {
                            code: code - XKB_KEYCODE_OFFSET,
                            level,
                            sym: Keysym::new(*syms),
                        });
                    }
                }
                keys
            };
            let layouts = (0..(xkb.xkb_keymap_num_layouts)(keymap)).map(layout).collect();
            (xkb.xkb_keymap_unref)(keymap);
            Some(Self(layouts))
        }
    }

    /// Returns how to send `sym`, if it can be sent. On a layout without Latin letters, apps match
    /// a shortcut by the position of its key, so a keycode is enough.
    pub(super) fn stroke(&self, sym: Keysym, key_use: KeyUse) -> Option<Stroke> {
        let found: Vec<_> = self.0.iter().filter_map(|layout| layout.get(&sym)).collect();
        let &&LayoutKey { code, level, sym: layout_sym } = found.first()?;
        if found.len() == self.0.len() {
            return Some(Stroke::Sym(layout_sym));
        }
        let is_latin = |sym: &Keysym| sym.key_char().is_some_and(|c| c.is_ascii_alphabetic());
        let has_other_letter_there = |layout: &HashMap<Keysym, LayoutKey>| {
            layout.iter().any(|(other, key)| {
                (key.code, key.level) == (code, 0) && *other != sym && is_latin(other)
            })
        };
        (key_use == KeyUse::Shortcut && level == 0 && !self.0.iter().any(has_other_letter_there))
            .then_some(Stroke::Code(code))
    }
}
