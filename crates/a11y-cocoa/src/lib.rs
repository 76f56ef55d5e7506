//! The calls to macOS that `a11y-ax` needs besides accessibility. Programs depend on `a11y-desktop`, not on this crate.
//!
//! Only a Mac can test this crate, so it contains no logic. Our threads have no autorelease pool,
//! so each call creates one.

#![cfg(target_os = "macos")]
#![allow(unsafe_code)]

mod bitmap;
mod capture;
mod cursor;
mod desktop;
mod ending;
mod events;
mod layout;
mod pasteboard;
mod threads;
mod undocumented;
mod vision;
mod workspace;

use std::path::{Path, PathBuf};

use a11y_ax::host::{
    AppLocation, Bundle, CaptureSource, Document, Event, Host, InPoints, InputState, KeyMapping,
    PasteboardItem, PasteboardScope, Process, RecognizedLine, ScaleFactor, Screen, Surface,
    WindowAddress,
};
use a11y_core::text::one_line;
use a11y_core::{Code, Deadline, Error, Pixels, Point, Result};
use core_graphics::access::ScreenCaptureAccess;
use objc2::rc::autoreleasepool;
use objc2_foundation::NSError;

pub use threads::run_with_main_loop;

fn refused_error(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("macOS would not {what}"))
}

fn os_error(what: &str, error: Option<&NSError>) -> Error {
    error.map_or(refused_error(what), |error| {
        refused_error(&format!("{what}: {}", one_line(&error.localizedDescription().to_string())))
    })
}

fn with_pool<T>(work: impl FnOnce() -> T) -> T {
    autoreleasepool(|_| work())
}

pub struct Cocoa;

impl Host for Cocoa {
    fn os_version(&self) -> [u32; 3] {
        with_pool(desktop::os_version)
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        with_pool(desktop::surfaces)
    }

    fn process(&self, pid: u32) -> Option<Process> {
        with_pool(|| workspace::process(pid))
    }

    fn pids(&self) -> Vec<u32> {
        workspace::pids()
    }

    fn scale_factor(&self) -> ScaleFactor {
        desktop::scale_factor()
    }

    fn screens(&self) -> Vec<Screen> {
        desktop::screens()
    }

    fn activate(&self, pid: u32) {
        with_pool(|| workspace::activate(pid));
    }

    fn layout(&self) -> Result<Vec<KeyMapping>> {
        layout::current()
    }

    fn post(&self, event: Event, to: Option<u32>) -> Result<()> {
        events::post(event, to).map_err(|()| refused_error("make an event"))
    }

    fn post_to_window(&self, event: Event, to: WindowAddress) -> Result<()> {
        events::post_to_window(event, to)
            .map_err(|()| refused_error("address an event to a window"))
    }

    fn input_state(&self) -> Result<InputState> {
        events::input_state().map_err(|()| refused_error("say where the pointer is"))
    }

    fn is_locked(&self) -> bool {
        with_pool(desktop::is_locked)
    }

    fn stay_awake(&self) {
        desktop::stay_awake();
    }

    fn has_capture_permission(&self) -> bool {
        ScreenCaptureAccess.preflight()
    }

    fn request_capture_permission(&self) {
        ScreenCaptureAccess.request();
    }

    fn executable(&self, pid: u32) -> Option<PathBuf> {
        workspace::executable(pid)
    }

    fn parent_pid(&self, pid: u32) -> Option<u32> {
        workspace::parent_pid(pid)
    }

    fn start_time(&self, pid: u32) -> Result<Option<u64>> {
        ending::start_time(pid)
    }

    fn terminate(&self, pid: u32) -> bool {
        with_pool(|| workspace::terminate(pid))
    }

    fn kill(&self, pid: u32) -> Result<()> {
        ending::kill(pid)
    }

    fn responsible_pid(&self) -> Option<u32> {
        undocumented::responsible_pid()
    }

    fn temporary_folder(&self) -> Option<PathBuf> {
        with_pool(workspace::temporary_folder)
    }

    fn pasteboard_change_count(&self) -> isize {
        with_pool(pasteboard::change_count)
    }

    fn pasteboard(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<PasteboardItem> {
        with_pool(|| pasteboard::read(wanted))
    }

    fn set_pasteboard(&self, items: &[PasteboardItem], scope: PasteboardScope) -> Result<isize> {
        with_pool(|| pasteboard::write(items, scope))
    }

    fn app_for(&self, document: &Document) -> Option<PathBuf> {
        with_pool(|| workspace::app_for(document))
    }

    fn app_with_bundle_id(&self, bundle: &str) -> Option<PathBuf> {
        with_pool(|| workspace::app_with_bundle_id(bundle))
    }

    fn bundle_at(&self, app: &Path) -> Option<Bundle> {
        with_pool(|| workspace::bundle_at(app))
    }

    fn open(
        &self,
        app: &AppLocation,
        documents: &[Document],
        arguments: &[String],
        deadline: &Deadline,
    ) -> Result<u32> {
        with_pool(|| workspace::open(app, documents, arguments, deadline))
    }

    fn capture(
        &self,
        source: &CaptureSource,
        size: [usize; 2],
        deadline: &Deadline,
    ) -> Result<Pixels> {
        with_pool(|| capture::capture(source, size, deadline))
    }

    fn recognize(&self, picture: &Pixels) -> Result<Vec<RecognizedLine>> {
        with_pool(|| vision::recognize(picture))
    }

    fn languages(&self) -> Result<Vec<String>> {
        with_pool(vision::languages)
    }

    fn show_cursor(&self, at: Point<InPoints>) {
        cursor::show(at);
    }
}
