//! Pictures, the text in them, and the agent's cursor.

use std::time::Duration;

use a11y_core::backend::{Audience, Capture, Cursor, NativeWindow, Ocr, Surface, TextLine};
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Point, Rect, Result};
use parking_lot::Mutex;

use crate::host::{CURSOR, Recognized, Scene};
use crate::{Mac, access};

const TO_CAPTURE: Duration = Duration::from_secs(5);

fn size_of(area: Rect<OnScreen>) -> [usize; 2] {
    [area.width, area.height].map(|side| side.max(0) as usize)
}

impl Capture for Mac {
    fn stack(&self, mut windows: Vec<NativeWindow>, _: &Deadline) -> Result<Vec<NativeWindow>> {
        windows.retain(|window| !window.minimized);
        Ok(windows)
    }

    fn screen(
        &self,
        area: Rect<OnScreen>,
        audience: Audience,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        access::require_capture(&*self.host)?;
        let surfaces = if audience == Audience::Model { self.host.surfaces()? } else { Vec::new() };
        let without: Vec<_> = surfaces
            .iter()
            .filter(|surface| surface.title == CURSOR)
            .map(|surface| surface.id)
            .collect();
        let (density, [width, height]) = (self.host.density(), size_of(area));
        let mut whole = Pixels::filled(width, height, [0; 3]);
        for screen in self.host.screens() {
            let Some(shown) = density.points(area).intersection(screen.bounds) else { continue };
            let part = Rect::new(
                shown.x - screen.bounds.x,
                shown.y - screen.bounds.y,
                shown.width,
                shown.height,
            );
            let (scene, place) = (
                Scene::Display { id: screen.id, part, without: without.clone() },
                density.pixels(shown),
            );
            whole.paste(
                &self.host.picture(&scene, size_of(place), deadline)?,
                place.x - area.x,
                place.y - area.y,
            );
        }
        Ok(whole)
    }

    fn surface(&self, window: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        access::require_capture(&*self.host)?;
        let own = u32::try_from(window.id.0).ok().filter(|_| !window.minimized);
        Ok(own.map(|id| Box::new(Covered { mac: self.clone(), id }) as _))
    }
}

struct Covered {
    mac: Mac,
    id: u32,
}

impl Surface for Covered {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        let host = &self.mac.host;
        let now = host.surfaces()?.into_iter().find(|surface| surface.id == self.id);
        let bounds = now.ok_or_else(|| Error::new(Code::Stale, "the window has closed"))?.bounds;
        let size = size_of(host.density().pixels(bounds));
        Ok(host.picture(&Scene::Window(self.id), size, &Deadline::after(TO_CAPTURE))?.part(area))
    }
}

fn line_of(read: Recognized, picture: Rect<InPicture>) -> TextLine {
    let ([x, y, width, height], [across, down]) =
        (read.bounds, [picture.width, picture.height].map(f64::from));
    let [x, y, width, height] =
        [x * across, (1.0 - y - height) * down, width * across, height * down]
            .map(|number| number.round() as i32);
    TextLine {
        text: read.text,
        bounds: Rect::new(x, y, width, height),
        confidence: (read.confidence.clamp(0.0, 1.0) * 100.0).round() as u8,
    }
}

impl Ocr for Mac {
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        static TURN: Mutex<()> = Mutex::new(());
        let own = picture.clone();
        let read = self.aside(&TURN, deadline, move |host| host.recognize(&own))?;
        let read =
            read.ok_or_else(|| Error::new(Code::Timeout, "the text was not read in time"))?;
        Ok(TextLine::in_reading_order(
            read.into_iter().map(|read| line_of(read, picture.bounds())).collect(),
        ))
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        Ok(format!("Vision, for {}", self.host.languages()?.join(" ")))
    }
}

impl Cursor for Mac {
    fn show(&self, at: Point<OnScreen>) {
        self.host.mark(self.host.density().point(at));
    }
}
