//! A covered window's own pixels, through the Composite extension.
//!
//! Without a compositor, the server keeps only what shows. Once it is asked to keep the rest, the
//! app has to draw that, and until then it holds the pixels of the window that covers it.

use std::time::{Duration, Instant};

use a11y_core::backend::Surface;
use a11y_core::{Deadline, InPicture, Pixels, Rect, Result};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt, EventMask, PixmapWrapper, Window,
};

use crate::capture;
use crate::server::{Fault, Server};

const TO_DRAW: Duration = Duration::from_secs(1);
/// An app that draws only its text over a plain background has finished when it is quiet this long.
const QUIET: Duration = Duration::from_millis(150);
const TO_WAKE: Duration = Duration::from_millis(300);
const MORE_FOLLOW: u8 = 0x80;
const MAX_PARTS: usize = 1000;

fn rect(x: i16, y: i16, width: u16, height: u16) -> Rect<InPicture> {
    Rect::new(x.into(), y.into(), width.into(), height.into())
}

/// Past a limit, nothing more is taken away.
fn without(parts: Vec<Rect<InPicture>>, area: Rect<InPicture>) -> Vec<Rect<InPicture>> {
    if parts.len() > MAX_PARTS {
        parts
    } else {
        parts.iter().flat_map(|part| part.without(area)).collect()
    }
}

/// It has a connection of its own, with which the server's keeping ends.
pub(crate) struct Kept {
    server: Server,
    window: Window,
}

impl Kept {
    pub(crate) fn new(window: Window, deadline: &Deadline) -> Result<Option<Self>, Fault> {
        let kept = Self { server: Server::connect()?, window };
        let x = &kept.server.x;
        for extension in [composite::X11_EXTENSION_NAME, damage::X11_EXTENSION_NAME] {
            if x.extension_information(extension)?.is_none() {
                return Ok(None);
            }
        }
        x.composite_query_version(0, 4)?.reply()?;
        x.damage_query_version(1, 1)?.reply()?;
        let parts = kept.parts()?;
        let listen = |mask| {
            let mask = ChangeWindowAttributesAux::new().event_mask(mask);
            parts.iter().try_for_each(|&part| x.change_window_attributes(part, &mask).map(drop))
        };
        let damage = x.generate_id()?;
        listen(EventMask::EXPOSURE)?;
        // In one step, so that all the damage is the app's own drawing, and none of it is missed.
        x.grab_server()?;
        x.composite_redirect_window(window, Redirect::AUTOMATIC)?;
        x.damage_create(damage, window, ReportLevel::RAW_RECTANGLES)?;
        x.ungrab_server()?;
        listen(EventMask::NO_EVENT)?;
        kept.server.focus()?;
        let is_whole = kept.wait_until_drawn(&deadline.within(TO_DRAW))?;
        x.damage_destroy(damage)?;
        Ok(is_whole.then_some(kept))
    }

    /// The window, and the windows inside it.
    fn parts(&self) -> Result<Vec<Window>, Fault> {
        let mut parts = vec![self.window];
        let mut next = 0;
        while let Some(&part) = parts.get(next).filter(|_| next < MAX_PARTS) {
            let tree = self.server.x.query_tree(part)?.reply_unchecked()?;
            parts.extend(tree.into_iter().flat_map(|tree| tree.children));
            next += 1;
        }
        Ok(parts)
    }

    /// The parts that the server has no pixels for.
    fn exposed(&self) -> Result<Vec<Rect<InPicture>>, Fault> {
        let x = &self.server.x;
        let mut parts = Vec::new();
        // A window that is watched afresh counts as damaged all over, which is no drawing.
        while let Some(event) = x.poll_for_event()? {
            match event {
                Event::Expose(part) => {
                    let (left, top) = (part.x as i16, part.y as i16);
                    let at =
                        x.translate_coordinates(part.window, self.window, left, top)?.reply()?;
                    parts.push(rect(at.dst_x, at.dst_y, part.width, part.height));
                }
                Event::DamageNotify(damage) if u8::from(damage.level) & MORE_FOLLOW == 0 => break,
                _ => {}
            }
        }
        Ok(parts)
    }

    fn wait_until_drawn(&self, until: &Deadline) -> Result<bool, Fault> {
        let x = &self.server.x;
        let mut blank = self.exposed()?;
        let size = x.get_geometry(self.window)?.reply()?;
        let whole = vec![rect(0, 0, size.width, size.height)];
        // A browser that is wholly covered stops drawing, and first shows what it had then.
        let was_asleep = blank.iter().fold(whole, |left, &part| without(left, part)).is_empty();
        let mut last_drawn = None;
        loop {
            while let Some(event) = x.poll_for_event()? {
                let Event::DamageNotify(damage::NotifyEvent { area, .. }) = event else { continue };
                let area = rect(area.x, area.y, area.width, area.height);
                if blank.is_empty() || blank.iter().any(|part| part.intersection(area).is_some()) {
                    blank = without(blank, area);
                    last_drawn = Some(Instant::now());
                }
            }
            let quiet = if was_asleep { TO_WAKE } else { QUIET };
            if (blank.is_empty() && !was_asleep)
                || last_drawn.is_some_and(|at| at.elapsed() > quiet)
            {
                return Ok(true);
            }
            if until.is_expired() {
                return Ok(blank.is_empty());
            }
            self.server.wait_readable(until.slice());
        }
    }

    fn pixels(&self, area: Rect<InPicture>) -> Result<Pixels, Fault> {
        let x = &self.server.x;
        let is = x.get_window_attributes(self.window)?.reply()?;
        let border = i32::from(x.get_geometry(self.window)?.reply()?.border_width);
        // The window gets a new pixmap with each new size.
        let pixmap = PixmapWrapper::for_pixmap(x, x.generate_id()?);
        x.composite_name_window_pixmap(self.window, pixmap.pixmap())?;
        let area = Rect::new(area.x + border, area.y + border, area.width, area.height);
        capture::read(&self.server, pixmap.pixmap(), Some(is.visual), area)
    }
}

impl Surface for Kept {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        let pixels = self.pixels(area).map_err(Fault::into_error);
        _ = self.server.discard_events();
        pixels
    }
}
