//! Captures a covered window's own pixels through the Composite extension.
//!
//! Without a compositor, the server stores only the visible pixels. Once the window is redirected,
//! the app has to draw the covered parts. Until it does, they hold the pixels of the window on top.

use std::time::{Duration, Instant};

use a11y_core::backend::{Environment, Surface};
use a11y_core::{Deadline, InPicture, Pixels, Rect, Result};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt, EventMask, PixmapWrapper, Window,
};

use crate::capture;
use crate::server::{RequestError, Server};

const DRAW_TIMEOUT: Duration = Duration::from_secs(1);
/// An app may redraw only its text over a plain background. It counts as finished once it has drawn
/// nothing for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(150);
/// The same period for a window that was completely covered, and has to resume drawing.
const RESUME_QUIET_PERIOD: Duration = Duration::from_millis(300);
/// The bit in a damage event's level which says that more events follow.
const MORE_FOLLOW: u8 = 0x80;
const MAX_PARTS: usize = 1000;

fn rect(x: i16, y: i16, width: u16, height: u16) -> Rect<InPicture> {
    Rect::new(x.into(), y.into(), width.into(), height.into())
}

/// Subtracts `area` from `parts`. Once there are too many parts, nothing more is subtracted.
fn subtract(parts: Vec<Rect<InPicture>>, area: Rect<InPicture>) -> Vec<Rect<InPicture>> {
    if parts.len() > MAX_PARTS {
        parts
    } else {
        parts.iter().flat_map(|part| part.subtract(area)).collect()
    }
}

/// A window whose pixels the server keeps off screen. It has its own connection, because the
/// redirection ends when that connection closes.
pub(crate) struct RedirectedWindow {
    server: Server,
    window: Window,
}

impl RedirectedWindow {
    pub(crate) fn new(
        environment: &Environment,
        window: Window,
        deadline: &Deadline,
    ) -> Result<Option<Self>, RequestError> {
        let redirected = Self { server: Server::connect(environment)?, window };
        let conn = &redirected.server.conn;
        for extension in [composite::X11_EXTENSION_NAME, damage::X11_EXTENSION_NAME] {
            if conn.extension_information(extension)?.is_none() {
                return Ok(None);
            }
        }
        conn.composite_query_version(0, 4)?.reply()?;
        conn.damage_query_version(1, 1)?.reply()?;
        let parts = redirected.subtree()?;
        let select_events = |mask| {
            let mask = ChangeWindowAttributesAux::new().event_mask(mask);
            parts.iter().try_for_each(|&part| conn.change_window_attributes(part, &mask).map(drop))
        };
        let damage = conn.generate_id()?;
        select_events(EventMask::EXPOSURE)?;
        // The grab makes these two requests atomic, so all reported damage is the app's own drawing
        // and none of it is missed.
        conn.grab_server()?;
        conn.composite_redirect_window(window, Redirect::AUTOMATIC)?;
        conn.damage_create(damage, window, ReportLevel::RAW_RECTANGLES)?;
        conn.ungrab_server()?;
        select_events(EventMask::NO_EVENT)?;
        redirected.server.sync()?;
        let is_drawn = redirected.wait_until_drawn(&deadline.within(DRAW_TIMEOUT))?;
        conn.damage_destroy(damage)?;
        Ok(is_drawn.then_some(redirected))
    }

    /// Lists the window and its descendants.
    fn subtree(&self) -> Result<Vec<Window>, RequestError> {
        let mut parts = vec![self.window];
        let mut next = 0;
        while let Some(&part) = parts.get(next).filter(|_| next < MAX_PARTS) {
            let tree = self.server.conn.query_tree(part)?.reply_unchecked()?;
            parts.extend(tree.into_iter().flat_map(|tree| tree.children));
            next += 1;
        }
        Ok(parts)
    }

    /// Returns the areas for which the server has no pixels.
    fn exposed_areas(&self) -> Result<Vec<Rect<InPicture>>, RequestError> {
        let conn = &self.server.conn;
        let mut parts = Vec::new();
        // A newly watched window is first reported as completely damaged. That report is not real
        // drawing, so it is consumed here.
        while let Some(event) = conn.poll_for_event()? {
            match event {
                Event::Expose(part) => {
                    let (left, top) = (part.x as i16, part.y as i16);
                    let at =
                        conn.translate_coordinates(part.window, self.window, left, top)?.reply()?;
                    parts.push(rect(at.dst_x, at.dst_y, part.width, part.height));
                }
                Event::DamageNotify(damage) if u8::from(damage.level) & MORE_FOLLOW == 0 => break,
                _ => {}
            }
        }
        Ok(parts)
    }

    fn wait_until_drawn(&self, until: &Deadline) -> Result<bool, RequestError> {
        let conn = &self.server.conn;
        let mut undrawn = self.exposed_areas()?;
        let size = conn.get_geometry(self.window)?.reply()?;
        let whole = vec![rect(0, 0, size.width, size.height)];
        // A browser stops drawing while it is completely covered, and its first frame afterwards is
        // the old one.
        let was_fully_covered =
            undrawn.iter().fold(whole, |left, &part| subtract(left, part)).is_empty();
        let mut last_drawn = None;
        loop {
            while let Some(event) = conn.poll_for_event()? {
                let Event::DamageNotify(damage::NotifyEvent { area, .. }) = event else { continue };
                let area = rect(area.x, area.y, area.width, area.height);
                if undrawn.is_empty()
                    || undrawn.iter().any(|part| part.intersection(area).is_some())
                {
                    undrawn = subtract(undrawn, area);
                    last_drawn = Some(Instant::now());
                }
            }
            let quiet = if was_fully_covered { RESUME_QUIET_PERIOD } else { QUIET_PERIOD };
            if (undrawn.is_empty() && !was_fully_covered)
                || last_drawn.is_some_and(|at| at.elapsed() > quiet)
            {
                return Ok(true);
            }
            if until.is_expired() {
                return Ok(undrawn.is_empty());
            }
            self.server.wait_readable(until.slice());
        }
    }

    fn pixels(&self, area: Rect<InPicture>) -> Result<Pixels, RequestError> {
        let conn = &self.server.conn;
        let attributes = conn.get_window_attributes(self.window)?.reply()?;
        let border = i32::from(conn.get_geometry(self.window)?.reply()?.border_width);
        // The window gets a new pixmap whenever it is resized, so the pixmap is named again for
        // each read.
        let pixmap = PixmapWrapper::for_pixmap(conn, conn.generate_id()?);
        conn.composite_name_window_pixmap(self.window, pixmap.pixmap())?;
        let area = Rect::new(area.x + border, area.y + border, area.width, area.height);
        capture::read_drawable(&self.server, pixmap.pixmap(), Some(attributes.visual), area)
    }
}

impl Surface for RedirectedWindow {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        let pixels = self.pixels(area).map_err(RequestError::into_error);
        _ = self.server.discard_events();
        pixels
    }
}
