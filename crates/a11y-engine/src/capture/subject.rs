//! Decides what a picture is of. A window that is not found never comes to mean the screen.

use a11y_core::backend::{Audience, Display, NativeWindow};
use a11y_core::text::{quote_if_needed, quote_short};
use a11y_core::{Code, Error, InWindow, OnScreen, Projection, Rect, Result, States};

use crate::command::capture::CaptureArea;
use crate::command::target::{Target, TargetSpec};
use crate::query::geometry::{native_window_of, position_among, unpaired_window};
use crate::query::locate::{locate, several_windows};
use crate::query::retry::{Search, retry};
use crate::query::scope::{remember_scope, require_running, resolve_scope};
use crate::report::label::Label;
use crate::runtime::call::Call;
use crate::screen::camera::{Camera, Shot};
use crate::screen::placement::{Placement, fit_window};
use crate::screen::stack::{WindowStack, window_stack};
use crate::snapshot::errors::{no_window, window_closed, window_denied};
use crate::snapshot::labels::{label_of, window_label};
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, list_windows};
use crate::snapshot::window::{Scope, Window};

pub(crate) struct Subject {
    pub(crate) label: Label,
    /// None for a display.
    pub(crate) window: Option<NativeWindow>,
    pub(crate) area: Rect<OnScreen>,
    /// From the units of bounds and regions to the screen.
    pub(crate) units: Placement,
    pub(crate) stack: WindowStack,
    pub(crate) camera: Camera,
    /// The app, if it had to be read.
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) scope: Option<Scope>,
}

/// Which window of a scope a picture shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WindowChoice {
    Named,
    /// Any dialog that the named window has open, or what is left if that has closed.
    Frontmost,
}

impl Subject {
    pub(crate) fn resolve(reader: &Reader, area: &CaptureArea, audience: Audience) -> Result<Self> {
        reader.call.require_enabled()?;
        let CaptureArea { target: spec, region, display } = area;
        let names_app = spec.window.is_some() || spec.element.is_some();
        if (display.is_some() && names_app) || (region.is_some() && spec.element.is_some()) {
            return Err(Error::invalid(
                "display cannot be used with window or target, nor region with target",
            )
            .with_program_message(
                "region cannot be used with a locator's picture, nor a display with a window",
            ));
        }
        let means_last_app = display.is_none() && reader.memory.last_used.lock().is_some();
        let is_window_ref = spec.reference().is_some_and(|reference| reference.is_window);
        let subject = match &spec.element {
            Some(target) if !is_window_ref => Self::of_element(reader, spec, target, audience)?,
            _ if names_app || means_last_app => Self::of_named_window(reader, spec, audience)?,
            _ => Self::of_display(
                &reader.call,
                display.as_deref().unwrap_or("primary").trim(),
                audience,
            )?,
        };
        match region {
            Some(region) => subject.cropped(*region),
            None => Ok(subject),
        }
    }

    pub(crate) fn shoot(&mut self, call: &Call) -> Result<Shot> {
        call.stage("capture", || {
            self.camera.shoot(&self.stack, self.window.as_ref(), self.area, &call.deadline)
        })
    }

    fn cropped(self, region: Rect<InWindow>) -> Result<Self> {
        let (whole, label) = (self.units.inverse().rect(self.area), &self.label);
        let outside =
            || Error::invalid(format!("region {region} is outside {label}, which is at={whole}"));
        let region = region.intersection(whole).ok_or_else(outside)?;
        Ok(Self {
            label: format!("region {region} of {label}"),
            area: self.units.rect(region),
            ..self
        })
    }

    fn of_display(call: &Call, name: &str, audience: Audience) -> Result<Self> {
        let camera = Camera::new(call, audience)?;
        let (label, area) = find_display(&camera, name)?;
        Ok(Self {
            label,
            window: None,
            area,
            units: device_pixels(area),
            stack: window_stack(call)?,
            camera,
            snapshot: None,
            scope: None,
        })
    }

    fn of_element(
        reader: &Reader,
        spec: &TargetSpec,
        target: &Target,
        audience: Audience,
    ) -> Result<Self> {
        let call = &reader.call;
        let (mut snapshot, id) = Search::new(spec, call.target_timeout())
            .run(reader, |snapshot| locate(reader, snapshot, target))?;
        let (stack, node) = (window_stack(call)?, snapshot.node(id));
        let label = label_of(reader, node);
        require_visible(&stack, &native_window_of(reader, node)?, &label_of(reader, node.root()))?;
        let position = position_among(reader, &mut snapshot, id, &stack.0)?;
        Ok(Self {
            label,
            window: stack.find(position.window).cloned(),
            area: position.on_screen(),
            units: position.placement,
            stack,
            camera: Camera::new(call, audience)?,
            scope: Some(snapshot.scope.clone()),
            snapshot: Some(snapshot),
        })
    }

