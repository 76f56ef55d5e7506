//! Replays a dump: the back end that made it translates its raw tree again, on any system and with
//! no desktop. Programs depend on `a11y-desktop`, not on this crate.

mod desktop;
mod file;

use a11y_core::backend::{Accessibility, Api, App, Backends, Dump, DumpedApp, NativeWindow};
use a11y_core::{AppId, Code, Error, Result};

pub use file::{parse, read};

/// Returns the back ends of a desktop that shows only the dumped windows.
pub fn replay(dump: Dump) -> Result<Backends> {
    let DumpedApp { name, pid, toolkit } = dump.app;
    let app = App { id: AppId(1), name, aliases: Vec::new(), pid, toolkit, shell: None };
    let windows = match dump.tree.api {
        Api::Ax => a11y_ax::recorded_windows(&dump.tree.data, &app)?,
        Api::Atspi | Api::Uia => dump.windows,
    };
    let accessibility = replay_tree(dump.tree.api, dump.tree.data, app, &windows)?;
    Ok(desktop::backends(accessibility, windows))
}

fn replay_tree(
    api: Api,
    data: serde_json::Value,
    app: App,
    windows: &[NativeWindow],
) -> Result<Box<dyn Accessibility>> {
    let unsupported = || Err(Error::new(Code::Unsupported, "this kind of dump cannot be replayed"));
    match api {
        Api::Atspi => a11y_atspi::replay(data, app),

        Api::Uia => a11y_uia::replay(data, app, windows),

        Api::Ax => a11y_ax::replay(data, app),
    }
}
