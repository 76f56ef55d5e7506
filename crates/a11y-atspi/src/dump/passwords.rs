//! Keeps passwords out of a dump, without ever asking for one.
//!
//! A toolkit may put a field's real text in its name or attributes, or in the name of a container
//! that is named after its contents. All that is known of the text is its length. So in and around
//! a password field, any text that has a run of whole words of that length is replaced.

use a11y_core::{Result, Role, States};
use atspi::Role as Native;
use foldhash::{HashMap, HashSet};

use crate::dump::answer::Answer;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{TEXT, VALUE};
use crate::protocol::key::{Key, address};
use crate::session::context::Session;

/// Stands for a password of any length.
pub(super) const BULLETS: &str = "●●●●●●●●";

/// A password's length, or `None` if the app does not tell.
type Length = Option<usize>;

#[derive(Default)]
pub(super) struct Passwords {
    /// The fields, and the parts that draw their text.
    holders: HashMap<Key, Length>,
    /// The holders, and the objects in and around them.
    neighbours: HashMap<Key, Vec<Length>>,
    /// The texts that the window shows apart from its password fields.
    labels: HashSet<String>,
}

pub(super) fn is_password(node: &Node) -> bool {
    node.element.is(States::PASSWORD) || node.native_role() == Native::PasswordText
}

fn is_label(node: &Node) -> bool {
    node.element.role == Role::Text && !node.element.is(States::HIDDEN)
}

/// Whether `text` has a run of `length` characters or UTF-16 units that splits no word.
fn has_run_of(text: &str, length: usize) -> bool {
    let characters: Vec<_> = text.chars().collect();
    let splits_word = |at: usize| {
        at > 0 && characters[at - 1..].iter().take(2).filter(|c| c.is_alphanumeric()).count() == 2
    };
    let (mut starts, mut units) = ([HashSet::default(), HashSet::default()], 0);
    (0..=characters.len()).any(|at| {
        let offsets = [at, units];
        units += characters.get(at).map_or(0, |character| character.len_utf16());
        !splits_word(at)
            && starts.iter_mut().zip(offsets).any(|(starts, offset)| {
                let ends_run =
                    offset.checked_sub(length).is_some_and(|start| starts.contains(&start));
                starts.insert(offset);
                ends_run
            })
    })
}

impl Passwords {
    /// Takes note of the password fields among the `nodes` of a walk.
    pub(super) fn find(&mut self, live: &mut Session, nodes: &[Node]) -> Result<()> {
        let key = |index: usize| address(&nodes[index].element).clone();
        let fields: Vec<_> = (0..nodes.len()).filter(|&index| is_password(&nodes[index])).collect();
        let counts =
            live.query_each(&fields, |&field| Call::get(&key(field), TEXT, "CharacterCount"))?;
        let mut lengths = vec![None; nodes.len()];
        for (&field, count) in fields.iter().zip(counts) {
            lengths[field] = Some(count.count());
            self.holders.insert(key(field), count.count());
            let outwards = std::iter::successors(nodes[field].parent, |&index| nodes[index].parent);
            // A title is never made of the contents.
            let is_titled = |&index: &usize| {
                nodes[index].parent.is_none() || nodes[index].element.role == Role::Document
            };
            for container in outwards.take_while(|index| !is_titled(index)) {
                self.neighbours.entry(key(container)).or_default().push(count.count());
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            lengths[index] = lengths[index].or_else(|| lengths[node.parent?]);
            if let Some(length) = lengths[index] {
                self.neighbours.entry(key(index)).or_default().push(length);
                if length != Some(0) && node.element.role != Role::Button {
                    self.holders.insert(key(index), length);
                }
            } else if is_label(node) && !self.is_near(&key(index)) {
                self.labels.insert(node.element.name.trim().to_owned());
            }
        }
        Ok(())
    }

    pub(super) fn is_holder(&self, key: &str) -> bool {
        self.holders.contains_key(key)
    }

    pub(super) fn is_near(&self, key: &str) -> bool {
        self.neighbours.contains_key(key)
    }

    /// Our own answer to a call that asks for a password's text or for anything that depends on it.
    pub(super) fn answer(&self, call: &Call) -> Option<Answer> {
        let (interface, member) = match *call.arguments() {
            Arguments::Get(interface, property) => (interface, property),
            _ => (call.interface(), call.member()),
        };
        let length = self.holders.get(call.key()).filter(|_| [TEXT, VALUE].contains(&interface))?;
        let (text, count) = if *length == Some(0) { ("", 0) } else { (BULLETS, 8) };
        Some(match member {
            "GetText" => Answer::Text(text.to_owned()),
            "GetStringAtOffset" => Answer::TextRun(text.to_owned(), 0, count),
            "CharacterCount" => Answer::Integer(count),
            _ => Answer::Error("AccessDenied".to_owned()),
        })
    }

    /// Whether a password may be in `text`, which the object `key` gave.
    pub(super) fn may_be_in(&self, key: &str, text: &str) -> bool {
        let fits = |length: &Length| match *length {
            Some(length) => length > 0 && has_run_of(text, length),
            None => !text.is_empty(),
        };
        self.neighbours.get(key).is_some_and(|lengths| lengths.iter().any(fits))
            && !self.labels.contains(text.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_made_of_whole_words() {
        for text in ["hunter2", "Key hunter2 Show", "value=hunter2;", "a b!c d", "pass😀1"] {
            assert!(has_run_of(text, 7), "{text}");
        }
        for text in ["", "Key", "Password", "Passphrase again"] {
            assert!(!has_run_of(text, 7), "{text}");
        }
    }
}
