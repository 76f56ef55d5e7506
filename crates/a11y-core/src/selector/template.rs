//! Substitutes text into a selector, escaped so that it cannot be parsed as syntax.

use std::fmt::Write;

use super::parse::{Literal, literals};
use crate::Result;
use crate::text::quote;

/// Escapes a text for the part of a selector that it is inserted into.
pub type Escape = fn(&str) -> String;

/// Returns a regular expression that matches only `text`, and cannot terminate the expression that
/// it is inserted into.
pub(super) fn escape_regex(text: &str) -> String {
    text.chars().fold(String::new(), |mut out, c| {
        match c {
            c if c.is_alphanumeric() || c == ' ' => out.push(c),
            c => _ = write!(out, "\\x{{{:x}}}", u32::from(c)),
        }
        out
    })
}

/// Applies `rewrite` to each name, value and regular expression in `source`, and leaves the rest
/// unchanged.
pub fn substitute(
    source: &str,
    mut rewrite: impl FnMut(&str, Escape) -> Result<String>,
) -> Result<String> {
    let (mut out, mut done) = (String::new(), 0);
    for (bytes, literal) in literals(source)? {
        out.push_str(&source[done..bytes.start]);
        out.push_str(&match literal {
            Literal::Text(text) => quote(&rewrite(&text, str::to_owned)?),
            Literal::Regex(pattern) => {
                rewrite(&pattern, |text| format!("(?:{})", escape_regex(text)))?
            }
        });
        done = bytes.end;
    }
    Ok(out + &source[done..])
}
