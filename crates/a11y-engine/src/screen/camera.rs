//! Takes a picture of a window or of the screen, with denied windows blacked out.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Instant;

use a11y_core::backend::{App, Audience, Backends, Display, NativeId, NativeWindow, Surface};
use a11y_core::{Code, Colour, Deadline, Error, OnScreen, Pixels, Rect, Result};
use a11y_policy::Settings;
use foldhash::HashMap;

use crate::report::capture::PictureCaveat;
use crate::runtime::call::Call;
use crate::screen::denied::denied_natives;
use crate::screen::stack::WindowStack;
use crate::timing::{DRAW_TIMEOUT, STILL_INTERVAL};

/// It fills in for pixels that could not be captured.
const GREY: Colour = [0x80; 3];
const BLACK: Colour = [0; 3];
/// Four 8K displays.
const MAX_PIXELS: i64 = 4 * 7680 * 4320;
const MAX_LISTED_COVERS: usize = 5;

/// A picture as it was captured, and what is known to be in it.
pub(crate) struct Shot {
    pub(crate) area: Rect<OnScreen>,
    pub(crate) pixels: Pixels,
    /// The window that it shows. None for the screen.
    pub(crate) subject: Option<NativeId>,
    /// The windows that are in it.
    pub(crate) layers: WindowStack,
    /// Every pop-up that was open, in the picture or not.
    pub(crate) popups: Vec<NativeId>,
    pub(crate) taken: Instant,
    /// Other windows that lie over the subject.
    pub(crate) covers: Vec<NativeWindow>,
    /// False if the covers show in it, or if a part that is off the screen is missing.
    pub(crate) is_whole: bool,
    blanking: Option<PictureCaveat>,
}

impl Shot {
    pub(crate) fn caveats(&self) -> Vec<PictureCaveat> {
        let caveat =
            if self.is_whole { PictureCaveat::CoverLeftOut } else { PictureCaveat::CoverShown };
        let covers = self.covers.iter().rev().take(MAX_LISTED_COVERS);
        let mut caveats: Vec<_> = covers.map(|cover| caveat(cover.clone().into())).collect();
        if !self.is_whole && self.covers.is_empty() {
            caveats.push(PictureCaveat::PartlyOffScreen);
        }
        caveats.extend(self.blanking.clone());
        caveats
    }
}

/// It owns what it needs, so that a video's thread can keep it.
pub(crate) struct Camera {
    backends: Arc<Backends>,
    settings: Arc<Settings>,
    audience: Audience,
    displays: Vec<Display>,
    /// The running apps, whose names the settings may deny.
    apps: Vec<App>,
    /// The windows that were open when `apps` was read.
    known_windows: Vec<NativeId>,
    /// These are cached, as an app may have to redraw for each new one.
    surfaces: HashMap<NativeId, Option<Box<dyn Surface>>>,
}

impl Camera {
    pub(crate) fn new(call: &Call, audience: Audience) -> Result<Self> {
        Ok(Self {
            backends: call.backends.clone(),
            settings: call.profile.settings.clone(),
            audience,
            displays: call.backends.windows.displays(&call.deadline)?,
            apps: Vec::new(),
            known_windows: Vec::new(),
            surfaces: HashMap::default(),
        })
    }

    pub(crate) fn displays(&self) -> &[Display] {
        &self.displays
    }

    /// The smallest rectangle around all displays.
    pub(crate) fn desktop(&self) -> Result<Rect<OnScreen>> {
        let all = self.displays.iter().map(|display| display.bounds).reduce(Rect::union);
        all.ok_or_else(|| Error::new(Code::NoDesktop, "no display is switched on"))
    }

    /// Captures `area`. With a `subject`, the picture shows only that window, its dialogs and its pop-ups.
    pub(crate) fn shoot(
        &mut self,
        stack: &WindowStack,
        subject: Option<&NativeWindow>,
        area: Rect<OnScreen>,
        deadline: &Deadline,
    ) -> Result<Shot> {
        if area.is_empty() || i64::from(area.width) * i64::from(area.height) > MAX_PIXELS {
            let message = format!("{}x{} is no size for a picture", area.width, area.height);
            return Err(Error::new(Code::Unsupported, message).with_hint("give region"));
        }
        let desktop = self.desktop()?;
        let in_area: Vec<_> = stack.layers(subject, area).cloned().collect();
        let is_own =
            |window: &NativeWindow| subject.is_none_or(|own| stack.belongs_to(window, own));
        let (own, covers): (Vec<_>, Vec<_>) = in_area.iter().cloned().partition(is_own);
        let covered = covers.iter().filter_map(|cover| cover.frame.intersection(area));
        let hidden: Vec<_> = covered.chain(area.subtract(desktop)).collect();

        // What the screen does not show of the subject is read from the windows' own surfaces.
        let (mut patches, mut is_whole) = (Vec::new(), true);
        self.surfaces.retain(|id, _| stack.find(*id).is_some());
        for window in own.iter().filter(|_| subject.is_some()) {
            for part in hidden.iter().filter_map(|part| part.intersection(window.content)) {
                match self.read_surface(window, part, deadline)? {
                    Some(patch) => patches.push((part, patch)),
                    None => is_whole = false,
                }
            }
        }
        let mut pixels = self.read_screen(area, desktop, deadline)?;
        for (part, patch) in patches {
            pixels.paste(&patch, part.x - area.x, part.y - area.y);
        }
        let mut shot = Shot {
            area,
            pixels,
            subject: subject.map(|own| own.id),
            layers: WindowStack(if is_whole { own } else { in_area }),
            popups: stack.0.iter().filter(|window| window.popup).map(|window| window.id).collect(),
            taken: self.backends.clock.now(),
            covers,
            is_whole,
            blanking: None,
        };
        self.blank_denied(&mut shot, stack, subject, deadline)?;
        Ok(shot)
    }

