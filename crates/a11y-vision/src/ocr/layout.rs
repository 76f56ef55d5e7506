//! Groups blobs into words, and words into runs. Each run is read as one label.

use a11y_core::{Deadline, Pixels, Result};

use super::Area;
use super::ink::stands_out;
use super::monospace::is_single_space;
use super::run::{MIN_TEXT_HEIGHT, Run};
use crate::compare::distance;

/// The contrast of the faintest line that counts as a divider between two cells.
const MIN_DIVIDER_CONTRAST: u8 = 12;

pub(super) fn runs(blobs: Vec<Area>, picture: &Pixels, deadline: &Deadline) -> Result<Vec<Run>> {
    let undivided = |a: &Run, b: &Run| !is_divided(a.area, b.area, picture);
    let mut runs = blobs.into_iter().filter_map(|blob| Run::new(vec![blob])).collect();
    runs = merge(runs, deadline, |a, b| in_one_word(a, b) && undivided(a, b))?;
    runs = merge(runs, deadline, |a, b| in_one_label(a, b) && undivided(a, b))?;
    runs.retain(|run| !run.is_vertical_bars());
    // Each round reaches one dot further along an ellipsis.
    for _ in 0..3 {
        runs = attach_marks(runs, picture, deadline)?;
    }
    // Punctuation has bridged some gaps, and each run's size is better known.
    runs = merge(runs, deadline, |a, b| in_one_label(a, b) && undivided(a, b))?;
    // A one-letter word reveals no monospace grid until it has joined a neighbour, so merge twice.
    for _ in 0..2 {
        runs = merge(runs, deadline, |a, b| in_one_monospaced_line(a, b) && undivided(a, b))?;
    }
    runs.retain(|run| run.could_be_text() && stands_out(run.area, picture));
    Ok(runs)
}

fn gap(a: Area, b: Area) -> i32 {
    a.x.max(b.x) - a.right().min(b.right())
}

fn shared_rows(a: Area, b: Area) -> i32 {
    a.bottom().min(b.bottom()) - a.y.max(b.y)
}

/// Whether two areas have similar heights and lie on the same line.
fn are_aligned(a: Area, b: Area) -> bool {
    let (short, tall) = (a.height.min(b.height), a.height.max(b.height));
    short >= MIN_TEXT_HEIGHT && short * 2 >= tall && shared_rows(a, b) * 3 >= short * 2
}

fn in_one_word(a: &Run, b: &Run) -> bool {
    are_aligned(a.area, b.area) && gap(a.area, b.area) * 4 <= a.area.height.min(b.area.height)
}

fn in_one_label(a: &Run, b: &Run) -> bool {
    // An icon is centred on its label, so it sticks out both above and below.
    let is_icon_of = |icon: &Run, text: &Run| {
        icon.could_be_icon()
            && icon.area.y < text.area.y
            && (icon.area.bottom() - text.baseline) * 12 > text.size()
    };
    let size = a.size().max(b.size()).min(a.size().min(b.size()) * 3 / 2);
    (are_aligned(a.area, b.area) || are_aligned(a.body(), b.body()))
        && gap(a.area, b.area) * 10 <= size * 9
        && !is_icon_of(a, b)
        && !is_icon_of(b, a)
        && !(a.could_be_icon() && b.could_be_icon())
}

fn in_one_monospaced_line(left: &Run, right: &Run) -> bool {
    let size = left.size().max(right.size());
    (left.baseline - right.baseline).abs() * 3 <= size
        && are_aligned(left.body(), right.body())
        && is_single_space(&left.blobs, &right.blobs, size)
}

/// Whether a vertical line runs between the two areas and extends past their tops and bottoms, as
/// between table cells.
fn is_divided(a: Area, b: Area, picture: &Pixels) -> bool {
    let both = a.union(b);
    let rows = (both.y - 2).max(0) as usize..(both.bottom() as usize + 2).min(picture.height());
    (a.right().min(b.right()) as usize + 1..a.x.max(b.x) as usize).any(|x| {
        let has_no_edge = |row: &[_]| distance(row[x - 1], row[x]) < MIN_DIVIDER_CONTRAST;
        // The line has no edge where another line crosses it, so allow two such rows.
        rows.clone().filter(|&y| has_no_edge(picture.row(y))).nth(2).is_none()
    })
}

