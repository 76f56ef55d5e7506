#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| _ = a11y_core::keys::parse_chords(text));
