#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(a11y_flow::check_flow(&a11y_tools::AllTools, bytes)));
