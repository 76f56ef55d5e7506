//! Decides which app or window a command means. It is never simply the one in front.

use a11y_core::backend::{App, NativeWindow, Shell};
use a11y_core::text::{quote_if_needed, quote_short};
use a11y_core::{Code, Error, Result};

use crate::command::ids::Ref;
use crate::command::target::TargetSpec;
use crate::command::title_echo::before_own_command;
use crate::command::window_spec::{WindowDescription, WindowSpec};
use crate::report::label::AppLabel;
use crate::runtime::profile::CallerKind;
use crate::screen::denied::own_names;
use crate::snapshot::errors::window_denied;
use crate::snapshot::labels::window_label;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, list_windows};
use crate::snapshot::window::{Scope, Window};

const MAX_LISTED: usize = 20;
const MAX_LISTED_TITLES: usize = 5;

/// An app or a window that a name may mean.
pub(crate) struct Candidate {
    pub(crate) scope: Scope,
    /// How an error lists it.
    line: String,
}

impl Candidate {
    fn of_app(scope: Scope, desktop: &DesktopState) -> Self {
        Self { line: describe_app(&scope.app, desktop), scope }
    }
}

pub(crate) fn resolve_scope(
    reader: &Reader,
    spec: &TargetSpec,
    desktop: &DesktopState,
) -> Result<Scope> {
    let named = spec.window.as_ref().map(|window| resolve_window(reader, window, desktop));
    let scope = match (spec.origin(), named) {
        (Some(reference), named) => {
            let own = scope_of_ref(reader, reference)?;
            // A title may have changed since the ref was read, so only another app contradicts it.
            if let Some(Ok(named)) = named
                && named.app.id != own.app.id
            {
                let (own, named) = (AppLabel::of(&own.app), AppLabel::of(&named.app));
                return Err(Error::invalid(format!(
                    "{reference} is in {own}, but window is {named}"
                )));
            }
            own
        }
        (None, Some(named)) => named?,
        (None, None) => last_used_app(reader, desktop)?,
    };
    reader.call.audit.lock().app.get_or_insert_with(|| scope.app.name.clone());
    Ok(scope)
}

/// Makes `scope` the default for later commands. A command that names no window leaves the default alone.
pub(crate) fn remember_scope(reader: &Reader, spec: &TargetSpec, scope: &Scope) {
    if spec.window.is_some() || spec.origin().is_some() {
        *reader.memory.last_used.lock() = Some(scope.clone());
    }
}

pub(crate) fn require_running(app: &App, desktop: &DesktopState) -> Result<()> {
    if desktop.is_running(app) {
        return Ok(());
    }
    let error = Error::new(Code::Stale, format!("{} has exited", AppLabel::of(app)));
    Err(error.with_details(running_apps(desktop)).with_hint("name a window"))
}

fn scope_of_ref(reader: &Reader, reference: Ref) -> Result<Scope> {
    if reader.call.profile.is_one_shot() {
        let message = format!(
            "{reference} is from an earlier command, and with no daemon refs end with theirs"
        );
        return Err(Error::new(Code::Stale, message)
            .with_hint("use the role and name as a selector, with -w for the window"));
    }
    if reader.cache.frames.lock().line(reference, reader.call.now()).is_some() {
        let message = format!("{reference} is text that was read from pixels, and no element");
        let hint = "click it (button right opens its menu), or hover, drag or scroll on it; \
            then use type or menu with no target";
        return Err(Error::invalid(message).with_hint(hint).with_program_hint("click, right_click, hover, drag or scroll on it; then call type_text or menu on the window"));
    }
    reader.cache.refs.lock().scope(reference)
}

fn last_used_app(reader: &Reader, desktop: &DesktopState) -> Result<Scope> {
    let last = reader.memory.last_used.lock().as_ref().map(|last| Scope::whole_app(&last.app));
    last.ok_or_else(|| {
        let error = Error::invalid("window is needed, as no app has been used yet")
            .with_details(running_apps(desktop));
        if reader.call.profile.kind != CallerKind::Shell {
            return error;
        }
        error.with_hint(
            "name one with -w; if an earlier command did, it counted as another caller, so set \
             A11Y_CALLER to the same name for all of them",
        )
    })
}

