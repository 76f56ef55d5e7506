//! Matches each pane to its window in the window server.
//!
//! Only a private call provides that link, and only for windows. The rest are matched by frame, by
//! title and by earlier matches.

use crate::host::Surface;
use crate::panes::Pane;
use crate::translate::is_file_panel;

pub(crate) fn pair_with_surfaces(
    panes: &mut [Pane],
    earlier: &[Pane],
    mut unpaired: Vec<&Surface>,
    pid: u32,
) {
    // Visible surfaces and the app's own are preferred. A file panel may have one surface from its
    // app and one from the service, and a window's hidden tabs have the same frame as the window.
    unpaired.sort_by_key(|surface| (!surface.is_shown, surface.pid != pid));
    let same_frame = |pane: &Pane, surface: &Surface| pane.node.frame() == Some(surface.bounds);
    let same_visibility = |pane: &Pane, surface: &Surface| {
        surface.is_shown != (pane.node.is("AXMinimized") || pane.is_on_other_space)
    };
    let same_title = |pane: &Pane, surface: &Surface| {
        !surface.title.is_empty() && pane.node.text("AXTitle") == surface.title
    };
    let was_paired = |pane: &Pane, surface: &Surface| {
        earlier.iter().any(|old| old.node.ax == pane.node.ax && old.surface == Some(surface.id))
    };
    // A file panel's id is that of the app's own surface, which may not be the one that shows.
    let same_id = |pane: &Pane, surface: &Surface| {
        pane.window_id == Some(surface.id) && !is_file_panel(&pane.node)
    };
    type Criterion<'a> = &'a dyn Fn(&Pane, &Surface) -> bool;
    // Both lists are ordered from front to back, which breaks ties.
    let rounds: [&[Criterion]; 6] = [
        &[&same_id],
        &[&was_paired, &same_frame, &same_visibility],
        &[&same_frame, &same_title, &same_visibility],
        &[&same_frame, &same_visibility],
        &[&was_paired],
        &[&same_frame],
    ];
    for criteria in rounds {
        for pane in panes.iter_mut().filter(|pane| pane.surface.is_none()) {
            let found = unpaired.iter().position(|surface| {
                // A window that is closing is not listed either, and its surface still shows.
                !(pane.is_on_other_space && surface.is_shown)
                    && criteria.iter().all(|criterion| criterion(pane, surface))
            });
            pane.surface = found.map(|index| unpaired.remove(index).id);
        }
    }
}
