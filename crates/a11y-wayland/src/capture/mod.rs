//! Screen capture through the screencopy protocol or the Screenshot portal. The result has one
//! pixel for each logical pixel, whatever a display's scale.

mod portal;
mod screencopy;

use std::time::Duration;

use a11y_core::backend::WindowSystem;
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Projection, Rect, Result};

pub(crate) use screencopy::is_offered as has_screencopy;

use crate::bus;
use crate::link::{Link, lost};
use crate::permission::Question;
use crate::{Wayland, identity, until};
use portal::Taken;

/// GNOME Shell takes a few seconds to notice a new desktop entry.
const TO_BE_KNOWN: Duration = Duration::from_secs(8);
const BETWEEN_TRIES: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Camera(Question<Taken>);

pub(crate) fn mechanism(link: &Link, deadline: &Deadline) -> Result<String> {
    if has_screencopy(link) {
        return Ok("screencopy".into());
    }
    bus::portal_version("Screenshot", deadline)
        .map(|_| "the Screenshot portal, which asks the person once".into())
}

/// Copies the overlapping part of a source image into `picture`, which covers `area` of the screen.
/// The source has the dimensions `size` and shows the screen area `shown`, and `read` returns a
/// part of it.
fn draw(
    picture: &mut Pixels,
    area: Rect<OnScreen>,
    (shown, size): (Rect<OnScreen>, Rect<InPicture>),
    read: impl FnOnce(Rect<InPicture>) -> Pixels,
) -> Result<()> {
    let Some(shared) = area.intersection(shown) else { return Ok(()) };
    let Some(part) = Projection { from: shown, to: size }.rect(shared).intersection(size) else {
        return Ok(());
    };
    picture.paste(
        &*a11y_vision::resized(&read(part), (shared.width as usize, shared.height as usize))?,
        shared.x - area.x,
        shared.y - area.y,
    );
    Ok(())
}

impl Camera {
    fn ask(&self, deadline: &Deadline) -> Result<Taken> {
        let ask = || self.0.ask("take screenshots", deadline, portal::take());
        // A screenshot that an earlier call requested is out of date, so take another.
        let response = ask()?;
        Ok(if response.is_earlier { ask()?.value } else { response.value })
    }

    /// Requests permission while a window of ours has the focus, and takes the screenshot once that
    /// window has closed.
    fn ask_with_focus(&self, wayland: &Wayland, deadline: &Deadline) -> Result<Taken> {
        let window = identity::show_window(deadline)?;
        let patience = deadline.within(TO_BE_KNOWN);
        let own = || {
            let all = wayland.windows(deadline)?;
            Ok::<_, Error>(all.into_iter().find(|window| window.pid == Some(std::process::id())))
        };
        loop {
            if let Some(own) = own()? {
                _ = wayland.activate(own.id, deadline)?;
            }
            match self.ask(deadline)? {
                Taken::Picture(_) => break,
                nothing if patience.is_expired() => return Ok(nothing),
                _ => patience.sleep(BETWEEN_TRIES),
            }
        }
        drop(window);
        until(&deadline.within(TO_BE_KNOWN), || Ok(own()?.is_none()))?;
        self.ask(deadline)
    }

    pub(crate) fn take(
        &self,
        area: Rect<OnScreen>,
        wayland: &Wayland,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        let link = Link::connect(deadline)?;
        let mut picture = Pixels::filled(area.width as usize, area.height as usize, [0; 3]);
        if has_screencopy(&link) {
            return screencopy::take(link, &mut picture, area, deadline).map(|()| picture);
        }
        let whole = match self.ask(deadline)? {
            Taken::Nothing { is_registered: true } => self.ask_with_focus(wayland, deadline)?,
            taken => taken,
        };
        let Taken::Picture(whole) = whole else {
            return Err(Error::new(Code::Unsupported, "the Screenshot portal took no picture, and did not ask the person")
                .with_hint("GNOME asks only for the app that has the focus: have the person bring the app that started a11y to the front, then try again"));
        };
        let all = wayland
            .displays(deadline)?
            .iter()
            .map(|display| display.bounds)
            .reduce(Rect::union)
            .ok_or_else(|| lost("no display is switched on"))?;
        draw(&mut picture, area, (all, whole.bounds()), |part| whole.part(part)).map(|()| picture)
    }
}
