//! Corrects the roles and text of web pages, whichever engine shows them.

use a11y_core::{Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::batch::Batch;
use crate::protocol::call::{Arguments, Call, get_attributes};
use crate::protocol::constants::DOCUMENT;
use crate::protocol::reply::find_attribute;
use crate::read::canvas;
use crate::read::text_runs::add_runs;
use crate::session::context::Walk;
use crate::toolkit::web::attributes::add_states;
use crate::toolkit::web::clickable::mark_clickable;
use crate::toolkit::web::editors::mark_editors;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::forms::{
    is_date, is_input, merge_date_parts, remove_value_from_name, set_select_value,
};
use crate::toolkit::web::items;
use crate::toolkit::web::unbuilt_rows::mark_unbuilt_rows;

/// Corrects the pages in a tree, and adds their text runs.
pub(crate) fn refine_pages(walk: &mut Walk, engine: Engine) -> Result<()> {
    // Firefox's own controls hold their text as a page does, so it needs this even with no page.
    if engine != Engine::Gecko && !walk.nodes.iter().any(|node| node.element.has(Traits::WEB)) {
        return Ok(());
    }
    correct_roles(walk, engine)?;
    let uncounted = items::number_items(walk, engine)?;
    // Only Chromium has objects for plain text.
    if engine != Engine::Chromium {
        let lacks_runs = |&index: &usize| {
            walk.nodes[index].element.has(Traits::WEB)
                || walk.nodes[index].element.role == Role::Text
        };
        let nodes: Vec<_> = (0..walk.nodes.len()).filter(lacks_runs).collect();
        add_runs(walk, nodes.into_iter())?;
    }
    finish(walk);
    add_states(walk)?;
    // Chromium and WebKit leave out a canvas that has no name, and its tab panel then seems empty.
    canvas::mark(walk, |node| {
        node.native_role() == Native::ScrollPane && node.element.has(Traits::WEB)
    })?;
    mark_unbuilt_rows(walk, &uncounted)?;
    mark_editors(walk)?;
    mark_clickable(walk)
}

fn correct_roles(walk: &mut Walk, engine: Engine) -> Result<()> {
    let mut batch = Batch::<Node>::new();
    for index in 0..walk.nodes.len() {
        if !walk.nodes[index].element.has(Traits::WEB) {
            continue;
        }

        // Options may be in groups, which some browsers call lists or menus.
        let is_in_listbox = (walk.ancestors(index).map(|outer| outer.element.role))
            .find(|role| !matches!(role, Role::Generic | Role::List | Role::Menu))
            == Some(Role::Listbox);
        let is_in_editable = walk.parent(index).is_some_and(|parent| parent.has(State::Editable));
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
            // A page need not give an editable region a role.
            (Role::Generic, _)
                if node.has(State::Editable) && node.has(State::Focusable) && !is_in_editable =>
            {
                node.element.role = Role::Textbox;
                node.element.states |= States::MULTILINE;
            }
            // Firefox calls the item that opens a submenu a menu.
            (Role::Menu, _) if node.has(State::HasPopup) => {
                node.element.role = Role::MenuItem;
                node.element.traits |= Traits::OPENS_MENU;
            }
            (Role::ListItem | Role::MenuItem, _) if is_in_listbox => {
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
            // A spin button that the page draws itself has a number, and no text to type over.
            (Role::Spinbutton | Role::Slider | Role::Progressbar | Role::Meter, _)
                if !in_date && node.element.has(Traits::NUMBER) =>
            {
                node.element.traits = (node.element.traits - Traits::TEXT) | Traits::VALUE_TEXT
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
    walk.session.run_batch(batch, &mut walk.nodes)
}

fn without_bullet(text: &str) -> &str {
    ["• ", "◦ ", "■ ", "▪ "].iter().find_map(|bullet| text.strip_prefix(bullet)).unwrap_or(text)
}

/// Applies the corrections that need the text runs to have been added.
fn finish(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        remove_value_from_name(walk, index);
        // WebKit puts the expanded state on a `<details>` element instead of on its summary.
        // Newer versions put it on both, and a read during the change finds them at odds.
        let details = walk.parent(index).filter(|parent| {
            !walk.nodes[index].element.is(States::EXPANDED | States::COLLAPSED)
                && parent.native_role() == Native::Unknown
                && walk.nodes[index].element.role == Role::Button
        });
        let disclosed =
            details.map(|parent| parent.element.states & (States::EXPANDED | States::COLLAPSED));
        walk.nodes[index].element.states |= disclosed.unwrap_or_default();
        let is_input = is_input(&walk.nodes[index]);
        let element = &mut walk.nodes[index].element;
        match element.role {
            Role::Text if element.has(Traits::WEB) => {
                element.name = without_bullet(&element.name).to_owned()
            }
            Role::Combobox if element.has(Traits::WEB) && !is_input => {
                set_select_value(walk, index)
            }
            _ => {}
        }
    }
}
