//! Picks the back ends of a11y for this operating system. Programs depend on `a11y-desktop`, not on
//! this crate.

#[cfg(target_os = "linux")]
mod clipboard_keeper;
mod headless;

use a11y_core::backend::Backends;
#[cfg(target_os = "linux")]
pub use clipboard_keeper::ClipboardKeeper;
pub use headless::run_headless;

/// The text editors that this system's desktops come with, as `open` takes them.
pub const STOCK_EDITORS: &[&str] = cfg_select! {
    windows => &["notepad"],
    _ => &["mousepad", "gedit", "xed", "pluma", "kwrite", "featherpad", "kate", "gnome-text-editor"],
};

/// The back ends for the desktop that the environment names. Nothing connects until it is used.
#[cfg(target_os = "linux")]
pub fn backends() -> Backends {
    Backends {
        accessibility: Box::new(a11y_atspi::Atspi::default()),
        windows: Box::new(a11y_x11::X11::default()),
        input: Box::new(a11y_x11::X11::default()),
        clipboard: Box::new(a11y_x11::Selection),
        launcher: Box::new(a11y_xdg::Xdg),
        capture: Box::new(a11y_x11::X11::default()),
        ocr: Box::new(a11y_vision::Tesseract),
        cursor: Box::new(a11y_x11::Ring::default()),
    }
}

#[cfg(windows)]
pub fn backends() -> Backends {
    a11y_win32::backends(Box::new(a11y_uia::Uia::default()))
}

#[cfg(not(any(target_os = "linux", windows)))]
compile_error!("a11y has back ends for Linux and Windows only");
