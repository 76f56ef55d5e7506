//! The data model of a11y, with no I/O. Programs depend on `a11y-desktop`, not on this crate.
//!
//! A [`backend`] returns raw [`Branch`]es. [`View`] normalises them into the tree that callers see,
//! and [`selector`], [`outline`] and [`diff`] all work on that tree.

pub mod backend;
mod call_id;
mod cell_format;
mod clock;
pub mod context;
mod deadline;
pub mod diff;
mod element;
mod error;
mod geometry;
pub mod identity;
pub mod keys;
pub mod outline;
mod pixels;
pub mod range;
mod role;
pub mod selector;
mod state;
pub mod text;
mod tree;
mod view;

pub use call_id::CallId;
pub use cell_format::CellFormat;
pub use clock::{Clock, system_clock};
pub use deadline::{Cancel, Deadline};
pub use element::{AppId, Branch, Element, Fields, Handle, Size, Traits, Unread};
pub use error::{Code, Error, Interruption, Result};
pub use geometry::{InPicture, InWindow, OnScreen, Point, Projection, Rect, parse_integers};
pub use pixels::{Colour, Pixels};
pub use role::Role;
pub use state::{State, States};
pub use tree::{Load, NodeId, Tree};
pub use view::{Labelling, View};
