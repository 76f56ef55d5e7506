//! Hyprland's IPC. It does not list pop-ups, or report which window owns a dialog.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use a11y_core::backend::{Display, Environment, NativeId, NativeWindow};
use a11y_core::text::quote_short;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Command, Compositor, Scene, Toplevel, basic_window, socket};
use crate::connection::{compositor_error, runtime_folder};

/// Hyprland cannot minimize windows, so they are moved to this workspace instead.
const MINIMIZED_WORKSPACE: &str = "special:minimized";

pub(super) struct Hyprland(PathBuf);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workspace {
    id: i64,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Client {
    address: String,
    mapped: bool,
    hidden: bool,
    at: [i32; 2],
    size: [i32; 2],
    workspace: Workspace,
    floating: bool,
    pinned: bool,
    /// A boolean before Hyprland 0.42, and a number since.
    fullscreen: Value,
    class: String,
    title: String,
    pid: i64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Monitor {
    name: String,
    x: i32,
    y: i32,
    /// The size in physical pixels, before rotation.
    width: f64,
    height: f64,
    scale: f64,
    transform: u8,
    /// The space reserved for bars at the left, top, right and bottom.
    reserved: [i32; 4],
    active_workspace: Workspace,
    special_workspace: Workspace,
}

#[derive(Deserialize)]
struct Position {
    x: i32,
    y: i32,
}

/// The bars, notifications and overlays of one display, by level.
#[derive(Deserialize)]
struct Layers {
    levels: HashMap<String, Vec<Layer>>,
}

#[derive(Deserialize)]
struct Layer {
    x: i32,
    y: i32,
    w: i32,
    h: i32,
}

impl Client {
    fn is_fullscreen(&self) -> bool {
        self.fullscreen == true || self.fullscreen.as_u64() > Some(0)
    }
}

impl Monitor {
    fn display(&self, primary: bool) -> Display {
        let sides = if self.transform % 2 == 1 {
            [self.height, self.width]
        } else {
            [self.width, self.height]
        };
        let [width, height] = sides.map(|side| (side / self.scale).round() as i32);
        let [left, top, right, bottom] = self.reserved;
        let work_area =
            Rect::new(self.x + left, self.y + top, width - left - right, height - top - bottom);
        Display {
            name: self.name.clone(),
            bounds: Rect::new(self.x, self.y, width, height),
            primary,
            work_area,
        }
    }
}

impl Hyprland {
    pub(super) fn find(environment: &Environment) -> Option<Self> {
        let socket = runtime_folder(environment)
            .join("hypr")
            .join(environment.get("HYPRLAND_INSTANCE_SIGNATURE")?)
            .join(".socket.sock");
        UnixStream::connect(&socket).is_ok().then_some(Self(socket))
    }

    fn send(&self, request: &str, deadline: &Deadline) -> Result<String> {
        socket::request(&self.0, request.as_bytes(), deadline, |mut stream| {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
        })
    }

    fn query<T: DeserializeOwned>(&self, what: &str, deadline: &Deadline) -> Result<T> {
        serde_json::from_str(&self.send(&format!("j/{what}"), deadline)?).map_err(compositor_error)
    }

    /// Whether a layer surface covers the point. Some shells keep a transparent layer over a whole
    /// display. Such a layer takes no input, so it is ignored.
    fn has_layer_at(
        &self,
        at: Point<OnScreen>,
        scene: &Scene,
        deadline: &Deadline,
    ) -> Result<bool> {
        let fills_display = |area| scene.displays.iter().any(|display| display.bounds == area);
        let is_full_screen = scene
            .shown()
            .any(|window| window.content.contains(at) && fills_display(window.content));
        // Level 2 is above all windows except full-screen ones, and level 3 is above those too.
        let levels = if is_full_screen { &["3"][..] } else { &["2", "3"] };
        let displays: HashMap<String, Layers> = self.query("layers", deadline)?;
        let above_windows = displays
            .values()
            .flat_map(|layers| levels.iter().filter_map(|&level| layers.levels.get(level)));
        let mut areas =
            above_windows.flatten().map(|layer| Rect::new(layer.x, layer.y, layer.w, layer.h));
        Ok(areas.any(|area| area.contains(at) && !fills_display(area)))
    }
}

impl Compositor for Hyprland {
    fn mechanism(&self) -> Result<&'static str> {
        Ok("Hyprland's IPC")
    }

    fn scene(&self, at: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene> {
        let mut clients: Vec<Client> = self.query("clients", deadline)?;
        let monitors: Vec<Monitor> = self.query("monitors", deadline)?;
        let active: Client = self.query("activewindow", deadline)?;
        let pointer: Position = self.query("cursorpos", deadline)?;
        clients.retain(|client| client.mapped);
        // Hyprland lists the windows within each of these groups in stacking order.
        clients.sort_by_key(|client| {
            (
                client.pinned,
                client.workspace.name.starts_with("special"),
                client.is_fullscreen(),
                client.floating,
            )
        });
        let window = |client: Client| {
            let id = u64::from_str_radix(client.address.trim_start_matches("0x"), 16).ok()?;
            let [x, y] = client.at;
            let [width, height] = client.size;
            let is_current = monitors.iter().any(|monitor| {
                [&monitor.active_workspace, &monitor.special_workspace]
                    .iter()
                    .any(|workspace| workspace.id == client.workspace.id)
            });
            let native = NativeWindow {
                minimized: client.workspace.name == MINIMIZED_WORKSPACE,
                on_other_workspace: !is_current && client.workspace.name != MINIMIZED_WORKSPACE,
                maximized: client.is_fullscreen(),
                focused: client.address == active.address,
                ..basic_window(
                    id,
                    client.pid.try_into().ok(),
                    client.class,
                    client.title,
                    Rect::new(x, y, width, height),
                )
            };
            Some(Toplevel { native, is_shown: is_current && !client.hidden })
        };
        let scene = Scene {
            windows: clients.into_iter().filter_map(window).collect(),
            displays: monitors
                .iter()
                .enumerate()
                .map(|(index, monitor)| monitor.display(index == 0))
                .collect(),
            pointer: Some(Point::new(pointer.x, pointer.y)),
            is_shell_there: false,
        };
        let mut scene = scene.detect_bar_at(at);
        if let Some(at) = at {
            scene.is_shell_there |= self.has_layer_at(at, &scene, deadline)?;
        }
        Ok(scene)
    }

    fn lists_proposed_sizes(&self) -> bool {
        true
    }

    fn lists_popups(&self) -> bool {
        false
    }

    fn command(&self, id: NativeId, command: Command, deadline: &Deadline) -> Result<()> {
        let window = format!("address:{:#x}", id.0);
        let focus = format!("focuswindow {window}");
        let steps = match command {
            Command::Activate => {
                let is_minimized =
                    self.scene(None, deadline)?.find(id).is_some_and(|window| window.minimized);
                is_minimized
                    .then(|| format!("movetoworkspace +0,{window}"))
                    .into_iter()
                    .chain([focus, format!("alterzorder top,{window}")])
                    .collect()
            }
            Command::Place { content: Rect { x, y, width, height, .. }, .. } => {
                vec![
                    format!("setfloating {window}"),
                    format!("resizewindowpixel exact {width} {height},{window}"),
                    format!("movewindowpixel exact {x} {y},{window}"),
                ]
            }
            Command::Minimize => {
                vec![format!("movetoworkspacesilent {MINIMIZED_WORKSPACE},{window}")]
            }
            // `fullscreenstate` acts on the focused window.
            Command::Maximize => vec![focus, "fullscreenstate 1 -1".to_owned()],
            Command::Unmaximize => vec![focus, "fullscreenstate 0 -1".to_owned()],
            Command::Close => vec![format!("closewindow {window}")],
        };
        steps.iter().try_for_each(|step| {
            match self.send(&format!("dispatch {step}"), deadline)?.trim() {
                "ok" => Ok(()),
                other => Err(Error::new(
                    Code::Unsupported,
                    format!("Hyprland refused: {}", quote_short(other)),
                )),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::net::UnixListener;
    use std::time::Duration;

    use super::*;

    const CLIENTS: &str = r#"[
        {"address": "0xa1", "mapped": true, "at": [10, 50], "size": [300, 200], "workspace": {"id": 1}, "floating": true, "fullscreen": 0, "pid": 7},
        {"address": "0xb2", "mapped": true, "at": [0, 30], "size": [720, 1250], "workspace": {"id": 1}, "fullscreen": false, "pid": 8},
        {"address": "0xc3", "mapped": true, "workspace": {"id": -98, "name": "special:minimized"}, "pid": -1}]"#;
    const MONITORS: &str = r#"[{"name": "DP-1", "width": 1920, "height": 1080, "scale": 1.5, "transform": 1, "reserved": [0, 30, 0, 0], "activeWorkspace": {"id": 1}}]"#;
    const LAYERS: &str = r#"{"DP-1": {"levels": {"0": [{"x": 0, "y": 0, "w": 700, "h": 700}],
        "2": [{"x": 400, "y": 40, "w": 300, "h": 90}], "3": [{"x": 0, "y": 0, "w": 720, "h": 1280}]}}}"#;

    #[test]
    fn a_stand_in_is_read_in_order_and_told_which_window() -> Result<(), Box<dyn std::error::Error>>
    {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("socket");
        let (sender, receiver) = std::sync::mpsc::channel();
        let listener = UnixListener::bind(&path)?;
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut bytes = [0; 200];
                let length = stream.read(&mut bytes).unwrap_or(0);
                let reply = match &*String::from_utf8_lossy(&bytes[..length]) {
                    "j/clients" => CLIENTS,
                    "j/monitors" => MONITORS,
                    "j/layers" => LAYERS,
                    "j/activewindow" => r#"{"address": "0xb2"}"#,
                    "j/cursorpos" => r#"{"x": 1, "y": 2}"#,
                    other => sender.send(other.to_owned()).map_or("no", |()| "ok"),
                };
                _ = stream.write_all(reply.as_bytes());
            }
        });
        let (hyprland, deadline) = (Hyprland(path), Deadline::after(Duration::from_secs(60)));
        let scene = hyprland.scene(Some(Point::new(5, 5)), &deadline)?;
        assert_eq!(
            scene.shown().map(|window| (window.id.0, window.focused)).collect::<Vec<_>>(),
            [(0xb2, true), (0xa1, false)]
        );
        assert_eq!(
            (scene.displays[0].work_area, scene.is_shell_there),
            (Rect::new(0, 30, 720, 1250), true)
        );
        for (x, is_covered) in [(450, true), (350, false)] {
            assert_eq!(
                hyprland.scene(Some(Point::new(x, 50)), &deadline)?.is_shell_there,
                is_covered
            );
        }
        hyprland.command(NativeId(0xc3), Command::Activate, &deadline)?;
        assert_eq!(
            receiver.try_iter().take(2).collect::<Vec<_>>(),
            ["dispatch movetoworkspace +0,address:0xc3", "dispatch focuswindow address:0xc3"]
        );
        Ok(())
    }
}
