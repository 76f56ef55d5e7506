//! Starts the accessibility bus of a headless desktop.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, Headless};

pub(super) const COMPONENT: &str = "the accessibility bus";

const LAUNCHER_PATHS: [&str; 3] = [
    "/usr/libexec/at-spi-bus-launcher",
    "/usr/lib/at-spi-bus-launcher",
    "/usr/lib/at-spi2-core/at-spi-bus-launcher",
];

/// The `dbus-send` arguments for a call that succeeds once the launcher owns its bus name.
const GET_OWNER_CALL: &str =
    "--dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.a11y.Bus";

/// The `dbus-send` arguments that set `IsEnabled`. Apps built on AccessKit expose a tree only while
/// it is set, and at-spi2-core 2.62 removed the launcher's flag for it.
const ENABLE_CALL: &str = "--dest=org.a11y.Bus /org/a11y/bus org.freedesktop.DBus.Properties.Set \
    string:org.a11y.Status string:IsEnabled variant:boolean:true";

impl Headless {
    pub(super) fn start_accessibility_bus(&mut self) -> Result<(), Error> {
        let launcher = LAUNCHER_PATHS.into_iter().find(|path| Path::new(path).exists());
        let mut launcher = self.command(launcher.unwrap_or(LAUNCHER_PATHS[0]));
        self.spawn("at-spi2-core", launcher.arg("--launch-immediately").stdout(Stdio::null()))?;
        // The order matters, because calling a name that has no owner would start a second
        // launcher.
        for call in [GET_OWNER_CALL, ENABLE_CALL] {
            let mut send = self.command("dbus-send");
            send.arg("--print-reply").args(call.split(' '));
            self.wait_for(COMPONENT, || Ok(succeeds(&mut send)?.then_some(())))?;
        }
        Ok(())
    }
}

fn succeeds(send: &mut Command) -> io::Result<bool> {
    let with_program_name =
        |error: io::Error| io::Error::new(error.kind(), format!("dbus-send: {error}"));
    Ok(send.output().map_err(with_program_name)?.status.success())
}
