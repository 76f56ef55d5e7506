#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(a11y_tools::check_flow(bytes)));
