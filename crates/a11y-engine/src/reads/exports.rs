//! The calls that change nothing.

pub use crate::batch::aftermath::{DialogCheck, Ending};
pub use crate::query::absence::LastSeen;
pub use crate::reads::apps::{AppInfo, Apps, WindowInfo};
pub use crate::reads::doctor::Diagnosis;
pub use crate::reads::element::{ReadOptions, Reading};
pub use crate::reads::find::Matches;
pub use crate::reads::search::Occurrence;
pub(crate) use crate::reads::search::{LONGEST_SEARCHED, place_in_context, place_line};
pub(crate) use crate::reads::tree::check_budget;
pub use crate::reads::tree::{Listing, TreeOptions};
pub use crate::reads::wait::{Until, WaitOptions, Waited};

/// Makes a reply print as its `lines`.
macro_rules! prints_its_lines {
    ($($reply:ty),*) => {$(
        impl std::fmt::Display for $reply {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.lines.join("\n"))
            }
        }
    )*};
}

prints_its_lines!(
    Apps,
    Diagnosis,
    Listing,
    Matches,
    Reading,
    Waited,
    crate::Recognition,
    crate::Screenshot
);
