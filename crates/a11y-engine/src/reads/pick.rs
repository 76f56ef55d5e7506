//! The element at a point, with a selector for it: `find` with `at`, and `pick`.

use std::time::Duration;

use a11y_core::backend::PickEvent;
use a11y_core::outline::Style;
use a11y_core::selector::stable_selector;
use a11y_core::{Code, Error, Fields, InWindow, NodeId, OnScreen, Point, Rect, Result, States};

use crate::command::target::TargetSpec;
use crate::query::geometry::{hit_test, position_of};
use crate::query::locate::main_window;
use crate::query::retry::Search;
use crate::recording::target::record_window;
use crate::report::read::PickReport;
use crate::screen::placement::fit_window;
use crate::screen::stack::WindowStack;
use crate::snapshot::errors::window_denied;
use crate::snapshot::labels::{info_of, label_of, styled_line_of};
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::snapshot_scope;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{MAX_WAIT, SLOWEST_RETRY, TARGET_TIMEOUT};

pub(crate) fn find_at(
    reader: &Reader,
    spec: &TargetSpec,
    point: Point<InWindow>,
) -> Result<PickReport> {
    let timeout = reader.call.target_timeout();
    let reader = &reader.allowing(timeout)?;
    let (mut snapshot, window) = Search::new(spec, timeout)
        .run(reader, |snapshot| Ok(main_window(reader, snapshot)?.index()))?;
    let id = element_at(reader, &mut snapshot, window, point)?;
    describe(reader, &mut snapshot, id)
}

/// Follows the person's pointer until they click.
pub(crate) fn pick(reader: &Reader) -> Result<PickReport> {
    let call = &reader.call.stoppable(MAX_WAIT);
    call.require_enabled()?;
    call.require_unlocked()?;
    let (mut picker, until) =
        (call.backends.input.picker(&call.within(TARGET_TIMEOUT))?, call.within(MAX_WAIT));
    loop {
        until.check().map_err(|error| call.explain_stop(error))?;
        let event = picker.next_event(&until.within(SLOWEST_RETRY))?;
        // A frozen app must not keep the pointer grabbed for long.
        let reader = &reader.allowing(Duration::ZERO)?;
        match event {
            None => {}
            Some(PickEvent::Moved(point)) => picker.highlight(area_at(reader, point).ok())?,
            Some(PickEvent::Clicked(point)) => {
                drop(picker);
                let (mut snapshot, id) = element_on_screen(reader, point)?;
                return describe(reader, &mut snapshot, id);
            }
            Some(PickEvent::Dismissed) => {
                return Err(Error::new(Code::NotFound, "nothing was picked")
                    .with_hint("click an element with the main button"));
            }
        }
    }
}

fn area_at(reader: &Reader, point: Point<OnScreen>) -> Result<Rect<OnScreen>> {
    let (mut snapshot, id) = element_on_screen(reader, point)?;
    Ok(position_of(reader, &mut snapshot, id)?.on_screen())
}

fn element_on_screen(reader: &Reader, point: Point<OnScreen>) -> Result<(Snapshot, NodeId)> {
    let (call, desktop) = (&reader.call, DesktopState::read(reader)?);
    let stack = WindowStack::of(call.backends, desktop.natives.clone()?, &call.deadline)?;
    let missing = |what: String| {
        Error::new(Code::NotFound, what).with_hint("point at an element of an app that has a tree")
    };
    let native = stack
        .top_at(point, |window| !window.tooltip)
        .ok_or_else(|| missing("no window is there".to_owned()))?;
    let app = desktop
        .apps
        .iter()
        .find(|app| Some(app.pid) == native.pid)
        .ok_or_else(|| missing("no app has the window that is there".to_owned()))?;
    if desktop.is_denied(native) {
        return Err(window_denied(app));
    }
    let mut snapshot = snapshot_scope(reader, &Scope::whole_app(app), &desktop)?;
    let root = snapshot.roots().find(|root| root.window().native_id() == Some(native.id));
    let root = root.ok_or_else(|| missing(format!("the app does not describe {native}")))?.index();
    snapshot.load(call, [root], Fields::BOUNDS)?;
    let placement = fit_window(&snapshot.node(root), native)
        .ok_or_else(|| missing(format!("the app does not say where {native} is")))?;
    let id = element_at(reader, &mut snapshot, root, placement.inverse().point(point))?;
    Ok((snapshot, id))
}

fn element_at(
    reader: &Reader,
    snapshot: &mut Snapshot,
    window: NodeId,
    point: Point<InWindow>,
) -> Result<NodeId> {
    let (call, label) = (&reader.call, label_of(reader, snapshot.node(window)));
    snapshot.load(call, [window], Fields::BOUNDS)?;
    let root = snapshot.node(window);
    if root.window().is_denied() {
        return Err(window_denied(snapshot.app()));
    }
    if !root.window().has_tree() {
        return Err(Error::new(Code::Unsupported, format!("{label} has no tree"))
            .with_hint("use ocr, or a screenshot"));
    }
    if let Some(bounds) = root.bounds.filter(|bounds| !bounds.contains(point)) {
        return Err(Error::invalid(format!(
            "{},{} is outside {label}, which is at={bounds}",
            point.x, point.y
        )));
    }
    // Some toolkits name only a container, such as a table or a list of tabs, so the bounds in it decide.
    let outer = hit_test(call, root, point)?.unwrap_or(root);
    let inside: Vec<_> = outer
        .descendants()
        .filter(|node| !node.is(States::OFFSCREEN))
        .map(|node| node.index())
        .collect();
    let outer = outer.index();
    snapshot.load(call, inside.iter().copied(), Fields::BOUNDS)?;
    let area = |id: NodeId| {
        let bounds = snapshot.node(id).bounds.filter(|bounds| bounds.contains(point))?;
        Some((i64::from(bounds.width) * i64::from(bounds.height), std::cmp::Reverse(id)))
    };
    Ok(inside.into_iter().filter_map(area).min().map_or(outer, |(_, id)| id.0))
}

fn describe(reader: &Reader, snapshot: &mut Snapshot, id: NodeId) -> Result<PickReport> {
    let call = &reader.call;
    snapshot.load(call, [id], Fields::VALUE | Fields::BOUNDS)?;
    let node = snapshot.node(id);
    let window = record_window(call, snapshot, Some(node.root())).window;
    let (line, element) = (
        styled_line_of(reader, node, Style { bounds: true, ..Style::default() }),
        info_of(reader, node),
    );
    let selector = stable_selector(id, &mut snapshot.view, call).ok_or_else(|| {
        Error::new(Code::Ambiguous, format!("no selector sets {line} apart"))
            .with_hint("use its ref")
    })?;
    Ok(PickReport { line, element, selector, window })
}
