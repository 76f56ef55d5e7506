//! Finds this user's desktop when a client has started us with a stripped environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::linux_processes::variable_of;

const DISPLAY: &str = "DISPLAY";
const WAYLAND_DISPLAY: &str = "WAYLAND_DISPLAY";
const BUS_ADDRESS: &str = "DBUS_SESSION_BUS_ADDRESS";
const HEADLESS_MARKER: &str = a11y_core::backend::Environment::PRIVATE_MARKER;
/// The variables to recover: those that we and the apps we open need, and those that locate the
/// config file.
const RECOVERED_VARIABLES: [&str; 17] = [
    a11y_policy::USER_HOME_VARIABLE,
    DISPLAY,
    BUS_ADDRESS,
    HEADLESS_MARKER,
    "XAUTHORITY",
    WAYLAND_DISPLAY,
    "SWAYSOCK",
    "HYPRLAND_INSTANCE_SIGNATURE",
    "AT_SPI_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XDG_CURRENT_DESKTOP",
    "XDG_CONFIG_HOME",
    "XDG_DATA_DIRS",
    "HOME",
    "PATH",
    "LANG",
];
const MAX_ANCESTORS: usize = 100;

/// One process's values for [`RECOVERED_VARIABLES`] and for a11y's settings.
struct Environment(BTreeMap<String, OsString>);

fn is_setting(name: &str) -> bool {
    [a11y_policy::CONFIG_VARIABLE, a11y_policy::DESKTOP_VARIABLE].contains(&name)
        || a11y_policy::SETTINGS.iter().any(|setting| setting.variable() == name)
}

/// Strips the screen number from a display name, so that `:0.0` becomes `:0`.
fn normalise_display(display: &OsStr) -> String {
    let display = display.to_string_lossy();
    display.rsplit_once(':').map_or(display.to_string(), |(host, number)| {
        format!("{host}:{}", number.split('.').next().unwrap_or_default())
    })
}

/// Strips the GUID and any alternative addresses from a D-Bus address.
fn normalise_bus_address(address: &OsStr) -> String {
    address.to_string_lossy().split([',', ';']).next().unwrap_or_default().to_owned()
}

impl Environment {
    /// Reads a process's environment. Returns `None` unless the process belongs to this user and
    /// runs on a desktop.
    fn read(process: &Path) -> Option<Self> {
        if process.metadata().ok()?.uid() != rustix::process::geteuid().as_raw() {
            return None;
        }
        let environ = fs::read(process.join("environ")).ok()?;
        let recovered = environ.split(|&byte| byte == 0).filter_map(|pair| {
            let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            let name = std::str::from_utf8(name).ok()?;
            let is_recovered = RECOVERED_VARIABLES.contains(&name)
                || (name.starts_with("A11Y_") && is_setting(name));
            (is_recovered && value.len() > 1)
                .then(|| (name.to_owned(), OsStr::from_bytes(&value[1..]).into()))
        });
        Some(Self(recovered.collect())).filter(|env| {
            (env.0.contains_key(DISPLAY) || env.0.contains_key(WAYLAND_DISPLAY))
                && env.0.contains_key(BUS_ADDRESS)
        })
    }

    fn get(&self, name: &str) -> &OsStr {
        self.0.get(name).map_or(OsStr::new(""), OsString::as_os_str)
    }

    /// Identifies the desktop by its display and bus. The Wayland display is preferred, because
    /// only some of a Wayland desktop's processes know about XWayland.
    fn desktop_id(&self) -> (String, String) {
        (
            normalise_display(self.get(if self.0.contains_key(WAYLAND_DISPLAY) {
                WAYLAND_DISPLAY
            } else {
                DISPLAY
            })),
            normalise_bus_address(self.get(BUS_ADDRESS)),
        )
    }

    /// Whether these variables agree with those that our own environment does have.
    fn matches_ours(&self) -> bool {
        let agrees = |name: &str, normalise: fn(&OsStr) -> String| {
            std::env::var_os(name)
                .is_none_or(|given| normalise(&given) == normalise(self.get(name)))
        };
        agrees(DISPLAY, normalise_display)
            && agrees(WAYLAND_DISPLAY, normalise_display)
            && agrees(BUS_ADDRESS, normalise_bus_address)
    }

