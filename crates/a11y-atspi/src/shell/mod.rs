//! The parts of the desktop that are on D-Bus but not in AT-SPI.

pub(crate) mod lock_screen;
pub(crate) mod tray;
