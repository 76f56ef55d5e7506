//! Keyboard and pointer input, through virtual devices if the compositor offers them and through
//! the RemoteDesktop portal otherwise. XTEST would reach only XWayland's windows, so it is never
//! used.

mod keyboard;
mod keymap;
mod layout;
mod pointer;
mod portal;
mod virtual_devices;

use std::time::Duration;

use a11y_core::backend::{
    self, App, Button, Direction, Environment, Gesture, Input, NativeId, PointerTarget,
};
use a11y_core::keys::Chord;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use xkeysym::Keysym;

pub use virtual_devices::attach_virtual_devices;

use crate::compositor::Scene;
use crate::connection::WaylandConnection;
use crate::permission::PermissionRequest;
use crate::{Wayland, poll_until};

/// How long an app may take to process the input that was sent.
const APP_TIMEOUT: Duration = Duration::from_secs(3);
/// The fixed wait for an app that has no accessibility tree, and therefore cannot be pinged.
const NO_PING_DELAY: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyUse {
    Text,
    Shortcut,
}

/// The new state of a key or a button.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PressState {
    Pressed,
    Released,
}

trait Devices: Send {
    /// Whether some key produces `sym`. For a shortcut, a key in the right position is enough.
    fn can_produce(&self, sym: Keysym, key_use: KeyUse) -> bool;

    /// Maps keys for as long a prefix of `syms` as possible, and returns its length.
    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize>;

    fn key(&mut self, sym: Keysym, state: PressState) -> Result<()>;

    /// Moves the pointer towards `to`. If the scene reports the pointer's position, the caller
    /// checks that it arrives.
    fn move_pointer(&mut self, to: Point<OnScreen>, scene: &Scene) -> Result<()>;

    /// Presses or releases the button that has this evdev code.
    fn button(&mut self, code: u16, state: PressState) -> Result<()>;

    fn scroll_notch(&mut self, direction: Direction) -> Result<()>;

    /// Returns once the compositor has received everything that was sent.
    fn sync(&mut self) -> Result<()>;

    /// Reloads the keyboard layout, and returns whether the devices are still usable.
    fn refresh(&mut self) -> bool;
}

/// Whether a character is outside the Basic Multilingual Plane, as most emoji are. Chromium drops a
/// key that produces one.
fn is_outside_bmp(character: char) -> bool {
    character.len_utf16() > 1
}

fn evdev_code(button: Button) -> u16 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

/// Keeps the devices between calls, because apps miss the first events of a new device, and a new
/// portal session prompts the user.
#[derive(Default)]
pub(crate) struct DeviceCache {
    devices: Mutex<Option<Box<dyn Devices>>>,
    grant: PermissionRequest<portal::Grant>,
}

pub(crate) fn mechanism(
    environment: &Environment,
    conn: &WaylandConnection,
    deadline: &Deadline,
) -> Result<String> {
    if virtual_devices::is_offered(conn) {
        return Ok("the virtual keyboard and pointer".into());
    }
    let frequency = if crate::bus::portal_version(environment, "RemoteDesktop", deadline)? < 2 {
        "once for each server or daemon"
    } else {
        "once"
    };
    Ok(format!("the RemoteDesktop portal, which asks the person {frequency}"))
}

/// Exclusive use of the devices for one call on one window. Dropping it releases every key and
/// button that is held.
struct InputSession<'a> {
    wayland: &'a Wayland,
    devices: MappedMutexGuard<'a, Box<dyn Devices>>,
    window: NativeId,
    app: Option<App>,
    deadline: &'a Deadline,
    keys: Vec<Keysym>,
    button: Option<u16>,
}