    /// It reads no tree, so it is quick, and works on a frozen app.
    fn of_named_window(reader: &Reader, spec: &TargetSpec, audience: Audience) -> Result<Self> {
        retry(&reader.call, reader.call.target_timeout(), |_| {
            let desktop = DesktopState::read(reader)?;
            let scope = resolve_scope(reader, spec, &desktop)?;
            let subject = Self::of_window(reader, &scope, &desktop, WindowChoice::Named, audience)?;
            remember_scope(reader, spec, &scope);
            Ok(subject)
        })
    }

    pub(crate) fn of_window(
        reader: &Reader,
        scope: &Scope,
        desktop: &DesktopState,
        choice: WindowChoice,
        audience: Audience,
    ) -> Result<Self> {
        let (call, app) = (&reader.call, &scope.app);
        require_running(app, desktop)?;
        let listed = list_windows(reader, app, desktop);
        let is_frozen = scope.window.is_none()
            && listed.as_ref().is_err_and(|error| error.code() == Code::NotResponding);
        let windows = if is_frozen {
            desktop.natives_of(app).map(|native| Window::without_tree(app.id, native)).collect()
        } else {
            listed?
        };
        let natives = desktop.natives.clone()?;
        let describe = |window: &Window| match &window.native {
            Some(native) if is_frozen => format!("{native}, which does not answer"),
            _ => window_label(reader, app, &window.element),
        };
        let window = pick_window(reader, scope, windows, choice, describe)?;
        let label = describe(&window);
        let stack = WindowStack::of(call.backends, natives, &call.deadline)?;
        let native = window.native.clone().ok_or_else(|| unpaired_window(&label))?;
        if window.is_denied() || desktop.is_denied(&native) {
            return Err(window_denied(app));
        }
        require_visible(&stack, &native, &label)?;
        Ok(Self {
            label,
            area: native.content,
            units: fit_window(&window.element, &native).unwrap_or(device_pixels(native.content)),
            window: Some(native),
            stack,
            camera: Camera::new(call, audience)?,
            snapshot: None,
            scope: Some(Scope {
                app: app.clone(),
                window: (!is_frozen).then_some(window.element.handle),
            }),
        })
    }
}

fn pick_window(
    reader: &Reader,
    scope: &Scope,
    mut windows: Vec<Window>,
    choice: WindowChoice,
    describe: impl Fn(&Window) -> Label,
) -> Result<Window> {
    let named = scope
        .window
        .as_ref()
        .and_then(|named| windows.iter().find(|window| window.element.handle == *named))
        .cloned();
    if choice == WindowChoice::Named && scope.window.is_some() {
        return named.ok_or_else(|| window_closed(&scope.app));
    }
    windows.retain(|window| {
        !window.is_popup()
            && named.as_ref().is_none_or(|named| window.is_part_of(&named.element.handle))
    });
    let modal = windows.iter().find(|window| window.element.is(States::MODAL));
    let focused =
        windows.iter().find(|window| choice == WindowChoice::Frontmost && window.has_focus());
    let mains: Vec<_> = windows.iter().filter(|window| window.is_main()).collect();
    let window = match (modal.or(focused), &mains[..]) {
        (Some(window), _) | (None, &[window]) => window,
        (None, []) => windows.first().ok_or_else(|| no_window(&scope.app))?,
        (None, several) => {
            let last = reader.memory.last_used.lock().as_ref().and_then(|last| last.window.clone());
            let last = several.iter().find(|window| Some(&window.element.handle) == last.as_ref());
            last.ok_or_else(|| several_windows(several.iter().map(|window| describe(window))))?
        }
    };
    Ok(window.clone())
}

fn device_pixels(to: Rect<OnScreen>) -> Placement {
    Projection { from: Rect::new(0, 0, to.width, to.height), to }
}

fn find_display(camera: &Camera, name: &str) -> Result<(Label, Rect<OnScreen>)> {
    let all = camera.displays();
    let named = all.iter().find(|display| display.name.eq_ignore_ascii_case(name));
    let found = match name.to_lowercase().as_str() {
        _ if named.is_some() => named,
        "all" => return Ok(("all displays".to_owned(), camera.desktop()?)),
        "primary" | "0" => all.iter().find(|display| display.primary).or(all.first()),
        number => number.parse().ok().and_then(|number: usize| all.get(number.checked_sub(1)?)),
    };
    let label = |display: &Display| format!("display {}", quote_if_needed(&display.name));
    found.map(|display| (label(display), display.bounds)).ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no display {}", quote_short(name)))
            .with_details(
                all.iter().map(|display| format!("{} at={}", label(display), display.bounds)),
            )
            .with_hint("name one that is listed, or primary or all")
    })
}

fn require_visible(stack: &WindowStack, window: &NativeWindow, label: &str) -> Result<()> {
    if stack.find(window.id).is_some() {
        return Ok(());
    }
    let message = format!("{label} is minimized or on another workspace, and has no pixels");
    Err(Error::new(Code::Occluded, message)
        .with_hint("call window with restore or focus")
        .with_program_hint("call restore or focus on the window"))
}
