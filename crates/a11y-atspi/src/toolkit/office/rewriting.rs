//! Reads the runs of one paragraph, and writes the edits that give it a new text. A paragraph has a
//! part on each page that it is on, and offsets here count through all of them.

use std::ops::Range;

use a11y_core::{Code, Error, Result};

use crate::action::perform::set_text;
use crate::model::hypertext::MARK;
use crate::protocol::call::{Arguments, Call, get_text_attributes, to_i32};
use crate::protocol::constants::{EDITABLE_TEXT, PARENT, TEXT};
use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::attribute_run::AttributeRun;
use crate::toolkit::office::flow::{MAX_PARTS, Way, adjoining_part, neighbour};
use crate::toolkit::office::paragraphs::text_of;
use crate::toolkit::office::runs::{Edit, Kind, Run, edits, may_be_note_mark};
use crate::toolkit::office::superscripts::{lowered, raise_digits};

/// Finds the object that a paragraph starts with, which an edit may have replaced.
pub(super) type Finder<'a> = &'a dyn Fn(&mut Session) -> Result<Key>;

/// The runs of one part, which starts at `base`.
pub(super) fn read_runs(session: &mut Session, part: &Key, base: i32) -> Result<Vec<Run>> {
    let mut whole = [text_of(session, part)?];
    raise_digits(session, std::slice::from_ref(part), &mut whole)?;
    let whole: Vec<_> = whole[0].encode_utf16().collect();
    let (mut rest, mut runs) = (0..to_i32(whole.len()), Vec::new());
    while !rest.is_empty() {
        let run = AttributeRun::parse(&session.query_one(get_text_attributes(part, rest.start))?);
        let end = run.as_ref().map_or(rest.end, |run| run.end.clamp(rest.start + 1, rest.end));
        let text = String::from_utf16_lossy(&whole[rest.start as usize..end as usize]);
        let is_hidden = run.is_some_and(|run| run.is_deleted) || text.chars().all(|c| c == MARK);
        let kind = match () {
            () if is_hidden => Kind::Omitted,
            () if may_be_note_mark(&text) && is_small(session, part, rest.start)? => Kind::NoteMark,
            () => Kind::Text,
        };
        runs.push(Run { range: base + rest.start..base + end, text, kind });
        rest.start = end;
    }
    Ok(runs)
}

/// No attribute tells a footnote's mark from other text, but it is set small. A digit of full size
/// is over 0.4 times as wide as its line is high, and one in a mark under 0.33 times.
fn is_small(session: &mut Session, part: &Key, offset: i32) -> Result<bool> {
    let call =
        Call::on(part, TEXT, "GetRangeExtents").with(Arguments::Point(offset, offset + 1, PARENT));
    let (_, _, width, height): (i32, i32, i32, i32) =
        session.query_one(call)?.get().unwrap_or_default();
    Ok(width.saturating_mul(8) < height.saturating_mul(3))
}

/// The first part of the paragraph that `part` belongs to, and the runs of each part.
pub(super) fn read_parts(session: &mut Session, part: &Key) -> Result<(Key, Vec<Vec<Run>>)> {
    let mut part = part.clone();
    for _ in 0..MAX_PARTS {
        let Some(previous) = adjoining_part(session, &part, Way::Back)? else { break };
        part = previous;
    }
    let mut parts = vec![read_runs(session, &part, 0)?];
    while parts.len() < MAX_PARTS
        && let Some(next) = adjoining_part(session, &part, Way::Forward)?
    {
        let base = parts.iter().flatten().last().map_or(0, |run| run.range.end);
        parts.push(read_runs(session, &next, base)?);
        part = next;
    }
    // The caret may have scrolled the first part out of view, which ends its object.
    for _ in 1..parts.len() {
        part = neighbour(session, &part, Way::Back)?.ok_or_else(moved_error)?;
    }
    Ok((part, parts))
}

fn moved_error() -> Error {
    Error::new(Code::Mismatch, "the paragraph moved to another page before all of it was written")
        .with_hint("read the document, or undo")
}

/// The part in which `before` ends, and the offset at which that part starts. `before` is the start
/// of the paragraph's text. Each edit may move the page breaks, so this reads the parts again.
fn part_with_end(session: &mut Session, find: Finder, before: &[u16]) -> Result<(Key, i32)> {
    let (mut part, mut rest) = (find(session)?, before);
    for _ in 0..MAX_PARTS {
        let text = lowered(&text_of(session, &part)?);
        if text.starts_with(rest) {
            return Ok((part, to_i32(before.len() - rest.len())));
        }
        rest = rest.strip_prefix(&*text).ok_or_else(moved_error)?;
        part = neighbour(session, &part, Way::Forward)?.ok_or_else(moved_error)?;
    }
    Err(moved_error())
}

/// Turns `runs` into `text`. What lies before `start` is the label of a list item.
pub(super) fn write(
    session: &mut Session,
    runs: &[Run],
    start: i32,
    text: &str,
    find: Finder,
) -> Result<()> {
    let old: Vec<_> = runs.iter().flat_map(|run| lowered(&run.text)).collect();
    let up_to = |offset: i32| old.get(..offset as usize).ok_or_else(moved_error);
    let part_at = |session: &mut Session, offset: i32| part_with_end(session, find, up_to(offset)?);
    let insert = |session: &mut Session, before: &[u16], text: &str| {
        let (part, base) = part_with_end(session, find, before)?;
        let inserted = Arguments::Insertion(to_i32(before.len()) - base, text.to_owned());
        session.command(Call::on(&part, EDITABLE_TEXT, "InsertText").with(inserted)).map(drop)
    };
    // Later edits come first, so that the text before each is still the old one.
    for Edit { range: Range { start, mut end }, text } in
        edits(runs, start, text)?.into_iter().rev()
    {
        // This keeps the formatting of a text that is all replaced.
        if (start..end) == (0..to_i32(old.len()))
            && let (part, 0) = part_at(session, end)?
        {
            return set_text(session, &part, &text).map(drop);
        }
        // A text takes the formatting of what is before it, so it goes in before the old one is deleted.
        // A new paragraph would change the offsets, so that comes last.
        let (line, paragraphs) = text.split_at(text.find('\r').unwrap_or(text.len()));
        let old_end = end;
        if !line.is_empty() {
            insert(session, up_to(end)?, line)?;
        }
        while start < end {
            let (part, base) = part_at(session, end)?;
            let deleted = Arguments::Pair(start.max(base) - base, end - base);
            _ = session.command(Call::on(&part, EDITABLE_TEXT, "DeleteText").with(deleted))?;
            end = start.max(base);
        }
        if !paragraphs.is_empty() {
            // While changes are recorded, what was deleted is still there.
            let kept = [up_to(old_end)?, &lowered(line)].concat();
            let is_kept = part_with_end(session, find, &kept).is_ok();
            let before = if is_kept { kept } else { [up_to(start)?, &lowered(line)].concat() };
            insert(session, &before, paragraphs)?;
        }
    }
    Ok(())
}
