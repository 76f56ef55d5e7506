//! Resolves windows and targets, retries, and finds where elements are on the screen.

pub(crate) mod absence;
pub(crate) mod aim;
pub(crate) mod geometry;
pub(crate) mod locate;
pub(crate) mod retry;
pub(crate) mod scope;
pub(crate) mod text_search;
pub(crate) mod waiter;
