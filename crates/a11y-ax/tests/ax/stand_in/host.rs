//! The rest of the simulated system, with two Retina displays. The second is to the left of the
//! first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_ax::host::{
    AppLocation, Bundle, CaptureSource, Document, Event, Host, InPoints, InputState, KeyMapping,
    PasteboardItem, PasteboardScope, Process, RecognizedLine, ScaleFactor, Screen, Surface,
    WindowAddress,
};
use a11y_core::{Code, Deadline, Error, Pixels, Point, Rect, Result};

use super::world::{self, Id, Item, World, world};

const ANCESTORS: [&str; 2] =
    ["/bin/zsh", "/Applications/Editor.app/Contents/Frameworks/Helper.app/Contents/MacOS/Helper"];

const NOTES: &str = "/Applications/Notes.app";

pub(crate) struct StandIn;

/// What the system knows besides the apps' elements.
pub(crate) struct System {
    pub(crate) version: [u32; 3],
    pub(crate) responsible_pid: Option<u32>,
    pub(crate) executables: HashMap<u32, PathBuf>,
    /// A bundle id stands for the first app that has it.
    pub(crate) installed: Vec<(PathBuf, Bundle)>,
    pub(crate) temporary_folder: Option<PathBuf>,
    /// How many of the next pictures fail.
    pub(crate) failing_captures: usize,
    pub(crate) window_listings: usize,
}

impl Default for System {
    fn default() -> Self {
        let notes = Bundle {
            id: "com.example.notes".into(),
            display_name: "Notizen".into(),
            version: "4.11".into(),
        };
        Self {
            version: [15, 1, 0],
            responsible_pid: None,
            executables: HashMap::new(),
            installed: vec![(NOTES.into(), notes)],
            temporary_folder: None,
            failing_captures: 0,
            window_listings: 0,
        }
    }
}

impl World {
    /// Each window is one colour, except for a white point at 10,20.
    fn paint(&self, window: Id) -> Pixels {
        let Rect { width, height, .. } = self.frame(window);
        let mut pixels = Pixels::filled(
            2 * width as usize,
            2 * height as usize,
            [self.items[window].pid as u8, 0, 0],
        );
        pixels.paste(&Pixels::filled(2, 2, [255; 3]), 20, 40);
        pixels
    }
}

impl Host for StandIn {
    fn os_version(&self) -> [u32; 3] {
        world().system.version
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        let mut world = world();
        world.system.window_listings += 1;
        let surface = |pane: &world::Pane| Surface {
            id: 1000 + pane.item as u32,
            pid: pane.pid,
            owner: world.apps[&pane.pid].process.name.clone(),
            layer: pane.layer,
            bounds: if world.is(pane.item, "isOffStage") {
                Rect::new(10, 400, 83, 103)
            } else {
                world.frame(pane.item)
            },
            title: if world.denied.contains(&"Screen Recording") {
                ""
            } else {
                world.text(pane.item, "AXTitle")
            }
            .into(),
            is_shown: !world.is(pane.item, "AXMinimized") && !world.is(pane.item, "isOnOtherSpace"),
        };
        Ok(world.panes.iter().map(surface).collect())
    }

    fn process(&self, pid: u32) -> Option<Process> {
        world().apps.get(&pid).map(|app| app.process.clone())
    }

    fn pids(&self) -> Vec<u32> {
        let mut pids: Vec<_> = world().apps.keys().copied().collect();
        pids.sort_unstable();
        pids
    }

    fn scale_factor(&self) -> ScaleFactor {
        ScaleFactor(2)
    }

    fn screens(&self) -> Vec<Screen> {
        let screen = |(id, x): (u32, i32)| Screen {
            id,
            name: format!("Display {id}"),
            bounds: Rect::new(x, 0, 1000, 1000),
            work_area: Rect::new(x, 25, 1000, 975),
        };
        [(1, 0), (2, -1000)].map(screen).into()
    }

    /// Does nothing, because macOS 14 honours the request only from the frontmost app.
    fn activate(&self, _: u32) {}

    fn layout(&self) -> Result<Vec<KeyMapping>> {
        Ok(world().layout())
    }

    fn post(&self, event: Event, to: Option<u32>) -> Result<()> {
        world().handle(event, to);
        Ok(())
    }

    fn post_to_window(&self, event: Event, to: WindowAddress) -> Result<()> {
        world().handle_in_window(event, to.id as usize - 1000, to.offset);
        Ok(())
    }

    fn input_state(&self) -> Result<InputState> {
        let pointer = world().pointer.unwrap_or(Point::new(500, 990));
        Ok(InputState { pointer, flags: 0, is_button_down: false, idle: Duration::from_secs(7) })
    }

    fn is_locked(&self) -> bool {
        world().is_locked
    }

    fn stay_awake(&self) {
        world().is_kept_awake = true;
    }

    fn has_capture_permission(&self) -> bool {
        !world().denied.contains(&"Screen Recording")
    }

    fn request_capture_permission(&self) {
        if !self.has_capture_permission() {
            world().note("asked for Screen Recording");
        }
    }

    fn executable(&self, pid: u32) -> Option<PathBuf> {
        let ancestor = ANCESTORS.get(pid.wrapping_sub(2) as usize).copied();
        let usual = ancestor.or((pid == std::process::id()).then_some("/usr/local/bin/a11y"));
        world().system.executables.get(&pid).cloned().or(usual.map(PathBuf::from))
    }

    fn start_time(&self, pid: u32) -> Result<Option<u64>> {
        Ok(world().apps.get(&pid).map(|app| app.root as u64))
    }

