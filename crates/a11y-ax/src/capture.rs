//! Screenshots of the screen and of covered windows.

use std::fs::{File, TryLockError};
use std::time::Duration;

use a11y_core::backend::{Audience, Capture, NativeWindow, Surface};
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Rect, Result};

use crate::host::{CURSOR_WINDOW_TITLE, CaptureSource};
use crate::{Mac, access};

const CAPTURE_TIMEOUT: Duration = Duration::from_secs(5);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(10);
const LOCK_FILE_NAME: &str = "a11y-capture.lock";

pub(crate) fn is_on_screen(window: &NativeWindow) -> bool {
    !window.minimized && !window.on_other_workspace
}

fn pixel_size(area: Rect<OnScreen>) -> [usize; 2] {
    [area.width, area.height].map(|side| side.max(0) as usize)
}

impl Mac {
    /// Waits until no other a11y process or thread is taking a picture. Returns `None` if there can
    /// be no lock, which is no reason to go without the picture.
    fn lock_capture(&self, deadline: &Deadline) -> Result<Option<File>> {
        let path = self.host.temporary_folder().map(|folder| folder.join(LOCK_FILE_NAME));
        let file = path.and_then(|path| File::options().create(true).append(true).open(path).ok());
        let until = deadline.within(CAPTURE_TIMEOUT);
        while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
            if until.is_expired() {
                return Err(Error::new(Code::Timeout, "another a11y is still taking a picture"));
            }
            until.sleep(LOCK_POLL_INTERVAL);
        }
        Ok(file)
    }

    /// ScreenCaptureKit may hang or refuse when it has two requests at once. The lock keeps ours
    /// apart, and a second try gets past another program's.
    fn capture(
        &self,
        source: &CaptureSource,
        size: [usize; 2],
        deadline: &Deadline,
    ) -> Result<Pixels> {
        let _lock = self.lock_capture(deadline)?;
        self.host.capture(source, size, deadline).or_else(|error| match deadline.is_expired() {
            true => Err(error),
            false => self.host.capture(source, size, deadline),
        })
    }
}

impl Capture for Mac {
    fn stacking_order(
        &self,
        mut windows: Vec<NativeWindow>,
        _: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        windows.retain(is_on_screen);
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
            .filter(|surface| surface.title == CURSOR_WINDOW_TITLE)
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
                &self.capture(&source, pixel_size(place), deadline)?,
                place.x - area.x,
                place.y - area.y,
            );
        }
        Ok(image)
    }

    fn surface(&self, window: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        access::require_capture(&*self.host)?;
        let id = u32::try_from(window.id.0).ok().filter(|_| is_on_screen(window));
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
        Ok(self
            .mac
            .capture(&CaptureSource::Window(self.id), size, &Deadline::after(CAPTURE_TIMEOUT))?
            .crop(area))
    }
}
