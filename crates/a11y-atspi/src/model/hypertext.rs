//! Text with embedded children. In Firefox, WebKit and LibreOffice, a container holds all of its
//! text, with a U+FFFC mark in the place of each child.

use std::ops::Range;

use a11y_core::text::slice_chars;

/// The object replacement character, which stands for a child in its parent's text.
pub(crate) const MARK: char = '\u{fffc}';

/// Removes the U+FEFF that Firefox adds after each emoji to make character counts match its UTF-16
/// offsets.
pub(crate) fn without_padding(mut text: String) -> String {
    let mut follows_wide = false;
    text.retain(|character| {
        !std::mem::replace(&mut follows_wide, character.len_utf16() > 1) || character != '\u{feff}'
    });
    text
}

/// The parts of `range` of `text` that lie around `gaps`, each with its offset. The gaps are in
/// order. A part is empty where a gap is at either end.
pub(crate) fn parts_outside<'a>(
    text: &'a str,
    range: Range<usize>,
    gaps: &[Range<usize>],
) -> Vec<(usize, &'a str)> {
    let (mut parts, mut start) = (Vec::new(), range.start);
    for gap in gaps.iter().filter(|gap| gap.start < range.end && range.start < gap.end) {
        parts.push((start, slice_chars(text, start..gap.start.max(start))));
        start = gap.end.clamp(start, range.end);
    }
    parts.push((start, slice_chars(text, start..range.end)));
    parts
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