fn resolve_window(reader: &Reader, spec: &WindowSpec, desktop: &DesktopState) -> Result<Scope> {
    let candidates = match spec {
        WindowSpec::Ref(reference) => return scope_of_ref(reader, *reference),
        WindowSpec::Pid(pid) => apps_where(desktop, |app| app.pid == *pid),
        WindowSpec::Shell(kind) => shell_surfaces(reader, *kind, desktop)?,
        WindowSpec::Name(name) => by_name(reader, &name.to_lowercase(), desktop)?,
        WindowSpec::Described(description) => by_description(reader, description, desktop)?,
    };
    let wanted = match spec {
        WindowSpec::Described(description) => description.to_string(),
        _ => quote_short(&spec.to_string()),
    };
    match &candidates[..] {
        [only] => Ok(only.scope.clone()),
        [] => Err(Error::new(Code::NotFound, format!("no app or window matches {wanted}"))
            .with_details(running_apps(desktop))
            .with_hint("name one that is listed, or start the app")),
        several => {
            let message = format!("{} apps or windows match {wanted}", several.len());
            let lines = several.iter().take(MAX_LISTED).map(|each| format!("match: {}", each.line));
            Err(Error::new(Code::Ambiguous, message)
                .with_details(lines)
                .with_hint("give window as a ref or pid:N")
                .with_program_hint("call window with a ref or pid:N"))
        }
    }
}

pub(crate) fn shell_surfaces(
    reader: &Reader,
    kind: Shell,
    desktop: &DesktopState,
) -> Result<Vec<Candidate>> {
    let windowless = reader.call.accessibility().shell(&reader.call.deadline);
    let windowless = windowless.iter().filter(|app| app.shell == Some(kind));
    let mut found: Vec<_> = windowless
        .map(|app| Candidate { scope: Scope::whole_app(app), line: AppLabel::of(app).to_string() })
        .collect();
    // On a desktop with no separate tray, the icons are in a panel.
    let exists =
        !found.is_empty() || desktop.all_natives().any(|native| native.shell == Some(kind));
    let kind = if kind == Shell::Tray && !exists { Shell::Panel } else { kind };
    let is_wanted = |native: &NativeWindow| native.shell == Some(kind);
    for app in desktop.apps.iter().filter(|app| desktop.natives_of(app).any(is_wanted)) {
        let mut windows = list_windows(reader, app, desktop)?;
        windows.retain(|window| window.native.as_ref().is_some_and(is_wanted));
        let scope = match &windows[..] {
            // Each notification is a window, and the caller means the next one too.
            [only] if kind != Shell::Notification => Scope::of_window(app, &only.element.handle),
            _ => Scope::whole_app(app),
        };
        found.push(Candidate::of_app(scope, desktop));
    }
    if found.is_empty() {
        return Err(Error::new(Code::NotFound, format!("the desktop shows no {}", kind.as_str()))
            .with_hint("call apps"));
    }
    Ok(found)
}

/// The apps that pass `test`. A helper process with no window counts only if nothing else does.
fn apps_where(desktop: &DesktopState, test: impl Fn(&App) -> bool) -> Vec<Candidate> {
    let mut apps: Vec<_> = desktop.apps.iter().filter(|app| test(app)).collect();
    let has_window = |app: &&App| desktop.natives_of(app).any(|native| !native.popup);
    if apps.iter().any(has_window) {
        apps.retain(has_window);
    }
    apps.into_iter().map(|app| Candidate::of_app(Scope::whole_app(app), desktop)).collect()
}

/// `name` is in lower case.
fn by_name(reader: &Reader, name: &str, desktop: &DesktopState) -> Result<Vec<Candidate>> {
    let mut exact = apps_where(desktop, |app| app.name.to_lowercase() == name);
    // An alias counts only whole, since a part such as `com` or `apple` is in most bundle ids.
    if exact.is_empty() {
        exact = apps_where(desktop, |app| app.aliases.iter().any(|own| own.to_lowercase() == name));
    }
    if !exact.is_empty() {
        return Ok(exact);
    }
    let contains_name = |text: &str| {
        let text = text.to_lowercase();
        text == name || before_own_command(&text).contains(name)
    };
    // Some message boxes have a name in the tree, but no title.
    let is_likely = |app: &&App| {
        let mut natives = desktop.natives_of(app).filter(|native| !native.popup).peekable();
        natives.peek().is_none()
            || natives.any(|native| native.title.is_empty() || contains_name(&native.title))
    };
    let (likely, others): (Vec<_>, Vec<_>) = desktop.apps.iter().partition(is_likely);
    let mut titled = windows_titled(reader, likely, desktop, contains_name)?;
    // A window's name may differ from its title. The other apps are asked only if nothing else matches,
    // in case one of them is frozen.
    if titled.is_empty() && !desktop.apps.iter().any(|app| contains_name(&app.name)) {
        titled = windows_titled(reader, others, desktop, contains_name)?;
    }
    let is_exact = |(_, window): &(&App, Window)| window.element.name.to_lowercase() == name;
    let mut found = Vec::new();
    if titled.iter().any(is_exact) {
        titled.retain(is_exact);
    } else {
        found = apps_where(desktop, |app| contains_name(&app.name));
        // Many titles end in the app's name.
        titled.retain(|(app, _)| !found.iter().any(|each| each.scope.app.id == app.id));
        found.retain(|each| {
            titled.is_empty() || desktop.natives_of(&each.scope.app).next().is_some()
        });
    }
    found.extend(outermost_windows(reader, &titled));
    let is_denied_match =
        |native: &NativeWindow| desktop.is_denied(native) && contains_name(&native.title);
    if found.is_empty()
        && let Some(app) =
            desktop.apps.iter().find(|app| desktop.natives_of(app).any(is_denied_match))
    {
        return Err(window_denied(app));
    }
    Ok(found)
}