/// Visits the pairs of runs that are near each other. `runs` is sorted from left to right.
fn for_each_near_pair(
    runs: &[Run],
    deadline: &Deadline,
    mut visit: impl FnMut(usize, usize),
) -> Result<()> {
    for (first, Run { area, .. }) in runs.iter().enumerate() {
        deadline.check()?;
        let reach = area.right() + 2 * area.height.max(MIN_TEXT_HEIGHT);
        let later = runs.iter().enumerate().skip(first + 1);
        for (second, other) in later.take_while(|(_, other)| other.area.x <= reach) {
            if -shared_rows(*area, other.area) <= area.height.max(other.area.height) {
                visit(first, second);
            }
        }
    }
    Ok(())
}

/// Finds the representative of a set in a union-find forest.
fn find_root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

fn collect_groups(runs: Vec<Run>, mut parents: Vec<usize>) -> Vec<Run> {
    let mut groups = vec![Vec::new(); runs.len()];
    for (index, run) in runs.into_iter().enumerate() {
        groups[find_root(&mut parents, index)].extend(run.blobs);
    }
    groups.into_iter().filter_map(Run::new).collect()
}

fn merge(
    mut runs: Vec<Run>,
    deadline: &Deadline,
    belong_together: impl Fn(&Run, &Run) -> bool,
) -> Result<Vec<Run>> {
    runs.sort_by_key(|run| run.area.x);
    let mut parents: Vec<_> = (0..runs.len()).collect();
    for_each_near_pair(&runs, deadline, |a, b| {
        if belong_together(&runs[a], &runs[b]) {
            let (a, b) = (find_root(&mut parents, a), find_root(&mut parents, b));
            parents[b] = a;
        }
    })?;
    Ok(collect_groups(runs, parents))
}

/// Attaches each dot, accent, dash and hole of a letter to the nearest taller run.
fn attach_marks(mut runs: Vec<Run>, picture: &Pixels, deadline: &Deadline) -> Result<Vec<Run>> {
    runs.sort_by_key(|run| run.area.x);
    let mut parents: Vec<_> = (0..runs.len()).collect();
    let mut nearest = vec![i32::MAX; runs.len()];
    for_each_near_pair(&runs, deadline, |a, b| {
        let (mark, text) = if runs[a].area.height < runs[b].area.height { (a, b) } else { (b, a) };
        if let Some(distance) = distance_as_mark(runs[mark].area, &runs[text])
            && distance < nearest[mark]
            && !runs[mark].is_word_beside(&runs[text])
            && !is_divided(runs[a].area, runs[b].area, picture)
        {
            (parents[mark], nearest[mark]) = (text, distance);
        }
    })?;
    Ok(collect_groups(runs, parents))
}

fn distance_as_mark(mark: Area, text: &Run) -> Option<i32> {
    let (area, size) = (text.area, text.size());
    let (horizontal_gap, vertical_gap) =
        (gap(mark, area).max(0), (-shared_rows(mark, area)).max(0));
    let is_small = mark.height * 5 < area.height * 3 && mark.width * 2 <= size * 3;
    let is_near = horizontal_gap * 10 <= size * 8 && vertical_gap * 3 <= size;
    // A mark above the text may be a dot or an accent. A mark below it can only be an underscore.
    let is_placed = if mark.y >= area.bottom() {
        mark.height * 4 <= size && mark.width * 2 >= size && horizontal_gap * 3 <= size
    } else {
        mark.bottom() > area.y || (horizontal_gap == 0 && mark.height * 5 <= size * 2)
    };
    (area.height >= MIN_TEXT_HEIGHT && is_small && is_near && is_placed)
        .then_some(horizontal_gap + 4 * vertical_gap)
}
