//! Creates synthetic text runs for toolkits that have no objects for plain text.
//!
//! In Firefox, WebKit and LibreOffice, a container holds all of its text, with a U+FFFC mark in the
//! place of each child. Each stretch of text between the marks becomes a run.

use std::ops::Range;

use a11y_core::{Result, Role, States, Traits};
use atspi::Role as Native;

use crate::call::Key;
use crate::fields::get_text;
use crate::node::{Interfaces, Node};
use crate::walk::Walk;

/// The object replacement character, which stands for a child in its parent's text.
pub(crate) const MARK: char = '\u{fffc}';

/// The object and the character range in the key of a synthetic text run.
pub(crate) fn parse_text_run(key: &str) -> Option<(Key, Range<usize>)> {
    let (object, range) = key.split_once("#t")?;
    let (start, end) = range.split_once('-')?;
    Some((object.into(), start.parse().ok()?..end.parse().ok()?))
}

/// Removes the U+FEFF that Firefox adds after each emoji to make character counts match its UTF-16
/// offsets.
pub(crate) fn without_padding(mut text: String) -> String {
    let mut follows_wide = false;
    text.retain(|character| {
        !std::mem::replace(&mut follows_wide, character.len_utf16() > 1) || character != '\u{feff}'
    });
    text
}

/// What is needed to locate a child in its parent's text.
pub(crate) struct Embedded<'a> {
    pub(crate) has_mark: bool,
    pub(crate) text: &'a str,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    /// A run's offset in characters, and its text.
    Run(usize, &'a str),
    Child(usize),
}

/// Splits `text` into runs and puts each child in its place among them. WebKit includes the text of
/// an inline child where other toolkits put a mark.
pub(crate) fn interleave<'a>(text: &'a str, children: &[Embedded]) -> Vec<Piece<'a>> {
    let all_marked =
        text.matches(MARK).count() == children.len() && children.iter().all(|child| child.has_mark);
    let mut pieces = Vec::new();
    let mut rest = text;
    let mut offset = 0;
    let mut cut = |pieces: &mut Vec<_>, rest: &mut &'a str, length: usize, skipped: usize| {
        pieces.extend((length > 0).then(|| Piece::Run(offset, &rest[..length])));
        offset += rest[..length + skipped].chars().count();
        *rest = &rest[length + skipped..];
    };
    for (index, child) in children.iter().enumerate() {
        let mark = || rest.find(MARK).map(|start| (start, MARK.len_utf8()));
        let inline_text = || {
            rest.find(child.text)
                .filter(|_| !child.text.is_empty())
                .map(|start| (start, child.text.len()))
        };
        let place = if all_marked {
            mark()
        } else {
            [inline_text(), mark().filter(|_| child.has_mark)].into_iter().flatten().min()
        };
        if let Some((start, length)) = place {
            cut(&mut pieces, &mut rest, start, length);
        }
        pieces.push(Piece::Child(index));
    }
    let length = rest.len();
    cut(&mut pieces, &mut rest, length, 0);
    pieces
}

fn needs_text(node: &Node) -> bool {
    let element = &node.element;
    let role = node.element.role;
    let is_named_by_text = role.is_control()
        || role.is_item()
        || role.is_cell()
        || matches!(role, Role::Text | Role::Heading);
    let name_is_enough = is_named_by_text
        && role != Role::Combobox
        && !element.name.is_empty()
        && node.children.is_empty();
    let is_field = role.has_value() && (role != Role::Combobox || element.is(States::EDITABLE));
    node.interfaces.contains(Interfaces::TEXT)
        && !node.dropped
        && !element.is(States::HIDDEN)
        && !name_is_enough
        && !is_field
}

/// Adds text runs to those `nodes` that hold text.
pub(crate) fn add_runs(walk: &mut Walk, nodes: impl Iterator<Item = usize>) -> Result<()> {
    let in_field =
        |index: usize| walk.ancestors(index).any(|ancestor| ancestor.element.role == Role::Textbox);
    let nodes: Vec<_> =
        nodes.filter(|&index| needs_text(&walk.nodes[index]) && !in_field(index)).collect();
    let query = |&index: &usize| get_text(walk.nodes[index].key(), 0, -1);
    let texts: Vec<String> = walk
        .session
        .query_each(&nodes, query)?
        .iter()
        .map(|reply| reply.get().unwrap_or_default())
        .collect();
    for (&index, text) in nodes.iter().zip(&texts) {
        let children = std::mem::take(&mut walk.nodes[index].children);
        let embedded = |&child: &usize| {
            let child_text = nodes
                .binary_search(&child)
                .map_or(&walk.nodes[child].element.name, |found| &texts[found]);
            Embedded { has_mark: walk.nodes[child].interfaces.has_mark(), text: child_text }
        };
        for piece in interleave(text, &children.iter().map(embedded).collect::<Vec<_>>()) {
            match piece {
                Piece::Child(child) => walk.nodes[index].children.push(children[child]),
                Piece::Run(start, run) => _ = add_run(walk, index, start, run),
            }
        }
    }
    // A label with children is only a container for its text and, often, its field.
    for index in nodes {
        let node = &mut walk.nodes[index];
        if node.element.role == Role::Text
            && !node.children.is_empty()
            && node.native_role() != Native::Static
        {
            node.element.role = Role::Generic;
            node.element.name.clear();
        }
    }
    Ok(())
}

pub(crate) fn add_run(walk: &mut Walk, parent: usize, start: usize, text: &str) -> Option<usize> {
    let key = format!("{}#t{start}-{}", walk.nodes[parent].key(), start + text.chars().count());
    let states = walk.nodes[parent].element.states & States::OFFSCREEN;
    let index = walk.add(key.into(), Some(parent))?;
    let run = &mut walk.nodes[index].element;
    run.role = Role::Text;
    run.name = without_padding(text.replace(MARK, ""));
    run.states = states;
    run.traits |= Traits::INLINE;
    Some(index)
}

#[cfg(test)]
mod tests {
    use super::Piece::{Child, Run};
    use super::*;

    #[test]
    fn children_go_where_their_mark_or_their_text_is() {
        let child = |has_mark, text| Embedded { has_mark, text };
        let marked = interleave("Löse \u{fffc} now", &[child(true, "now")]);
        assert_eq!(marked, [Run(0, "Löse "), Child(0), Run(6, " now")]);
        let inline = interleave(
            "On \u{fffc}.",
            &[child(false, "On"), child(true, "Go"), child(false, "lost")],
        );
        assert_eq!(inline, [Child(0), Run(2, " "), Child(1), Child(2), Run(4, ".")]);
    }
}
