//! Records the calls of one read with their replies, and answers a later read from them.
//!
//! The read that is recorded is given the filtered replies, not the app's own. It therefore makes
//! exactly the calls that a replay will make, whatever masking does to the decisions of the quirks.

mod answer;
mod names;
mod passwords;
mod paths;
mod positions;
pub(crate) mod record;
mod recording;
mod redact;
pub(crate) mod replay;
mod survey;
mod vocabulary;
