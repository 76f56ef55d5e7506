//! Taking a picture of a window or of the screen, and knowing what is in it.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::{App, Audience, Backends, Display, NativeId, NativeWindow, Surface};
use a11y_core::{Code, Colour, Deadline, Error, OnScreen, Pixels, Point, Rect, Result};
use foldhash::HashMap;

use crate::policy::consent::denied_natives;
use crate::{Call, Settings};

/// Stands for pixels that could not be had.
const UNKNOWN: Colour = [0x80; 3];
const BLANK: Colour = [0; 3];
const WINDOW_BLANKED: &str = "a window that the settings deny is blacked out";
const ALL_BLANKED: &str = "all is blacked out, as a window that the settings deny has the focus and its menus could be anywhere; focus another";
/// Between two pictures that must agree, and the longest that a window gets to finish drawing.
const AT_REST: Duration = Duration::from_millis(40);
const TO_COME_TO_REST: Duration = Duration::from_millis(300);
/// Four 8K displays.
const MAX_PIXELS: i64 = 4 * 7680 * 4320;

/// Windows that show, from the back to the front.
#[derive(Clone, Default)]
pub(crate) struct WindowStack(pub(crate) Vec<NativeWindow>);

/// With its border, and without its shadow.
fn outline(window: &NativeWindow) -> Rect<OnScreen> {
    if window.frame == window.client { window.content } else { window.frame }
}

impl WindowStack {
    pub(crate) fn read(
        backends: &Backends,
        natives: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Self> {
        backends.capture.stack(natives, deadline).map(Self)
    }

    pub(crate) fn find(&self, id: NativeId) -> Option<&NativeWindow> {
        self.0.iter().find(|window| window.id == id)
    }

    /// Whether `window` is `subject`, or one of its dialogs or pop-ups.
    pub(crate) fn belongs_to(&self, window: &NativeWindow, subject: &NativeWindow) -> bool {
        let owners = std::iter::successors(Some(window), |inner| self.find(inner.owner?));
        (window.popup && window.pid == subject.pid)
            || owners.take(self.0.len()).any(|outer| outer.id == subject.id)
    }

    /// The windows in `area`, from `subject` to the front.
    pub(crate) fn layers(
        &self,
        subject: Option<&NativeWindow>,
        area: Rect<OnScreen>,
    ) -> impl Iterator<Item = &NativeWindow> {
        let first = subject.map(|own| own.id);
        let from_first =
            self.0.iter().skip_while(move |window| first.is_some_and(|id| id != window.id));
        from_first.filter(move |window| outline(window).intersection(area).is_some())
    }

    /// Of the windows that pass `test`, the one in front at a point.
    pub(crate) fn top_at(
        &self,
        point: Point<OnScreen>,
        test: impl Fn(&NativeWindow) -> bool,
    ) -> Option<&NativeWindow> {
        self.0.iter().rev().find(|window| outline(window).contains(point) && test(window))
    }
}

pub(crate) struct Shot {
    pub(crate) area: Rect<OnScreen>,
    pub(crate) pixels: Pixels,
    /// The window that it is of, if not of the screen.
    pub(crate) subject: Option<NativeId>,
    /// The windows that are in it.
    pub(crate) layers: WindowStack,
    /// All that were open, in the picture or not.
    pub(crate) popups: Vec<NativeId>,
    pub(crate) taken: Instant,
    /// Other windows that lie over the subject.
    pub(crate) covers: Vec<NativeWindow>,
    /// False if the covers show in it, or a part that is off the screen is missing.
    pub(crate) is_whole: bool,
    /// What has been blacked out for the sake of a denied window.
    blanked: Option<&'static str>,
}

pub(crate) struct Camera {
    backends: Arc<Backends>,
    settings: Arc<Settings>,
    /// For their names, and the windows whose apps they are known to include.
    apps: (Vec<App>, Vec<NativeId>),
    audience: Audience,
    displays: Vec<Display>,
    /// Kept, as an app may have to redraw for each new one.
    surfaces: HashMap<NativeId, Option<Box<dyn Surface>>>,
}

impl Call<'_> {
    pub(crate) fn camera(&self, audience: Audience) -> Result<Camera> {
        let backends = self.engine.backends.clone();
        let displays = backends.windows.displays(&self.deadline)?;
        let (settings, apps) = (self.caller.settings.clone(), Default::default());
        Ok(Camera { backends, settings, apps, audience, displays, surfaces: HashMap::default() })
    }

    pub(crate) fn stack(&self) -> Result<WindowStack> {
        WindowStack::read(&self.engine.backends, self.natives()?, &self.deadline)
    }
}

impl Camera {
    pub(crate) fn displays(&self) -> &[Display] {
        &self.displays
    }

    /// What holds every display.
    pub(crate) fn desktop(&self) -> Result<Rect<OnScreen>> {
        let all = self.displays.iter().map(|display| display.bounds).reduce(Rect::union);
        all.ok_or_else(|| Error::new(Code::NoDesktop, "no display is switched on"))
    }

    /// A picture of `area`. With a `subject`, it shows that window, its dialogs and its pop-ups.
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
        let there: Vec<_> = stack.layers(subject, area).cloned().collect();
        let is_own =
            |window: &NativeWindow| subject.is_none_or(|own| stack.belongs_to(window, own));
        let (own, mut covers): (Vec<_>, Vec<_>) = there.iter().cloned().partition(is_own);
        let covered = covers.iter().filter_map(|cover| cover.frame.intersection(area));
        let hidden: Vec<_> = covered.chain(area.without(desktop)).collect();

