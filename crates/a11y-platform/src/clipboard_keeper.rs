//! On Linux, the clipboard's contents disappear with the process that wrote them. So before the
//! command or the server exits, it starts a copy of itself that owns the clipboard until someone
//! else copies.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::backend::Environment;

const KEEPER_VARIABLE: &str = "A11Y_KEEP_CLIPBOARD";
const TAKE_OVER_TIMEOUT: Duration = Duration::from_secs(5);

/// A guard that hands the clipboard over to a keeper process when it is dropped.
pub(crate) struct ClipboardKeeper(());

/// Tells the parent that it may exit, and then blocks until the clipboard is replaced.
fn serve(until_replaced: Option<impl FnOnce()>) {
    _ = std::io::stderr().write_all(b"\n");
    if let Some(wait) = until_replaced {
        wait();
    }
}

impl ClipboardKeeper {
    /// Returns the guard. If this process was started as a keeper, it serves the clipboard and
    /// exits instead of returning.
    pub(crate) fn start() -> Self {
        if std::env::var_os(KEEPER_VARIABLE).is_some() {
            let deadline = Deadline::after(TAKE_OVER_TIMEOUT);
            match a11y_wayland::is_in_use(&Environment::default()) {
                true => serve(a11y_wayland::Selection::take_over(&deadline).ok()),
                false => serve(a11y_x11::Selection::take_over(&deadline).ok()),
            }
            std::process::exit(0);
        }
        Self(())
    }
}

impl Drop for ClipboardKeeper {
    fn drop(&mut self) {
        if !a11y_x11::Selection::is_ours() && !a11y_wayland::Selection::is_ours() {
            return;
        }
        let Ok(program) = std::env::current_exe() else { return };
        let mut keeper = Command::new(program);
        keeper.env(KEEPER_VARIABLE, "1").current_dir("/").process_group(0);
        let keeper =
            keeper.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        // Wait for the keeper's signal, because it has to read the clipboard from us before we
        // exit.
        if let Some(mut ready_pipe) = keeper.ok().and_then(|keeper| keeper.stderr) {
            _ = ready_pipe.read(&mut [0]);
        }
    }
}
