//! The values and options of GTK 3 combo boxes.

use a11y_core::{Fields, Result, Role, States, Traits, Unread};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, SELECTION};
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};

/// Reads the values of combo boxes. An unnamed combo box reports its value, or the name of the icon
/// beside the value, as its name.
pub(super) fn read_combo_values(walk: &mut Walk) -> Result<()> {
    let is_shown_combo = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Combobox
            && !element.has(Traits::WEB)
            && (walk.options.hidden || !element.is(States::HIDDEN))
    };
    let combos: Vec<_> = (0..walk.nodes.len()).filter(is_shown_combo).collect();
    let selected = |&index: &usize| {
        Call::on(walk.nodes[index].key(), SELECTION, "GetSelectedChild").with(Arguments::Index(0))
    };
    let options = walk.session.query_each(&combos, selected)?;
    let chosen: Vec<_> =
        combos.into_iter().zip(options).filter_map(|(index, o)| Some((index, o.key()?))).collect();
    let names =
        walk.session.query_each(&chosen, |(_, option)| Call::get(option, ACCESSIBLE, "Name"))?;
    for ((index, option), name) in chosen.into_iter().zip(names) {
        let name = name.name();
        if name != walk.nodes[index].element.name
            && all_options_share_name(walk.session, &option, &name)?
        {
            drop_indistinct_options(walk, index, name);
            continue;
        }
        let element = &mut walk.nodes[index].element;
        element.value = Some(name);
        element.loaded |= Fields::VALUE;
        if element.value.as_ref() == Some(&element.name) || element.name.ends_with("-symbolic") {
            element.name.clear();
        }
    }
    Ok(())
}

/// Whether the first and the last option of a list both have the name of `option`.
fn all_options_share_name(session: &mut Session, option: &Key, name: &str) -> Result<bool> {
    let menu =
        session.query_one(Call::get(option, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
    let [first, .., last] =
        &session.query_one(Call::on(&menu, ACCESSIBLE, "GetChildren"))?.keys()[..]
    else {
        return Ok(false);
    };
    let ends = session.query([first, last].map(|end| Call::get(end, ACCESSIBLE, "Name")))?;
    Ok(ends.iter().all(|end| end.name() == name))
}

/// Handles a combo box whose options cannot be told apart. An option is named after its first cell,
/// which may be a caption that all options share, or an icon. The combo box's name is then the only
/// place that has its value.
fn drop_indistinct_options(walk: &mut Walk, combo: usize, caption: String) {
    for list in walk.nodes[combo].children.clone() {
        walk.nodes[list].dropped |= walk.nodes[list].element.role == Role::Listbox;
    }
    let element = &mut walk.nodes[combo].element;
    element.value = Some(std::mem::replace(&mut element.name, caption));
    element.loaded |= Fields::VALUE;
    element.unread = Some(Unread::NotExposed);
}