        let (mut patches, mut is_whole) = (Vec::new(), true);
        self.surfaces.retain(|id, _| stack.find(*id).is_some());
        for window in own.iter().filter(|_| subject.is_some()) {
            for part in hidden.iter().filter_map(|part| part.intersection(window.content)) {
                let surface = match self.surfaces.entry(window.id) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(self.backends.capture.surface(window, deadline)?)
                    }
                };
                match surface {
                    Some(surface) => {
                        patches.push((part, surface.read(part.within(window.client))?))
                    }
                    None => is_whole = false,
                }
            }
        }
        let shown = area.intersection(desktop);
        let screen = |shown| self.backends.capture.screen(shown, self.audience, deadline);
        let mut pixels = match shown.map(screen).transpose()?.zip(shown) {
            Some((pixels, shown)) if shown == area => pixels,
            part => {
                patches.splice(..0, part.map(|(pixels, shown)| (shown, pixels)));
                Pixels::filled(area.width as usize, area.height as usize, UNKNOWN)
            }
        };
        for (part, patch) in patches {
            pixels.paste(&patch, part.x - area.x, part.y - area.y);
        }
        let layers = WindowStack(if is_whole { own } else { there });
        let mut blanks = self.denied_parts(stack, &layers.0, deadline);
        // One may have opened or moved while the picture was being taken.
        let after =
            WindowStack::read(&self.backends, self.backends.windows.windows(deadline)?, deadline)?;
        let mut moved: Vec<_> = after.layers(subject, area).cloned().collect();
        moved.retain(|now| {
            stack.find(now.id).is_none_or(|was| (was.frame, &was.title) != (now.frame, &now.title))
        });
        blanks.extend(self.denied_parts(&after, &moved, deadline));
        let denied = denied_natives(&self.settings, &self.apps.0, &stack.0);
        let has_focus = stack.0.iter().any(|window| window.focused && denied.contains(&window.id));
        let may_show_menu = has_focus && !self.backends.windows.lists_popups(deadline)?;
        blanks.extend(may_show_menu.then_some(area));
        let blanks: Vec<_> =
            blanks.into_iter().filter_map(|part| part.intersection(area)).collect();
        for part in &blanks {
            pixels.paste(
                &Pixels::filled(part.width as usize, part.height as usize, BLANK),
                part.x - area.x,
                part.y - area.y,
            );
        }
        covers
            .iter_mut()
            .filter(|cover| denied.contains(&cover.id))
            .for_each(|cover| cover.title.clear());
        let popups = stack.0.iter().filter(|window| window.popup).map(|window| window.id).collect();
        let (subject, taken) = (subject.map(|own| own.id), Instant::now());
        Ok(Shot {
            area,
            pixels,
            subject,
            layers,
            popups,
            taken,
            covers,
            is_whole,
            blanked: match may_show_menu {
                true => Some(ALL_BLANKED),
                false => (!blanks.is_empty()).then_some(WINDOW_BLANKED),
            },
        })
    }

    /// What shows of those of `layers` that are denied.
    fn denied_parts(
        &mut self,
        stack: &WindowStack,
        layers: &[NativeWindow],
        deadline: &Deadline,
    ) -> Vec<Rect<OnScreen>> {
        if stack.0.iter().any(|window| !self.apps.1.contains(&window.id)) {
            self.apps = (
                self.backends.accessibility.apps(deadline).unwrap_or_default(),
                stack.0.iter().map(|window| window.id).collect(),
            );
        }
        let (denied, mut parts) =
            (denied_natives(&self.settings, &self.apps.0, &stack.0), Vec::new());
        for window in layers {
            if denied.contains(&window.id) {
                parts.push(window.frame);
            } else if !window.popup && window.shell.is_none() {
                // Those two may be clear in places.
                parts = parts.into_iter().flat_map(|part| part.without(window.content)).collect();
            }
        }
        parts
    }

    /// The same area, once it has stopped changing.
    pub(crate) fn at_rest(&mut self, mut shot: Shot, deadline: &Deadline) -> Result<Shot> {
        let until = deadline.within(TO_COME_TO_REST);
        while !until.is_expired() {
            until.sleep(AT_REST);
            let Some(next) = self.again(&shot, deadline)? else { break };
            if std::mem::replace(&mut shot, next).pixels == shot.pixels {
                break;
            }
        }
        Ok(shot)
    }

    /// The same area again. None if the window has gone or moved.
    pub(crate) fn again(&mut self, earlier: &Shot, deadline: &Deadline) -> Result<Option<Shot>> {
        let stack =
            WindowStack::read(&self.backends, self.backends.windows.windows(deadline)?, deadline)?;
        let subject = earlier.subject.and_then(|id| stack.find(id));
        let before = earlier.subject.and_then(|id| earlier.layers.find(id));
        if subject.map(|now| now.content) != before.map(|then| then.content) {
            return Ok(None);
        }
        self.shoot(&stack, subject, earlier.area, deadline).map(Some)
    }
}

impl Shot {
    /// What a caller should know of it, a line each.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let cover = |cover: &NativeWindow| match self.is_whole {
            true => format!("{cover} lies over it on the screen, and is left out"),
            false => format!("{cover} covers it, and shows in its place"),
        };
        let mut lines: Vec<_> = self.covers.iter().rev().take(5).map(cover).collect();
        if !self.is_whole && self.covers.is_empty() {
            lines.push("a part of it is off the screen, and is grey".to_owned());
        }
        lines.extend(self.blanked.map(str::to_owned));
        lines
    }
}
