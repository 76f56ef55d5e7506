//! The calls that change nothing.

mod absence;
mod aftermath;
mod apps;
mod assert;
mod doctor;
mod element;
mod find;
mod search;
mod text;
mod tree;
mod wait;

pub use absence::LastSeen;
pub use aftermath::{DialogCheck, Ending};
pub use apps::{AppInfo, Apps, WindowInfo};
pub use doctor::Diagnosis;
pub use element::{ReadOptions, Reading};
pub use find::Matches;
pub use search::Occurrence;
pub(crate) use search::{LONGEST_SEARCHED, place_in_context, place_line};
pub(crate) use tree::check_budget;
pub use tree::{Listing, TreeOptions};
pub use wait::{Until, WaitOptions, Waited};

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
