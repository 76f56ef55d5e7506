//! The window server's windows, the displays, and the session.

use std::sync::OnceLock;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use a11y_ax::host::{InPoints, ScaleFactor, Screen, Surface};
use a11y_core::{Code, Error, Rect, Result};
use core_graphics::display::CGDisplay;
use objc2::runtime::AnyObject;
use objc2::{MainThreadMarker, rc::Retained};
use objc2_app_kit::NSScreen;
use objc2_core_foundation::CFType;
use objc2_core_graphics::{
    CGSessionCopyCurrentDictionary, CGWindowListCopyWindowInfo, CGWindowListOption, kCGNullWindowID,
};
use objc2_foundation::{
    NSActivityOptions, NSArray, NSDictionary, NSNumber, NSProcessInfo, NSString, ns_string,
};

use crate::threads::run_on_main;
use crate::with_pool;

const STAY_AWAKE_DURATION: Duration = Duration::from_secs(60);

fn entry(dictionary: &AnyObject, key: &str) -> Option<Retained<AnyObject>> {
    dictionary.downcast_ref::<NSDictionary>()?.objectForKey(&NSString::from_str(key))
}

fn number(dictionary: &AnyObject, key: &str) -> Option<f64> {
    Some(entry(dictionary, key)?.downcast_ref::<NSNumber>()?.as_f64())
}

fn text(dictionary: &AnyObject, key: &str) -> String {
    entry(dictionary, key)
        .and_then(|text| text.downcast::<NSString>().ok())
        .map(|text| text.to_string())
        .unwrap_or_default()
}

fn rounded(numbers: [f64; 4]) -> Rect<InPoints> {
    let [x, y, width, height] = numbers.map(|number| number.round() as i32);
    Rect::new(x, y, width, height)
}

fn list_windows(option: CGWindowListOption) -> Option<Vec<Surface>> {
    let list = CGWindowListCopyWindowInfo(
        option | CGWindowListOption::ExcludeDesktopElements,
        kCGNullWindowID,
    )?;
    let list: &AnyObject = CFType::as_ref(&list);
    let surface = |window: Retained<AnyObject>| {
        let bounds = entry(&window, "kCGWindowBounds")?;
        Some(Surface {
            id: number(&window, "kCGWindowNumber")? as u32,
            pid: number(&window, "kCGWindowOwnerPID")? as u32,
            owner: text(&window, "kCGWindowOwnerName"),
            layer: number(&window, "kCGWindowLayer")? as i32,
            bounds: rounded(
                ["X", "Y", "Width", "Height"].map(|key| number(&bounds, key).unwrap_or(0.0)),
            ),
            title: text(&window, "kCGWindowName"),
            is_shown: number(&window, "kCGWindowIsOnscreen") == Some(1.0)
                && number(&window, "kCGWindowAlpha") != Some(0.0),
        })
    };
    Some(list.downcast_ref::<NSArray>()?.to_vec().into_iter().filter_map(surface).collect())
}

/// Lists the on-screen windows first, because only their list is documented to be in stacking
/// order.
pub(crate) fn surfaces() -> Result<Vec<Surface>> {
    let both = list_windows(CGWindowListOption::OptionOnScreenOnly)
        .zip(list_windows(CGWindowListOption::OptionAll));
    let no_desktop_error = || {
        Error::new(Code::NoDesktop, "this session has no window server")
            .with_hint("run it where a user is logged in at the screen")
    };
    let (shown, mut others) = both.ok_or_else(no_desktop_error)?;
    others.retain(|other| !shown.iter().any(|surface| surface.id == other.id));
    Ok([shown, others].concat())
}

/// The active displays that are not mirrors, with the main one first.
fn displays() -> impl Iterator<Item = CGDisplay> {
    CGDisplay::active_displays()
        .unwrap_or_default()
        .into_iter()
        .map(CGDisplay::new)
        .filter(|display| display.mirrors_display() == 0)
}

pub(crate) fn scale_factor() -> ScaleFactor {
    let scale_of = |display: CGDisplay| {
        display.display_mode().and_then(|mode| mode.pixel_width().checked_div(mode.width()))
    };
    ScaleFactor(displays().filter_map(scale_of).fold(1, u64::max) as i32)
}

/// Converts a y coordinate to or from AppKit's, which counts upwards from the bottom of the main
/// display.
pub(crate) fn flip_y(y: f64, height: f64) -> f64 {
    CGDisplay::main().bounds().size.height - y - height
}

/// Each display's id, name and work area.
fn screen_details(main: MainThreadMarker) -> Vec<(Option<f64>, String, Rect<InPoints>)> {
    let describe = |screen: Retained<NSScreen>| {
        let id = number(&screen.deviceDescription(), "NSScreenNumber");
        let area = screen.visibleFrame();
        let top = flip_y(area.origin.y, area.size.height);
        (
            id,
            screen.localizedName().to_string(),
            rounded([area.origin.x, top, area.size.width, area.size.height]),
        )
    };
    NSScreen::screens(main).to_vec().into_iter().map(describe).collect()
}

pub(crate) fn screens() -> Vec<Screen> {
    let described = run_on_main(screen_details).unwrap_or_default();
    let screen = |display: CGDisplay| {
        let (id, frame) = (display.id, display.bounds());
        let bounds = rounded([frame.origin.x, frame.origin.y, frame.size.width, frame.size.height]);
        let known = described.iter().find(|known| known.0 == Some(id.into()));
        let (name, work_area) =
            known.map_or((id.to_string(), bounds), |known| (known.1.clone(), known.2));
        Screen { id, name, bounds, work_area }
    };
    displays().map(screen).collect()
}

pub(crate) fn os_version() -> [u32; 3] {
    let version = NSProcessInfo::processInfo().operatingSystemVersion();
    [version.majorVersion, version.minorVersion, version.patchVersion].map(|part| part as u32)
}

/// `CGSSessionScreenIsLocked` is in no header, but no other public call reports the lock.
pub(crate) fn is_locked() -> bool {
    CGSessionCopyCurrentDictionary().is_some_and(|session| {
        let session: &AnyObject = CFType::as_ref(&session);
        number(session, "CGSSessionScreenIsLocked") == Some(1.0)
            || number(session, "kCGSSessionOnConsoleKey") == Some(0.0)
    })
}

pub(crate) fn stay_awake() {
    static KEEPER: OnceLock<SyncSender<()>> = OnceLock::new();
    let start = || {
        let (sender, receiver) = sync_channel(1);
        let keep = move || {
            let process = NSProcessInfo::processInfo();
            let options =
                NSActivityOptions::UserInitiated | NSActivityOptions::IdleDisplaySleepDisabled;
            while receiver.recv().is_ok() {
                let activity = with_pool(|| {
                    process.beginActivityWithOptions_reason(
                        options,
                        ns_string!("a11y is operating an app"),
                    )
                });
                while receiver.recv_timeout(STAY_AWAKE_DURATION).is_ok() {}
                // SAFETY: `activity` is the token that the same object returned.
                with_pool(|| unsafe { process.endActivity(&activity) });
            }
        };
        _ = std::thread::Builder::new().spawn(keep);
        sender
    };
    _ = KEEPER.get_or_init(start).try_send(());
}
