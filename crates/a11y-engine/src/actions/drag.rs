//! `drag`.

use std::time::Duration;

use a11y_core::backend::{Button, Gesture, PointerTarget};
use a11y_core::{Error, NodeId, OnScreen, Point, Result};

use crate::actions::click::require_not_unread_window;
use crate::actions::plan::Plan;
use crate::capture::frames::get_frame;
use crate::command::action::Destination;
use crate::command::target::{Pixel, TargetSpec};
use crate::input::foreground::take_real_input;
use crate::input::gesture::{PixelCheck, check_pixel_target, gesture_postcondition, send_gesture};
use crate::input::operation::Operation;
use crate::input::pixel_lookup::locate_pixel;
use crate::input::pixel_target::PixelTarget;
use crate::input::reveal::{reveal, take_aim};
use crate::policy::intent::Intent;
use crate::query::aim::{Purpose, aim_at};
use crate::query::locate::{locate_usable, require_as_shown};
use crate::query::retry::Search;
use crate::report::action::Performed;
use crate::report::note::Note;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::verify::postcondition::Postcondition;

pub(crate) fn plan_drag(to: &Destination, button: Button, duration: Duration) -> Plan<'_> {
    Plan::new(move |op| drag(op, to, button, duration))
        .choosing(locate_end)
        .with_duration(duration)
        .accepting_point()
}

fn locate_end(reader: &Reader, snapshot: &mut Snapshot, spec: &TargetSpec) -> Result<NodeId> {
    let id = locate_usable(reader, snapshot, spec)?;
    // Letting go over an entry would choose it without the policy's check.
    if snapshot.node(id).role.is_menu_item() {
        return Err(Error::invalid("a drag cannot start or end in a menu").with_hint("use menu"));
    }
    require_not_unread_window(reader, snapshot.node(id))?;
    Ok(id)
}

fn drag(
    op: &mut Operation,
    to: &Destination,
    button: Button,
    duration: Duration,
) -> Result<Postcondition> {
    let end_pixel = match (to, &op.pixel) {
        (Destination::Target(spec), _) => PixelTarget::resolve(&op.reader, spec)?,
        (Destination::Offset(by), Some(start)) => {
            start.moved_to(offset_point(op, start.at, *by)?)?
        }
        (Destination::Offset(_), None) => None,
    };
    match (&end_pixel, to) {
        (Some(end), _) => {
            end.require_allowed(&op.reader)?;
            // Bringing the start into view may change what is at the end.
            if op.pixel.is_none() {
                reveal(op)?;
            }
            take_real_input(op)?;
            check_pixel_target(op, end, PixelCheck::BeforeRaising)?;
        }
        // A dry run stops when it takes aim, and must have checked the end by then.
        (None, Destination::Target(spec)) if op.settings().dry_run => {
            _ = resolve_end(op, spec, locate_end)?
        }
        (None, _) => {}
    }
    let start = take_aim(op, Purpose::Press)?;
    let dragged_to = |op: &Operation, to| Performed::DraggedTo { from: op.label(), to };
    let (end, performed) = match (&end_pixel, to) {
        (Some(end), _) => {
            let spec = match to {
                Destination::Target(spec) => end.element_spec(spec),
                Destination::Offset(_) => end.element_spec(&TargetSpec::default()),
            };
            resolve_end(op, &spec, |reader, snapshot, spec| {
                locate_pixel(reader, snapshot, end, spec)
            })?;
            op.recorder.mark_as_point(end.text.as_deref(), None);
            check_pixel_target(op, end, PixelCheck::AfterRaising)?;
            (end.aim(), dragged_to(op, end.label.clone()))
        }
        (None, Destination::Offset(by)) => (
            PointerTarget { at: offset_point(op, start.at, *by)?, ..start },
            Performed::DraggedBy { from: op.label(), x: by.x, y: by.y },
        ),
        (None, Destination::Target(spec)) => {
            spec.require_element_or_pixel()?;
            let (mut snapshot, id) = resolve_end(op, spec, locate_end)?;
            (
                aim_at(&op.reader, &mut snapshot, id, Purpose::Press)?,
                dragged_to(op, label_of(&op.reader, snapshot.node(id))),
            )
        }
    };
    send_gesture(op, start, &Gesture::Drag { to: end, button, duration })?;
    Ok(gesture_postcondition(op, performed))
}

/// `by` is in the pixels of its own frame, or else of the start's frame, or else of the screen.
fn offset_point(op: &Operation, start: Point<OnScreen>, by: Pixel) -> Result<Point<OnScreen>> {
    let frame = match by.frame {
        Some(id) => Some(get_frame(&op.reader, id)?),
        None => op.pixel.as_ref().and_then(|pixel| pixel.frame().cloned()),
    };
    let on_screen = |x, y| {
        frame.as_ref().map_or(Point::new(x, y), |frame| frame.projection.point(Point::new(x, y)))
    };
    let (origin, moved) = (on_screen(0, 0), on_screen(by.x, by.y));
    Ok(Point::new(start.x + moved.x - origin.x, start.y + moved.y - origin.y))
}

/// Finds and checks the element that the drag ends on, which may be in another app.
fn resolve_end(
    op: &mut Operation,
    spec: &TargetSpec,
    choose: impl Fn(&Reader, &mut Snapshot, &TargetSpec) -> Result<NodeId>,
) -> Result<(Snapshot, NodeId)> {
    let (mut snapshot, id) = Search::new(spec, op.timeout())
        .run(&op.reader, |snapshot| choose(&op.reader, snapshot, spec))?;
    require_as_shown(&op.reader, spec.origin(), &snapshot)?;
    op.enforce(Intent::ActAt(snapshot.node(id)))?;
    op.recorder.add_target(&op.reader, &mut snapshot, id, spec);
    if snapshot.app().pid != op.snapshot().app().pid {
        op.devices.apps.push(op.state.leases.app(op.call(), snapshot.app(), op.timeout())?);
        op.note(Note::OnlyFirstAppListed);
    }
    Ok((snapshot, id))
}
