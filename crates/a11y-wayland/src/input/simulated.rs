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
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1 as Keyboards;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1 as Keyboard;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1 as Pointers;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1 as Pointer;
use xkeysym::Keysym;

use super::keymap::{Keymap, MODIFIERS, SHIFT_MASK};
use super::{Devices, KeyUse, PressState};
use crate::compositor::Scene;
use crate::link::{Link, PATIENCE, lost};

/// Time for apps to bind a seat's first keyboard and pointer.
const TO_BE_NOTICED: Duration = Duration::from_millis(100);
/// The scroll distance that a real wheel reports for one notch.
const NOTCH: f64 = 15.0;

pub(super) struct Simulated {
    link: Link,
    keyboard: Keyboard,
    pointer: Pointer,
    keymap: Keymap,
    modifiers: u32,
}

pub(super) fn is_offered(link: &Link) -> bool {
    link.offers::<Keyboards>() && link.offers::<Pointers>()
}

/// Gives a compositor without input devices a keyboard and a pointer, until the returned value is
/// dropped. Without a keyboard, no window ever becomes active.
pub fn hold_seat(socket: &Path) -> Result<impl Send + Sync + use<>> {
    let deadline = Deadline::after(PATIENCE);
    Simulated::new(Link::connect_to(socket, &deadline)?, &deadline).map(parking_lot::Mutex::new)
}

/// The current event time in milliseconds. It uses the same clock as real events, because apps
/// compare the two to detect a double click.
fn now() -> u32 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}

impl Simulated {
    pub(super) fn new(link: Link, deadline: &Deadline) -> Result<Self> {
        let seat: WlSeat = link.bind(1)?;
        let keyboard = link.bind::<Keyboards>(1)?.create_virtual_keyboard(&seat, &link.handle, ());
        let pointer =
            link.bind::<Pointers>(1)?.create_virtual_pointer(Some(&seat), &link.handle, ());
        let mut devices = Self { link, keyboard, pointer, keymap: Keymap::us(), modifiers: 0 };
        devices.send_keymap()?;
        deadline.sleep(TO_BE_NOTICED);
        Ok(devices)
    }

    fn send_keymap(&mut self) -> Result<()> {
        let text = self.keymap.text();
        let mut file = tempfile::tempfile().map_err(lost)?;
        file.write_all(text.as_bytes()).map_err(lost)?;
        self.keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.sync()
    }

    /// Sends the modifier state, which the compositor does not derive from a virtual keyboard's
    /// keys.
    fn send_modifiers(&self, also: u32) {
        self.keyboard.modifiers(self.modifiers | also, 0, 0, 0);
    }
}

impl Devices for Simulated {
    fn has(&self, _: Keysym, _: KeyUse) -> bool {
        true
    }

    fn make_ready(&mut self, syms: &[Keysym]) -> Result<usize> {
        let (keymap, count) = Keymap::having(syms);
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
            .ok_or_else(|| lost(format!("the virtual keyboard has no {sym:?} key")))?;
        if is_shifted && is_down {
            self.send_modifiers(SHIFT_MASK);
        }
        self.keyboard.key(now(), code, is_down.into());
        let bit = MODIFIERS
            .iter()
            .find(|modifier| modifier.sym == sym)
            .map_or(0, |modifier| modifier.mask);
        self.modifiers = if is_down { self.modifiers | bit } else { self.modifiers & !bit };
        if bit != 0 || (is_shifted && !is_down) {
            self.send_modifiers(0);
        }
        Ok(())
    }

    fn move_pointer(&mut self, to: Point<OnScreen>, scene: &Scene) -> Result<()> {
        let all = scene
            .displays
            .iter()
            .map(|display| display.bounds)
            .reduce(Rect::union)
            .ok_or_else(|| lost("no display is switched on"))?;
        // Aim a quarter of a pixel inside the target, so that rounding cannot land on the previous
        // pixel.
        let quarters = |length: i32| 4 * length.max(0) as u32;
        self.pointer.motion_absolute(
            now(),
            quarters(to.x - all.x) + 1,
            quarters(to.y - all.y) + 1,
            quarters(all.width),
            quarters(all.height),
        );
        self.pointer.frame();
        Ok(())
    }

    fn button(&mut self, code: u16, state: PressState) -> Result<()> {
        self.pointer.button(
            now(),
            code.into(),
            match state {
                PressState::Pressed => ButtonState::Pressed,
                PressState::Released => ButtonState::Released,
            },
        );
        self.pointer.frame();
        Ok(())
    }

    fn notch(&mut self, direction: Direction) -> Result<()> {
        let axis = if matches!(direction, Direction::Up | Direction::Down) {
            Axis::VerticalScroll
        } else {
            Axis::HorizontalScroll
        };
        let steps = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        self.pointer.axis_discrete(now(), axis, NOTCH * f64::from(steps), steps);
        self.pointer.axis_source(AxisSource::Wheel);
        self.pointer.frame();
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        self.link.sync(&Deadline::after(PATIENCE)).map(|()| self.link.discard_events())
    }

    fn refresh(&mut self) -> bool {
        self.sync().is_ok()
    }
}
