//! What pages have in common, whichever engine shows them.

use a11y_core::{Element, Fields, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::call::{Arguments, Batch, Call, DOCUMENT, address};
use crate::fields::{find_attribute, get_attributes};
use crate::hypertext;
use crate::link::Session;
use crate::node::Node;
use crate::toolkit::web_items;
use crate::walk::Walk;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Chromium,
    Gecko,
    /// WebKit, or one that is not known.
    Other,
}

/// Corrects the pages in a tree, and gives their text its runs.
pub(crate) fn refine(walk: &mut Walk, engine: Engine) -> Result<()> {
    // Firefox's own controls hold their text as a page does, so it needs this even with no page.
    if engine != Engine::Gecko && !walk.nodes.iter().any(|node| node.element.has(Traits::WEB)) {
        return Ok(());
    }
    correct_roles(walk, engine)?;
    // Only Chromium has objects for plain text.
    if engine != Engine::Chromium {
        let lacks_runs = |&index: &usize| {
            walk.nodes[index].element.has(Traits::WEB)
                || walk.nodes[index].element.role == Role::Text
        };
        let nodes: Vec<_> = (0..walk.nodes.len()).filter(lacks_runs).collect();
        hypertext::add_runs(walk, nodes.into_iter())?;
    }
    finish(walk);
    Ok(())
}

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

fn correct_roles(walk: &mut Walk, engine: Engine) -> Result<()> {
    let mut batch = Batch::<Node>::new();
    for index in 0..walk.nodes.len() {
        if !walk.nodes[index].element.has(Traits::WEB) {
            continue;
        }
        let parent = walk.parent(index).map(|parent| parent.element.role);
        let is_date = is_date(walk, index);
        let in_date = walk.ancestors(index).any(|ancestor| ancestor.element.has(Traits::DATE));
        let node = &mut walk.nodes[index];
        // Setting the text directly fires none of the key events that a page may rely on.
        node.element.traits -= Traits::SET_TEXT;
        match (node.element.role, node.native_role()) {
            _ if is_date => merge_date_parts(walk, index),
            (Role::Document, _) => {
                node.element.traits |= Traits::TEXT;
                for name in ["URI", "DocURL"] {
                    let url = Call::on(node.key(), DOCUMENT, "GetAttributeValue")
                        .with(Arguments::Text(name.into()));
                    batch.add(index, url, |node, reply| {
                        let url = reply.get::<String>().filter(|url| !url.is_empty());
                        node.element.value = node.element.value.take().or(url);
                    });
                }
            }
            // WebKit's list markers and Firefox's inline elements have the role of a text field.
            (Role::Textbox, Native::Text)
                if !node.has(State::Focusable) && !node.has(State::Editable) =>
            {
                node.element.role = Role::Text;
                node.element.states -= States::READONLY;
                node.element.traits |= Traits::INLINE;
            }
            (Role::ListItem, _) if parent == Some(Role::Listbox) => {
                node.element.role = Role::Option;
                node.element.name = without_bullet(&node.element.name).to_owned();
                node.element.states |= States::SELECTABLE;
            }
            (Role::ListItem | Role::Option, _) => {
                node.element.name = without_bullet(&node.element.name).to_owned()
            }
            // Only Firefox has the value of a date part in its text. While the part is empty,
            // WebKit reports today's date there.
            (Role::Spinbutton, _) if in_date && engine != Engine::Gecko => {
                node.element.traits -= Traits::TEXT
            }
            // A number field must be typed into, because setting its value fires no event in the
            // page.
            (Role::Spinbutton, _) if node.has(State::Editable) => {
                node.element.traits -= Traits::NUMBER
            }
            // WebKit's number field is recognised by its two arrow buttons.
            (Role::Textbox, _)
                if node.is_foreign() && node.children.len() == 2 && !node.has(State::MultiLine) =>
            {
                node.element.role = Role::Spinbutton
            }
            (Role::Region | Role::Combobox, _) | (_, Native::ToggleButton | Native::Unknown) => {
                batch.add(index, get_attributes(node.key()), |node, reply| {
                    let element = &mut node.element;
                    match Role::parse(&find_attribute(reply, &["computed-role", "xml-roles"])) {
                        _ if find_attribute(reply, &["tag"]) == "summary" => {
                            element.role = Role::Button;
                            element.states -= States::CHECKABLE;
                        }

                        Some(Role::Button)
                            if element.role == Role::Combobox
                                && find_attribute(reply, &["tag"]) != "select" =>
                        {
                            element.role = Role::Button;
                            element.traits |= Traits::OPENS_MENU;
                        }
                        Some(role) if element.role == Role::Region || role == Role::Switch => {
                            element.role = role
                        }
                        // WebKit reports every combo box as editable.
                        Some(Role::Combobox) if find_attribute(reply, &["tag"]) != "input" => {
                            element.states -= States::EDITABLE
                        }
                        _ => {}
                    }
                });
            }
            _ => {}
        }
    }
    walk.session.run_batch(batch, &mut walk.nodes)?;
    web_items::number_items(walk, engine)
}

pub(super) fn without_bullet(text: &str) -> &str {
    ["• ", "◦ ", "■ ", "▪ "].iter().find_map(|bullet| text.strip_prefix(bullet)).unwrap_or(text)
}

/// Applies the corrections that need the text runs to have been added.
fn finish(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        remove_value_from_name(walk, index);
        // WebKit puts the expanded state on a `<details>` element instead of on its summary.
        let details = walk.parent(index).filter(|parent| {
            parent.native_role() == Native::Unknown
                && walk.nodes[index].element.role == Role::Button
        });
        let disclosed =
            details.map(|parent| parent.element.states & (States::EXPANDED | States::COLLAPSED));
        walk.nodes[index].element.states |= disclosed.unwrap_or_default();
        let element = &mut walk.nodes[index].element;
        match element.role {
            Role::Text if element.has(Traits::WEB) => {
                element.name = without_bullet(&element.name).to_owned()
            }
            Role::Combobox if element.has(Traits::WEB) && !element.is(States::EDITABLE) => {
                set_select_value(walk, index)
            }
            _ => {}
        }
    }
}

/// Removes a field's value from its name. WebKit appends the value if the field is inside its
/// label.
fn remove_value_from_name(walk: &mut Walk, index: usize) {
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
pub(super) fn set_select_value(walk: &mut Walk, index: usize) {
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
    element.known |= Fields::VALUE;
}

fn is_date(walk: &Walk, index: usize) -> bool {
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
fn merge_date_parts(walk: &mut Walk, index: usize) {
    let element = &mut walk.nodes[index].element;
    element.role = Role::Textbox;
    element.traits = (element.traits - Traits::TEXT) | Traits::DATE;
    element.states -= States::READONLY | States::MULTILINE | States::EDITABLE;
    element.known |= Fields::VALUE;
    // WebKit appends the names of the parts to the label.
    if let Some((label, _)) =
        element.name.split_once(" / ").and_then(|(start, _)| start.rsplit_once(' '))
    {
        element.name = label.to_owned();
    }
}
