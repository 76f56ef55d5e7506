//! Reads the text of a page of fixed layout, with the positions that tell its tables from its prose.

use std::ops::Range;
use std::sync::Arc;

use a11y_core::Result;
use foldhash::HashMap;

use crate::model::page_layout::blocks::{Block, arrange};
use crate::model::page_layout::fragment::Fragment;
use crate::protocol::call::{Arguments, Call, get_text, to_i32};
use crate::protocol::constants::{COMPONENT, TEXT, WINDOW};
use crate::protocol::key::Key;
use crate::session::context::Session;

const MAX_CACHED_PAGES: usize = 5000;

struct Layout {
    /// The text that it was found for, and how wide the page was shown.
    source: (String, i32),
    blocks: Arc<[Block]>,
}

#[derive(Default)]
struct Layouts(HashMap<Key, Layout>);

fn lines_of(text: &str) -> Vec<Fragment> {
    let mut start = 0;
    let lines = text.split('\n').map(|line| {
        let range = start..start + line.chars().count();
        start = range.end + 1;
        Fragment::unmeasured(line.to_owned(), range)
    });
    lines.filter(|line| !line.text.trim().is_empty()).collect()
}

/// Spaces are left out, because one is as wide as the gap that it stands for.
fn characters_of(line: &Fragment) -> Vec<Fragment> {
    let all = line.range.clone().zip(line.text.chars());
    all.filter(|(_, character)| !character.is_whitespace())
        .map(|(offset, character)| Fragment::unmeasured(character.to_string(), offset..offset + 1))
        .collect()
}

/// Window coordinates save the app a call to the X server for each character. `left` is the edge of
/// the page, which is taken off so that the columns of two pages can be compared.
fn measure<'f>(
    session: &mut Session,
    page: &Key,
    left: i32,
    fragments: impl Iterator<Item = &'f mut Fragment>,
) -> Result<()> {
    let fragments: Vec<_> = fragments.collect();
    let replies = session.query_each(&fragments, |fragment| {
        let Range { start, end } = fragment.range;
        let range = Arguments::Point(to_i32(start), to_i32(end), WINDOW);
        Call::on(page, TEXT, "GetRangeExtents").with(range)
    })?;
    for (fragment, reply) in fragments.into_iter().zip(replies) {
        if let Some((x, y, width @ 1.., height @ 1..)) = reply.get::<(i32, i32, i32, i32)>() {
            let x = x.saturating_sub(left);
            (fragment.x, fragment.y) = (x..x.saturating_add(width), y..y.saturating_add(height));
        }
    }
    Ok(())
}

/// Poppler runs the cells of a table together, with no space and even across rows, so only the
/// position of each character tells them apart. That work is saved for a line that is plainly prose.
fn is_prose(line: &Fragment, usual_height: usize) -> bool {
    const MIN_WORDS: usize = 8;
    let (length, height) = (line.range.len(), line.y.len());
    line.text.split(' ').count() >= MIN_WORDS
        && line.text.matches(char::is_numeric).count() * 8 < length
        && height * 2 < usual_height * 3
        && line.x.len() * 100 < height * length * 55
}

pub(crate) fn read_page(session: &mut Session, page: &Key) -> Result<Arc<[Block]>> {
    let extents = Call::on(page, COMPONENT, "GetExtents").with(Arguments::Unsigned(WINDOW));
    let [text, extents] = session.query([get_text(page, 0, -1), extents])?;
    let (left, _, width, _) = extents.get::<(i32, i32, i32, i32)>().unwrap_or_default();
    let source = (text.get::<String>().unwrap_or_default(), width);
    if let Some(known) = session.app.caches.get::<Layouts>().0.get(page)
        && known.source == source
    {
        return Ok(known.blocks.clone());
    }
    let mut lines = lines_of(&source.0);
    measure(session, page, left, lines.iter_mut())?;
    let mut heights: Vec<_> = lines.iter().map(|line| line.y.len()).collect();
    heights.sort_unstable();
    let usual_height = heights.get(heights.len() / 2).copied().unwrap_or(0);
    let parts_of = |line: &Fragment| match is_prose(line, usual_height) {
        true => vec![line.clone()],
        false => characters_of(line),
    };
    let mut parts: Vec<_> = lines.iter().map(parts_of).collect();
    measure(session, page, left, parts.iter_mut().flatten().filter(|part| part.y.is_empty()))?;
    let mut fragments: Vec<Fragment> = Vec::new();
    for (index, part) in parts.into_iter().flat_map(|line| line.into_iter().enumerate()) {
        match fragments.last_mut().filter(|last| index > 0 && last.is_continued_by(&part)) {
            Some(last) => {
                last.append(if last.range.end < part.range.start { " " } else { "" }, &part)
            }
            None => fragments.push(part),
        }
    }
    let lines: Vec<_> = lines.into_iter().map(|line| line.range).collect();
    let blocks: Arc<[Block]> = arrange(&fragments, &lines).into();
    let layouts = &mut session.app.caches.get::<Layouts>().0;
    if layouts.len() >= MAX_CACHED_PAGES {
        layouts.clear();
    }
    layouts.insert(page.clone(), Layout { source, blocks: blocks.clone() });
    Ok(blocks)
}
