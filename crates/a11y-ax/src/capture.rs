//! Screenshots of the screen and of covered windows.

use std::time::Duration;

use a11y_core::backend::{Audience, Capture, Cursor, NativeWindow, Ocr, Surface, TextLine};
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Point, Rect, Result};
use parking_lot::Mutex;

use crate::host::{CURSOR, CaptureSource, RecognizedLine};
use crate::{Mac, access};

const CAPTURE_TIMEOUT: Duration = Duration::from_secs(5);

fn pixel_size(area: Rect<OnScreen>) -> [usize; 2] {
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
        let excluded: Vec<_> = surfaces
            .iter()
            .filter(|surface| surface.title == CURSOR)
            .map(|surface| surface.id)
            .collect();
        let scale = self.host.scale_factor();
        let [width, height] = pixel_size(area);
        let mut image = Pixels::filled(width, height, [0; 3]);
        for screen in self.host.screens() {
            let Some(shown) = scale.rect_to_points(area).intersection(screen.bounds) else {
                continue;
            };
            let part = Rect::new(
                shown.x - screen.bounds.x,
                shown.y - screen.bounds.y,
                shown.width,
                shown.height,
            );
            let source = CaptureSource::Display { id: screen.id, part, excluded: excluded.clone() };
            let place = scale.rect_to_pixels(shown);
            image.paste(
                &self.host.capture(&source, pixel_size(place), deadline)?,
                place.x - area.x,
                place.y - area.y,
            );
        }
        Ok(image)
    }

    fn surface(&self, window: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        access::require_capture(&*self.host)?;
        let id = u32::try_from(window.id.0).ok().filter(|_| !window.minimized);
        Ok(id.map(|id| Box::new(WindowSurface { mac: self.clone(), id }) as _))
    }
}

struct WindowSurface {
    mac: Mac,
    id: u32,
}

impl Surface for WindowSurface {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        let host = &self.mac.host;
        let now = host.surfaces()?.into_iter().find(|surface| surface.id == self.id);
        let bounds = now.ok_or_else(|| Error::new(Code::Stale, "the window has closed"))?.bounds;
        let size = pixel_size(host.scale_factor().rect_to_pixels(bounds));
        Ok(host
            .capture(&CaptureSource::Window(self.id), size, &Deadline::after(CAPTURE_TIMEOUT))?
            .part(area))
    }
}

fn to_text_line(line: RecognizedLine, picture: Rect<InPicture>) -> TextLine {
    let [x, y, width, height] = line.bounds;
    let [total_width, total_height] = [picture.width, picture.height].map(f64::from);
    let [x, y, width, height] = [
        x * total_width,
        (1.0 - y - height) * total_height,
        width * total_width,
        height * total_height,
    ]
    .map(|number| number.round() as i32);
    TextLine {
        text: line.text,
        bounds: Rect::new(x, y, width, height),
        confidence: (line.confidence.clamp(0.0, 1.0) * 100.0).round() as u8,
    }
}

impl Ocr for Mac {
    fn read(&self, picture: &Pixels, deadline: &Deadline) -> Result<Vec<TextLine>> {
        static OCR_LOCK: Mutex<()> = Mutex::new(());
        let copy = picture.clone();
        let read = self.run_exclusive(&OCR_LOCK, deadline, move |host| host.recognize(&copy))?;
        let read =
            read.ok_or_else(|| Error::new(Code::Timeout, "the text was not read in time"))?;
        Ok(TextLine::in_reading_order(
            read.into_iter().map(|read| to_text_line(read, picture.bounds())).collect(),
        ))
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        Ok(format!("Vision, for {}", self.host.languages()?.join(" ")))
    }
}

impl Cursor for Mac {
    fn show(&self, at: Point<OnScreen>) {
        self.host.show_cursor(self.host.scale_factor().point_to_points(at));
    }
}
