//! The words that a dump has in place of AT-SPI's numbers and long names.

use std::sync::LazyLock;

use atspi::{Role, StateSet};

use crate::protocol::call::{Arguments, Call};

const PREFIX: &str = "org.a11y.atspi.";

/// An app's own interfaces are left out, because their names are its text.
const INTERFACES: &str = "Accessible Action Application Collection Component Document \
    EditableText Hyperlink Hypertext Image Selection Table TableCell Text Value";

/// The name of each bit of a state set, or its number if it has no name.
static STATES: LazyLock<[String; 64]> = LazyLock::new(|| {
    std::array::from_fn(|bit| {
        let state = StateSet::from_bits(1 << bit).ok().and_then(|set| set.iter().next());
        state.map_or_else(|| bit.to_string(), |state| state.to_string())
    })
});

/// What a call asks of its object, as in `Accessible.Name` or `Text.GetText(0, -1)`.
pub(super) fn question(call: &Call) -> String {
    let short = |interface: &'static str| interface.trim_start_matches(PREFIX);
    let arguments = match call.arguments() {
        Arguments::Get(interface, property) => return format!("{}.{property}", short(interface)),
        Arguments::None => String::new(),
        Arguments::Index(index) => index.to_string(),
        Arguments::Unsigned(number) => number.to_string(),
        Arguments::Pair(a, b) => format!("{a}, {b}"),
        Arguments::Granular(offset, unit) => format!("{offset}, {unit}"),
        Arguments::Triple(a, b, c) => format!("{a}, {b}, {c}"),
        Arguments::Point(x, y, kind) => format!("{x}, {y}, {kind}"),
        Arguments::Text(text) => text.clone(),
        // Only commands and the tray have the others.
        _ => "?".to_owned(),
    };
    format!("{}.{}({arguments})", short(call.interface()), call.member())
}

pub(super) fn role_name(number: u32) -> String {
    Role::try_from(number).map_or_else(|_| number.to_string(), |role| role.name().to_owned())
}

pub(super) fn role_number(name: &str) -> Option<u32> {
    let mut roles = (0..).map_while(|number| Role::try_from(number).ok());
    roles.find(|role| role.name() == name).map(|role| role as u32).or_else(|| name.parse().ok())
}

pub(super) fn state_names(words: &[u32]) -> String {
    let is_set = |bit: &usize| words.get(bit / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1);
    (0..STATES.len()).filter(is_set).map(|bit| &*STATES[bit]).collect::<Vec<_>>().join(" ")
}

pub(super) fn state_words(names: &str) -> Option<Vec<u32>> {
    let mut words = vec![0; 2];
    for name in names.split_whitespace() {
        let bit = STATES.iter().position(|state| state == name)?;
        words[bit / 32] |= 1 << (bit % 32);
    }
    Some(words)
}

pub(super) fn short_interfaces(names: &[String]) -> String {
    let short = names.iter().filter_map(|name| name.strip_prefix(PREFIX));
    let is_standard = |name: &&str| INTERFACES.split(' ').any(|known| known == *name);
    short.filter(is_standard).collect::<Vec<_>>().join(" ")
}

pub(super) fn full_interfaces(names: &str) -> Vec<String> {
    names.split_whitespace().map(|name| format!("{PREFIX}{name}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_and_state_survives_its_name() {
        for number in 0..200 {
            assert_eq!(role_number(&role_name(number)), Some(number));
        }
        for words in [[u32::MAX; 2], [0; 2], [1 << 8, 1 << 11]] {
            assert_eq!(state_words(&state_names(&words)), Some(words.to_vec()));
        }
        assert_eq!(state_words("enabled sleepy"), None);
    }
}
