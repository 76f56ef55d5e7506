//! The trees that Chromium's own tests expect. Each line is an element, with `++` for each level.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Value, json};

use super::builder::Recorded;

fn value(text: &str) -> Value {
    match text.strip_prefix('\'').and_then(|quoted| quoted.strip_suffix('\'')) {
        Some(text) => text.replace("<newline>", "\n").into(),
        None => serde_json::from_str(text).unwrap_or_default(),
    }
}

/// The files give these states by name, and UI Automation gives them by number.
fn state(text: &str) -> Option<Value> {
    let states = [
        ["'Off'", "'On'", "'Indeterminate'", ""],
        ["'Collapsed'", "'Expanded'", "'PartiallyExpanded'", "'LeafNode'"],
    ];
    states.iter().find_map(|names| names.iter().position(|name| *name == text)).map(Value::from)
}

pub(super) fn parse(text: &str) -> Result<Recorded> {
    let attribute = Regex::new(r"(?:(\w+)\.)?(\w+)=('.*?'\B|\S+)")?;
    // The element that is open at each level.
    let mut open = Vec::<Recorded>::new();
    let close_to = |open: &mut Vec<Recorded>, level: usize| {
        while open.len() > level.max(1) {
            let child = open.pop();
            open.last_mut()
                .into_iter()
                .zip(child)
                .for_each(|(parent, child)| parent.children.push(child));
        }
    };
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let rest = line.trim_start_matches('+');
        ensure!(
            rest.starts_with(char::is_uppercase),
            "it has ARIA roles for control types, as older files do"
        );
        close_to(&mut open, (line.len() - rest.len()) / 2);
        let kind = rest.split(' ').next();
        // The files leave out what has its usual value.
        let usual = json!({"ControlType": kind, "FrameworkId": "Chrome", "IsEnabled": true, "IsControlElement": true});
        let mut element = Recorded {
            properties: usual.as_object().cloned().unwrap_or_default(),
            children: Vec::new(),
        };
        for found in attribute.captures_iter(rest) {
            let (name, text) = (&found[2], &found[3]);
            let value =
                state(text).filter(|_| name.ends_with("State")).unwrap_or_else(|| value(text));
            match found.get(1) {
                Some(pattern) => element.set_in_pattern(pattern.as_str(), Some((name, value))),
                None => _ = element.properties.insert(name.to_owned(), value),
            }
        }
        open.push(element);
    }
    close_to(&mut open, 0);
    open.pop().context("it is empty")
}

#[cfg(test)]
mod tests {
    #[test]
    fn levels_states_and_the_control_view_are_read() -> anyhow::Result<()> {
        let expected = "Document Name='Form'\n++Group Name='Unseen' IsControlElement=false\n\
            ++++CheckBox Name='It's on' Toggle.ToggleState='On'\n++Button Name='Go' IsEnabled=false";
        let outline = super::super::outline("a-expected-uia-win.txt", expected)?;
        let wanted = "document \"Form\" [e1]\n    checkbox \"It's on\" checked [e2]\n    button \"Go\" disabled [e3]";
        assert!(outline.ends_with(wanted), "{outline}");
        Ok(())
    }
}
