//! Corrects the names and values of a web page's form controls.

use a11y_core::{Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::session::context::{Session, Walk};

/// Whether a node is the list of a `<select>`. The list is hidden while closed, but is the only
/// place that says which option is chosen.
pub(crate) fn is_list_of_select(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].element.has(Traits::WEB) && walk.is_child_of(index, Role::Combobox)
}

/// Whether a combo box is a text field, even one that cannot be typed into.
pub(crate) fn is_input(combo: &Node) -> bool {
    combo.element.is(States::EDITABLE)
        || (combo.element.is(States::READONLY) && combo.has(State::SingleLine))
}

/// Removes the line break that a browser keeps at the end of an editable region, where it only gives
/// the last line its height. That of a region with paragraphs is removed as they are joined.
pub(crate) fn trim_trailing_newline(_: &mut Session, field: &mut Element) -> Result<()> {
    if let Some(value) = &mut field.value
        && field.traits.contains(Traits::EDITOR)
        && value.ends_with('\n')
    {
        value.pop();
    }
    Ok(())
}

/// Removes a field's value from its name. WebKit appends the value if the field is inside its
/// label.
pub(super) fn remove_value_from_name(walk: &mut Walk, index: usize) {
    let field = &walk.nodes[index];
    let label = walk.parent(index).filter(|label| {
        field.is_foreign() && field.element.role.has_value() && label.native_role() == Native::Label
    });
    let mut parts =
        label.into_iter().flat_map(|label| &label.children).map(|&part| &walk.nodes[part].element);
    let text = parts.find(|part| part.role == Role::Text).map(|text| text.name.trim().to_owned());
    if let Some(text) = text.filter(|text| !text.is_empty() && field.element.name.starts_with(text))
    {
        walk.nodes[index].element.name = text;
    }
}

/// Sets the value of a `<select>` from its selected option. The `<select>` reports no value itself,
/// and its list is hidden while it is closed.
pub(crate) fn set_select_value(walk: &mut Walk, index: usize) {
    let value = selected_option(walk, index).map(str::to_owned).or_else(|| shown_text(walk, index));
    let element = &mut walk.nodes[index].element;
    element.value = value;
    element.loaded |= Fields::VALUE;
}

fn selected_option<'w>(walk: &'w Walk, index: usize) -> Option<&'w str> {
    walk.nodes[index].children.iter().find_map(|&child| {
        let element = &walk.nodes[child].element;
        let name = element.is(States::SELECTED).then(|| element.name.trim());
        name.or_else(|| selected_option(walk, child))
    })
}

/// The texts that a combo box shows, without its list and without a sign that is drawn as an arrow.
fn shown_text(walk: &Walk, index: usize) -> Option<String> {
    fn collect(walk: &Walk, index: usize, texts: &mut Vec<String>) {
        let mut run = String::new();
        for &child in &walk.nodes[index].children {
            let Node { element, children, .. } = &walk.nodes[child];
            match element.role {
                _ if element.is(States::HIDDEN) => {}
                Role::Listbox => {}
                Role::Text if children.is_empty() => run += &element.name,
                _ => {
                    texts.push(std::mem::take(&mut run));
                    collect(walk, child, texts);
                }
            }
        }
        texts.push(run);
    }
    let mut texts = Vec::new();
    collect(walk, index, &mut texts);
    let mut texts = texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
    let words: Vec<_> = texts.clone().filter(|text| text.contains(char::is_alphanumeric)).collect();
    if words.is_empty() { texts.next().map(str::to_owned) } else { Some(words.join(" ")) }
}

pub(super) fn is_date(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    let has_parts =
        || walk.find_shown(index, &|part| part.native_role() == Native::SpinButton).is_some();
    (node.native_role() == Native::DateEditor
        || (node.native_role() == Native::Entry && !node.has(State::Editable))
        || (node.element.role == Role::Generic
            && !node.element.name.is_empty()
            && is_time(walk, index)))
        && has_parts()
}

/// Whether a node is a time field, which Firefox exposes as a plain group of spin buttons.
fn is_time(walk: &Walk, index: usize) -> bool {
    let is_part = |&part: &usize| {
        walk.nodes[part].native_role() == Native::SpinButton
            && !walk.nodes[part].has(State::Editable)
    };
    walk.nodes[index].children.len() > 1 && walk.nodes[index].children.iter().all(is_part)
}

/// Turns a date or time into a single field, whose parts hold the value.
pub(super) fn merge_date_parts(walk: &mut Walk, index: usize) {
    let element = &mut walk.nodes[index].element;
    element.role = Role::Textbox;
    element.traits = (element.traits - Traits::TEXT) | Traits::DATE;
    element.states -= States::READONLY | States::MULTILINE | States::EDITABLE;
    element.loaded |= Fields::VALUE;
    // WebKit appends the names of the parts to the label.
    if let Some((label, _)) =
        element.name.split_once(" / ").and_then(|(start, _)| start.rsplit_once(' '))
    {
        element.name = label.to_owned();
    }
}
