//! Screen capture through the screencopy protocol or the Screenshot portal. The result has one
//! pixel for each logical pixel, whatever a display's scale.

mod portal;
mod screencopy;

use std::time::Duration;

use a11y_core::backend::{Environment, WindowSystem};
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Projection, Rect, Result};

pub(crate) use screencopy::is_offered as has_screencopy;

use crate::bus;
use crate::connection::{WaylandConnection, compositor_error};
use crate::permission::PermissionRequest;
use crate::{Wayland, identity, poll_until};
use portal::PortalCapture;

/// GNOME Shell takes a few seconds to notice a new desktop entry.
const REGISTRATION_TIMEOUT: Duration = Duration::from_secs(8);
const RETRY_DELAY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct ScreenCapture(PermissionRequest<PortalCapture>);

pub(crate) fn mechanism(
    environment: &Environment,
    conn: &WaylandConnection,
    deadline: &Deadline,
) -> Result<String> {
    if has_screencopy(conn) {
        return Ok("screencopy".into());
    }
    bus::portal_version(environment, "Screenshot", deadline)
        .map(|_| "the Screenshot portal, which asks the person once".into())
}

/// Copies the overlapping part of a source image into `picture`, which covers `area` of the screen.
/// The source has the dimensions `size` and shows the screen area `shown`, and `read` returns a
/// part of it.
fn paste_scaled(
    picture: &mut Pixels,
    area: Rect<OnScreen>,
    (shown, size): (Rect<OnScreen>, Rect<InPicture>),
    read: impl FnOnce(Rect<InPicture>) -> Pixels,
) -> Result<()> {
    let Some(overlap) = area.intersection(shown) else { return Ok(()) };
    let Some(part) = Projection { from: shown, to: size }.rect(overlap).intersection(size) else {
        return Ok(());
    };
    picture.paste(
        &*a11y_vision::resized(&read(part), (overlap.width as usize, overlap.height as usize))?,
        overlap.x - area.x,
        overlap.y - area.y,
    );
    Ok(())
}

impl ScreenCapture {
    fn request(&self, environment: &Environment, deadline: &Deadline) -> Result<PortalCapture> {
        let request =
            || self.0.ask("take screenshots", deadline, portal::capture(environment.clone()));
        // A screenshot that an earlier call requested is out of date, so take another.
        let response = request()?;
        Ok(if response.is_from_earlier_call { request()?.value } else { response.value })
    }

    /// Requests permission while a window of ours has the focus, and takes the screenshot once that
    /// window has closed.
    fn request_with_focus(&self, wayland: &Wayland, deadline: &Deadline) -> Result<PortalCapture> {
        let environment = &wayland.0.environment;
        let window = identity::show_window(environment, deadline)?;
        let retry_deadline = deadline.within(REGISTRATION_TIMEOUT);
        let our_window = || {
            let windows = wayland.windows(deadline)?;
            Ok::<_, Error>(
                windows.into_iter().find(|window| window.pid == Some(std::process::id())),
            )
        };
        loop {
            if let Some(our_window) = our_window()? {
                _ = wayland.activate(our_window.id, deadline)?;
            }
            match self.request(environment, deadline)? {
                PortalCapture::Picture(_) => break,
                nothing if retry_deadline.is_expired() => return Ok(nothing),
                _ => retry_deadline.sleep(RETRY_DELAY),
            }
        }
        drop(window);
        poll_until(&deadline.within(REGISTRATION_TIMEOUT), || Ok(our_window()?.is_none()))?;
        self.request(environment, deadline)
    }

    pub(crate) fn capture(
        &self,
        area: Rect<OnScreen>,
        wayland: &Wayland,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        let environment = &wayland.0.environment;
        let conn = WaylandConnection::connect(environment, deadline)?;
        let mut picture = Pixels::filled(area.width as usize, area.height as usize, [0; 3]);
        if has_screencopy(&conn) {
            return screencopy::capture(conn, &mut picture, area, deadline).map(|()| picture);
        }
        let screenshot = match self.request(environment, deadline)? {
            PortalCapture::Nothing { is_registered: true } => {
                self.request_with_focus(wayland, deadline)?
            }
            capture => capture,
        };
        let PortalCapture::Picture(screenshot) = screenshot else {
            return Err(Error::new(Code::Unsupported, "the Screenshot portal took no picture, and did not ask the person")
                .with_hint("GNOME asks only for the app that has the focus: have the person bring the app that started a11y to the front, then try again"));
        };
        let desktop = wayland
            .displays(deadline)?
            .iter()
            .map(|display| display.bounds)
            .reduce(Rect::union)
            .ok_or_else(|| compositor_error("no display is switched on"))?;
        paste_scaled(&mut picture, area, (desktop, screenshot.bounds()), |part| {
            screenshot.crop(part)
        })
        .map(|()| picture)
    }
}
