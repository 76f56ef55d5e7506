//! Recognises password fields and prompts that the app does not mark as such.

use a11y_core::{Element, Role, States, Traits};

/// Marks a field whose text is all bullets, such as one that a page's style masks. While such a field
/// is empty, only its label tells.
pub(crate) fn mark_if_masked(element: &mut Element) {
    let is_masked = |text: &str| match text {
        "" => a11y_policy::names_password(&element.name),
        _ => text.chars().all(|c| "•●".contains(c)),
    };
    let is_single_line = element.role == Role::Textbox && !element.is(States::MULTILINE);
    if is_single_line && element.value.as_deref().is_some_and(is_masked) {
        element.states |= States::PASSWORD;
        element.value = None;
    }
}

/// Whether it is a password field, or a terminal whose last line asks for a password.
pub(crate) fn asks_for_password(element: &Element) -> bool {
    let text = element.value.as_deref().filter(|_| element.has(Traits::TERMINAL));
    let prompt = text.and_then(|text| text.trim_end().lines().next_back());
    let prompt = prompt.unwrap_or_default().to_lowercase();
    element.is(States::PASSWORD) || prompt.contains("passw") || prompt.contains("passphrase")
}

/// The part of the `typed` text that can have made a field grow by `length` characters. That is a whole
/// line, or else the end of a longer one, if another field passed the focus on in the middle of it.
pub(crate) fn part_of_length(typed: &str, length: usize) -> Option<&str> {
    let lines = typed.split(['\t', '\n']);
    let whole = lines.clone().find(|line| line.chars().count() == length);
    let start = |line: &str| line.char_indices().nth_back(length.checked_sub(1)?).map(|(at, _)| at);
    whole.or_else(|| lines.rev().find_map(|line| Some(&line[start(line)?..])))
}
