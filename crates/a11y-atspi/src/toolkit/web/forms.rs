//! Corrects the names and values of a web page's form controls.

use a11y_core::{Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::protocol::call::get_attributes;
use crate::protocol::key::address;
use crate::protocol::reply::find_attribute;
use crate::session::context::{Session, Walk};

/// Whether a node is the list of a `<select>`. The list is hidden while closed, but is the only
/// place that says which option is chosen.
pub(crate) fn is_list_of_select(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].element.has(Traits::WEB) && walk.is_child_of(index, Role::Combobox)
}

/// Removes the line break that WebKit adds after the last paragraph of an editable region. WebKit
/// is recognised by its pages being in another process.
pub(crate) fn trim_trailing_newline(session: &mut Session, field: &mut Element) -> Result<()> {
    let query = get_attributes(address(field));
    if field.role == Role::Textbox
        && query.is_foreign()
        && field.value.as_ref().is_some_and(|value| value.ends_with('\n'))
        && find_attribute(&session.query_one(query)?, &["tag"]) != "textarea"
    {
        field.value.as_mut().map(String::pop);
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
    let lists = walk.nodes[index].children.iter().map(|&list| &walk.nodes[list]);
    let mut options =
        lists.flat_map(|list| &list.children).map(|&option| &walk.nodes[option].element);
    let selected = options.find(|option| option.is(States::SELECTED));
    let shown = || {
        Some(&walk.nodes[walk.find_shown(index, &|node| node.element.role == Role::Text)?].element)
    };
    let value = selected.or_else(shown).map(|element| element.name.trim().to_owned());
    let element = &mut walk.nodes[index].element;
    element.value = value;
    element.loaded |= Fields::VALUE;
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
