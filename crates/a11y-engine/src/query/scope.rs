//! Which app or window a call means. It is never simply the one in front.

use a11y_core::backend::{App, NativeWindow, Shell};
use a11y_core::text::{quote_short, word};
use a11y_core::{Code, Error, Handle, Result};

use crate::command::target::{Ref, WindowName};
use crate::snapshot::windows::{DesktopState, Window, app_label};
use crate::{Call, Target, TargetSpec};

const MAX_LISTED: usize = 20;

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(crate) app: App,
    /// None for all of the app's windows.
    pub(crate) window: Option<Handle>,
}

impl Scope {
    pub(crate) fn whole(app: &App) -> Self {
        Self { app: app.clone(), window: None }
    }

    pub(crate) fn require_running(&self, survey: &DesktopState) -> Result<()> {
        if survey.is_running(&self.app) {
            return Ok(());
        }
        let message = format!("{} has exited", app_label(&self.app));
        Err(Error::new(Code::Stale, message)
            .with_details(choices(survey))
            .with_hint("name a window"))
    }
}

impl Call<'_> {
    pub(crate) fn scope(&self, place: &TargetSpec, survey: &DesktopState) -> Result<Scope> {
        let named = place.window.as_deref().map(|name| self.named(name, survey));
        let scope = match (&place.target, named) {
            (Some(Target::Ref(reference)), named) => {
                let own = self.scope_of(*reference)?;
                // A title may have changed since the ref was read. Only another app contradicts it.
                if let Some(Ok(named)) = named
                    && named.app.id != own.app.id
                {
                    let (own, named) = (app_label(&own.app), app_label(&named.app));
                    return Err(Error::invalid(format!(
                        "{reference} is in {own}, but window is {named}"
                    )));
                }
                own
            }
            (_, Some(named)) => named?,
            (_, None) => self.last_used(survey)?,
        };
        self.touched.lock().app.get_or_insert_with(|| scope.app.name.clone());
        Ok(scope)
    }

    fn scope_of(&self, reference: Ref) -> Result<Scope> {
        if self.caller.short_lived {
            let message = format!(
                "{reference} is from an earlier command, and with no daemon refs end with theirs"
            );
            return Err(Error::new(Code::Stale, message)
                .with_hint("use the role and name as a selector, with -w for the window"));
        }
        if self.engine.frames.lock().line(reference).is_some() {
            return Err(Error::invalid(format!(
                "{reference} is text that was read from pixels, and no element"
            ))
            .with_hint("click it (button right opens its menu), or hover, drag or scroll on it; then use type or menu with no target"));
        }
        self.engine.refs.lock().scope(reference)
    }

    /// A call that names no window leaves the caller's last one as it was.
    pub(crate) fn note_used(&self, place: &TargetSpec, scope: &Scope) {
        if place.window.is_some() || matches!(place.target, Some(Target::Ref(_))) {
            *self.caller.last_used.lock() = Some(scope.clone());
        }
    }

    fn last_used(&self, survey: &DesktopState) -> Result<Scope> {
        let last = self.caller.last_used.lock().as_ref().map(|last| Scope::whole(&last.app));
        last.ok_or_else(|| {
            Error::invalid("window is needed, as no app has been used yet")
                .with_details(choices(survey))
        })
    }

    fn named(&self, name: &str, survey: &DesktopState) -> Result<Scope> {
        let mut shown = quote_short(name);
        let found = match WindowName::parse(name)? {
            WindowName::Ref(reference) => return self.scope_of(reference),
            WindowName::Pid(pid) => self.showing(survey, |app| app.pid == pid),
            WindowName::Shell(kind) => self.shell_surfaces(kind, survey)?,
            WindowName::Words(words) => self.by_name(&words, survey)?,
            WindowName::Described(described) => {
                shown = described.to_string();
                self.described(&described, survey)?
            }
        };
        match &found[..] {
            [(only, _)] => Ok(only.clone()),
            [] => Err(Error::new(Code::NotFound, format!("no app or window matches {shown}"))
                .with_details(choices(survey))
                .with_hint("name one that is listed, or start the app")),
            several => {
                let message = format!("{} apps or windows match {shown}", several.len());
                let lines =
                    several.iter().take(MAX_LISTED).map(|(_, line)| format!("match: {line}"));
                Err(Error::new(Code::Ambiguous, message)
                    .with_details(lines)
                    .with_hint("give window as a ref or pid:N"))
            }
        }
    }

    pub(crate) fn shell_surfaces(
        &self,
        kind: Shell,
        survey: &DesktopState,
    ) -> Result<Vec<(Scope, String)>> {
        let own = self
            .accessibility()
            .shell(&self.deadline)
            .into_iter()
            .filter(|app| app.shell == Some(kind));
        let mut found: Vec<_> = own.map(|app| (Scope::whole(&app), app_label(&app))).collect();
        // With no tray of its own, the icons are in a panel.
        let has_own = !found.is_empty()
            || survey.natives.iter().flatten().any(|native| native.shell == Some(kind));
        let kind = if kind == Shell::Tray && !has_own { Shell::Panel } else { kind };
        let is_one = |native: &NativeWindow| native.shell == Some(kind);
        for app in survey.apps.iter().filter(|app| survey.natives_of(app).any(is_one)) {
            let mut windows = self.windows(app, survey)?;
            windows.retain(|window| window.native.as_ref().is_some_and(is_one));
            let window =
                windows.pop().filter(|_| windows.is_empty()).map(|only| only.element.handle);
            // Each notification is a window, and the next one is meant too.
            found.push((
                Scope { app: app.clone(), window: window.filter(|_| kind != Shell::Notification) },
                describe(app, survey),
            ));
        }
        if found.is_empty() {
            return Err(Error::new(
                Code::NotFound,
                format!("the desktop shows no {}", kind.as_str()),
            )
            .with_hint("call apps"));
        }
        Ok(found)
    }

    /// The apps that pass `test`. Helper processes with no window count only if there is no other.
    pub(crate) fn showing(
        &self,
        survey: &DesktopState,
        test: impl Fn(&App) -> bool,
    ) -> Vec<(Scope, String)> {
        let mut apps: Vec<_> = survey.apps.iter().filter(|app| test(app)).collect();
        let has_window = |app: &App| survey.natives_of(app).any(|native| !native.popup);
        if apps.iter().any(|app| has_window(app)) {
            apps.retain(|app| has_window(app));
        }
        apps.into_iter().map(|app| (Scope::whole(app), describe(app, survey))).collect()
    }

    fn by_name(&self, name: &str, survey: &DesktopState) -> Result<Vec<(Scope, String)>> {
        let exact = self.showing(survey, |app| app.name.to_lowercase() == name);
        if !exact.is_empty() {
            return Ok(exact);
        }
        let fits = |title: &str| title.to_lowercase().contains(name);
        // GTK's message boxes have a name, but no title.
        let is_likely = |app: &&App| {
            let mut natives = survey.natives_of(app).filter(|native| !native.popup).peekable();
            natives.peek().is_none()
                || natives.any(|native| native.title.is_empty() || fits(&native.title))
        };
        let (likely, others): (Vec<_>, Vec<_>) = survey.apps.iter().partition(is_likely);
        let is_part_of_app = survey.apps.iter().any(|app| fits(&app.name));
        let mut titled = Vec::new();
        // A window's name may differ from its title, as in LibreOffice. The other apps are asked only
        // if nothing else matches, in case one is frozen.
        for apps in [likely, others] {
            for app in apps {
                titled.extend(
                    self.titled(app, survey, &fits)?.into_iter().map(|window| (app, window)),
                );
            }
            if !titled.is_empty() || is_part_of_app {
                break;
            }
        }
        let mut found = Vec::new();
        if titled.iter().any(|(_, window)| window.element.name.to_lowercase() == name) {
            titled.retain(|(_, window)| window.element.name.to_lowercase() == name);
        } else {
            found = self.showing(survey, |app| app.name.to_lowercase().contains(name));
            // Many titles end in the app's name.
            titled.retain(|(app, _)| !found.iter().any(|(scope, _)| scope.app.id == app.id));
            found.retain(|(scope, _)| {
                titled.is_empty() || survey.natives_of(&scope.app).next().is_some()
            });
        }
        found.extend(self.outermost(&titled));
        let is_denied = |native: &NativeWindow| {
            survey.is_denied(native) && native.title.to_lowercase().contains(name)
        };
        if let Some(app) =
            survey.apps.iter().find(|app| found.is_empty() && survey.natives_of(app).any(is_denied))
        {
            return Err(crate::policy::consent::denied_window(app));
        }
        Ok(found)
    }

    /// The windows of `app` whose names or titles pass `test`.
    pub(crate) fn titled(
        &self,
        app: &App,
        survey: &DesktopState,
        test: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Window>> {
        let has_match = survey.natives_of(app).any(|native| !native.popup && test(&native.title));
        let mut windows = match self.windows(app, survey) {
            // A denied app must not keep a title from meaning another app's window.
            Err(error) if has_match && !matches!(error.code(), Code::Stale | Code::Denied) => {
                return Err(error);
            }
            windows => windows.unwrap_or_default(),
        };
        windows.retain(|window| {
            test(&window.element.name) || window.native.iter().any(|native| test(&native.title))
        });
        Ok(windows)
    }

    /// Those that are no dialog of another of them, each with a line for a message.
    pub(crate) fn outermost(&self, windows: &[(&App, Window)]) -> Vec<(Scope, String)> {
        let is_outermost = |(_, window): &&(&App, Window)| {
            !windows.iter().any(|(_, outer)| window.owners.contains(&outer.element.handle))
        };
        let scope = |(app, window): &(&App, Window)| {
            let line = format!("{} {}", self.window_line(app, &window.element), app_label(app));
            (Scope { app: (*app).clone(), window: Some(window.element.handle.clone()) }, line)
        };
        windows.iter().filter(is_outermost).map(scope).collect()
    }
}

pub(crate) fn describe(app: &App, survey: &DesktopState) -> String {
    let titles =
        survey.natives_of(app).filter(|native| !native.popup && !survey.is_denied(native)).take(5);
    let titles: String = titles.map(|native| format!(" {}", quote_short(&native.title))).collect();
    format!("{} pid:{}{titles}", word(&app.name), app.pid)
}

fn choices(survey: &DesktopState) -> Vec<String> {
    let mut apps: Vec<_> = survey.apps.iter().collect();
    apps.sort_by_key(|app| survey.natives_of(app).next().is_none());
    let lines = apps.iter().take(MAX_LISTED).map(|app| format!("app: {}", describe(app, survey)));
    lines.chain(apps.is_empty().then(|| "no app is running".to_owned())).collect()
}
