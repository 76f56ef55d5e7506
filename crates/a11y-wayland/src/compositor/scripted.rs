//! The JSON protocol of our scripts inside GNOME Shell and KWin. `scripts/protocol.d.ts` declares
//! the same types for the scripts.

use a11y_core::backend::{Display, NativeId, NativeWindow, Shell};
use a11y_core::{Deadline, OnScreen, Point, Rect, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Command, Compositor, Scene, Toplevel, basic_window};
use crate::bus::bus_error;

pub(super) trait Script: Send + Sync {
    const MECHANISM: &str;

    fn run(&self, request: Value, deadline: &Deadline) -> Result<String>;
}

type Area = [f64; 4];

fn rect(area: Area) -> Rect<OnScreen> {
    let [x, y, width, height] = area.map(|number| number.round() as i32);
    Rect::new(x, y, width, height)
}

#[derive(Deserialize)]
struct SceneResponse {
    windows: Vec<Window>,
    displays: Vec<Screen>,
    pointer: [f64; 2],
    is_shell_there: bool,
}

#[derive(Deserialize)]
struct Window {
    id: u64,
    pid: i64,
    app: String,
    title: String,
    kind: String,
    frame: Area,
    client: Area,
    content: Area,
    owner: Option<u64>,
    modal: bool,
    minimized: bool,
    maximized: bool,
    focused: bool,
    shown: bool,
}

#[derive(Deserialize)]
struct Screen {
    name: String,
    bounds: Area,
    work_area: Area,
    primary: bool,
}

impl From<Window> for Toplevel {
    fn from(window: Window) -> Self {
        let Window {
            id,
            pid,
            app,
            title,
            kind,
            frame,
            client,
            content,
            owner,
            modal,
            minimized,
            maximized,
            focused,
            shown,
        } = window;
        let native = NativeWindow {
            frame: rect(frame),
            client: rect(client),
            owner: owner.map(NativeId),
            modal,
            minimized,
            maximized,
            on_other_workspace: !shown && !minimized,
            focused,
            shell: Shell::ALL.into_iter().find(|shell| shell.as_str() == kind),
            popup: kind == "popup" || kind == "tooltip",
            tooltip: kind == "tooltip",
            ..basic_window(
                id,
                pid.try_into().ok().filter(|&pid| pid > 0),
                app,
                title,
                rect(content),
            )
        };
        Self { native, is_shown: shown }
    }
}

impl<S: Script> Compositor for S {
    fn mechanism(&self) -> Result<&'static str> {
        Ok(S::MECHANISM)
    }

    fn scene(&self, at: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene> {
        let reply =
            self.run(json!({"verb": "describe", "at": at.map(|at| [at.x, at.y])}), deadline)?;
        let SceneResponse { windows, displays, pointer: [x, y], is_shell_there } =
            serde_json::from_str(&reply).map_err(|error| {
                bus_error(format!("{error}: {}", a11y_core::text::quote_short(&reply)))
            })?;
        let display = |Screen { name, bounds, work_area, primary }| Display {
            name,
            bounds: rect(bounds),
            primary,
            work_area: rect(work_area),
        };
        // A window is listed before it has drawn anything.
        let windows = windows
            .into_iter()
            .map(Toplevel::from)
            .filter(|window| !window.native.content.is_empty());
        Ok(Scene {
            windows: windows.collect(),
            displays: displays.into_iter().map(display).collect(),
            pointer: Some(Point::new(x.round() as i32, y.round() as i32)),
            is_shell_there,
        })
    }

    fn command(&self, window: NativeId, command: Command, deadline: &Deadline) -> Result<()> {
        let (verb, frame) = match command {
            Command::Activate => ("activate", None),
            Command::Place { frame, .. } => {
                ("place", Some([frame.x, frame.y, frame.width, frame.height]))
            }
            Command::Minimize => ("minimize", None),
            Command::Maximize => ("maximize", None),
            Command::Unmaximize => ("unmaximize", None),
            Command::Close => ("close", None),
        };
        self.run(json!({"verb": verb, "id": window.0, "frame": frame}), deadline).map(drop)
    }
}
