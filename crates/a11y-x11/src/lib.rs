//! The X11 back end of a11y. Programs depend on `a11y-desktop`, not on this crate.

#![cfg(target_os = "linux")]

pub mod authority;
mod capture;
mod clients;
mod clipboard;
mod control;
mod cursor;
mod file_dialog;
mod filters;
mod frame;
mod held;
mod idle;
mod keyboard;
mod keymap;
pub mod keysyms;
mod picker;
mod pointer;
mod server;
mod surface;
mod sync;
mod tap;
mod windows;

use std::time::Duration;

use a11y_core::backend::{
    self, Audience, Capture, Check, Delivery, Display, Environment, Gesture, Input, InputTap,
    NativeId, NativeWindow, Picker, PointerTarget, Surface, WindowRequest, WindowSystem,
};
use a11y_core::keys::Chord;
use a11y_core::text::pluralize;
use a11y_core::{Deadline, OnScreen, Pixels, Point, Rect, Result};
use parking_lot::Mutex;
use x11rb::protocol::screensaver::ConnectionExt as _;

pub use clipboard::Selection;
pub use cursor::Ring;
use keyboard::Keyboard;
use server::{RequestError, Server};

/// A lazily opened connection to the X server. Input uses a separate instance, so that typing does
/// not block reads.
pub struct X11 {
    environment: Environment,
    server: Mutex<Option<Server>>,
}

impl X11 {
    pub fn new(environment: Environment) -> Self {
        Self { environment, server: Mutex::default() }
    }

    /// Runs `work` on the cached connection, and reconnects first if it has been lost.
    fn with_server<T>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&Server) -> Result<T, RequestError>,
    ) -> Result<T> {
        let mut slot = loop {
            deadline.check()?;
            if let Some(slot) = self.server.try_lock_for(deadline.slice()) {
                break slot;
            }
        };
        // The server may have restarted since the last call.
        let cached = slot.take().filter(|server| server.discard_events().is_ok());
        let server = cached.map_or_else(|| Server::connect(&self.environment), Ok)?;
        let outcome = held::release_abandoned(&server).and_then(|()| work(&server));
        if !matches!(outcome, Err(RequestError::Connection(_))) && server.discard_events().is_ok() {
            *slot = Some(server);
        }
        outcome.map_err(RequestError::into_error)
    }

    /// The time since the last key press or pointer movement, including those sent through XTEST.
    pub fn idle_time(&self, deadline: &Deadline) -> Result<Duration> {
        let query = |server: &Server| {
            Ok(server.conn.screensaver_query_info(server.root)?.reply()?.ms_since_user_input)
        };
        self.with_server(deadline, query).map(|ms| Duration::from_millis(ms.into()))
    }
}

fn window_id(id: NativeId) -> u32 {
    u32::try_from(id.0).unwrap_or(x11rb::NONE)
}

impl WindowSystem for X11 {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        self.with_server(deadline, windows::list)
    }

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>> {
        self.with_server(deadline, windows::displays)
    }

    fn is_pid_certain(&self, window: &NativeWindow, deadline: &Deadline) -> Result<bool> {
        let Some(pid) = window.pid else { return Ok(false) };
        self.with_server(deadline, |server| {
            Ok(clients::maker_pid(server, window_id(window.id))? == Some(pid))
        })
    }

    fn desktop_pids(&self, deadline: &Deadline) -> Result<Vec<u32>> {
        self.with_server(deadline, clients::desktop_pids)
    }

    fn activate(&self, id: NativeId, deadline: &Deadline) -> Result<Delivery> {
        self.with_server(deadline, |server| control::activate(server, window_id(id), deadline))
    }

    fn request(
        &self,
        window: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()> {
        self.with_server(deadline, |server| control::request(server, window, request))
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let count = |all: Vec<NativeWindow>| format!("X11, {}", pluralize(all.len(), "window"));
        let display = Check::of("display", self.windows(deadline).map(count));
        if !display.ok {
            return vec![display];
        }
        let manager = self.with_server(deadline, control::manager_name);
        let input =
            self.with_server(deadline, |server| server.require_input().map(|()| "XTEST".into()));
        vec![display, Check::of("window manager", manager), Check::of("pointer and keys", input)]
    }
}

impl Capture for X11 {
    fn stacking_order(
        &self,
        windows: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        self.with_server(deadline, |server| capture::stacking_order(server, windows))
    }

    fn screen(
        &self,
        area: Rect<OnScreen>,
        audience: Audience,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        self.with_server(deadline, |server| capture::screen(server, area, audience))
    }

    fn surface(
        &self,
        window: &NativeWindow,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Surface>>> {
        let redirected =
            surface::RedirectedWindow::new(&self.environment, window_id(window.id), deadline)
                .map_err(RequestError::into_error)?;
        Ok(redirected.map(|redirected| Box::new(redirected) as _))
    }
}

impl Input for X11 {
    fn picker(&self, deadline: &Deadline) -> Result<Box<dyn Picker>> {
        Ok(Box::new(
            picker::PointerGrab::new(&self.environment, deadline)
                .map_err(RequestError::into_error)?,
        ))
    }

    fn tap(&self) -> Result<Box<dyn InputTap>> {
        Ok(Box::new(tap::RecordTap::start(&self.environment).map_err(RequestError::into_error)?))
    }

    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>> {
        self.with_server(deadline, pointer::position)
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        self.with_server(deadline, |server| pointer::point(server, target, gesture, deadline))
    }
}

impl backend::Keyboard for X11 {
    fn type_text(
        &self,
        id: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.with_server(deadline, |server| {
            Keyboard::acquire(server, window_id(id), deadline)?.type_text(text, delay)
        })
    }

    fn press(
        &self,
        id: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.with_server(deadline, |server| {
            Keyboard::acquire(server, window_id(id), deadline)?.press(chords, hold)
        })
    }
}
