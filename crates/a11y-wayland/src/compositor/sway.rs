//! Sway's IPC. It does not list pop-ups, or report which window owns a dialog.

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use a11y_core::backend::{Display, Environment, NativeId, NativeWindow};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Command, Compositor, Scene, Toplevel, basic_window, socket};

const RUN_COMMAND: u32 = 0;
const GET_TREE: u32 = 4;
const MAGIC: &[u8] = b"i3-ipc";
/// The output that holds the scratchpad.
const SCRATCHPAD_OUTPUT: &str = "__i3";
/// `BTN_TRIGGER_HAPPY40`, a button that no real mouse has.
const SPARE_BUTTON: u16 = 0x2e7;
/// A mark that starts with an underscore is not drawn.
const MARK: &str = "_a11y_pointer";

pub(super) struct Sway(PathBuf);

#[derive(Clone, Copy, Default, Deserialize)]
struct Area {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

impl Area {
    fn rect(self) -> Rect<OnScreen> {
        Rect::new(self.x, self.y, self.width, self.height)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    name: Option<String>,
    pid: Option<u32>,
    app_id: Option<String>,
    window_properties: X11Properties,
    /// The bounds including the borders, but excluding the title bar.
    rect: Area,
    /// The bounds of the content, relative to `rect`.
    window_rect: Area,
    deco_rect: Area,
    focused: bool,
    marks: Vec<String>,
    /// Present only if the node is a window.
    visible: Option<bool>,
    fullscreen_mode: u8,
    current_workspace: Option<String>,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct X11Properties {
    instance: Option<String>,
}

#[derive(Deserialize)]
struct CommandResult {
    error: Option<String>,
}

impl Node {
    fn has_marked(&self, window: NativeId) -> bool {
        (self.id == window.0 && self.marks.iter().any(|mark| mark == MARK))
            || self.nodes.iter().chain(&self.floating_nodes).any(|inner| inner.has_marked(window))
    }

    /// Appends the windows in this subtree to `windows`, with the floating ones last.
    fn collect_windows(&self, minimized: bool, windows: &mut Vec<Toplevel>) {
        if let Some(is_shown) = self.visible {
            let Area { x, y, width, height } = self.rect;
            let inner = self.window_rect;
            let title_height = self.deco_rect.height;
            let content = Rect::new(x + inner.x, y + inner.y, inner.width, inner.height);
            let name =
                self.app_id.clone().or(self.window_properties.instance.clone()).unwrap_or_default();
            let native = NativeWindow {
                frame: Rect::new(x, y - title_height, width, height + title_height),
                minimized,
                maximized: self.fullscreen_mode != 0,
                focused: self.focused,
                ..basic_window(
                    self.id,
                    self.pid,
                    name,
                    self.name.clone().unwrap_or_default(),
                    content,
                )
            };
            windows.push(Toplevel { native, is_shown: is_shown && !minimized });
        }
        self.nodes
            .iter()
            .chain(&self.floating_nodes)
            .for_each(|inner| inner.collect_windows(minimized, windows));
    }
}

impl Sway {
    pub(super) fn find(environment: &Environment) -> Option<Self> {
        let socket = PathBuf::from(environment.get("SWAYSOCK")?);
        UnixStream::connect(&socket).is_ok().then_some(Self(socket))
    }

    fn run(&self, commands: &str, deadline: &Deadline) -> Result<()> {
        let results: Vec<CommandResult> = self.request(RUN_COMMAND, commands, deadline)?;
        match results.into_iter().find_map(|result| result.error) {
            Some(error) => Err(Error::new(Code::Unsupported, format!("sway refused: {error}"))),
            None => Ok(()),
        }
    }

    fn request<T: DeserializeOwned>(
        &self,
        message_type: u32,
        payload: &str,
        deadline: &Deadline,
    ) -> Result<T> {
        let request = [
            MAGIC,
            &(payload.len() as u32).to_ne_bytes(),
            &message_type.to_ne_bytes(),
            payload.as_bytes(),
        ]
        .concat();
        socket::request(&self.0, &request, deadline, |mut stream| {
            let (mut header, mut body) = ([0; 14], Vec::new());
            stream.read_exact(&mut header)?;
            stream
                .take(u32::from_ne_bytes([header[6], header[7], header[8], header[9]]).into())
                .read_to_end(&mut body)?;
            // A window title may be invalid UTF-8.
            Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
        })
    }
}

impl Compositor for Sway {
    fn mechanism(&self) -> Result<&'static str> {
        Ok("sway's IPC")
    }

    fn scene(&self, at: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene> {
        let root: Node = self.request(GET_TREE, "", deadline)?;
        let mut scene = Scene::default();
        for output in &root.nodes {
            let name = output.name.clone().unwrap_or_default();
            for workspace in &output.nodes {
                let first = scene.windows.len();
                workspace.collect_windows(name == SCRATCHPAD_OUTPUT, &mut scene.windows);
                for window in &mut scene.windows[first..] {
                    window.native.on_other_workspace =
                        name != SCRATCHPAD_OUTPUT && workspace.name != output.current_workspace;
                }
            }
            if let Some(current) = output
                .nodes
                .iter()
                .find(|workspace| workspace.name == output.current_workspace)
                .filter(|_| name != SCRATCHPAD_OUTPUT)
            {
                scene.displays.push(Display {
                    name,
                    bounds: output.rect.rect(),
                    primary: scene.displays.is_empty(),
                    work_area: current.rect.rect(),
                });
            }
        }
        // A floating window may overlap the tiled windows of a later output, so sort all floating
        // windows to the front.
        let workspaces = || root.nodes.iter().flat_map(|output| &output.nodes);
        let mut floating = Vec::new();
        workspaces()
            .flat_map(|workspace| &workspace.floating_nodes)
            .for_each(|node| node.collect_windows(false, &mut floating));
        scene
            .windows
            .sort_by_key(|window| floating.iter().any(|other| other.native.id == window.native.id));
        Ok(scene.detect_bar_at(at))
    }

    fn lists_proposed_sizes(&self) -> bool {
        true
    }

    fn lists_popups(&self) -> bool {
        false
    }

    /// Sway does not list notifications or overlays, but it runs a mouse binding only when the
    /// pointer is over a window. So we bind an unused button to mark the window, and press it. The
    /// binding keeps the press from reaching the app, and it is removed within the same request.
    fn is_pointer_blocked(&self, window: NativeId, deadline: &Deadline) -> Result<bool> {
        let [press, release] =
            ["", " --release"].map(|when| format!("--whole-window{when} {SPARE_BUTTON}"));
        let commands = [
            format!("bindcode {press} mark --add {MARK}"),
            format!("bindcode {release} nop"),
            format!("seat - cursor press {SPARE_BUTTON}"),
            format!("seat - cursor release {SPARE_BUTTON}"),
            format!("unbindcode {press}"),
            format!("unbindcode {release}"),
        ];
        self.run(&commands.join("; "), deadline)?;
        let root: Node = self.request(GET_TREE, "", deadline)?;
        self.run(&format!("unmark {MARK}"), deadline)?;
        Ok(!root.has_marked(window))
    }

    fn command(&self, window: NativeId, command: Command, deadline: &Deadline) -> Result<()> {
        let action = match command {
            Command::Activate => "focus".to_owned(),
            Command::Place { frame: Rect { x, y, width, height, .. }, .. } => {
                format!(
                    "floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px"
                )
            }
            Command::Minimize => "move scratchpad".to_owned(),
            Command::Maximize => "fullscreen enable".to_owned(),
            Command::Unmaximize => "fullscreen disable".to_owned(),
            Command::Close => "kill".to_owned(),
        };
        self.run(&format!("[con_id={}] {action}", window.0), deadline)
    }
}
