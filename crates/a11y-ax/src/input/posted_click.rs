//! Clicks that are posted to a window in the background.

use std::time::Duration;

use a11y_core::backend::{Button, Delivery, PointerTarget};
use a11y_core::{Deadline, Error, Point, Result};

use crate::Mac;
use crate::control::WindowSnapshot;
use crate::host::{Event, WindowAddress};

/// How long an app gets to notice where the pointer is said to be.
const MOVE_DELAY: Duration = Duration::from_millis(16);
/// A control starts to track the mouse when it is pressed, and may miss a release that comes sooner.
const PRESS_DURATION: Duration = Duration::from_millis(30);

pub(super) fn post_click(
    mac: &Mac,
    target: PointerTarget,
    deadline: &Deadline,
) -> Result<Delivery> {
    let host = &mac.host;
    let WindowSnapshot { app, native, desktop, .. } =
        mac.snapshot_window(target.window, deadline)?;
    let at = host.scale_factor().point_to_points(target.at);
    // Other apps' windows may cover the point. The app's own may not, as nothing promises that
    // AppKit goes by the event's window number. A file panel is drawn by another process.
    let top = desktop
        .surfaces
        .iter()
        .find(|surface| surface.pid == app.pid && surface.is_shown && surface.bounds.contains(at))
        .filter(|top| {
            u64::from(top.id) == target.window.0
                && native.file_dialog.is_none()
                && !native.on_other_workspace
        });
    let Some(surface) = top else { return Ok(Delivery::Refused) };
    let offset = Point::new(at.x - surface.bounds.x, at.y - surface.bounds.y);
    let window = WindowAddress { pid: app.pid, id: surface.id, offset };
    // AppKit ignores a press on a control that it has not seen the pointer move to.
    if host.post_to_window(Event::Move { to: at, held: None }, window).is_err() {
        return Ok(Delivery::Refused);
    }
    deadline.sleep(MOVE_DELAY);
    deadline.check()?;
    let event = |is_down| Event::Button { at, button: Button::Left, is_down, count: 1, flags: 0 };
    host.post_to_window(event(true), window)?;
    deadline.sleep(PRESS_DURATION);
    host.post_to_window(event(false), window).map_err(Error::after_sending)?;
    Ok(Delivery::Accepted)
}
