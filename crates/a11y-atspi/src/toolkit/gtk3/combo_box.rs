//! The values and options of GTK 3 combo boxes.

use a11y_core::{Fields, Result, Role, States, Traits, Unread};
use foldhash::HashMap;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, SELECTION};
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};

/// For each combo box, the name of its chosen option and whether all its options had that name.
#[derive(Default)]
struct SharedNames(HashMap<Key, (String, bool)>);

/// Whether a name is written as those of icons are, such as `pm-cash`.
fn is_icon_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c);
    name.contains('-') && name.chars().all(is_allowed)
}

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
        let key = walk.nodes[index].key().clone();
        let is_shared = match walk.session.app.caches.get::<SharedNames>().0.get(&key) {
            Some((known, is_shared)) if *known == name => *is_shared,
            _ => all_options_share_name(walk.session, &option, &name)?,
        };
        walk.session.app.caches.get::<SharedNames>().0.insert(key, (name.clone(), is_shared));
        if is_shared {
            drop_indistinct_options(walk, index, name);
            continue;
        }
        let element = &mut walk.nodes[index].element;
        element.value = Some(name);
        element.loaded |= Fields::VALUE;
        if element.value.as_ref() == Some(&element.name) || is_icon_name(&element.name) {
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
/// place that can have its value.
fn drop_indistinct_options(walk: &mut Walk, combo: usize, caption: String) {
    for list in walk.nodes[combo].children.clone() {
        walk.nodes[list].dropped |= walk.nodes[list].element.role == Role::Listbox;
    }
    let element = &mut walk.nodes[combo].element;
    let value = std::mem::replace(&mut element.name, caption);
    element.value = Some(value).filter(|value| *value != element.name && !is_icon_name(value));
    element.loaded |= Fields::VALUE;
    element.unread = Some(Unread::NotExposed);
}
