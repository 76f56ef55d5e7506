//! The `*-expected-mac.txt` files in Chromium's `content/test/data/accessibility`. Each has a page's
//! tree, with the attributes that its test is about and no frames.

use a11y_core::backend::Dump;
use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;

use super::builder::{Builder, Frame, set_frame, with_role};

/// Every element gets this frame, so that none is out of view and no menu is closed.
const FRAME: Frame = [0.0, 0.0, 800.0, 600.0];

pub(super) fn convert(text: &str) -> Result<Option<Dump>> {
    // Some of these files hold the output of a script.
    if !text.lines().any(|line| line.starts_with("AXWebArea")) {
        return Ok(None);
    }
    let start_of_attribute = Regex::new(r" (AX\w+)=")?;
    let mut builder = Builder::default();
    // The ancestors of the next element, with their roles.
    let mut path = vec![(builder.add_window(with_role("AXWindow"), FRAME, 0), "AXWindow")];
    for line in text.lines().filter(|line| line.trim_start_matches('+').starts_with("AX")) {
        let content = line.trim_start_matches('+');
        let (depth, role) =
            ((line.len() - content.len()) / 2, content.split(' ').next().unwrap_or(content));
        path.truncate(depth + 1);
        let &(parent, _) = path.get(depth).context("a line is indented too far")?;
        let mut attributes = with_role(role);
        let starts: Vec<_> = start_of_attribute.captures_iter(content).collect();
        for (index, start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(content.len(), |next| next.get_match().start());
            attributes
                .insert(start[1].to_owned(), parse_value(&content[start.get_match().end()..end]));
        }
        set_frame(&mut attributes, FRAME);
        // A table's group of headers lists cells that are also in its rows, and the file prints them again.
        let is_repeat = role == "AXCell" && path.last().is_some_and(|(_, outer)| *outer != "AXRow");
        path.push((builder.add(Some(parent).filter(|_| !is_repeat), attributes), role));
    }
    Ok(Some(builder.finish("org.chromium.Chromium", with_role("AXApplication"))))
}

fn parse_value(text: &str) -> Value {
    match text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(quoted) => quoted.replace("<newline>", "\n").into(),
        None => text.parse::<f64>().map_or_else(|_| text.into(), Value::from),
    }
}

#[cfg(test)]
mod tests {
    use super::super::outline;

    #[test]
    fn depth_quotes_and_numbers_are_read() {
        let recording = "AXWebArea AXTitle='Shop'\n++AXGroup\n\
            ++++AXCheckBox AXRange={len: 1, loc: 0} AXTitle='It's a gift' AXValue=1\n++++\n\
            ++AXStaticText AXValue='One<newline>two'\n";
        let outline = outline("shop-expected-mac.txt", recording).unwrap();
        assert!(outline.contains("    checkbox \"It's a gift\" checked"), "{outline}");
        assert!(outline.contains("    text \"One\\ntwo\""), "{outline}");
    }
}
