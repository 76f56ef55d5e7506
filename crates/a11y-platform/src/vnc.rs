//! Finds the distribution's VNC servers and noVNC, which show a private desktop in a browser.

use std::path::PathBuf;

use a11y_core::{Code, Error, Result};

const NOVNC_VARIABLE: &str = "A11Y_NOVNC";
/// Where Debian and Fedora have it, and where Arch has.
const NOVNC_FOLDERS: [&str; 2] = ["/usr/share/novnc", "/usr/share/webapps/novnc"];

/// The name of the VNC server's program, and of its package.
pub fn server_for(wayland: bool) -> &'static str {
    if wayland { "wayvnc" } else { "x11vnc" }
}

/// Returns noVNC's folder, if all that such a desktop needs is installed.
pub fn require_installed(wayland: bool) -> Result<PathBuf> {
    let given = std::env::var_os(NOVNC_VARIABLE).map(PathBuf::from);
    let mut folders = given.into_iter().chain(NOVNC_FOLDERS.map(PathBuf::from));
    let novnc = folders.find(|folder| folder.join("core/rfb.js").is_file());
    let server = server_for(wayland);
    let has_server = which::which(server).is_ok();
    let missing = [(!has_server).then_some(server), novnc.is_none().then_some("novnc")];
    let missing: Vec<_> = missing.into_iter().flatten().collect();
    novnc.filter(|_| has_server).ok_or_else(|| {
        Error::new(Code::Unsupported, format!("the viewer needs {}", missing.join(" and ")))
            .with_hint(format!(
                "on Debian or Ubuntu, run `sudo apt-get install {}`",
                missing.join(" ")
            ))
    })
}

pub(crate) fn diagnose() -> a11y_core::backend::Check {
    let found = require_installed(false).map(|_| match require_installed(true) {
        Ok(_) => "x11vnc, wayvnc and noVNC".to_owned(),
        Err(_) => "x11vnc and noVNC; a Wayland desktop needs wayvnc too".to_owned(),
    });
    a11y_core::backend::Check::of("desktop viewer", found)
}