impl Wayland {
    /// Locks the devices, and creates them if necessary. Also returns whether they were just
    /// created.
    fn devices(
        &self,
        deadline: &Deadline,
    ) -> Result<(MappedMutexGuard<'_, Box<dyn Devices>>, bool)> {
        let DeviceCache { devices, grant } = &self.0.devices;
        let mut slot = devices
            .try_lock_for(deadline.remaining())
            .ok_or_else(|| Error::new(Code::Leased, "another call has the keyboard"))?;
        let cached = slot.take().and_then(|mut cached| cached.refresh().then_some(cached));
        let is_new = cached.is_none();
        let devices: Box<dyn Devices> = match cached {
            Some(cached) => cached,
            None => match WaylandConnection::connect(&self.0.environment, deadline)? {
                conn if virtual_devices::is_offered(&conn) => {
                    Box::new(virtual_devices::VirtualDevices::new(conn, deadline)?)
                }
                _ => {
                    let request = portal::Grant::request(self.0.environment.clone());
                    let response = grant.ask("use the keyboard and pointer", deadline, request)?;
                    Box::new(portal::Portal::new(response.value, deadline)?)
                }
            },
        };
        Ok((MutexGuard::map(slot, |slot| slot.insert(devices)), is_new))
    }

    fn input_session<'a>(
        &'a self,
        window: NativeId,
        deadline: &'a Deadline,
    ) -> Result<InputSession<'a>> {
        let (devices, _) = self.devices(deadline)?;
        let pid = self.scene(deadline)?.find(window).and_then(|window| window.pid);
        let app = self
            .0
            .apps
            .apps(deadline)
            .unwrap_or_default()
            .into_iter()
            .find(|app| Some(app.pid) == pid);
        Ok(InputSession {
            wayland: self,
            devices,
            window,
            app,
            deadline,
            keys: Vec::new(),
            button: None,
        })
    }
}

impl InputSession<'_> {
    /// Waits until the app has read the input that was sent. A compositor disconnects an app whose
    /// events pile up.
    fn wait_for_app(&mut self) -> Result<()> {
        self.devices.sync()?;
        let timeout = Deadline::after(APP_TIMEOUT);
        let Some(app) = self.app.as_ref().map(|app| app.id) else {
            timeout.sleep(NO_PING_DELAY);
            return Ok(());
        };
        let is_unresponsive =
            |error: Error| matches!(error.code(), Code::NotResponding | Code::Timeout);
        if poll_until(&timeout, || {
            Ok(!self.wayland.0.apps.windows(app, &timeout).is_err_and(is_unresponsive))
        })? {
            return Ok(());
        }
        Err(Error::new(Code::NotResponding, "the app has stopped taking input"))
    }

    fn hold(&mut self, sym: Keysym) -> Result<()> {
        if self.keys.contains(&sym) {
            return Ok(());
        }
        self.keys.push(sym);
        self.devices.key(sym, PressState::Pressed)
    }

    fn release(&mut self) -> Result<()> {
        let button = self
            .button
            .take()
            .map_or(Ok(()), |code| self.devices.button(code, PressState::Released));
        let keys: Vec<_> = std::mem::take(&mut self.keys)
            .into_iter()
            .rev()
            .map(|sym| self.devices.key(sym, PressState::Released))
            .collect();
        keys.into_iter().chain([button, self.devices.sync()]).collect()
    }
}

impl Drop for InputSession<'_> {
    fn drop(&mut self) {
        _ = self.release();
    }
}

impl backend::Keyboard for Wayland {
    fn type_text(
        &self,
        window: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.input_session(window, deadline)?.type_text(text, delay)
    }

    fn press(
        &self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.input_session(window, deadline)?.press(chords, hold)
    }
}

impl Input for Wayland {
    fn prepare(&self, deadline: &Deadline) -> Result<bool> {
        Ok(self.devices(deadline)?.1)
    }

    fn can_type(&self, text: &str) -> bool {
        let devices = self.0.devices.devices.lock();
        !text.contains(is_outside_bmp)
            && devices.as_ref().is_none_or(|devices| {
                text.chars()
                    .all(|c| devices.can_produce(a11y_x11::keysyms::of_char(c), KeyUse::Text))
            })
    }

    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>> {
        self.scene(deadline)?.pointer.ok_or_else(|| {
            Error::new(Code::Unsupported, "the compositor does not say where the pointer is")
        })
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        self.input_session(target.window, deadline)?.point(target, gesture)
    }
}