/// If the current run has opened the app, only what it opened counts, and not the person's own windows.
fn by_description(
    reader: &Reader,
    wanted: &WindowDescription,
    desktop: &DesktopState,
) -> Result<Vec<Candidate>> {
    let is_wanted_name = |name: &str| {
        wanted.app.as_ref().is_none_or(|app| app.to_lowercase() == name.to_lowercase())
    };
    // An app that is too busy to give its name goes by that of its windows, so a flow may hold either.
    let is_wanted_app = |app: &App| {
        own_names(app).any(is_wanted_name)
            || desktop.apps.iter().any(|now| now.id == app.id && is_wanted_name(&now.name))
            || desktop.natives_of(app).any(|native| is_wanted_name(&native.app_name))
    };
    let mut opened = reader.request.opened.lock().clone();
    opened.retain(|opened| wanted.app.is_some() && is_wanted_app(&opened.scope.app));
    let is_opened =
        |pid| opened.is_empty() || opened.iter().any(|opened| opened.scope.app.pid == pid);
    let apps = apps_where(desktop, |app| {
        is_wanted_app(app) && wanted.pid.is_none_or(|pid| pid == app.pid) && is_opened(app.pid)
    });
    let Some(title) = &wanted.title else {
        return Ok(opened
            .pop()
            .map_or(apps, |latest| vec![Candidate::of_app(latest.scope, desktop)]));
    };
    let was_open_before =
        |id| !opened.is_empty() && opened.iter().all(|opened| opened.earlier_windows.contains(&id));
    let mut titled =
        windows_titled(reader, apps.iter().map(|each| &each.scope.app), desktop, |own| {
            title.matches(own)
        })?;
    titled.retain(|(_, window)| !window.native_id().is_some_and(was_open_before));
    Ok(outermost_windows(reader, &titled))
}

/// The windows of these apps whose name or title passes `test`.
fn windows_titled<'a>(
    reader: &Reader,
    apps: impl IntoIterator<Item = &'a App>,
    desktop: &DesktopState,
    test: impl Fn(&str) -> bool,
) -> Result<Vec<(&'a App, Window)>> {
    let is_match = |window: &Window| {
        test(&window.element.name) || window.native.iter().any(|native| test(&native.title))
    };
    let mut found = Vec::new();
    for app in apps {
        let has_match = desktop.natives_of(app).any(|native| !native.popup && test(&native.title));
        let windows = match list_windows(reader, app, desktop) {
            // A denied app must not keep a title from meaning another app's window.
            Err(error) if has_match && !matches!(error.code(), Code::Stale | Code::Denied) => {
                return Err(error);
            }
            windows => windows.unwrap_or_default(),
        };
        found.extend(windows.into_iter().filter(is_match).map(|window| (app, window)));
    }
    Ok(found)
}

/// Those of the windows that are no dialog of another one of them.
fn outermost_windows(reader: &Reader, windows: &[(&App, Window)]) -> Vec<Candidate> {
    let is_outermost = |(_, window): &&(&App, Window)| {
        !windows.iter().any(|(_, outer)| window.owners.contains(&outer.element.handle))
    };
    let candidate = |(app, window): &(&App, Window)| Candidate {
        scope: Scope::of_window(app, &window.element.handle),
        line: format!("{} {}", window_label(reader, app, &window.element), AppLabel::of(app)),
    };
    windows.iter().filter(is_outermost).map(candidate).collect()
}

fn describe_app(app: &App, desktop: &DesktopState) -> String {
    let windows =
        desktop.natives_of(app).filter(|native| !native.popup && !desktop.is_denied(native));
    let titles: String = windows
        .take(MAX_LISTED_TITLES)
        .map(|native| format!(" {}", quote_short(&native.title)))
        .collect();
    format!("{} pid:{}{titles}", quote_if_needed(&app.name), app.pid)
}

/// The details of an error that asks for a window.
fn running_apps(desktop: &DesktopState) -> Vec<String> {
    if desktop.apps.is_empty() {
        return vec!["no app is running".to_owned()];
    }
    let mut apps: Vec<_> = desktop.apps.iter().collect();
    apps.sort_by_key(|app| desktop.natives_of(app).next().is_none());
    apps.iter().take(MAX_LISTED).map(|app| format!("app: {}", describe_app(app, desktop))).collect()
}