    fn read_surface(
        &mut self,
        window: &NativeWindow,
        part: Rect<OnScreen>,
        deadline: &Deadline,
    ) -> Result<Option<Pixels>> {
        let surface = match self.surfaces.entry(window.id) {
            Entry::Occupied(cached) => cached.into_mut(),
            Entry::Vacant(slot) => slot.insert(self.backends.capture.surface(window, deadline)?),
        };
        surface.as_mut().map(|surface| surface.read(part.relative_to(window.client))).transpose()
    }

    fn read_screen(
        &self,
        area: Rect<OnScreen>,
        desktop: Rect<OnScreen>,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        let capture = |part| self.backends.capture.screen(part, self.audience, deadline);
        if desktop.encloses(area) {
            return capture(area);
        }
        let mut pixels = Pixels::filled(area.width as usize, area.height as usize, GREY);
        if let Some(part) = area.intersection(desktop) {
            pixels.paste(&capture(part)?, part.x - area.x, part.y - area.y);
        }
        Ok(pixels)
    }

    fn blank_denied(
        &mut self,
        shot: &mut Shot,
        stack: &WindowStack,
        subject: Option<&NativeWindow>,
        deadline: &Deadline,
    ) -> Result<()> {
        let area = shot.area;
        let mut parts = self.denied_parts(stack, &shot.layers.0, deadline);
        // A window may have opened or moved while the picture was being taken.
        let after = WindowStack::read(&self.backends, deadline)?;
        let mut moved: Vec<_> = after.layers(subject, area).cloned().collect();
        moved.retain(|now| {
            stack.find(now.id).is_none_or(|was| (was.frame, &was.title) != (now.frame, &now.title))
        });
        parts.extend(self.denied_parts(&after, &moved, deadline));

        let denied = denied_natives(&self.settings, &self.apps, &stack.0);
        let has_focus = stack.0.iter().any(|window| window.focused && denied.contains(&window.id));
        let may_show_menu = has_focus && !self.backends.windows.lists_popups(deadline)?;
        parts.extend(may_show_menu.then_some(area));
        for part in parts.into_iter().filter_map(|part| part.intersection(area)) {
            let blank = Pixels::filled(part.width as usize, part.height as usize, BLACK);
            shot.pixels.paste(&blank, part.x - area.x, part.y - area.y);
            shot.blanking = Some(if may_show_menu {
                PictureCaveat::AllBlanked
            } else {
                PictureCaveat::DeniedWindowBlanked
            });
        }
        for cover in shot.covers.iter_mut().filter(|cover| denied.contains(&cover.id)) {
            cover.title.clear();
        }
        Ok(())
    }

    /// The visible parts of the denied windows among `layers`.
    fn denied_parts(
        &mut self,
        stack: &WindowStack,
        layers: &[NativeWindow],
        deadline: &Deadline,
    ) -> Vec<Rect<OnScreen>> {
        // After a failure the earlier apps are kept, as the settings may deny one by a name that its
        // windows lack.
        if stack.0.iter().any(|window| !self.known_windows.contains(&window.id))
            && let Ok(apps) = self.backends.accessibility.apps(deadline)
        {
            self.apps = apps;
            self.known_windows = stack.0.iter().map(|window| window.id).collect();
        }
        let denied = denied_natives(&self.settings, &self.apps, &stack.0);
        let mut parts = Vec::new();
        for window in layers {
            // Pop-ups and panels may be transparent in places.
            let is_opaque = !window.popup && window.shell.is_none();
            if denied.contains(&window.id) {
                parts.push(window.frame);
            } else if is_opaque {
                parts = parts.into_iter().flat_map(|part| part.subtract(window.content)).collect();
            }
        }
        parts
    }

    /// Retakes the picture until it has stopped changing.
    pub(crate) fn retake_until_still(&mut self, call: &Call, mut shot: Shot) -> Result<Shot> {
        let until = call.within(DRAW_TIMEOUT);
        while !until.is_expired() {
            until.sleep(call.time(STILL_INTERVAL));
            let Some(next) = self.retake(&shot, &call.deadline)? else { break };
            if std::mem::replace(&mut shot, next).pixels == shot.pixels {
                break;
            }
        }
        Ok(shot)
    }

    /// Captures the same area again. None if its window has closed or moved.
    pub(crate) fn retake(&mut self, earlier: &Shot, deadline: &Deadline) -> Result<Option<Shot>> {
        let stack = WindowStack::read(&self.backends, deadline)?;
        let subject = earlier.subject.and_then(|id| stack.find(id));
        let before = earlier.subject.and_then(|id| earlier.layers.find(id));
        if subject.map(|now| now.content) != before.map(|then| then.content) {
            return Ok(None);
        }
        self.shoot(&stack, subject, earlier.area, deadline).map(Some)
    }
}