    /// An app with an edited window asks about it, and any other exits.
    fn terminate(&self, pid: u32) -> bool {
        let mut world = world();
        let Some(root) = world.apps.get(&pid).map(|app| app.root) else { return false };
        world.note(format!("terminate {pid}"));
        let windows = world.items[root].children.clone();
        match windows.into_iter().find(|&window| world.is(window, "AXEdited")) {
            Some(window) => {
                let sheet =
                    world.open(window, Item::new("AXSheet", "Save changes?").at(50, 60, 200, 100));
                world.add(sheet, Item::new("AXButton", "Cancel").does("AXPress"));
            }
            None => world.kill(pid),
        }
        true
    }

    fn kill(&self, pid: u32) -> Result<()> {
        world().note(format!("kill {pid}"));
        world().kill(pid);
        Ok(())
    }

    fn responsible_pid(&self) -> Option<u32> {
        world().system.responsible_pid
    }

    fn temporary_folder(&self) -> Option<PathBuf> {
        world().system.temporary_folder.clone()
    }

    fn parent_pid(&self, pid: u32) -> Option<u32> {
        Some(if pid == std::process::id() {
            2
        } else if pid == 2 {
            3
        } else {
            1
        })
    }

    fn pasteboard_change_count(&self) -> isize {
        world().pasteboard_change_count
    }

    fn pasteboard(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<PasteboardItem> {
        let mut items = world().pasteboard.clone();
        items
            .iter_mut()
            .flatten()
            .filter(|(kind, _)| !wanted(kind))
            .for_each(|(_, data)| data.clear());
        items
    }

    fn set_pasteboard(&self, items: &[PasteboardItem], scope: PasteboardScope) -> Result<isize> {
        let mut world = world();
        let kinds: Vec<_> =
            items.iter().flatten().map(|(kind, _)| kind.rsplit('.').next().unwrap()).collect();
        world.note(format!(
            "pasteboard {}{}",
            kinds.join(" "),
            if scope == PasteboardScope::ThisDevice { ", private" } else { "" }
        ));
        world.pasteboard = items.into();
        world.pasteboard_change_count += 1;
        Ok(world.pasteboard_change_count)
    }

    fn app_for(&self, document: &Document) -> Option<PathBuf> {
        matches!(document, Document::File(path) if path.extension()? == "txt").then(|| NOTES.into())
    }

    fn app_with_bundle_id(&self, bundle: &str) -> Option<PathBuf> {
        world().system.installed.iter().find(|app| app.1.id == bundle).map(|app| app.0.clone())
    }

    fn bundle_at(&self, path: &Path) -> Option<Bundle> {
        world().system.installed.iter().find(|app| app.0 == path).map(|app| app.1.clone())
    }

    fn open(
        &self,
        app: &AppLocation,
        documents: &[Document],
        arguments: &[String],
        _: &Deadline,
    ) -> Result<u32> {
        const PID: u32 = 77;
        let mut world = world();
        let app = match app {
            AppLocation::BundleId(id) => id.clone(),
            AppLocation::Path(path) => path.display().to_string(),
        };
        world.note(format!("open {app} with {} and {arguments:?}", documents.len()));
        let root = world
            .apps
            .get(&PID)
            .map(|app| app.root)
            .unwrap_or_else(|| world.launch(PID, "Notes", "com.example.notes"));
        let title = if let [Document::File(path)] = documents {
            path.file_stem().unwrap().to_str().unwrap()
        } else {
            "Untitled"
        };
        let at = 20 * world.panes.len() as i32;
        let window = world.open(root, world::Item::new("AXWindow", title).at(at, 100, 300, 300));
        world.add(window, world::Item::new("AXButton", "Share"));
        Ok(PID)
    }

    fn capture(
        &self,
        source: &CaptureSource,
        [width, height]: [usize; 2],
        _: &Deadline,
    ) -> Result<Pixels> {
        let mut pixels = Pixels::filled(width, height, [0, 0, 99]);
        let screens = self.screens();
        let mut world = world();
        if let Some(left) = world.system.failing_captures.checked_sub(1) {
            world.system.failing_captures = left;
            return Err(Error::new(Code::Unsupported, "macOS would not take a picture"));
        }
        match source {
            CaptureSource::Window(id) => pixels.paste(&world.paint(*id as usize - 1000), 0, 0),
            CaptureSource::Display { id, part, excluded } => {
                let display = screens.iter().find(|screen| screen.id == *id).unwrap().bounds;
                assert!(Rect::new(0, 0, display.width, display.height).encloses(*part));
                for pane in world
                    .panes
                    .iter()
                    .rev()
                    .filter(|pane| !excluded.contains(&(1000 + pane.item as u32)))
                {
                    let frame = world.frame(pane.item);
                    pixels.paste(
                        &world.paint(pane.item),
                        2 * (frame.x - display.x - part.x),
                        2 * (frame.y - display.y - part.y),
                    );
                }
            }
        }
        Ok(pixels)
    }

    fn recognize(&self, _: &Pixels) -> Result<Vec<RecognizedLine>> {
        let line = |text: &str, y| RecognizedLine {
            text: text.into(),
            confidence: 0.5,
            bounds: [0.25, y, 0.5, 0.1],
        };
        Ok(vec![line("Foot", 0.0), line("Head", 0.9)])
    }

    fn languages(&self) -> Result<Vec<String>> {
        Ok(vec!["en-US".into()])
    }

    fn show_cursor(&self, at: Point<InPoints>) {
        world().note(format!("mark {at}"));
    }
}
