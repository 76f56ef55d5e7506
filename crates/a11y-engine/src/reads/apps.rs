//! `apps`.

use a11y_core::backend::{App, Display};
use a11y_core::text::{quote_short, word};
use a11y_core::{Code, OnScreen, Point, Result, States, Unread};
use serde::Serialize;

use crate::Call;
use crate::input::operation::describe_window;
use crate::snapshot::windows::{DesktopState, Window};

/// What is on the desktop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Apps {
    /// The apps that show a window.
    pub apps: Vec<AppInfo>,
    pub(crate) displays: Vec<Display>,
    pub(crate) pointer: Option<Point<OnScreen>>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

/// A running app.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AppInfo {
    /// Its name, which selects it as a window.
    pub name: String,
    /// Its process id.
    pub pid: u32,
    /// Its toolkit and version, if it says.
    pub toolkit: String,
    /// False if it is frozen or very busy.
    pub responding: bool,
    /// Its windows.
    pub windows: Vec<WindowInfo>,
}

/// A window of an app.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WindowInfo {
    /// Its ref, such as `w2`. The windows of a frozen app have none.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Its title.
    pub title: String,
    /// Whether it has the keyboard focus.
    pub focused: bool,
    /// Whether it blocks the app's other windows.
    pub modal: bool,
    /// Whether it can be read.
    pub has_tree: bool,
    /// Whether it is on a workspace that is not shown. To focus it switches to that one.
    pub on_other_workspace: bool,
}

impl Call<'_> {
    pub fn apps(&self) -> Result<Apps> {
        let mut survey = self.survey()?;
        survey.apps.extend(self.accessibility().shell(&self.deadline));
        let survey = &survey;
        // All at once, so that frozen apps cost one wait between them.
        let windows: Vec<_> = std::thread::scope(|threads| {
            let asked =
                survey.apps.iter().map(|app| threads.spawn(move || self.windows(app, survey)));
            asked.collect::<Vec<_>>().into_iter().map(|thread| thread.join()).collect()
        });
        let backends = &self.engine.backends;
        let mut reply = Apps {
            apps: Vec::new(),
            displays: backends.windows.displays(&self.deadline).unwrap_or_default(),
            pointer: backends.input.pointer(&self.deadline).ok(),
            lines: Vec::new(),
        };
        for (app, windows) in survey.apps.iter().zip(windows) {
            match windows.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(windows)
                    if windows
                        .iter()
                        .all(|window| window.is_popup() && window.native.is_none()) => {}
                Ok(windows) => self.list_app(&mut reply, app, Some(&windows), survey),
                Err(error) if error.code() == Code::Stale => {}
                Err(error) if error.code() == Code::Denied => {
                    let shows = survey.natives_of(app).next().is_some();
                    reply.lines.extend(
                        shows.then(|| format!("app {} pid={} denied", word(&app.name), app.pid)),
                    );
                }
                Err(error) if error.code() == Code::NotResponding => {
                    self.list_app(&mut reply, app, None, survey)
                }
                Err(error) => return Err(error),
            }
        }
        if reply.lines.is_empty() {
            reply.lines.push("no app shows a window".to_owned());
        }
        let displays =
            reply.displays.iter().map(|d| format!("display {} at={}", word(&d.name), d.bounds));
        reply.lines.extend(
            displays.chain(reply.pointer.map(|at| format!("pointer at={},{}", at.x, at.y))),
        );
        if let Err(error) = &survey.natives {
            reply.lines.push(format!(
                "no pointer or keys: {}; {}",
                error.message(),
                error.recovery()
            ));
        }
        Ok(reply)
    }

    /// `windows` is None for an app that does not answer.
    fn list_app(
        &self,
        reply: &mut Apps,
        app: &App,
        windows: Option<&[Window]>,
        survey: &DesktopState,
    ) {
        let responding = windows.is_some();
        let toolkit = if app.toolkit.is_empty() {
            String::new()
        } else {
            format!(" toolkit={}", word(&app.toolkit))
        };
        let state = if responding { "" } else { " not responding" };
        reply.lines.push(format!("app {} pid={}{toolkit}{state}", word(&app.name), app.pid));
        let mut listed = Vec::new();
        for window in windows.into_iter().flatten().filter(|window| !window.is_popup()) {
            let Window { element, native, .. } = window;
            let focused = native.as_ref().is_some_and(|native| native.focused);
            let mut line = format!("  {}", self.window_line(app, element));
            let shell = native.as_ref().and_then(|native| native.shell).or(app.shell);
            line.extend(shell.map(|shell| format!(" shell:{}", shell.as_str())));
            line.extend(native.as_ref().map(describe_window));
            line.extend((!window.has_tree()).then(|| format!(": {}", Unread::NoTree.reason())));
            line.extend(window.is_denied().then_some(" denied"));
            reply.lines.push(line);
            listed.push(WindowInfo {
                reference: Some(self.engine.refs.lock().of_window(app, element).to_string()),
                title: element.name.clone(),
                focused,
                modal: element.is(States::MODAL),
                has_tree: window.has_tree() && !window.is_denied(),
                on_other_workspace: native.as_ref().is_some_and(|own| own.on_other_workspace),
            });
        }
        for native in survey
            .natives_of(app)
            .filter(|native| !responding && !native.popup && !survey.is_denied(native))
        {
            reply.lines.push(format!("  window {}", quote_short(&native.title)));
            let (title, focused, modal) = (native.title.clone(), native.focused, native.modal);
            listed.push(WindowInfo {
                reference: None,
                title,
                focused,
                modal,
                has_tree: false,
                on_other_workspace: native.on_other_workspace,
            });
        }
        let (name, toolkit) = (app.name.clone(), app.toolkit.clone());
        reply.apps.push(AppInfo { name, pid: app.pid, toolkit, responding, windows: listed });
    }
}
