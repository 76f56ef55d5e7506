//! Replays a dump: the back end that made it translates its raw tree again, on any system and with
//! no desktop. Programs depend on `a11y-desktop`, not on this crate.

mod desktop;
mod file;

use a11y_core::backend::{Api, App, Backends, Dump, DumpedApp, RawTree};
use a11y_core::{AppId, Result};

pub use file::{parse, read};

/// Returns the back ends of a desktop that shows only the dumped windows.
pub fn replay(dump: Dump) -> Result<Backends> {
    let DumpedApp { name, pid, toolkit } = dump.app;
    let app = App { id: AppId(1), name, aliases: Vec::new(), pid, toolkit, shell: None };
    let RawTree { api, data, .. } = dump.tree;
    let windows = match api {
        Api::Ax => a11y_ax::recorded_windows(&data, &app)?,
        Api::Atspi | Api::Uia => dump.windows,
    };
    let accessibility = match api {
        Api::Atspi => a11y_atspi::replay(data, app),
        Api::Uia => a11y_uia::replay(data, app, &windows),
        Api::Ax => a11y_ax::replay(data, app),
    };
    Ok(desktop::backends(accessibility?, windows))
}
