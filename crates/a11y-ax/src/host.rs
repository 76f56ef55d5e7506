//! The macOS services that this back end needs besides accessibility. An implementation should
//! contain no logic, because only a Mac can test it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_core::backend::Button;
use a11y_core::{Deadline, OnScreen, Pixels, Point, Rect, Result};

/// The coordinate space of macOS: points, from the top left of the primary display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InPoints;

/// Pixels per point. The highest value of any display is used, so that one factor serves all of
/// them.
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

    /// The smallest rectangle of whole points that contains `rect`.
    pub fn rect_to_points(self, rect: Rect<OnScreen>) -> Rect<InPoints> {
        let (start, last) = (
            self.point_to_points(Point::new(rect.x, rect.y)),
            self.point_to_points(Point::new(rect.right() - 1, rect.bottom() - 1)),
        );
        Rect::new(start.x, start.y, last.x + 1 - start.x, last.y + 1 - start.y)
    }
}

/// A window as the window server describes it.
#[derive(Clone, Debug)]
pub struct Surface {
    pub id: u32,
    pub pid: u32,
    pub owner: String,
    pub layer: i32,
    pub bounds: Rect<InPoints>,
    /// Empty without the Screen Recording permission.
    pub title: String,
    /// Whether the window is on the current Space and not fully transparent.
    pub is_shown: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub name: String,
    pub bundle: String,
    /// Whether the app appears in the Dock while it runs.
    pub is_regular: bool,
}

#[derive(Clone, Debug)]
pub struct Screen {
    pub id: u32,
    pub name: String,
    pub bounds: Rect<InPoints>,
    /// The bounds without the menu bar and the Dock.
    pub work_area: Rect<InPoints>,
}

/// The character that a key produces in the current layout, with these modifier flags held.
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
    /// `text` overrides the character that the layout would produce.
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
    /// The distances are in points, and are positive towards the start of the content.
    Wheel {
        at: Point<InPoints>,
        up: i32,
        left: i32,
    },
}

/// The window that a posted pointer event is for.
#[derive(Clone, Copy, Debug)]
pub struct WindowAddress {
    pub pid: u32,
    pub id: u32,
    /// The event's position, from the window's top left.
    pub offset: Point<InPoints>,
}

/// The current state of the pointer and the keyboard.
#[derive(Clone, Copy, Debug)]
pub struct InputState {
    pub pointer: Point<InPoints>,
    pub flags: u64,
    pub is_button_down: bool,
    pub idle: Duration,
}

/// One item on the pasteboard: each of its types, with the data for that type.
pub type PasteboardItem = Vec<(String, Vec<u8>)>;

/// Where the pasteboard's contents may be pasted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PasteboardScope {
    /// Universal Clipboard may copy them to the user's other devices.
    AllDevices,
    ThisDevice,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    File(PathBuf),
    Url(String),
}

/// An app on disk.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub id: String,
    /// Its name in the user's language.
    pub display_name: String,
    /// The version that its About window shows. It may be empty.
    pub version: String,
}

/// How an app is named to the system, in order to open it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AppLocation {
    BundleId(String),
    Path(PathBuf),
}

#[derive(Clone, Debug)]
pub enum CaptureSource {
    /// Part of a display, relative to its top left, without the `excluded` windows.
    Display { id: u32, part: Rect<InPoints>, excluded: Vec<u32> },
    /// A window without its shadow, even if it is covered.
    Window(u32),
}

/// A line of text that Vision recognized.
#[derive(Clone, Debug)]
pub struct RecognizedLine {
    pub text: String,
    /// From 0 to 1.
    pub confidence: f32,
    /// x, y, width and height, as fractions of the image, measured from its bottom left.
    pub bounds: [f64; 4],
}

/// The title of the window that [`Host::show_cursor`] shows, by which every a11y process recognizes
/// it.
pub const CURSOR_WINDOW_TITLE: &str = "a11y-cursor";

pub trait Host: Send + Sync {
    /// The major, minor and patch version of macOS.
    fn os_version(&self) -> [u32; 3];

    /// All windows from front to back, including hidden ones.
    fn surfaces(&self) -> Result<Vec<Surface>>;

    /// Returns `None` if the process has exited or is not an app.
    fn process(&self, pid: u32) -> Option<Process>;

    /// The pids of all apps, whether or not they have a window.
    fn pids(&self) -> Vec<u32>;

    fn scale_factor(&self) -> ScaleFactor;

    /// The displays, with the primary one first.
    fn screens(&self) -> Vec<Screen>;

    /// Asks for an app to be brought to the front. The system may ignore the request.
    fn activate(&self, pid: u32);

    /// What each key produces alone, with Shift and with Command. Dead keys are left out.
    fn layout(&self) -> Result<Vec<KeyMapping>>;

    /// Posts an event to the process `to`, or as hardware input if that is `None`.
    fn post(&self, event: Event, to: Option<u32>) -> Result<()>;

    /// Posts a pointer event to one window, without moving the pointer. An error means that it was
    /// not sent.
    fn post_to_window(&self, event: Event, to: WindowAddress) -> Result<()>;

    fn input_state(&self) -> Result<InputState>;

    fn is_locked(&self) -> bool;

    /// Keeps the display on for the next minute.
    fn stay_awake(&self);

    fn has_capture_permission(&self) -> bool;

    /// Prompts the user for the Screen Recording permission, unless the system has asked before.
    fn request_capture_permission(&self);

    fn executable(&self, pid: u32) -> Option<PathBuf>;

    fn parent_pid(&self, pid: u32) -> Option<u32>;

    /// When the process started, in microseconds. It is `None` if it has ended, or is a zombie.
    fn start_time(&self, pid: u32) -> Result<Option<u64>>;

    /// Sends an app the request that the Dock's Quit sends, and returns whether it was sent.
    fn terminate(&self, pid: u32) -> bool;

    /// Kills the process, unless it has ended.
    fn kill(&self, pid: u32) -> Result<()>;

    /// The process whose permissions apply to this one, if the system tells.
    fn responsible_pid(&self) -> Option<u32>;

    /// A temporary folder that all of this user's processes share, and no other user can open.
    fn temporary_folder(&self) -> Option<PathBuf>;

    /// How many times the pasteboard's contents have been replaced.
    fn pasteboard_change_count(&self) -> isize;

    /// Reads the pasteboard. Types that are not `wanted` come with no data. An app that provides
    /// its data lazily can block this call.
    fn pasteboard(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<PasteboardItem>;

    /// Replaces the pasteboard's contents, and returns the new change count.
    fn set_pasteboard(&self, items: &[PasteboardItem], scope: PasteboardScope) -> Result<isize>;

    fn app_for(&self, document: &Document) -> Option<PathBuf>;

    fn app_with_bundle_id(&self, bundle: &str) -> Option<PathBuf>;

    fn bundle_at(&self, app: &Path) -> Option<Bundle>;

    /// Opens an app, and returns its pid. If there are `arguments`, a new process is started even
    /// if the app is running.
    fn open(
        &self,
        app: &AppLocation,
        documents: &[Document],
        arguments: &[String],
        deadline: &Deadline,
    ) -> Result<u32>;

    /// Captures an image, scaled to `size` pixels.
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
