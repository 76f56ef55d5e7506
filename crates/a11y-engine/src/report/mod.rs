//! The output: typed reports, which hold no wording of their own.

pub(crate) mod action;
pub(crate) mod any;
pub(crate) mod app_output;
pub(crate) mod capture;
pub(crate) mod change;
pub(crate) mod concern;
pub(crate) mod desktop;
pub(crate) mod dump;
pub(crate) mod element;
pub(crate) mod elements;
pub(crate) mod label;
pub(crate) mod note;
pub(crate) mod read;
pub(crate) mod recording;
pub(crate) mod trace;
