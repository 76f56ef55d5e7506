//! Private Wayland desktops, and a simulated user who answers their permission dialogs.

use std::process::Command;

use a11y_platform::headless::{Headless, Options, Screen};

use crate::{App, Mcp, TestDesktop, binary, eventually};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compositor {
    Sway,
    Gnome,
    Kwin,
}

/// The extra environment variables that a desktop's servers need.
fn variables(desktop: &str) -> Vec<(&'static str, std::ffi::OsString)> {
    // A test must not reach the system's own bus.
    [
        ("XDG_CURRENT_DESKTOP", desktop),
        ("GSETTINGS_BACKEND", "keyfile"),
        ("LANG", "C.UTF-8"),
        ("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent"),
    ]
    .map(|(name, value)| (name, value.into()))
    .into()
}

impl TestDesktop {
    pub fn on(compositor: Compositor) -> Self {
        match compositor {
            Compositor::Sway => Self::with(&Options { screen: Screen::Sway, ..Options::default() }),
            Compositor::Gnome => Self::gnome(true),
            Compositor::Kwin => Self::kwin(),
        }
    }

    pub(crate) fn with(options: &Options) -> Self {
        Self(Headless::start(options).unwrap_or_else(|error| panic!("{error}")))
    }

    /// Starts a server that ends with the desktop.
    fn serve(&self, command: &mut Command) {
        let log = std::fs::File::options().append(true).open(self.0.path().join("log")).unwrap();
        let mut server = command
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .expect("run `cargo xtask test`");
        std::thread::spawn(move || server.wait());
    }

