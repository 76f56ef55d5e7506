//! GTK lists children in the order that they were added, or its reverse. This is reading order.

use a11y_core::{InWindow, Rect, Role, States};

use crate::walk::Walk;

/// The containers whose order means nothing, and that hold more than one shown child.
pub(crate) fn containers(walk: &Walk) -> Vec<usize> {
    let is_layout = |&at: &usize| {
        matches!(walk.nodes[at].element.role, Role::Generic | Role::Window | Role::Dialog)
    };
    (0..walk.nodes.len()).filter(is_layout).filter(|&at| shown(walk, at).count() > 1).collect()
}

pub(crate) fn shown<'a>(walk: &'a Walk, at: usize) -> impl Iterator<Item = usize> + 'a {
    let children = walk.nodes[at].children.iter().copied();
    children.filter(|&child| !walk.nodes[child].element.is(States::HIDDEN))
}

/// Sorts the children of `containers`, whose bounds must have been read.
pub(crate) fn sort(walk: &mut Walk, containers: &[usize]) {
    for &at in containers {
        let place = |child: usize| Some((walk.nodes[child].element.bounds?, child));
        let mut placed: Vec<_> = shown(walk, at).filter_map(place).collect();
        if placed.len() < shown(walk, at).count() {
            // What is scrolled away has no position in GTK 3, so the rest must show which way they run.
            if placed.first().zip(placed.last()).is_some_and(|(first, last)| first.0.y > last.0.y) {
                walk.nodes[at].children.reverse();
            }
            continue;
        }
        sort_for_reading(&mut placed);
        let mut children = std::mem::take(&mut walk.nodes[at].children);
        children.retain(|&child| walk.nodes[child].element.is(States::HIDDEN));
        walk.nodes[at].children =
            placed.into_iter().map(|(_, child)| child).chain(children).collect();
    }
}

fn sort_for_reading(placed: &mut [(Rect<InWindow>, usize)]) {
    placed.sort_by_key(|(bounds, _)| bounds.x);
    if placed.windows(2).all(|pair| pair[0].0.right() <= pair[1].0.x) {
        return;
    }
    placed.sort_by_key(|(bounds, _)| bounds.y);
    let mut rest = placed;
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
