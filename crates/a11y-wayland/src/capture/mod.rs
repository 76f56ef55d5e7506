//! Pictures of the screen, by screencopy or the portal. They have one pixel for each logical one,
//! whatever a display's scale.

mod portal;
mod screencopy;

use a11y_core::backend::Display;
use a11y_core::{Deadline, InPicture, OnScreen, Pixels, Projection, Rect, Result};

pub(crate) use screencopy::is_offered as has_screencopy;

use crate::bus::{self, Question};
use crate::link::{Link, lost};

#[derive(Default)]
pub(crate) struct Camera(Question<Pixels>);

pub(crate) fn mechanism(link: &Link, deadline: &Deadline) -> Result<String> {
    if has_screencopy(link) {
        return Ok("screencopy".into());
    }
    bus::portal_version("Screenshot", deadline)
        .map(|_| "the Screenshot portal, which asks the person once".into())
}

/// Draws into `picture`, which is of `area`, its share of an image of `size` that shows `shown`.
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
    pub(crate) fn take(
        &self,
        area: Rect<OnScreen>,
        displays: impl FnOnce() -> Result<Vec<Display>>,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        let (link, mut picture) = (
            Link::connect(deadline)?,
            Pixels::filled(area.width as usize, area.height as usize, [0; 3]),
        );
        if has_screencopy(&link) {
            return screencopy::take(link, &mut picture, area, deadline).map(|()| picture);
        }
        let ask = || self.0.ask("take screenshots", deadline, portal::take());
        // One that an earlier call asked for is old.
        let (whole, _) =
            ask().and_then(|(whole, is_old)| if is_old { ask() } else { Ok((whole, false)) })?;
        let all = displays()?
            .iter()
            .map(|display| display.bounds)
            .reduce(Rect::union)
            .ok_or_else(|| lost("no display is switched on"))?;
        draw(&mut picture, area, (all, whole.bounds()), |part| whole.part(part)).map(|()| picture)
    }
}
