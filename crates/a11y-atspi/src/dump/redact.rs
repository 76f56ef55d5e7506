//! Decides what a dump may hold of each of the app's answers.

use a11y_core::backend::TextFilter;
use foldhash::HashSet;

use crate::dump::answer::{Answer, Attributes, Item};
use crate::dump::names::question;
use crate::dump::passwords::BULLETS;
use crate::dump::survey::Survey;
use crate::dump::vocabulary::{
    is_known_action, is_known_app, is_known_attribute, is_known_name, is_known_value,
    restore_fragments,
};
use crate::protocol::call::Call;
use crate::protocol::constants::ROOT;
use crate::protocol::key::Key;

/// Some toolkits put this after each character that takes two UTF-16 units.
const PADDING: char = '\u{feff}';

pub(super) struct Redactor<'a> {
    pub(super) filter: &'a TextFilter,
    pub(super) survey: &'a Survey,
    /// The app's other windows stay out of the dump.
    pub(super) windows: &'a HashSet<Key>,
}

impl Redactor<'_> {
    pub(super) fn redact(&self, call: &Call, answer: &mut Answer) {
        let key = call.key();
        match answer {
            Answer::Text(text) => *text = self.reply_text(call, text),
            Answer::TextRun(text, ..) => *text = self.text(key, text),
            Answer::Integer(unit) if call.member() == "GetCharacterAtOffset" => {
                *unit = self.character(*unit);
            }
            Answer::Number(number) => {
                *number = number.map(|number| self.filter.number(number));
            }
            Answer::Attributes(all) | Answer::AttributeRun(all, ..) => {
                *all = self.attributes(key, all);
            }
            Answer::Objects(windows) if key.ends_with(ROOT) => {
                windows.retain(|window| self.windows.contains(&**window));
            }
            Answer::Items(items) => self.items(items),
            Answer::Error(_)
            | Answer::Unexpected(_)
            | Answer::Flag(_)
            | Answer::Integer(_)
            | Answer::Unsigned(_)
            | Answer::Range(..)
            | Answer::Extents(..)
            | Answer::Integers(_)
            | Answer::Role(_)
            | Answer::States(_)
            | Answer::Interfaces(_)
            | Answer::Object(_)
            | Answer::Objects(_)
            | Answer::Relations(_) => {}
        }
    }

    fn text(&self, key: &str, text: &str) -> String {
        if self.survey.passwords.may_be_in(key, text) {
            return BULLETS.to_owned();
        }
        let filtered = self.filter.apply(text);
        let keep_padding = |(own, filtered)| if own == PADDING { own } else { filtered };
        text.chars().zip(filtered.chars()).map(keep_padding).collect()
    }

    /// Filters a name or an id.
    fn name(&self, key: &str, name: &str) -> String {
        if is_known_name(name) {
            return name.to_owned();
        }
        let filtered = self.text(key, name);
        if self.filter.keeps_text() || filtered == BULLETS {
            return filtered;
        }
        restore_fragments(name, &filtered)
    }

    fn reply_text(&self, call: &Call, text: &str) -> String {
        let key = call.key();
        match &*question(call) {
            "Application.ToolkitName" | "Application.Version" => text.to_owned(),
            "Accessible.Name" if **key == *ROOT && is_known_app(text) => text.to_owned(),
            "Accessible.Name" | "Accessible.AccessibleId" => self.name(key, text),
            _ if call.member() == "GetName" && is_known_action(text) => text.to_owned(),
            _ => self.text(key, text),
        }
    }

    /// Java is asked for single UTF-16 units. A masked half of a pair becomes that half of `𝑥`.
    fn character(&self, unit: i32) -> i32 {
        match unit {
            _ if self.filter.keeps_text() => unit,
            0xd800..0xdc00 => 0xd835,
            0xdc00..0xe000 => 0xdc65,
            _ => b'x'.into(),
        }
    }

    /// A page can give an attribute any name, so the unknown ones count as text too.
    fn attributes(&self, key: &str, all: &Attributes) -> Attributes {
        let keeps_unknown = self.filter.keeps_text() && !self.survey.passwords.is_near(key);
        let is_kept = |name: &str| match name {
            "valuetext" => !self.survey.passwords.is_holder(key),
            _ => is_known_attribute(name) || (keeps_unknown && self.filter.apply(name) == name),
        };
        let filter = |(name, value): (&String, &String)| match &**name {
            _ if is_known_value(name, value) => (name.clone(), value.clone()),
            "keyshortcuts" => (name.clone(), self.name(key, value)),
            _ => (name.clone(), self.text(key, value)),
        };
        all.iter().filter(|(name, _)| is_kept(name)).map(filter).collect()
    }

    /// A bulk read covers the whole app, with its other windows, its background tabs and all that is
    /// hidden. Only what a read visits is kept, and the parents of that without their texts.
    fn items(&self, items: &mut Vec<Item>) {
        let is_visited = |item: &Item| self.survey.visited.contains(&*item.object);
        let parents: HashSet<_> =
            items.iter().filter(|item| is_visited(item)).map(|item| item.parent.clone()).collect();
        items.retain(|item| is_visited(item) || parents.contains(&item.object));
        for item in items {
            (item.name, item.description) = if is_visited(item) {
                (self.name(&item.object, &item.name), self.text(&item.object, &item.description))
            } else {
                Default::default()
            };
        }
    }
}