    /// Whether the desktop's sockets still exist, since a process may outlive its session.
    fn is_live(&self) -> bool {
        let (screen, bus) = self.desktop_id();
        let has_server = screen
            .strip_prefix(':')
            .is_some_and(|number| Path::new(&format!("/tmp/.X11-unix/X{number}")).exists());
        let has_compositor = self
            .0
            .get(WAYLAND_DISPLAY)
            .is_some_and(|name| Path::new(self.get("XDG_RUNTIME_DIR")).join(name).exists());
        (has_server || has_compositor)
            && bus.strip_prefix("unix:path=").is_none_or(|path| Path::new(path).exists())
    }
}

/// Merges the variables of all our ancestors on one desktop, because the nearest one's environment
/// may have been stripped too.
fn find_in_ancestors() -> Option<Environment> {
    let mut matching = ancestors()
        .filter_map(|process| Environment::read(&process))
        .filter(Environment::matches_ours);
    let mut nearest = matching.next()?;
    let desktop = nearest.desktop_id();
    for (name, value) in
        matching.filter(|other| other.desktop_id() == desktop).flat_map(|other| other.0)
    {
        // A setting that a nearer process lacks may have been unset on purpose.
        if !is_setting(&name) {
            nearest.0.entry(name).or_insert(value);
        }
    }
    Some(nearest)
}

fn ancestors() -> impl Iterator<Item = PathBuf> {
    let parent = |process: &PathBuf| {
        let status = fs::read_to_string(process.join("status")).ok()?;
        Some(
            Path::new("/proc")
                .join(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim()),
        )
    };
    std::iter::successors(parent(&"/proc/self".into()), parent).take(MAX_ANCESTORS)
}

/// The private desktop that the nearest ancestor names, even one that runs on no desktop itself.
fn named_in_ancestors() -> Option<OsString> {
    ancestors().find_map(|process| variable_of(&process, a11y_policy::DESKTOP_VARIABLE))
}

/// Searches all of this user's processes for a desktop. Returns `None` if there are several.
fn find_only_desktop() -> Option<Environment> {
    // A headless desktop belongs to whoever started it, so it is ignored unless our environment
    // names its display or bus.
    let is_named = [DISPLAY, BUS_ADDRESS].iter().any(|name| std::env::var_os(name).is_some());
    let processes = fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|process| Environment::read(&process.path()));
    let mut found = processes.filter(|env| {
        env.matches_ours() && env.is_live() && (is_named || !env.0.contains_key(HEADLESS_MARKER))
    });
    let mut first = found.next()?;
    let is_only = found.all(|other| other.desktop_id() == first.desktop_id());
    first.0.retain(|name, _| !is_setting(name));
    is_only.then_some(first)
}

/// Re-executes this program with the desktop variables that it lacks, if any are missing and can be
/// found.
pub(crate) fn restart_on_own_desktop() {
    let lacks = |name: &str| std::env::var_os(name).is_none();
    let is_stripped = lacks(BUS_ADDRESS) || (lacks(DISPLAY) && lacks(WAYLAND_DISPLAY));
    let found = find_in_ancestors().or_else(|| {
        // Otherwise an agent that was meant for a private desktop would get the user's own.
        let mut only = is_stripped.then(find_only_desktop)?.unwrap_or(Environment(BTreeMap::new()));
        let name = named_in_ancestors().filter(|_| lacks(HEADLESS_MARKER));
        only.0.extend(name.map(|name| (a11y_policy::DESKTOP_VARIABLE.to_owned(), name)));
        Some(only)
    });
    // If our environment names a desktop, its other display and the settings were left out on
    // purpose.
    let is_wanted = |name: &str| {
        is_stripped
            || !([DISPLAY, WAYLAND_DISPLAY, "XDG_CONFIG_HOME"].contains(&name) || is_setting(name))
    };
    let mut missing = found.map(|found| found.0).unwrap_or_default();
    missing.retain(|name, _| lacks(name) && is_wanted(name));
    let Some(program) = std::env::current_exe().ok().filter(|_| !missing.is_empty()) else {
        return;
    };
    let mut arguments = std::env::args_os();
    _ = Command::new(program)
        .arg0(arguments.next().unwrap_or_default())
        .args(arguments)
        .envs(missing)
        .exec();
}
