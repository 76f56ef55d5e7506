//! The input: one typed command for each thing that a caller can ask for.

pub(crate) mod action;
pub(crate) mod any;
pub(crate) mod capture;
pub(crate) mod events;
pub(crate) mod expect;
pub(crate) mod ids;
pub(crate) mod menu_path;
pub(crate) mod read;
pub(crate) mod target;
pub(crate) mod text;
pub(crate) mod title_echo;
pub(crate) mod tool;
pub(crate) mod window_spec;
