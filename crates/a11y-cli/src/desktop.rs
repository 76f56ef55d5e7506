//! `a11y desktop`: private desktops that stay up between commands.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use a11y_core::text::quote;
use a11y_core::{Cancel, Code, Error, Result};
use a11y_platform::desktops::{self, DesktopInfo, Size};
use a11y_platform::{PrivateDesktop, PrivateOptions};
use clap::{Args, Subcommand};
use etcetera::BaseStrategy;
use serde_json::{Value, json};

/// How soon a desktop whose display has died is cleared away.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const KEPT_HOMES: &str = "a11y/desktops";

#[derive(Subcommand)]
pub(crate) enum DesktopRequest {
    /// Start one. `--desktop NAME` then sends any command there.
    Start(Start),
    /// List this user's private desktops.
    List,
    /// Watch one in a browser, and take over there, until Ctrl+C.
    View {
        name: String,
        /// Listen on this port of the loopback, and not on any free one
        #[arg(long, default_value_t, hide_default_value = true)]
        port: u16,
    },
    /// Run a program of your own on one.
    Run {
        name: String,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// End one, and all that was started on it.
    Stop { name: String },
}

#[derive(Args)]
pub(crate) struct Start {
    name: String,
    /// The size of its screen
    #[arg(long, value_name = "WxH", default_value_t)]
    size: Size,
    /// Use sway, not Xvfb
    #[arg(long)]
    wayland: bool,
    /// Keep its home folder, for the next desktop of this name that is started with --keep
    #[arg(long)]
    keep: bool,
    /// Use this folder as its home folder, and keep it
    #[arg(long, value_name = "FOLDER", conflicts_with = "keep")]
    home: Option<PathBuf>,
    /// Do not return until it is stopped, as a service manager expects
    #[arg(long)]
    foreground: bool,
    /// This process was started to hold the desktop, and tells its parent when that is ready.
    #[arg(long, hide = true)]
    detached: bool,
}

fn describe(info: &DesktopInfo) -> String {
    format!(
        "{} {} {} pid={} home={}{}",
        info.name,
        if info.wayland { "wayland" } else { "x11" },
        info.size,
        info.pid,
        quote(&info.home.to_string_lossy()),
        if info.keeps_home { " [kept]" } else { "" }
    )
}

pub(crate) fn run(
    request: DesktopRequest,
    config: Option<PathBuf>,
    as_json: bool,
    stop: impl FnOnce() -> Cancel,
) -> Result<String> {
    let printed = |text: String, json: Value| if as_json { json.to_string() } else { text };
    let started = |info: &DesktopInfo| printed(format!("started {}", describe(info)), json!(info));
    let ended = |name: &str| printed(format!("stopped {name}"), json!({"stopped": name}));
    match request {
        DesktopRequest::Start(start) if start.detached => {
            a11y_platform::leave_terminal();
            let tell = |line: Value| _ = writeln!(std::io::stdout(), "{line}");
            let held = hold(&start, config, &stop(), |info| tell(json!(info)));
            held.inspect_err(|error| tell(json!(error))).map(|()| String::new())
        }
        DesktopRequest::Start(start) if start.foreground => {
            hold(&start, config, &stop(), |info| {
                _ = writeln!(std::io::stdout(), "{}", started(info))
            })?;
            Ok(ended(&start.name))
        }
        DesktopRequest::Start(_) => start_in_background().map(|info| started(&info)),
        DesktopRequest::List => {
            let all = desktops::list()?;
            let lines: Vec<_> = all.iter().map(describe).collect();
            let text =
                if all.is_empty() { "no desktop is running".into() } else { lines.join("\n") };
            Ok(printed(text, json!({"desktops": all})))
        }
        DesktopRequest::View { name, port } => {
            view(&name, port, as_json, &stop())?;
            Ok(printed("the viewer has ended".into(), json!({"event": "ended"})))
        }
        DesktopRequest::Run { name, command } => {
            let mut words = command.into_iter();
            match desktops::exec_on(&name, config, &words.next().unwrap_or_default(), words)? {}
        }
        DesktopRequest::Stop { name } => desktops::stop(&name).map(|info| ended(&info.name)),
    }
}

/// Starts the desktop, and keeps it until it is stopped.
fn hold(
    start: &Start,
    config: Option<PathBuf>,
    stop: &Cancel,
    on_ready: impl FnOnce(&DesktopInfo),
) -> Result<()> {
    let kept_home = || {
        // This command may itself run on a private desktop, whose home folder does not last.
        if let Some(home) = std::env::var_os(a11y_policy::USER_HOME_VARIABLE) {
            return Ok(PathBuf::from(home).join(".local/share").join(KEPT_HOMES).join(&start.name));
        }
        let folders = etcetera::choose_base_strategy()
            .map_err(|error| Error::invalid(format!("cannot keep a home folder: {error}")))?;
        Ok::<_, Error>(folders.data_dir().join(KEPT_HOMES).join(&start.name))
    };
    let mut desktop = PrivateDesktop::start(&PrivateOptions {
        name: Some(start.name.clone()),
        size: start.size,
        home: if start.keep { Some(kept_home()?) } else { start.home.clone() },
        wayland: start.wayland,
        config,
        keep_home: false,
    })?;
    if let Some(info) = desktop.info() {
        on_ready(info);
    }
    while !stop.is_cancelled() && desktop.is_running() {
        std::thread::sleep(POLL_INTERVAL);
    }
    if stop.is_cancelled() {
        desktop.end_gently();
    }
    Ok(())
}

/// Runs this same command in a process that stays, and waits for its first line.
fn start_in_background() -> Result<DesktopInfo> {
    let first_line = || {
        a11y_platform::keep_files_from_children();
        let mut holder = Command::new(std::env::current_exe()?);
        let mut words: Vec<_> = std::env::args_os().skip(1).collect();
        let end_of_flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.insert(end_of_flags, "--detached".into());
        holder.args(words);
        let holder = holder.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let output = holder.spawn()?.stdout.ok_or(std::io::ErrorKind::BrokenPipe)?;
        BufReader::new(output).lines().next().ok_or(std::io::ErrorKind::UnexpectedEof)?
    };
    let reply: Value =
        first_line().and_then(|line| Ok(serde_json::from_str(&line)?)).map_err(|error| {
            Error::new(Code::NoDesktop, format!("the desktop did not start: {error}"))
        })?;
    serde_json::from_value(reply.clone()).map_err(|_| {
        let code = serde_json::from_value(reply["code"].clone()).unwrap_or(Code::Internal);
        let text = |name: &str| reply[name].as_str().unwrap_or_default();
        Error::new(code, text("message")).with_hint(text("recovery"))
    })
}

#[cfg(target_os = "linux")]
fn view(name: &str, port: u16, as_json: bool, stop: &Cancel) -> Result<()> {
    use a11y_http::viewer::{self, ViewerEvent};

    viewer::view(name, port, stop, move |event| {
        let (text, json) = match event {
            ViewerEvent::Link(url) => {
                (format!("this link works once: {url}"), json!({"event": "link", "url": url}))
            }
            ViewerEvent::TakenOver => ("taken over".into(), json!({"event": "taken_over"})),
            ViewerEvent::HandedBack => ("handed back".into(), json!({"event": "handed_back"})),
        };
        _ = writeln!(std::io::stdout(), "{}", if as_json { json.to_string() } else { text });
    })
}

#[cfg(not(target_os = "linux"))]
fn view(name: &str, _: u16, _: bool, _: &Cancel) -> Result<()> {
    PrivateDesktop::named(name).map(drop)
}
