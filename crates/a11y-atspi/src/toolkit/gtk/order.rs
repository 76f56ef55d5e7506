//! Sorts children into reading order. GTK lists them in the order in which they were added, or in
//! the reverse of that.

use a11y_core::{InWindow, Rect, Role, States};

use crate::session::context::Walk;

/// The layout containers that have more than one shown child. Their listed order is meaningless.
pub(crate) fn containers(walk: &Walk) -> Vec<usize> {
    let is_layout = |&index: &usize| {
        matches!(walk.nodes[index].element.role, Role::Generic | Role::Window | Role::Dialog)
    };
    (0..walk.nodes.len())
        .filter(is_layout)
        .filter(|&index| shown_children(walk, index).count() > 1)
        .collect()
}

pub(crate) fn shown_children<'a>(walk: &'a Walk, index: usize) -> impl Iterator<Item = usize> + 'a {
    let children = walk.nodes[index].children.iter().copied();
    children.filter(|&child| !walk.nodes[child].element.is(States::HIDDEN))
}

/// Sorts the children of `containers`, whose bounds must have been read.
pub(crate) fn sort(walk: &mut Walk, containers: &[usize]) {
    for &index in containers {
        let place = |child: usize| Some((walk.nodes[child].element.bounds?, child));
        let mut positioned: Vec<_> = shown_children(walk, index).filter_map(place).collect();
        if positioned.len() < shown_children(walk, index).count() {
            // In GTK 3 a child that is scrolled out of view has no position, so the direction is
            // inferred from the other children.
            if positioned
                .first()
                .zip(positioned.last())
                .is_some_and(|(first, last)| first.0.y > last.0.y)
            {
                walk.nodes[index].children.reverse();
            }
            continue;
        }
        sort_for_reading(&mut positioned);
        let mut children = std::mem::take(&mut walk.nodes[index].children);
        children.retain(|&child| walk.nodes[child].element.is(States::HIDDEN));
        walk.nodes[index].children =
            positioned.into_iter().map(|(_, child)| child).chain(children).collect();
    }
}

fn sort_for_reading(positioned: &mut [(Rect<InWindow>, usize)]) {
    positioned.sort_by_key(|(bounds, _)| bounds.x);
    if positioned.windows(2).all(|pair| pair[0].0.right() <= pair[1].0.x) {
        return;
    }
    positioned.sort_by_key(|(bounds, _)| bounds.y);
    let mut rest = positioned;
    while let Some((first, _)) = rest.first() {
        let mut bottom = first.bottom();
        let on_line = rest.iter().take_while(|(bounds, _)| {
            bottom = bottom.min(bounds.bottom());
            bounds.y < bottom
        });
        let (line, below) = {
            let count = on_line.count().max(1);
            rest.split_at_mut(count)
        };
        line.sort_by_key(|(bounds, _)| bounds.x);
        rest = below;
    }
}
