//! The keyboard layout, from `TextInputSources.h` and `UnicodeUtilities.h`.

use std::ffi::c_ulong;
use std::ptr::NonNull;

use a11y_ax::host::{KeyMapping, flags};
use a11y_core::{Code, Error, Result};
use objc2::MainThreadMarker;
use objc2_core_foundation::{CFData, CFRetained, CFString, CFType};

use crate::threads::run_on_main;

/// The keys of the main block, and two keys of the Japanese keyboard.
const CODES: [std::ops::RangeInclusive<u16>; 2] = [0..=0x32, 0x5d..=0x5e];
/// Pairs of our modifier flags and Carbon's, which are shifted right by eight bits.
const LEVELS: [(u64, u32); 3] = [(0, 0), (flags::SHIFT, 2), (flags::COMMAND, 1)];
const KEY_DOWN: u16 = 0;

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: &'static CFString;
    fn TISCopyCurrentKeyboardLayoutInputSource() -> Option<NonNull<CFType>>;
    fn TISGetInputSourceProperty<'a>(source: &'a CFType, key: &CFString) -> Option<&'a CFData>;
    fn LMGetKbdType() -> u8;
    fn UCKeyTranslate(
        layout: *const u8,
        code: u16,
        action: u16,
        modifiers: u32,
        keyboard: u32,
        options: u32,
        dead_key: &mut u32,
        max_length: c_ulong,
        length: &mut c_ulong,
        text: *mut u16,
    ) -> i32;
}

fn read(_: MainThreadMarker) -> Option<Vec<KeyMapping>> {
    // SAFETY: this is the main thread, and a `Copy` function returns an owned reference.
    let source = unsafe { CFRetained::from_raw(TISCopyCurrentKeyboardLayoutInputSource()?) };
    // SAFETY: that property is null or a CFData, which lives as long as the source.
    let (layout, keyboard) = unsafe {
        (
            TISGetInputSourceProperty(&source, kTISPropertyUnicodeKeyLayoutData)?,
            LMGetKbdType().into(),
        )
    };
    let mapping = |code, (flags, modifiers)| {
        let (mut text, mut length, mut dead_key) = ([0; 4], 0, 0);
        // SAFETY: the data is a UCKeyboardLayout, and the buffer's length is passed with it.
        let status = unsafe {
            UCKeyTranslate(
                layout.byte_ptr(),
                code,
                KEY_DOWN,
                modifiers,
                keyboard,
                0,
                &mut dead_key,
                4,
                &mut length,
                text.as_mut_ptr(),
            )
        };
        let character = char::from_u32(text[0].into()).filter(|_| status == 0 && length == 1)?;
        Some(KeyMapping { code, flags, character })
    };
    Some(
        CODES
            .into_iter()
            .flatten()
            .flat_map(|code| LEVELS.map(|level| mapping(code, level)))
            .flatten()
            .collect(),
    )
}

pub(crate) fn current() -> Result<Vec<KeyMapping>> {
    let no_run_loop_error = || {
        Error::new(
            Code::Unsupported,
            "only the main thread may read the keyboard layout, and it runs no loop",
        )
        .with_hint("make this call from the main thread")
    };
    run_on_main(read)
        .ok_or_else(no_run_loop_error)?
        .ok_or_else(|| crate::refused_error("give the keyboard layout"))
}
