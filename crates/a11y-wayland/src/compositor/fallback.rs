//! The fallback for a compositor that reports nothing about windows. Apps still report their own
//! windows and the focus through the accessibility tree, which is enough to send keys.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Accessibility, App, Environment, NativeId, NativeWindow};
use a11y_core::{Code, Deadline, Element, Error, OnScreen, Point, Rect, Result, States};

use super::{Command, Compositor, Scene, Toplevel, basic_window, gnome};

pub(crate) struct FallbackCompositor {
    pub(crate) environment: Environment,
    pub(crate) apps: Arc<dyn Accessibility>,
}

fn unsupported_error(environment: &Environment, what: &str) -> Error {
    let error = Error::new(
        Code::Unsupported,
        format!("this needs {what}, which the compositor does not give"),
    );
    error.with_hint(if gnome::is_shell_running(environment, &Deadline::after(Duration::from_secs(1))) {
        "run `a11y doctor --install-extension`, then log in again; until then use element actions, and keys in the window that has the focus"
    } else {
        "on sway or Hyprland, pass on SWAYSOCK or HYPRLAND_INSTANCE_SIGNATURE; elsewhere use element actions, and keys in the window that has the focus"
    })
}

fn to_toplevel(app: &App, element: Element) -> Toplevel {
    let mut id = DefaultHasher::new();
    element.handle.hash(&mut id);
    let native = NativeWindow {
        modal: element.is(States::MODAL),
        focused: element.is(States::FOCUSED),
        popup: element.name.is_empty() && !element.is(States::FOCUSED | States::MODAL),
        ..basic_window(
            id.finish(),
            Some(app.pid),
            app.name.clone(),
            element.name,
            Rect::new(0, 0, 0, 0),
        )
    };
    Toplevel { native, is_shown: true }
}

impl Compositor for FallbackCompositor {
    fn mechanism(&self) -> Result<&'static str> {
        Err(unsupported_error(&self.environment, "the positions of windows"))
    }

    fn scene(&self, _: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene> {
        let apps = self.apps.apps(deadline)?;
        let app_windows = |app: &App| {
            self.apps
                .windows(app.id, deadline)
                .unwrap_or_default()
                .into_iter()
                .map(|element| to_toplevel(app, element))
                .collect::<Vec<_>>()
        };
        let mut windows: Vec<_> =
            apps.iter().flat_map(app_windows).filter(|window| !window.native.popup).collect();
        // If several windows claim the focus, one has not yet learnt that it lost it, so none is
        // trusted.
        if windows.iter().filter(|window| window.native.focused).count() > 1 {
            windows.iter_mut().for_each(|window| window.native.focused = false);
        }
        Ok(Scene { windows, ..Scene::default() })
    }

    fn command(&self, id: NativeId, command: Command, deadline: &Deadline) -> Result<()> {
        match command {
            Command::Activate
                if self.scene(None, deadline)?.focused().is_some_and(|window| window.id == id) =>
            {
                Ok(())
            }
            _ => Err(unsupported_error(&self.environment, "control of windows")),
        }
    }
}
