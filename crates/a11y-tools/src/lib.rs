//! The one table of tools. MCP schemas, command-line parsing and `run` steps all come from it.
//! Programs depend on `a11y-desktop`, not on this crate.

mod coerce;
mod params;
mod placeholders;
mod session;
mod sessions;
pub mod settings;
mod spec;
mod specs;
mod table;
mod unparse;

pub use a11y_flow::Arguments;

pub use crate::params::{Kind, Param};
pub use crate::session::Session;
pub use crate::sessions::Sessions;
pub use crate::spec::Impact;
pub use crate::table::{AllTools, Tool, program_calls, tools};
