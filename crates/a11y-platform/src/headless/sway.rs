//! Starts sway without a graphics card or input devices.

use std::fs;
use std::process::Stdio;

use super::{Error, Headless, WAYLAND_SOCKET};

/// Sway's configuration. The last line writes XWayland's display to a file, and the name is empty
/// if XWayland is not installed.
const CONFIG: &str = r#"
focus_follows_mouse no
for_window [app_id=".*"] floating enable
for_window [shell="xwayland"] floating enable
swaybg_command -
exec echo "$DISPLAY" > "$XDG_RUNTIME_DIR/display"
"#;

impl Headless {
    pub(super) fn start_sway(&mut self) -> Result<(), Error> {
        let config = self.path().join("sway.conf");
        fs::write(&config, format!("output * resolution {}{CONFIG}", self.size))?;
        self.environment.set("SWAYSOCK", self.path().join("sway.sock"));
        // Sway refuses to run as root, so a user namespace shows it uid 1 instead. XWayland accepts
        // only a user that has a name, and every system has a name for uid 1.
        let mut sway = match rustix::process::geteuid().is_root() {
            true => {
                self.spawn("sway", self.command("sway").arg("--version").stdout(Stdio::null()))?;
                let mut unshare = self.command("unshare");
                unshare.args(["--map-user=1", "--map-group=1", "sway"]);
                unshare
            }
            false => self.command("sway"),
        };
        sway.env_remove("WAYLAND_DISPLAY").envs([
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_LIBINPUT_NO_DEVICES", "1"),
        ]);
        self.spawn(
            "sway",
            sway.arg("--unsupported-gpu").arg("--config").arg(config).stdout(Stdio::null()),
        )?;
        self.processes.set_last_essential();
        let display_file = self.path().join("display");
        let display = self.wait_for("sway", || {
            Ok(fs::read_to_string(&display_file).ok().filter(|line| line.ends_with('\n')))
        })?;
        if display != "\n" {
            self.environment.set("DISPLAY", display.trim());
        }
        let seat = a11y_wayland::attach_virtual_devices(&self.path().join(WAYLAND_SOCKET));
        self.seat = Some(Box::new(seat.map_err(|error| Error::Failed {
            component: "sway's keyboard",
            log: error.message().into(),
        })?));
        Ok(())
    }
}
