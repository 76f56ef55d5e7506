//! The virtual keyboard and pointer protocols of wlroots. The keyboard has its own keymap, so the
//! user's layout, Caps Lock and modifiers neither affect it nor are changed by it.

use std::io::Write;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use a11y_core::backend::Direction;
use a11y_core::{Deadline, OnScreen, Point, Rect, Result};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1 as KeyboardManager;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1 as Keyboard;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1 as PointerManager;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1 as Pointer;
use xkeysym::Keysym;

use super::keymap::{Keymap, MODIFIERS, SHIFT_MASK};
use super::{Devices, KeyUse, PressState};
use crate::compositor::Scene;
use crate::connection::{RESPONSE_TIMEOUT, WaylandConnection, compositor_error};

/// Time for apps to bind a seat's first keyboard and pointer.
const NEW_DEVICE_DELAY: Duration = Duration::from_millis(100);
/// The scroll distance that a real wheel reports for one notch.
const NOTCH_DISTANCE: f64 = 15.0;

pub(super) struct VirtualDevices {
    conn: WaylandConnection,
    keyboard: Keyboard,
    pointer: Pointer,
    keymap: Keymap,
    modifiers: u32,
}

pub(super) fn is_offered(conn: &WaylandConnection) -> bool {
    conn.offers::<KeyboardManager>() && conn.offers::<PointerManager>()
}

/// Gives a compositor without input devices a keyboard and a pointer, until the returned value is
/// dropped. Without a keyboard, no window ever becomes active.
pub fn attach_virtual_devices(socket: &Path) -> Result<impl Send + Sync + use<>> {
    let deadline = Deadline::after(RESPONSE_TIMEOUT);
    VirtualDevices::new(WaylandConnection::connect_to(socket, &deadline)?, &deadline)
        .map(parking_lot::Mutex::new)
}

/// The current event time in milliseconds. It uses the same clock as real events, because apps
/// compare the two to detect a double click.
fn timestamp() -> u32 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}

impl VirtualDevices {
    pub(super) fn new(conn: WaylandConnection, deadline: &Deadline) -> Result<Self> {
        let seat: WlSeat = conn.bind(1)?;
        let keyboard =
            conn.bind::<KeyboardManager>(1)?.create_virtual_keyboard(&seat, &conn.handle, ());
        let pointer =
            conn.bind::<PointerManager>(1)?.create_virtual_pointer(Some(&seat), &conn.handle, ());
        let mut devices = Self { conn, keyboard, pointer, keymap: Keymap::us(), modifiers: 0 };
        devices.send_keymap()?;
        deadline.sleep(NEW_DEVICE_DELAY);
        Ok(devices)
    }

    fn send_keymap(&mut self) -> Result<()> {
        let text = self.keymap.to_xkb();
        let mut file = tempfile::tempfile().map_err(compositor_error)?;
        file.write_all(text.as_bytes()).map_err(compositor_error)?;
        self.keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.sync()
    }

    /// Sends the modifier state, which the compositor does not derive from a virtual keyboard's
    /// keys.
    fn send_modifiers(&self, extra: u32) {
        self.keyboard.modifiers(self.modifiers | extra, 0, 0, 0);
    }
}

impl Devices for VirtualDevices {
    fn can_produce(&self, _: Keysym, _: KeyUse) -> bool {
        true
    }

    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize> {
        let (keymap, count) = Keymap::with_keysyms(syms);
        if keymap != self.keymap {
            self.keymap = keymap;
            self.send_keymap()?;
        }
        Ok(count)
    }

    fn key(&mut self, sym: Keysym, state: PressState) -> Result<()> {
        let is_down = state == PressState::Pressed;
        let (code, is_shifted) = self
            .keymap
            .stroke(sym)
            .ok_or_else(|| compositor_error(format!("the virtual keyboard has no {sym:?} key")))?;
        if is_shifted && is_down {
            self.send_modifiers(SHIFT_MASK);
        }
        self.keyboard.key(timestamp(), code, is_down.into());
        let mask = MODIFIERS
            .iter()
            .find(|modifier| modifier.sym == sym)
            .map_or(0, |modifier| modifier.mask);
        self.modifiers = if is_down { self.modifiers | mask } else { self.modifiers & !mask };
        if mask != 0 || (is_shifted && !is_down) {
            self.send_modifiers(0);
        }
        Ok(())
    }

    fn move_pointer(&mut self, to: Point<OnScreen>, scene: &Scene) -> Result<()> {
        let desktop = scene
            .displays
            .iter()
            .map(|display| display.bounds)
            .reduce(Rect::union)
            .ok_or_else(|| compositor_error("no display is switched on"))?;
        // Aim a quarter of a pixel inside the target, so that rounding cannot land on the previous
        // pixel.
        let quarters = |length: i32| 4 * length.max(0) as u32;
        self.pointer.motion_absolute(
            timestamp(),
            quarters(to.x - desktop.x) + 1,
            quarters(to.y - desktop.y) + 1,
            quarters(desktop.width),
            quarters(desktop.height),
        );
        self.pointer.frame();
        Ok(())
    }

    fn button(&mut self, code: u16, state: PressState) -> Result<()> {
        self.pointer.button(
            timestamp(),
            code.into(),
            match state {
                PressState::Pressed => ButtonState::Pressed,
                PressState::Released => ButtonState::Released,
            },
        );
        self.pointer.frame();
        Ok(())
    }

    fn scroll_notch(&mut self, direction: Direction) -> Result<()> {
        let axis = if matches!(direction, Direction::Up | Direction::Down) {
            Axis::VerticalScroll
        } else {
            Axis::HorizontalScroll
        };
        let steps = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        self.pointer.axis_discrete(timestamp(), axis, NOTCH_DISTANCE * f64::from(steps), steps);
        self.pointer.axis_source(AxisSource::Wheel);
        self.pointer.frame();
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        self.conn.sync(&Deadline::after(RESPONSE_TIMEOUT)).map(|()| self.conn.discard_events())
    }

    fn refresh(&mut self) -> bool {
        self.sync().is_ok()
    }
}
