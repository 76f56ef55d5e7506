//! Tells the API's own vocabulary, which a dump keeps, from an app's text, which is filtered.

use a11y_core::backend::TextFilter;

use crate::node::Node;
use crate::translate::KNOWN_IDENTIFIERS;

/// The attributes whose values are words of the API.
const ENUMERATIONS: [&str; 5] =
    ["AXRole", "AXSubrole", "AXOrientation", "AXSortDirection", "AXUnits"];
/// The attributes whose numbers may be what the app shows.
const SHOWN_NUMBERS: [&str; 5] =
    ["AXValue", "AXMinValue", "AXMaxValue", "AXAllowedValues", "AXValueIncrement"];
/// The roles whose number is a state or a level.
const STATEFUL_ROLES: [&str; 6] =
    ["AXCheckBox", "AXRadioButton", "AXDisclosureTriangle", "AXMenuItem", "AXRow", "AXHeading"];

fn is_api_word(word: &str) -> bool {
    word.strip_prefix("AX").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// AppKit identifies a menu item by the selector of its action, such as `terminate:`.
fn is_selector(text: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    text.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && text.strip_suffix(':').is_some_and(is_name)
}

/// Filters the name of an attribute or an action. An app may define its own.
pub(super) fn name(name: &str, filter: &TextFilter) -> String {
    match name.strip_prefix("Name:") {
        _ if is_api_word(name) => name.to_owned(),
        Some(custom) => format!("Name:{}", filter.apply(custom)),
        None => filter.apply(name),
    }
}

pub(super) fn text(node: &Node, attribute: &str, text: &str, filter: &TextFilter) -> String {
    let is_vocabulary = match attribute {
        "AXIdentifier" => {
            let generated = text.strip_prefix("_NS:");
            generated.is_some_and(|number| number.parse::<u32>().is_ok())
                || KNOWN_IDENTIFIERS.contains(&text)
                || (node.role() == "AXMenuItem" && is_selector(text))
        }
        "AXInvalid" => matches!(text, "false" | "true" | "grammar" | "spelling"),
        "AXMenuItemMarkChar" => matches!(text, "✓" | "-" | "–" | "•"),
        _ => ENUMERATIONS.contains(&attribute) && is_api_word(text),
    };
    if is_vocabulary { text.to_owned() } else { filter.apply(text) }
}

pub(super) fn number(node: &Node, attribute: &str, number: f64, filter: &TextFilter) -> f64 {
    let is_shown = SHOWN_NUMBERS.contains(&attribute) && !STATEFUL_ROLES.contains(&node.role());
    if is_shown { filter.number(number) } else { number }
}
