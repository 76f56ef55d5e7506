//! What a picture is to be of. A window that is not found never comes to mean the screen.

use a11y_core::backend::{Audience, Display, NativeWindow};
use a11y_core::text::{quote_short, word};
use a11y_core::{Code, Error, InWindow, OnScreen, Projection, Rect, Result, States};

use crate::capture::exports::{Camera, Shot, WindowStack};
use crate::query::geometry::{self, Placement};
use crate::query::retry::{Found, Search};
use crate::query::scope::Scope;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::{DesktopState, Window, app_label};
use crate::{Call, DEFAULT_WAIT, Target, TargetSpec};

/// A window, an element or a display, or a region of a window or a display.
#[derive(Clone, Debug, Default)]
pub struct CaptureArea {
    pub place: TargetSpec,
    pub region: Option<Rect<InWindow>>,
    /// A name, `primary` or `all`.
    pub display: Option<String>,
}

pub(crate) struct Subject {
    pub(crate) label: String,
    pub(crate) window: Option<NativeWindow>,
    pub(crate) area: Rect<OnScreen>,
    /// From the units of bounds and regions.
    pub(crate) units: Placement,
    pub(crate) stack: WindowStack,
    pub(crate) camera: Camera,
    /// The app, if it had to be read.
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) scope: Option<Scope>,
}

impl Subject {
    pub(crate) fn shoot(&mut self, call: &Call) -> Result<Shot> {
        self.camera.shoot(&self.stack, self.window.as_ref(), self.area, &call.deadline)
    }
}

fn device_pixels(to: Rect<OnScreen>) -> Placement {
    Projection { from: Rect::new(0, 0, to.width, to.height), to }
}

fn display_named(camera: &Camera, name: &str) -> Result<(String, Rect<OnScreen>)> {
    let all = camera.displays();
    let primary = || all.iter().find(|display| display.primary).or(all.first());
    let named = all.iter().find(|display| display.name.eq_ignore_ascii_case(name));
    let found = match name.to_lowercase().as_str() {
        _ if named.is_some() => named,
        "all" => return Ok(("all displays".to_owned(), camera.desktop()?)),
        "primary" | "0" => primary(),
        number => number.parse().ok().and_then(|number: usize| all.get(number.checked_sub(1)?)),
    };
    let label = |display: &Display| format!("display {}", word(&display.name));
    found.map(|display| (label(display), display.bounds)).ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no display {}", quote_short(name)))
            .with_details(
                all.iter().map(|display| format!("{} at={}", label(display), display.bounds)),
            )
            .with_hint("name one that is listed, or primary or all")
    })
}

