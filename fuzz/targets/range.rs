#![no_main]

use a11y_core::range::Span;

libfuzzer_sys::fuzz_target!(|text: &str| drop(text.parse::<Span>().map(|span| span.to_string())));
