//! Screen capture for the in-memory desktop. Each element with bounds is drawn as a block, in a
//! colour derived from its name.

use std::hash::{DefaultHasher, Hash, Hasher};

use a11y_core::backend::{
    Audience, Capture, Cursor, NativeId, NativeWindow, Ocr, Surface, TextLine,
};
use a11y_core::{Colour, Deadline, Element, InPicture, OnScreen, Pixels, Point, Rect, Result};

use crate::backend::all_elements;
use crate::{Fake, World};

fn colour(element: &Element) -> Colour {
    let mut hasher = DefaultHasher::new();
    element.name.hash(&mut hasher);
    let [red, green, blue, ..] = hasher.finish().to_le_bytes();
    [red, green, blue]
}

impl World {
    fn render(&self, id: NativeId) -> Pixels {
        let window = self.window(id);
        let mut pixels =
            Pixels::filled(window.rect().width as usize, window.rect().height as usize, [0xff; 3]);
        for element in all_elements(&window.root).into_iter().skip(1) {
            let Some(Rect { x, y, width, height, .. }) = element.bounds else { continue };
            pixels.paste(&Pixels::filled(width as usize, height as usize, colour(element)), x, y);
        }
        pixels
    }
}

impl Capture for Fake {
    /// Later windows are in front.
    fn stacking_order(
        &self,
        windows: Vec<NativeWindow>,
        _: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        Ok(windows)
    }

    fn screen(&self, area: Rect<OnScreen>, _: Audience, _: &Deadline) -> Result<Pixels> {
        let world = self.0.lock();
        let mut pixels = Pixels::filled(area.width as usize, area.height as usize, [0; 3]);
        for window in &world.windows {
            pixels.paste(
                &world.render(window.id()),
                window.rect().x - area.x,
                window.rect().y - area.y,
            );
        }
        Ok(pixels)
    }

    /// A frozen app cannot redraw its covered parts, so it has no surface.
    fn surface(&self, window: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        let is_frozen = self.0.lock().frozen.contains(&window.pid.unwrap());
        Ok((!is_frozen).then(|| Box::new(WindowSurface(self.clone(), window.id)) as _))
    }
}

struct WindowSurface(Fake, NativeId);

impl Surface for WindowSurface {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        Ok(self.0.0.lock().render(self.1).crop(area))
    }
}

/// Recognises each block's name from its colour.
impl Ocr for Fake {
    fn read(&self, picture: &Pixels, _: &Deadline) -> Result<Vec<TextLine>> {
        let world = self.0.lock();
        let read = |element: &Element| {
            let (wanted, rows) = (colour(element), 0..picture.height());
            let in_row = |y| {
                let mut row = picture.row(y).iter();
                let (first, last) = (
                    row.clone().position(|pixel| *pixel == wanted)?,
                    row.rposition(|pixel| *pixel == wanted)?,
                );
                Some(Rect::new(first as i32, y as i32, (last + 1 - first) as i32, 1))
            };
            let bounds = rows.filter_map(in_row).reduce(Rect::union)?;
            Some(TextLine { text: element.name.clone(), bounds, confidence: 90 })
        };
        Ok(world
            .windows
            .iter()
            .flat_map(|window| all_elements(&window.root))
            .filter(|element| !element.name.is_empty())
            .filter_map(read)
            .collect())
    }

    fn describe(&self, _: &Deadline) -> Result<String> {
        Ok("fake".into())
    }
}

impl Cursor for Fake {
    fn show(&self, at: Point<OnScreen>) {
        self.0.lock().log.push(format!("cursor at {at}"));
    }
}
