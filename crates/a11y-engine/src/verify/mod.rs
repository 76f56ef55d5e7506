//! Watches an app after an action, and decides the verdict.

pub(crate) mod background;
pub(crate) mod doubts;
pub(crate) mod fingerprint;
pub(crate) mod observation;
pub(crate) mod observer;
pub(crate) mod postcondition;
pub(crate) mod same_value;
pub(crate) mod settle;
pub(crate) mod settler;
pub(crate) mod signature;
pub(crate) mod verdict;

#[cfg(test)]
mod tests;
