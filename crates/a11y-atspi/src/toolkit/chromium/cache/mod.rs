//! Re-reads a large page at a cost proportional to what has changed. Only Chromium's events are
//! reliable enough for this.
//!
//! Chromium reports the nodes that are added, removed or renamed in a loaded page, and
//! `invalidation` collects those events. It does not report every state, or every change to its own
//! controls, so `probes` chooses objects to query on each read. Anything unexpected causes a full
//! read.

mod invalidation;
pub(super) mod page;
mod probes;
