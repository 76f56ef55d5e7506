//! `window`.

use a11y_core::backend::{NativeWindow, WindowRequest};
use a11y_core::{Code, Error, InWindow, OnScreen, Rect, Result};

use crate::actions::plan::Plan;
use crate::command::action::{Side, WindowAction};
use crate::input::foreground::{Raise, bring_forward};
use crate::input::natives::{current_window, window_count};
use crate::input::operation::Operation;
use crate::policy::intent::PolicyScope;
use crate::query::geometry::native_window_of;
use crate::query::locate::{main_window, require_usable};
use crate::report::action::{FirstStep, Performed, Via};
use crate::report::label::WindowState;
use crate::report::note::ValueDoubt;
use crate::runtime::call::Call;
use crate::snapshot::errors::name_app_in;
use crate::timing::RESIZE_STABLE_TIME;
use crate::verify::postcondition::Postcondition;

const MAX_COORDINATE: i32 = 32_000;
/// A terminal's size is in whole characters, so it falls a little short of its half of the display.
const SNAP_TOLERANCE: i32 = 24;
/// An app that counts in larger units can lose this much in rounding.
const ROUNDING_TOLERANCE: u32 = 2;

pub(crate) fn plan_window(action: WindowAction) -> Result<Plan<'static>> {
    if let WindowAction::Place([x, y, width, height]) = action {
        let are_from = |numbers: [Option<i32>; 2], min| {
            numbers.into_iter().flatten().all(|number| (min..=MAX_COORDINATE).contains(&number))
        };
        if !are_from([x, y], -MAX_COORDINATE) || !are_from([width, height], 1) {
            let max = MAX_COORDINATE;
            return Err(Error::invalid(format!(
                "x and y must be within {max} of 0, and width and height from 1 to {max}"
            )));
        }
    }
    let plan =
        Plan::new(move |op| control_window(op, action)).choosing(move |reader, snapshot, _| {
            let window =
                snapshot.named_window().map_or_else(|| main_window(reader, snapshot), Ok)?;
            if matches!(action, WindowAction::Close | WindowAction::Focus) {
                require_usable(reader, window)
            } else {
                Ok(window.index())
            }
        });
    Ok(plan.in_scope(if action == WindowAction::Close {
        PolicyScope::Closing
    } else {
        PolicyScope::Placing
    }))
}

fn control_window(op: &mut Operation, action: WindowAction) -> Result<Postcondition> {
    let window = &mut native_window_of(&op.reader, op.node())?;
    let was_minimized = window.minimized;
    let must_show =
        was_minimized && !matches!(action, WindowAction::Minimize | WindowAction::Close);
    if must_show || (action == WindowAction::Focus && !window.focused) {
        bring_forward(op, Raise::Always)?;
        op.log.via = Some(Via::Action);
        *window = current_window(op.call(), window.id)?.ok_or_else(|| op.stale_error())?;
    }
    if matches!(action, WindowAction::Place(_) | WindowAction::Snap(_))
        || (action == WindowAction::Restore && !was_minimized)
    {
        bring_about(op, window, WindowRequest::Unmaximize, "it restored", |now| !now.maximized)?;
    }
    match action {
        WindowAction::Close => return close(op, window),
        WindowAction::Quit(_) => return Err(Error::new(Code::Internal, "quit has no plan")),
        WindowAction::Focus if !window.focused => {
            return Err(Error::new(
                Code::Mismatch,
                format!("{} did not take the focus", op.label()),
            ));
        }
        WindowAction::Focus | WindowAction::Restore => {}
        WindowAction::Minimize => {
            bring_about(op, window, WindowRequest::Minimize, "it minimized", |now| now.minimized)?
        }
        WindowAction::Maximize => {
            bring_about(op, window, WindowRequest::Maximize, "it maximized", |now| now.maximized)?
        }
        WindowAction::Place([x, y, width, height]) => {
            let now = window.content;
            let wanted = Rect::new(
                x.unwrap_or(now.x),
                y.unwrap_or(now.y),
                width.unwrap_or(now.width),
                height.unwrap_or(now.height),
            );
            place(op, window, wanted, 0)?;
        }
        WindowAction::Snap(side) => {
            place(op, window, snapped_bounds(op.call(), window, side)?, SNAP_TOLERANCE)?
        }
    }
    // A window of another size shows other things, which is not what was asked for.
    let own = op.element().handle.clone();
    Ok(Postcondition::verified(Performed::PlacedWindow(op.label(), WindowState::of(window)))
        .ignoring(move |_, node| node.root().handle == own))
}

/// What is inside the window's border when that fills half of its display.
fn snapped_bounds(call: &Call, window: &NativeWindow, side: Side) -> Result<Rect<OnScreen>> {
    let displays = call.backends.windows.displays(&call.deadline)?;
    let display = displays
        .iter()
        .find(|display| display.bounds.contains(window.content.centre()))
        .or(displays.first());
    let Rect { x, y, width, height, .. } = display
        .ok_or_else(|| Error::new(Code::Unsupported, "the system lists no display"))?
        .work_area;
    let (x, y, width, height) = match side {
        Side::Left => (x, y, width / 2, height),
        Side::Right => (x + width / 2, y, width - width / 2, height),
        Side::Top => (x, y, width, height / 2),
        Side::Bottom => (x, y + height / 2, width, height - height / 2),
    };
    let (frame, client) = (window.frame, window.client);
    Ok(Rect::new(
        x + client.x - frame.x,
        y + client.y - frame.y,
        width + client.width - frame.width,
        height + client.height - frame.height,
    ))
}

