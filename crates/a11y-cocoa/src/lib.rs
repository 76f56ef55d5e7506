//! The calls to macOS that `a11y-ax` needs besides accessibility. Programs depend on `a11y-desktop`, not on this crate.
//!
//! Only a Mac can test it, so it decides nothing. Our threads have no autorelease pool, so each call makes one.

#![cfg(target_os = "macos")]
#![allow(unsafe_code)]

mod bitmap;
mod capture;
mod cursor;
mod desktop;
mod events;
mod layout;
mod pasteboard;
mod threads;
mod vision;
mod workspace;

use std::path::{Path, PathBuf};

use a11y_ax::host::{
    Density, Document, Event, Hands, Host, InPoints, Item, Meaning, Process, Recognized, Scene,
    Screen, Surface,
};
use a11y_core::text::one_line;
use a11y_core::{Code, Deadline, Error, Pixels, Point, Result};
use core_graphics::access::ScreenCaptureAccess;
use objc2::rc::autoreleasepool;
use objc2_foundation::NSError;

pub use threads::serve_main_thread;

fn cannot(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("macOS would not {what}"))
}

fn failed(what: &str, error: Option<&NSError>) -> Error {
    error.map_or(cannot(what), |error| {
        cannot(&format!("{what}: {}", one_line(&error.localizedDescription().to_string())))
    })
}

fn pooled<T>(work: impl FnOnce() -> T) -> T {
    autoreleasepool(|_| work())
}

pub struct Cocoa;

impl Host for Cocoa {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        pooled(desktop::surfaces)
    }

    fn process(&self, pid: u32) -> Option<Process> {
        pooled(|| workspace::process(pid))
    }

    fn pids(&self) -> Vec<u32> {
        workspace::pids()
    }

    fn density(&self) -> Density {
        desktop::density()
    }

    fn screens(&self) -> Vec<Screen> {
        desktop::screens()
    }

    fn activate(&self, pid: u32) {
        pooled(|| workspace::activate(pid));
    }

    fn layout(&self) -> Result<Vec<Meaning>> {
        layout::current()
    }

    fn post(&self, event: Event, to: Option<u32>) -> Result<()> {
        events::post(event, to).map_err(|()| cannot("make an event"))
    }

    fn hands(&self) -> Result<Hands> {
        events::hands().map_err(|()| cannot("say where the pointer is"))
    }

    fn is_locked(&self) -> bool {
        pooled(desktop::is_locked)
    }

    fn stay_awake(&self) {
        desktop::stay_awake();
    }

    fn may_capture(&self, prompt: bool) -> bool {
        if prompt { ScreenCaptureAccess.request() } else { ScreenCaptureAccess.preflight() }
    }

    fn program(&self, pid: u32) -> Option<PathBuf> {
        workspace::program(pid)
    }

    fn parent(&self, pid: u32) -> Option<u32> {
        workspace::parent(pid)
    }

    fn pasteboard_age(&self) -> isize {
        pooled(pasteboard::age)
    }

    fn pasteboard(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<Item> {
        pooled(|| pasteboard::read(wanted))
    }

    fn set_pasteboard(&self, items: &[Item], is_private: bool) -> Result<isize> {
        pooled(|| pasteboard::write(items, is_private))
    }

    fn app_for(&self, document: &Document) -> Option<PathBuf> {
        pooled(|| workspace::app_for(document))
    }

    fn app_with_id(&self, bundle: &str) -> Option<PathBuf> {
        pooled(|| workspace::app_with_id(bundle))
    }

    fn open(
        &self,
        app: &Path,
        documents: &[Document],
        arguments: &[String],
        deadline: &Deadline,
    ) -> Result<u32> {
        pooled(|| workspace::open(app, documents, arguments, deadline))
    }

    fn picture(&self, scene: &Scene, size: [usize; 2], deadline: &Deadline) -> Result<Pixels> {
        pooled(|| capture::picture(scene, size, deadline))
    }

    fn recognize(&self, picture: &Pixels) -> Result<Vec<Recognized>> {
        pooled(|| vision::recognize(picture))
    }

    fn languages(&self) -> Result<Vec<String>> {
        pooled(vision::languages)
    }

    fn mark(&self, at: Point<InPoints>) {
        cursor::show(at);
    }
}
