#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(a11y_core::keys::parse_chords(text)));
