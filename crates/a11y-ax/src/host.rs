//! What the back end needs of macOS besides accessibility. It makes no decision, as only a Mac can test it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_core::backend::Button;
use a11y_core::{Deadline, OnScreen, Pixels, Point, Rect, Result};

/// The system's own unit, from the top left of the primary display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InPoints;

/// How many of our pixels make a point. It is that of the finest display, so that one number serves for all.
#[derive(Clone, Copy, Debug)]
pub struct ScaleFactor(pub i32);

impl ScaleFactor {
    pub fn rect_to_pixels(self, rect: Rect<InPoints>) -> Rect<OnScreen> {
        let [x, y, width, height] =
            [rect.x, rect.y, rect.width, rect.height].map(|n| n.saturating_mul(self.0));
        Rect::new(x, y, width, height)
    }

    pub fn point_to_points(self, at: Point<OnScreen>) -> Point<InPoints> {
        Point::new(at.x.div_euclid(self.0), at.y.div_euclid(self.0))
    }

    /// The whole points that hold it.
    pub fn rect_to_points(self, rect: Rect<OnScreen>) -> Rect<InPoints> {
        let (start, last) = (
            self.point_to_points(Point::new(rect.x, rect.y)),
            self.point_to_points(Point::new(rect.right() - 1, rect.bottom() - 1)),
        );
        Rect::new(start.x, start.y, last.x + 1 - start.x, last.y + 1 - start.y)
    }
}

/// A window as the window server has it.
#[derive(Clone, Debug)]
pub struct Surface {
    pub id: u32,
    pub pid: u32,
    pub owner: String,
    pub layer: i32,
    pub bounds: Rect<InPoints>,
    /// Empty without the Screen Recording permission.
    pub title: String,
    /// On this Space, and not wholly transparent.
    pub is_shown: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub name: String,
    pub bundle: String,
    /// Whether it is in the Dock while it runs.
    pub is_regular: bool,
}

#[derive(Clone, Debug)]
pub struct Screen {
    pub id: u32,
    pub name: String,
    pub bounds: Rect<InPoints>,
    /// Without the menu bar and the Dock.
    pub work_area: Rect<InPoints>,
}

/// What a key gives in the current layout, with these modifier flags held.
#[derive(Clone, Copy, Debug)]
pub struct KeyMapping {
    pub code: u16,
    pub flags: u64,
    pub character: char,
}

/// `CGEventFlags`.
pub mod flags {
    pub const SHIFT: u64 = 1 << 17;
    pub const CONTROL: u64 = 1 << 18;
    pub const OPTION: u64 = 1 << 19;
    pub const COMMAND: u64 = 1 << 20;
    pub const FUNCTION: u64 = 1 << 23;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// `text` replaces what the layout would make of it.
    Key {
        code: u16,
        is_down: bool,
        flags: u64,
        text: Option<char>,
    },
    Move {
        to: Point<InPoints>,
        held: Option<Button>,
    },
    /// `count` is 2 for the second press and release of a double click.
    Button {
        at: Point<InPoints>,
        button: Button,
        is_down: bool,
        count: u8,
        flags: u64,
    },
    /// In points, towards the start.
    Wheel {
        at: Point<InPoints>,
        up: i32,
        left: i32,
    },
}

/// What the person is doing.
#[derive(Clone, Copy, Debug)]
pub struct InputState {
    pub pointer: Point<InPoints>,
    pub flags: u64,
    pub is_button_down: bool,
    pub idle: Duration,
}

/// One thing on the pasteboard: each of its types, with its data.
pub type PasteboardItem = Vec<(String, Vec<u8>)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    File(PathBuf),
    Url(String),
}

#[derive(Clone, Debug)]
pub enum CaptureSource {
    /// `part` is from the display's top left.
    Display { id: u32, part: Rect<InPoints>, excluded: Vec<u32> },
    /// Without its shadow, and whatever covers it.
    Window(u32),
}

/// A line that Vision has read.
#[derive(Clone, Debug)]
pub struct RecognizedLine {
    pub text: String,
    /// From 0 to 1.
    pub confidence: f32,
    /// x, y, width and height, as shares of the picture, from its bottom left.
    pub bounds: [f64; 4],
}

/// The title of the window that [`Host::mark`] shows, by which every a11y process knows it.
pub const CURSOR: &str = "a11y-cursor";

pub trait Host: Send + Sync {
    /// From the front to the back, shown or not.
    fn surfaces(&self) -> Result<Vec<Surface>>;

    /// None if it has ended, or is no app.
    fn process(&self, pid: u32) -> Option<Process>;

    /// Those of every app, with a window or not.
    fn pids(&self) -> Vec<u32>;

    fn scale_factor(&self) -> ScaleFactor;

    /// The primary one comes first.
    fn screens(&self) -> Vec<Screen>;

    /// The system is free to ignore it.
    fn activate(&self, pid: u32);

    /// With no flags, with Shift and with Command. Dead keys are left out.
    fn layout(&self) -> Result<Vec<KeyMapping>>;

    /// To one process, or else as if from the hardware.
    fn post(&self, event: Event, to: Option<u32>) -> Result<()>;

    fn input_state(&self) -> Result<InputState>;

    fn is_locked(&self) -> bool;

    /// Keeps the display on for the next minute.
    fn stay_awake(&self);

    /// With `prompt`, the system asks the person if it never has.
    fn may_capture(&self, prompt: bool) -> bool;

    fn executable(&self, pid: u32) -> Option<PathBuf>;

    fn parent_pid(&self, pid: u32) -> Option<u32>;

    /// It counts the times that the pasteboard has been replaced.
    fn pasteboard_change_count(&self) -> isize;

    /// Types that are not `wanted` come with no data. An app that only promised its data can block this.
    fn pasteboard(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<PasteboardItem>;

    /// With `is_private`, it does not go to the person's other devices. Returns the new age.
    fn set_pasteboard(&self, items: &[PasteboardItem], is_private: bool) -> Result<isize>;

    fn app_for(&self, document: &Document) -> Option<PathBuf>;

    fn app_with_bundle_id(&self, bundle: &str) -> Option<PathBuf>;

    /// With `arguments`, a new process is started even if one runs. Returns the pid.
    fn open(
        &self,
        app: &Path,
        documents: &[Document],
        arguments: &[String],
        deadline: &Deadline,
    ) -> Result<u32>;

    /// Scaled to this many pixels.
    fn capture(
        &self,
        source: &CaptureSource,
        size: [usize; 2],
        deadline: &Deadline,
    ) -> Result<Pixels>;

    fn recognize(&self, picture: &Pixels) -> Result<Vec<RecognizedLine>>;

    fn languages(&self) -> Result<Vec<String>>;

    /// Shows the agent's cursor for a moment.
    fn show_cursor(&self, at: Point<InPoints>);
}
