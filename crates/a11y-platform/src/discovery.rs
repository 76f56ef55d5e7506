//! Finds this user's desktop when a client has started us with a stripped environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const DISPLAY: &str = "DISPLAY";
const WAYLAND: &str = "WAYLAND_DISPLAY";
const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
const PRIVATE: &str = "A11Y_HEADLESS_DESKTOP";
/// The variables to recover: those that we and the apps we open need, and those that locate the
/// config file.
const TAKEN: [&str; 16] = [
    DISPLAY,
    BUS,
    PRIVATE,
    "XAUTHORITY",
    WAYLAND,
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
struct Variables(BTreeMap<String, OsString>);

fn is_setting(name: &str) -> bool {
    name == a11y_policy::CONFIG_VARIABLE
        || a11y_policy::SETTINGS.iter().any(|setting| setting.variable() == name)
}

/// Strips the screen number from a display name, so that `:0.0` becomes `:0`.
fn screen(display: &OsStr) -> String {
    let display = display.to_string_lossy();
    display.rsplit_once(':').map_or(display.to_string(), |(host, number)| {
        format!("{host}:{}", number.split('.').next().unwrap_or_default())
    })
}

/// Strips the GUID and any alternative addresses from a D-Bus address.
fn socket(address: &OsStr) -> String {
    address.to_string_lossy().split([',', ';']).next().unwrap_or_default().to_owned()
}

impl Variables {
    /// Reads a process's environment. Returns `None` unless the process belongs to this user and
    /// runs on a desktop.
    fn of(process: &Path) -> Option<Self> {
        if process.metadata().ok()?.uid() != rustix::process::geteuid().as_raw() {
            return None;
        }
        let all = fs::read(process.join("environ")).ok()?;
        let taken = all.split(|&byte| byte == 0).filter_map(|pair| {
            let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            let name = std::str::from_utf8(name).ok()?;
            let is_taken = TAKEN.contains(&name) || (name.starts_with("A11Y_") && is_setting(name));
            (is_taken && value.len() > 1)
                .then(|| (name.to_owned(), OsStr::from_bytes(&value[1..]).into()))
        });
        Some(Self(taken.collect())).filter(|own| {
            (own.0.contains_key(DISPLAY) || own.0.contains_key(WAYLAND)) && own.0.contains_key(BUS)
        })
    }

    fn get(&self, name: &str) -> &OsStr {
        self.0.get(name).map_or(OsStr::new(""), OsString::as_os_str)
    }

    /// Identifies the desktop by its display and bus. The Wayland display is preferred, because
    /// only some of a Wayland desktop's processes know about XWayland.
    fn desktop(&self) -> (String, String) {
        (
            screen(self.get(if self.0.contains_key(WAYLAND) { WAYLAND } else { DISPLAY })),
            socket(self.get(BUS)),
        )
    }

    /// Whether these variables agree with those that our own environment does have.
    fn fits(&self) -> bool {
        let agrees = |name: &str, plain: fn(&OsStr) -> String| {
            std::env::var_os(name).is_none_or(|given| plain(&given) == plain(self.get(name)))
        };
        agrees(DISPLAY, screen) && agrees(WAYLAND, screen) && agrees(BUS, socket)
    }

    /// Whether the desktop's sockets still exist, since a process may outlive its session.
    fn is_live(&self) -> bool {
        let (screen, bus) = self.desktop();
        let has_server = screen
            .strip_prefix(':')
            .is_some_and(|number| Path::new(&format!("/tmp/.X11-unix/X{number}")).exists());
        let has_compositor = self
            .0
            .get(WAYLAND)
            .is_some_and(|name| Path::new(self.get("XDG_RUNTIME_DIR")).join(name).exists());
        (has_server || has_compositor)
            && bus.strip_prefix("unix:path=").is_none_or(|path| Path::new(path).exists())
    }
}

/// Merges the variables of all our ancestors on one desktop, because the nearest one's environment
/// may have been stripped too.
fn of_ancestors() -> Option<Variables> {
    let parent = |process: &PathBuf| {
        let status = fs::read_to_string(process.join("status")).ok()?;
        Some(
            Path::new("/proc")
                .join(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim()),
        )
    };
    let ancestors = std::iter::successors(parent(&"/proc/self".into()), parent).take(MAX_ANCESTORS);
    let mut fitting =
        ancestors.filter_map(|process| Variables::of(&process)).filter(Variables::fits);
    let mut nearest = fitting.next()?;
    let desktop = nearest.desktop();
    for (name, value) in
        fitting.filter(|other| other.desktop() == desktop).flat_map(|other| other.0)
    {
        // A setting that a nearer process lacks may have been unset on purpose.
        if !is_setting(&name) {
            nearest.0.entry(name).or_insert(value);
        }
    }
    Some(nearest)
}

/// Searches all of this user's processes for a desktop. Returns `None` if there are several.
fn of_the_only_desktop() -> Option<Variables> {
    // A headless desktop belongs to whoever started it, so it is ignored unless our environment
    // names its display or bus.
    let is_named = [DISPLAY, BUS].iter().any(|name| std::env::var_os(name).is_some());
    let processes =
        fs::read_dir("/proc").ok()?.flatten().filter_map(|process| Variables::of(&process.path()));
    let mut found = processes
        .filter(|own| own.fits() && own.is_live() && (is_named || !own.0.contains_key(PRIVATE)));
    let mut first = found.next()?;
    let is_only = found.all(|other| other.desktop() == first.desktop());
    first.0.retain(|name, _| !is_setting(name));
    is_only.then_some(first)
}

/// Re-executes this program with the desktop variables that it lacks, if any are missing and can be
/// found.
pub(crate) fn restart_on_own_desktop() {
    let lacks = |name: &str| std::env::var_os(name).is_none();
    let is_stripped = lacks(BUS) || (lacks(DISPLAY) && lacks(WAYLAND));
    let found = of_ancestors().or_else(|| is_stripped.then(of_the_only_desktop)?);
    // If our environment names a desktop, its other display and the settings were left out on
    // purpose.
    let is_wanted = |name: &str| {
        is_stripped || !([DISPLAY, WAYLAND, "XDG_CONFIG_HOME"].contains(&name) || is_setting(name))
    };
    let mut missing = found.map(|found| found.0).unwrap_or_default();
    missing.retain(|name, _| lacks(name) && is_wanted(name));
    let Some(program) = std::env::current_exe().ok().filter(|_| !missing.is_empty()) else {
        return;
    };
    let mut words = std::env::args_os();
    _ = Command::new(program)
        .arg0(words.next().unwrap_or_default())
        .args(words)
        .envs(missing)
        .exec();
}
