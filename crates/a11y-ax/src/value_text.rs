//! The text that an element has as its value, although its role shows none. A news item has its
//! headline as its label and its body as its value, and a cell may have its contents there. That
//! text becomes a child of the element.

use a11y_core::text::truncate;
use a11y_core::{Branch, Element, Handle, Role, States, Traits, Unread};

use crate::node::Node;
use crate::value::Value;

/// The child's key is that of its element, with this ending.
const KEY_SUFFIX: &str = "/value";

/// The key of the element that answers for `handle`.
pub(crate) fn owner_key(handle: &Handle) -> &str {
    handle.key.strip_suffix(KEY_SUFFIX).unwrap_or(&handle.key)
}

/// The branch's children must be complete.
pub(crate) fn add(branch: &mut Branch, node: &Node) {
    let Branch { element: owner, children } = &*branch;
    // An element of a page that has children has their text as its value.
    let is_repeat = owner.has(Traits::WEB) && !children.is_empty();
    if owner.role.has_value() || owner.is(States::PASSWORD) || owner.is_page() || is_repeat {
        return;
    }
    let shows_numbers = matches!(node.role(), "AXCell" | "AXStaticText" | "AXTextField");
    let text = match node.get("AXValue") {
        Value::Text(text) => truncate(text, Element::MAX_VALUE_CHARS).to_owned(),
        Value::Number(number) if shows_numbers && !owner.has(Traits::WEB) => number.to_string(),
        // Such as the date in a date picker.
        Value::Other if children.is_empty() => {
            branch.element.unread = Some(Unread::NotExposed);
            return;
        }
        _ => return,
    };
    if text.trim().is_empty() || branch.find(&|part| part.name == text).is_some() {
        return;
    }
    if owner.role == Role::Text {
        branch.element.name = text;
        return;
    }
    let key = format!("{}{KEY_SUFFIX}", owner.handle.key).into();
    let child = Element {
        states: owner.states & States::OFFSCREEN,
        traits: owner.traits & Traits::WEB,
        origin: owner.origin,
        bounds: owner.bounds,
        loaded: owner.loaded,
        ..Element::new(Handle { app: owner.handle.app, key }, Role::Text, text)
    };
    branch.children.insert(0, child.into());
}
