//! A menu path as people write it.

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};

const MAX_LEVELS: usize = 20;

/// `File > Save As`. A name that holds a `>` goes in quotes.
pub fn parse_menu_path(path: &str) -> Result<Vec<String>> {
    let (mut names, mut name, mut quoted) = (Vec::new(), String::new(), false);
    // A hyphen just before `>` is part of an arrow, unless it was in quotes.
    let mut quoted_bytes = 0;
    let mut characters = path.trim().chars();
    while let Some(character) = characters.next() {
        match character {
            '"' if quoted || name.trim().is_empty() => {
                (quoted, quoted_bytes) = (!quoted, name.len())
            }
            '\\' if quoted => name.extend(characters.next()),
            '>' | '→' | '▸' | '›' if !quoted => {
                let end = name.trim_end_matches('-').len().max(std::mem::take(&mut quoted_bytes));
                names.push(std::mem::take(&mut name)[..end].trim().to_owned())
            }
            other => name.push(other),
        }
    }
    names.extend(Some(name.trim().to_owned()).filter(|last| !last.is_empty()));
    if quoted || names.len() > MAX_LEVELS || names.iter().any(String::is_empty) {
        return Err(Error::invalid(format!("{} is not a menu path", quote_short(path)))
            .with_hint("write it as in File > Save As"));
    }
    Ok(names)
}