impl Call<'_> {
    pub(crate) fn subject(&self, extent: &CaptureArea, audience: Audience) -> Result<Subject> {
        self.require_not_stopped()?;
        let CaptureArea { place, region, display } = extent;
        let names_app = place.window.is_some() || place.target.is_some();
        if (display.is_some() && names_app) || (region.is_some() && place.target.is_some()) {
            return Err(Error::invalid(
                "display cannot be used with window or target, nor region with target",
            ));
        }
        let mut subject = match &place.target {
            Some(Target::Ref(reference)) if reference.is_window => {
                self.named_window(place, audience)?
            }
            Some(target) => self.element(place, target, audience)?,
            None if names_app || (display.is_none() && self.caller.last_used.lock().is_some()) => {
                self.named_window(place, audience)?
            }
            None => {
                let camera = self.camera(audience)?;
                let (label, area) =
                    display_named(&camera, display.as_deref().unwrap_or("primary").trim())?;
                let (units, stack) = (device_pixels(area), self.stack()?);
                Subject {
                    label,
                    window: None,
                    area,
                    units,
                    stack,
                    camera,
                    snapshot: None,
                    scope: None,
                }
            }
        };
        if let Some(region) = region {
            let (whole, label) = (subject.units.back().rect(subject.area), &subject.label);
            let region = region.intersection(whole).ok_or_else(|| {
                Error::invalid(format!("region {region} is outside {label}, which is at={whole}"))
            })?;
            subject.label = format!("region {region} of {label}");
            subject.area = subject.units.rect(region);
        }
        Ok(subject)
    }

    fn element(&self, place: &TargetSpec, target: &Target, audience: Audience) -> Result<Subject> {
        let Found { mut snapshot, value: id, .. } = self
            .search(&Search::new(place, DEFAULT_WAIT), |snapshot| self.locate(snapshot, target))?;
        let (stack, label) = (self.stack()?, self.brief(&snapshot, id));
        let root = self.native_of(&snapshot, id)?;
        showing(&stack, &root, &self.brief(&snapshot, snapshot.view.tree.root_of(id)))?;
        let placed = self.place(&mut snapshot, id, &stack.0)?;
        let (window, area, units) =
            (stack.find(placed.window).cloned(), placed.on_screen(), placed.placement);
        let (camera, scope) = (self.camera(audience)?, Some(snapshot.scope.clone()));
        Ok(Subject { label, window, area, units, stack, camera, snapshot: Some(snapshot), scope })
    }

    /// It reads no tree, so it is quick, and works on an app that is frozen.
    fn named_window(&self, place: &TargetSpec, audience: Audience) -> Result<Subject> {
        self.retry(DEFAULT_WAIT, |_| {
            let survey = self.survey()?;
            let scope = self.scope(place, &survey)?;
            let subject = self.window_in(&scope, survey, false, audience)?;
            self.note_used(place, &scope);
            Ok(subject)
        })
    }

    /// The window that a scope stands for. With `in_front`, that is any dialog that it has open.
    pub(crate) fn window_in(
        &self,
        scope: &Scope,
        survey: DesktopState,
        in_front: bool,
        audience: Audience,
    ) -> Result<Subject> {
        let app = &scope.app;
        scope.require_running(&survey)?;
        let (mut windows, is_frozen) = match self.windows(app, &survey) {
            Err(error) if error.code() == Code::NotResponding && scope.window.is_none() => (
                survey.natives_of(app).map(|native| Window::without_tree(app.id, native)).collect(),
                true,
            ),
            windows => (windows?, false),
        };
        let natives = survey.natives.clone()?;
        let named = scope
            .window
            .as_ref()
            .filter(|named| windows.iter().any(|window| window.element.handle == **named));
        match (&scope.window, named) {
            (Some(_), None) if !in_front => {
                let message = format!("that window of {} has closed", app_label(app));
                return Err(Error::new(Code::Stale, message).with_hint("call apps"));
            }
            (_, Some(named)) if !in_front => {
                windows.retain(|window| window.element.handle == *named)
            }
            _ => windows.retain(|window| {
                !window.is_popup() && named.is_none_or(|named| window.is_covered_by(named))
            }),
        }
        let label = |window: &Window| match (&window.native, is_frozen) {
            (Some(native), true) => format!("{native}, which does not answer"),
            _ => self.window_line(app, &window.element),
        };
        let has_focus =
            |window: &&Window| window.native.as_ref().is_some_and(|native| native.focused);
        let mains: Vec<_> = windows.iter().filter(|window| window.is_main()).collect();
        let last = self.caller.last_used.lock().as_ref().and_then(|last| last.window.clone());
        let first = (windows.iter().find(|window| window.element.is(States::MODAL)))
            .or_else(|| windows.iter().filter(|_| in_front).find(has_focus));
        let window = match (first, &mains[..]) {
            (Some(window), _) | (None, &[window]) => window,
            (None, []) => windows.first().ok_or_else(|| {
                Error::new(Code::NotFound, format!("{} shows no window", app_label(app)))
                    .with_hint("call apps")
            })?,
            (None, several) => several
                .iter()
                .find(|window| Some(&window.element.handle) == last.as_ref())
                .ok_or_else(|| {
                    Error::new(Code::Ambiguous, "the app has several windows that could be meant")
                        .with_details(
                            several.iter().map(|window| format!("match: {}", label(window))),
                        )
                        .with_hint("give window as a title or a ref")
                })?,
        };
        let (label, stack) =
            (label(window), WindowStack::read(&self.engine.backends, natives, &self.deadline)?);
        let native = window.native.clone().ok_or_else(|| geometry::unpaired(&label))?;
        if window.is_denied() || survey.is_denied(&native) {
            return Err(crate::policy::consent::denied_window(app));
        }
        showing(&stack, &native, &label)?;
        let units = geometry::fit(&window.element, &native);
        Ok(Subject {
            label,
            area: native.content,
            units: units.unwrap_or(device_pixels(native.content)),
            window: Some(native),
            stack,
            camera: self.camera(audience)?,
            snapshot: None,
            scope: Some(Scope {
                app: app.clone(),
                window: (!is_frozen).then(|| window.element.handle.clone()),
            }),
        })
    }
}

fn showing(stack: &WindowStack, window: &NativeWindow, label: &str) -> Result<()> {
    stack.find(window.id).map(drop).ok_or_else(|| {
        Error::new(
            Code::Occluded,
            format!("{label} is minimized or on another workspace, and has no pixels"),
        )
        .with_hint("call window with restore or focus")
    })
}
