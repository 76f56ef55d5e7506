//! The one table of tools. MCP schemas, command-line parsing and `run` steps all come from it.
//! Programs depend on `a11y-desktop`, not on this crate.

mod coerce;
mod flow_schema;
mod params;
mod placeholders;
mod session;
mod sessions;
pub mod settings;
mod spec;
mod specs;
mod table;
mod unparse;

pub use a11y_flow::{Arguments, Trace};

pub use crate::flow_schema::flow_schema;
pub use crate::params::{Kind, Param};
pub use crate::session::{Session, call_id_note};
pub use crate::sessions::Sessions;
pub use crate::spec::Impact;
pub use crate::table::{AllTools, Tool, program_calls, tools};
