//! Recognises the tables and lists that build only the rows near their view, and do not say so.

use a11y_core::{InWindow, Rect, Result, Role, States, Unread};

use crate::session::context::Walk;

/// A list that leaves rows out still builds enough to fill its view.
const MIN_BUILT_ROWS: usize = 6;
/// Room for fewer rows than this may be a list's padding.
const MIN_MISSING_ROWS: i32 = 3;
/// How many views high the rows are that such a list may build on each side of its view.
const MAX_SPARE_VIEWS: i32 = 3;
/// By how many pixels rows may overlap what is next to them, as they share a border.
const MAX_BORDER: i32 = 2;

/// A table or list that gives no count of its rows.
pub(super) struct Uncounted {
    pub(super) index: usize,
    /// Its last row of headings.
    pub(super) header: Option<usize>,
    /// Those below its headings, in the page's order.
    pub(super) rows: Vec<usize>,
    /// Whether it is a table whose rows are in a part that the browser may leave out of the tree. How
    /// much room that part has is then unknown.
    pub(super) may_hide_body: bool,
}

impl Uncounted {
    /// Its first and last row. A blank row at either end may only stand in for those left out.
    fn ends(&self, walk: &Walk) -> Option<[usize; 2]> {
        let has_content = |&row: &usize| {
            let is_filled = |&cell: &usize| {
                !walk.nodes[cell].element.name.is_empty() || !walk.nodes[cell].children.is_empty()
            };
            walk.nodes[row].element.role != Role::Row
                || walk.nodes[row].children.iter().any(is_filled)
        };
        let mut rows = self.rows.iter().copied().filter(has_content);
        let ends = [rows.next()?, rows.next_back()?];
        let reaches_out = ends.iter().any(|&row| walk.nodes[row].element.is(States::OFFSCREEN));
        let is_table = walk.nodes[self.index].element.role == Role::Table;
        (self.rows.len() >= MIN_BUILT_ROWS && (reaches_out || is_table)).then_some(ends)
    }

    /// The siblings above and below these rows that are no rows, such as a heading or a footer.
    fn neighbours(&self, walk: &Walk, [first, last]: [usize; 2]) -> [Option<usize>; 2] {
        let siblings = |row| walk.parent(row).into_iter().flat_map(|holder| &holder.children);
        let is_other = |sibling: &&usize| !self.rows.contains(sibling);
        [
            siblings(first).rev().skip_while(|&&node| node != first).find(is_other).copied(),
            siblings(last).skip_while(|&&node| node != last).find(is_other).copied(),
        ]
    }

    /// Whether rows may be missing above those that are built, and whether below.
    fn missing(&self, walk: &Walk, ends: [usize; 2]) -> Option<(bool, bool)> {
        let bounds = |index: usize| walk.nodes[index].element.bounds;
        let holders = [walk.nodes[ends[0]].parent?, walk.nodes[ends[1]].parent?];
        let (view, first, last) = (bounds(self.index)?, bounds(ends[0])?, bounds(ends[1])?);
        let (built, height) = (first.union(last), first.height.max(last.height));
        // Items that are set in columns or side by side leave room that means nothing.
        if first.x != last.x || height <= 0 {
            return None;
        }
        let (upper, lower) = (bounds(holders[0])?, bounds(holders[1])?);
        let [above, below] = self.neighbours(walk, ends).map(|node| node.and_then(bounds));
        let top = above.map_or(upper.y, |above| above.bottom().max(upper.y));
        let bottom = below.map_or(lower.bottom(), |below| below.y.min(lower.bottom()));
        // Room that is in view is only empty.
        let is_room = |gap: i32, row: usize, is_clipped: bool| match is_clipped {
            true => gap >= height,
            false => {
                gap >= MIN_MISSING_ROWS * height && walk.nodes[row].element.is(States::OFFSCREEN)
            }
        };
        if self.may_hide_body && may_be_window(upper.union(lower), built) {
            let start = self.header.and_then(bounds).map_or(upper.y, Rect::bottom).max(upper.y);
            return Some((built.y < start - MAX_BORDER, true));
        }
        Some((
            is_room(built.y - top, ends[0], upper.y < view.y),
            is_room(bottom - built.bottom(), ends[1], lower.bottom() > view.bottom()),
        ))
    }
}

/// Whether the rows scroll inside `view`, and reach no further past it than spare ones would.
fn may_be_window(view: Rect<InWindow>, built: Rect<InWindow>) -> bool {
    let reach = (view.y - built.y).max(built.bottom() - view.bottom());
    reach > MAX_BORDER && reach <= MAX_SPARE_VIEWS * view.height
}

/// Marks the lists that keep room for rows which they have not built. Their rows keep their numbers
/// only while none is missing above them.
pub(super) fn mark_unbuilt_rows(walk: &mut Walk, lists: &[Uncounted]) -> Result<()> {
    let lists: Vec<_> = lists.iter().filter_map(|list| Some((list, list.ends(walk)?))).collect();
    let parts = lists.iter().flat_map(|&(list, ends)| {
        let holders = ends.map(|row| walk.nodes[row].parent);
        let others = holders.into_iter().chain(list.neighbours(walk, ends)).flatten();
        others.chain(list.header).chain(ends).chain([list.index])
    });
    walk.measure(parts.collect::<Vec<_>>())?;
    for (list, ends) in lists {
        let Some((above, below)) = list.missing(walk, ends) else { continue };
        if above || below {
            walk.nodes[list.index].element.unread = Some(Unread::OutOfView);
        }
        if below && !above {
            for (position, &row) in list.rows.iter().enumerate() {
                walk.nodes[row].element.position = Some(position);
            }
        }
    }
    Ok(())
}