    /// Returns a command's stdout if it succeeds.
    pub fn output_of(&self, words: &[&str]) -> Option<String> {
        let output = self.command(words[0]).args(&words[1..]).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn gnome(has_extension: bool) -> Self {
        Self::start_gnome(has_extension, &["--no-x11"])
    }

    /// GNOME with Xwayland, as people run it, and a server that knows of both displays.
    pub fn gnome_with_xwayland() -> (Self, Mcp) {
        let desk = Self::start_gnome(true, &[]);
        let log = std::fs::read_to_string(desk.0.path().join("log")).unwrap();
        let display =
            log.split_once("Using public X11 display ").unwrap().1.split(',').next().unwrap();
        let mut files = desk.0.path().read_dir().unwrap().map(|file| file.unwrap().path());
        let authority = files.find(|file| file.to_string_lossy().contains("Xwaylandauth")).unwrap();
        let mcp = Mcp::start(
            desk.command(binary("a11y-mcp")).env("DISPLAY", display).env("XAUTHORITY", authority),
        );
        (desk, mcp)
    }

    fn start_gnome(has_extension: bool, more_flags: &[&str]) -> Self {
        let desk = Self::with(&Options {
            screen: Screen::Bare,
            variables: variables("GNOME"),
            ..Options::default()
        });
        for (key, value) in [
            ("toolkit-accessibility", "true"),
            ("enable-animations", "false"),
            ("enable-hot-corners", "false"),
        ] {
            desk.output_of(&["gsettings", "set", "org.gnome.desktop.interface", key, value])
                .unwrap();
        }
        if has_extension {
            desk.cli("", &["doctor", "--install-extension"]).starts("installed");
        }
        let system = desk.0.path().join("system");
        let address = format!("unix:path={}", system.display());
        desk.serve(desk.command("dbus-daemon").args([
            "--session",
            "--nofork",
            "--address",
            &address,
        ]));
        desk.serve(&mut desk.command("pipewire"));
        eventually("the buses", || {
            (system.exists() && desk.0.path().join("pipewire-0").exists()).then_some(())
        });
        let flags = "--wayland --headless --virtual-monitor 1600x1000 --wayland-display wayland-1"
            .split(' ');
        desk.serve(
            desk.command("gnome-shell")
                .args(flags)
                .args(more_flags)
                .env("DBUS_SYSTEM_BUS_ADDRESS", address)
                .env_remove("WAYLAND_DISPLAY"),
        );
        // Until the shell has started, an invisible pane of it intercepts every click.
        eventually("GNOME Shell to start", || {
            let log = std::fs::read(desk.0.path().join("log")).unwrap();
            String::from_utf8_lossy(&log).contains("GNOME Shell started").then_some(())
        });
        // The shell starts in the overview, which intercepts all keys.
        let overview = |verb: &str, value: &[&str]| {
            let call =
                ["gdbus", "call", "-e", "-d", "org.gnome.Shell", "-o", "/org/gnome/Shell", "-m"];
            desk.output_of(
                &[
                    &call[..],
                    &[
                        &format!("org.freedesktop.DBus.Properties.{verb}"),
                        "org.gnome.Shell",
                        "OverviewActive",
                    ],
                    value,
                ]
                .concat(),
            )
        };
        eventually("GNOME Shell", || overview("Get", &[]).filter(|reply| reply.contains("true")));
        eventually("its overview to close", || {
            overview("Set", &["<false>"])
                .and(overview("Get", &[]))
                .filter(|reply| reply.contains("false"))
        });
        desk
    }

    fn kwin() -> Self {
        let variables = variables("KDE");
        let desk = Self::with(&Options { screen: Screen::Bare, variables, ..Options::default() });
        // The portal sends a notification for each session. Without Plasma, that would start Xfce's
        // notification service, which opens an ordinary window.
        desk.write(
            ".local/share/dbus-1/services/org.freedesktop.Notifications.service",
            "[D-BUS Service]\nName=org.freedesktop.Notifications\nExec=/bin/false\n",
        );
        let reload =
            "gdbus call -e -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ReloadConfig";
        desk.output_of(&reload.split(' ').collect::<Vec<_>>()).unwrap();
        // KWin learns from the application menu that the portal may send input. Plasma 6 ships that
        // menu in its shell's package, so we write our own.
        desk.write(
            ".config/menus/applications.menu",
            "<Menu><Name>All</Name><DefaultAppDirs/><Include><All/></Include></Menu>",
        );
        // Run a copy, because the installed file requests a capability that a container may be
        // unable to grant.
        let copy = desk.0.path().join("kwin_wayland");
        desk.output_of(&["cp", "/usr/bin/kwin_wayland", copy.to_str().unwrap()])
            .expect("run `cargo xtask test`");
        let flags =
            "--virtual --width 1600 --height 1000 --no-lockscreen --socket wayland-1".split(' ');
        desk.serve(
            desk.command(copy)
                .args(flags)
                .env_remove("WAYLAND_DISPLAY")
                .env_remove("QT_QPA_PLATFORM")
                .env("KWIN_COMPOSE", "Q"),
        );
        desk.output_of(&["gdbus", "wait", "--session", "--timeout", "60", "org.kde.KWin"]).unwrap();
        // Plasma 6's permission dialog is drawn by a part of its shell that is not installed, so
        // grant the permission in advance.
        desk.permit("kde-authorized", "remote-desktop", "yes");
        desk
    }

    /// Starts a simulated user who answers each portal dialog with `answer` (`allow` or `refuse`),
    /// and logs it.
    pub fn answer_dialogs(&self, answer: &str) -> App {
        self.python("consenting.py", &[answer])
    }

    pub fn permit_screenshots(&self, permission: &str) {
        self.permit("screenshot", "screenshot", permission);
    }

    /// Stores a permission as if the user had answered earlier.
    fn permit(&self, table: &str, entry: &str, permission: &str) {
        // An older portal identifies a11y by an empty id.
        for app in ["''", "org.a11y_desktop.A11y"] {
            self.permit_app(table, entry, app, permission);
        }
    }

    fn permit_app(&self, table: &str, entry: &str, app: &str, permission: &str) {
        let store = "org.freedesktop.impl.portal.PermissionStore";
        let call = [
            "gdbus",
            "call",
            "-e",
            "-d",
            store,
            "-o",
            "/org/freedesktop/impl/portal/PermissionStore",
            "-m",
        ];
        self.output_of(
            &[
                &call[..],
                &[
                    &format!("{store}.SetPermission"),
                    table,
                    "true",
                    entry,
                    app,
                    &format!("['{permission}']"),
                ],
            ]
            .concat(),
        )
        .unwrap();
    }
}
