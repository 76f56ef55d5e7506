//! Read, operate and test desktop apps through the accessibility tree.
//!
//! Calls block, need no runtime, and end by a deadline. Each one sees the app as it is now, and each
//! action reports what was seen to come of it.
//!
//! ```no_run
//! use a11y_desktop::{Desktop, Verdict, expect};
//!
//! let contacts = Desktop::new().window("contacts");
//! println!("{}", contacts.tree()?);
//!
//! let name = contacts.locator(r#"textbox "Full name""#);
//! assert_eq!(name.set("Zoë Ångström")?.verdict, Verdict::Verified);
//!
//! let saved = contacts.locator(r#"button "Save""#).expect(r#"text "Saved""#).click()?;
//! println!("{saved}");
//! expect(&contacts.locator("row").has_text("Zoë")).to_have_count(1)?;
//! # Ok::<(), a11y_desktop::Error>(())
//! ```
//!
//! A selector is a role and a name as they start a line of the tree, with filters such as
//! `row:has(cell "INV-42") button "Pay"`. Put text that is not your own into one with [`quote`].

#![warn(missing_docs)]

/// Compiles the manual's examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

mod address;
mod builder;
mod camera;
mod cancel;
mod client;
mod desktop;
mod events;
mod expect;
mod flow;
mod locator;
mod options;
mod span;
mod window;

pub use a11y_core::backend::{Button, Click, Direction};
pub use a11y_core::keys::Modifier;
pub use a11y_core::{CallId, Code, Error, Result, Role, State};
pub use a11y_engine::{
    AppInfo, AppOutput, Apps, Bounds, Change, Diagnosis, ElementInfo, ElementNode, ElementTree,
    Event, EventKind, Exported, ImageFormat, Listing, Matches, MenuEntry, Occurrence, Opened,
    Outcome, Picked, Polled, Reading, Recognition, Screenshot, Side, Table, TextLine, Until,
    Verdict, Via, Waited, WindowInfo,
};

pub use builder::Builder;
pub use camera::Camera;
pub use cancel::CancelToken;
pub use desktop::Desktop;
pub use events::Events;
pub use expect::{Expectation, Text, expect};
pub use flow::{Decision, Flow, FlowReport, SaveOptions, SavedFlow, StepReport};
pub use locator::Locator;
pub use options::{
    Action, Drag, DumpOptions, ExportOptions, Launch, SnapshotOptions, TreeOptions, Typing,
};
pub use span::Span;
pub use window::Window;

/// `text` as a string in a selector, whatever characters it holds.
///
/// ```
/// let selector = format!("button {}", a11y_desktop::quote(r#"Say "hi""#));
/// assert_eq!(selector, r#"button "Say \"hi\"""#);
/// ```
pub fn quote(text: &str) -> String {
    a11y_core::text::quote(text)
}
