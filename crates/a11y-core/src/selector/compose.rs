//! Builds a selector of others, as a chain of locators does.

/// `selector` in a form that a filter or a further step applies to as a whole.
pub fn as_step(selector: &str) -> String {
    let selector = selector.trim();
    // A string would be taken for the name of a role before it.
    let needs_group = selector.contains(',') || selector.starts_with(['"', '\'', '“', '‘']);
    if needs_group { format!("({selector})") } else { selector.to_owned() }
}

/// The matches of `inner` inside those of `outer`, which must have come from [`as_step`] or from here.
pub fn chain(outer: &str, inner: &str) -> String {
    format!("{outer} {}", as_step(inner))
}
