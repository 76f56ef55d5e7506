//! Putting text into a selector so that it stays text.

use std::fmt::Write;

use super::parse::{Literal, literals};
use crate::Result;
use crate::text::quote;

/// How a text must be written in the part of a selector that it goes into.
pub type Writing = fn(&str) -> String;

/// A regular expression that matches just `text`, and cannot end the one that it is put into.
pub(super) fn in_regex(text: &str) -> String {
    text.chars().fold(String::new(), |mut out, c| {
        match c {
            c if c.is_alphanumeric() || c == ' ' => out.push(c),
            c => _ = write!(out, "\\x{{{:x}}}", u32::from(c)),
        }
        out
    })
}

/// `source` with `rewrite` applied to each name, value and regular expression, and to nothing else.
pub fn fill(
    source: &str,
    mut rewrite: impl FnMut(&str, Writing) -> Result<String>,
) -> Result<String> {
    let (mut out, mut done) = (String::new(), 0);
    for (bytes, literal) in literals(source)? {
        out.push_str(&source[done..bytes.start]);
        out.push_str(&match literal {
            Literal::Text(text) => quote(&rewrite(&text, str::to_owned)?),
            Literal::Regex(pattern) => rewrite(&pattern, |text| format!("(?:{})", in_regex(text)))?,
        });
        done = bytes.end;
    }
    Ok(out + &source[done..])
}
