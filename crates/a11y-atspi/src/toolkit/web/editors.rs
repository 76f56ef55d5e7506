//! Recognises rich-text and code editors, and those that expose only a part of their text.

use a11y_core::{Fields, InWindow, Rect, Result, Role, States, Traits, Unread};

use crate::protocol::call::get_attributes;
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;

/// A field that is no wider, in pixels, only takes the keys for a text that is drawn elsewhere.
const MAX_PROXY_WIDTH: i32 = 12;
/// Such a field may also be wide, but then it is only one line high.
const MAX_PROXY_HEIGHT: i32 = 24;
/// An editor that leaves lines out still builds at least this many pixels of them.
const MIN_BUILT_HEIGHT: i32 = 500;
/// Blank room of this length, in pixels, stands in for the rest of a very long line.
const MIN_PLACEHOLDER_LENGTH: i32 = 1500;
/// An editor builds at least this many pixels of such a line, if it wraps it.
const MIN_BUILT_LINE_HEIGHT: i32 = 200;
/// The room for the rest of a line that is not wrapped is flatter than any text.
const MAX_PLACEHOLDER_HEIGHT: i32 = 6;

pub(super) fn mark_editors(walk: &mut Walk) -> Result<()> {
    let is_text_area = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Textbox
            && element.has(Traits::WEB)
            && element.is(States::MULTILINE)
            && !element.is(States::HIDDEN)
    };
    let fields: Vec<_> = (0..walk.nodes.len()).filter(is_text_area).collect();
    walk.measure(fields.iter().copied())?;
    let replies =
        walk.session.query_each(&fields, |&index| get_attributes(walk.nodes[index].key()))?;
    for (index, reply) in fields.into_iter().zip(replies) {
        let element = &mut walk.nodes[index].element;
        let bounds = element.bounds;
        // Browsers give no true size for a field that is out of view or has no area. The fields that
        // take an editor's keys announce its completions, which a plain text area does not.
        let is_proxy = match bounds.filter(|_| !element.is(States::OFFSCREEN)) {
            Some(bounds) if bounds.width <= MAX_PROXY_WIDTH => true,
            Some(bounds) if bounds.height > MAX_PROXY_HEIGHT => false,
            _ => find_attribute(&reply, &["autocomplete"]) == "both",
        };
        if is_proxy {
            element.traits |= Traits::EDITOR;
            element.unread = Some(Unread::NotExposed);
            element.loaded |= Fields::VALUE;
        } else if find_attribute(&reply, &["tag"]) != "textarea" {
            element.traits |= Traits::EDITOR;
            if let Some(bounds) = bounds
                && lacks_text(walk, index, bounds)?
            {
                walk.nodes[index].element.unread = Some(Unread::OutOfView);
            }
        }
    }
    Ok(())
}

/// Whether an editor keeps room for lines, or for parts of a line, that it has not built.
fn lacks_text(walk: &mut Walk, editor: usize, bounds: Rect<InWindow>) -> Result<bool> {
    if bounds.height < MIN_BUILT_HEIGHT && bounds.width < MIN_PLACEHOLDER_LENGTH {
        return Ok(false);
    }
    let lines = walk.nodes[editor].children.clone();
    let is_blank = |&part: &usize| {
        walk.nodes[part].element.role == Role::Generic && walk.nodes[part].children.is_empty()
    };
    let parts = lines.iter().flat_map(|&line| walk.nodes[line].children.iter().copied());
    let blanks: Vec<_> = parts.filter(is_blank).collect();
    walk.measure(lines.iter().chain(&blanks).copied())?;
    let bounds_of = |nodes: &[usize]| -> Vec<_> {
        nodes.iter().filter_map(|&node| walk.nodes[node].element.bounds).collect()
    };
    Ok(lacks_lines(bounds, &bounds_of(&lines))
        || bounds_of(&blanks).into_iter().any(is_placeholder))
}

fn is_placeholder(blank: Rect<InWindow>) -> bool {
    blank.height >= MIN_PLACEHOLDER_LENGTH
        || (blank.width >= MIN_PLACEHOLDER_LENGTH && blank.height <= MAX_PLACEHOLDER_HEIGHT)
}

/// Whether an editor keeps room for lines that it has not built. Lines of code touch each other,
/// which tells such a gap from the margins between paragraphs.
fn lacks_lines(editor: Rect<InWindow>, lines: &[Rect<InWindow>]) -> bool {
    let heights = lines.iter().map(|line| line.height).filter(|&height| height > 0);
    let Some(line_height) = heights.clone().min() else { return false };
    let bottoms = std::iter::once(editor.y).chain(lines.iter().map(|line| line.bottom()));
    let tops = lines.iter().map(|line| line.y).chain([editor.bottom()]);
    let gaps: Vec<_> = bottoms.zip(tops).map(|(bottom, top)| top - bottom).collect();
    let touching = gaps.iter().filter(|gap| gap.abs() <= 2).count();
    let (built, widest) = (heights.sum::<i32>(), gaps.iter().copied().max().unwrap_or(0));
    (built >= MIN_BUILT_HEIGHT && 2 * touching >= lines.len() && widest >= line_height)
        // Chromium gives the pieces of a line that is wrapped as lines, and nothing for the rest.
        || (built >= MIN_BUILT_LINE_HEIGHT && widest >= MIN_PLACEHOLDER_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gap_among_many_touching_lines_means_missing_ones() {
        let lacks = |height, top, count, pitch| {
            let lines: Vec<_> =
                (0..count).map(|n| Rect::new(0, top + n * pitch, 600, 18)).collect();
            lacks_lines(Rect::new(0, 0, 600, height), &lines)
        };
        assert!(lacks(36_000, 4, 36, 18) && lacks(36_000, 35_348, 36, 18) && lacks(674, 4, 36, 18));
        assert!(!lacks(656, 4, 36, 18), "all lines are there");
        assert!(!lacks(800, 4, 5, 18), "a tall box with little in it");
        assert!(!lacks(1440, 4, 36, 40), "paragraphs with margins");
    }
}