fn place(
    op: &mut Operation,
    window: &mut NativeWindow,
    wanted: Rect<OnScreen>,
    tolerance: i32,
) -> Result<()> {
    bring_about(op, window, WindowRequest::Place(wanted), &format!("at={wanted}"), |now| {
        let Rect { x, y, width, height, .. } = now.content;
        let errors = [x - wanted.x, y - wanted.y, width - wanted.width, height - wanted.height];
        errors.iter().all(|error| error.abs() <= tolerance)
    })
}

fn is_resized(from: Rect<OnScreen>, to: Rect<OnScreen>) -> bool {
    from.width.abs_diff(to.width).max(from.height.abs_diff(to.height)) > ROUNDING_TOLERANCE
}

fn send_request(op: &mut Operation, window: &NativeWindow, request: WindowRequest) -> Result<()> {
    if request == WindowRequest::Minimize && window.focused && op.settings().background_only {
        return Err(Error::new(
            Code::Denied,
            "that would move the focus, and a11y is background-only",
        ));
    }
    op.stop_if_dry_run(FirstStep::Window(request))?;
    op.call().backends.windows.request(window, request, &op.call().deadline)?;
    op.log.via = Some(Via::Action);
    Ok(())
}

/// The window's bounds as its app has them, if it says.
fn bounds_in_app(op: &Operation) -> Result<Option<Rect<InWindow>>> {
    let (app, window) = (op.snapshot().app(), op.node().window());
    if !window.has_tree() {
        return Ok(None);
    }
    let all = op
        .call()
        .accessibility()
        .windows(app.id, &op.call().deadline)
        .map_err(|error| name_app_in(error, app))?;
    Ok(all
        .into_iter()
        .find(|each| each.handle == window.element.handle)
        .and_then(|each| each.bounds))
}

/// For a system that lists a size as soon as it has proposed it. A size that the app ignores is taken
/// back, since the system would go on listing it.
fn propose_bounds(op: &mut Operation, window: &NativeWindow, wanted: Rect<OnScreen>) -> Result<()> {
    let resizes = is_resized(window.content, wanted);
    let before = if resizes { bounds_in_app(op)? } else { None };
    if resizes && before.is_none() {
        op.log.value_doubt = Some(ValueDoubt::SizeOnlyProposed);
    }
    send_request(op, window, WindowRequest::Place(wanted))?;
    if before.is_some() && !op.poll_until(|op| Ok(bounds_in_app(op)? != before))? {
        let old_size = Rect::new(wanted.x, wanted.y, window.content.width, window.content.height);
        send_request(op, window, WindowRequest::Place(old_size))?;
    }
    Ok(())
}

/// Sends the request unless the window passes `test` already, and waits until it does. `window` is kept up
/// to date, and `wanted` describes the test in an error.
fn bring_about(
    op: &mut Operation,
    window: &mut NativeWindow,
    request: WindowRequest,
    wanted: &str,
    test: impl Fn(&NativeWindow) -> bool,
) -> Result<()> {
    if test(window) {
        return Ok(());
    }
    let call = op.call().clone();
    let lists_proposals = call.backends.windows.lists_proposed_sizes(&call.deadline)?;
    match request {
        WindowRequest::Place(bounds) if lists_proposals => propose_bounds(op, window, bounds)?,
        _ => send_request(op, window, request)?,
    }
    let (before, mut still_since) = (window.content, call.now());
    let has_passed = op.poll_until(|op| {
        let app_may_answer = lists_proposals && is_resized(before, window.content);
        // An app that is still drawing answers this only after it has answered the system.
        if app_may_answer {
            bounds_in_app(op)?;
        }
        let now = current_window(&call, window.id)?.ok_or_else(|| op.stale_error())?;
        if std::mem::replace(window, now).content != window.content {
            still_since = call.now();
            return Ok(false);
        }
        // A window's state changes a moment before its size does.
        let size_is_due = matches!(request, WindowRequest::Maximize | WindowRequest::Unmaximize)
            && window.content == before;
        let is_at_rest = !(app_may_answer || size_is_due)
            || call.since(still_since) >= call.time(RESIZE_STABLE_TIME);
        Ok(test(window) && is_at_rest)
    })?;
    if has_passed {
        return Ok(());
    }
    let message = format!("wanted {wanted}, but {} is{}", op.label(), WindowState::of(window));
    Err(Error::new(Code::Mismatch, message)
        .with_hint("the app or the window manager sets limits: use what it kept"))
}

fn close(op: &mut Operation, window: &NativeWindow) -> Result<Postcondition> {
    let (label, windows_before) = (op.label(), window_count(op));
    send_request(op, window, WindowRequest::Close)?;
    // A new window is the app's question about closing.
    op.poll_until(|op| {
        Ok(current_window(op.call(), window.id)?.is_none() || window_count(op) > windows_before)
    })?;
    Ok(match current_window(op.call(), window.id)? {
        None => Postcondition::verified(Performed::ClosedWindow(label)),
        Some(_) => Postcondition::any_change(Performed::AskedToClose(label)),
    })
}
