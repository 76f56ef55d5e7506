//! Lists an app's top-level windows and reads their positions.

use a11y_core::backend::FetchOptions;
use a11y_core::{Element, Fields, Point, Result, States};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::batch::Batch;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, ROOT, SCREEN, WINDOW};
use crate::protocol::reply::parse_bounds;
use crate::read::unlisted::embedded_windows;
use crate::session::context::{Session, Walk};

const MAX_WINDOWS: usize = 500;

pub(crate) fn list(session: &mut Session) -> Result<Vec<Element>> {
    let quirks = session.quirks;
    session.use_short_timeout();
    let mut keys = session.query_one(Call::new(ROOT, ACCESSIBLE, "GetChildren"))?.keys();
    keys.extend(quirks.unlisted_windows(session)?);
    keys.extend(embedded_windows(session)?);
    let options = FetchOptions::default();
    let mut walk = Walk::new(session, &options);
    let level: Vec<_> =
        keys.into_iter().take(MAX_WINDOWS).filter_map(|key| walk.add(key, None)).collect();
    walk.fill_from_bulk_or_query(&level)?;
    quirks.measure_windows(&mut walk)?;
    let shown = |node: &Node| {
        // The menus of an embedded process count as the app's windows, but its other windows do
        // not.
        let belongs_to_app =
            !node.is_foreign() || matches!(node.native_role(), Native::Window | Native::Menu);
        belongs_to_app && !node.dropped && (node.has(State::Visible) || node.has(State::Showing))
    };
    let finish = |mut node: Node| {
        node.translate(None);
        node.element.loaded |= Fields::BOUNDS;
        node.element.states.set(States::FOCUSED, node.states.has(State::Active));
        node.element
    };
    Ok(walk.nodes.into_iter().filter(shown).map(finish).collect())
}

pub(crate) fn measure(walk: &mut Walk) -> Result<()> {
    measure_in(walk, &[SCREEN, WINDOW])
}

/// Reads each window's extents in the given coordinate types, screen coordinates first.
pub(crate) fn measure_in(walk: &mut Walk, kinds: &[u32]) -> Result<()> {
    let mut batch = Batch::<Node>::new();
    for (index, window) in walk.nodes.iter().enumerate() {
        let extents = Call::on(window.key(), COMPONENT, "GetExtents");
        if kinds.contains(&SCREEN) {
            batch.add(index, extents.clone().with(Arguments::Unsigned(SCREEN)), |node, reply| {
                let on_screen = parse_bounds(&node.element, reply);
                node.element.origin = on_screen.map(|corner| Point::new(corner.x, corner.y));
                node.element.bounds = parse_bounds(&node.element, reply);
            });
        }
        if kinds.contains(&WINDOW) {
            batch.add(index, extents.with(Arguments::Unsigned(WINDOW)), |node, reply| {
                // A window that includes the window manager's border starts above and left of 0,0.
                let corner = node.element.origin.take();
                node.element.bounds = parse_bounds(&node.element, reply);
                let inside = corner.zip(node.element.bounds);
                node.element.origin = inside
                    .map(|(screen, window)| Point::new(screen.x - window.x, screen.y - window.y));
            });
        }
    }
    walk.session.run_batch(batch, &mut walk.nodes)
}
