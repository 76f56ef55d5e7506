//! Turns what a person does into the commands that would do the same.
//!
//! Nothing holds the person's input back, so the app is read all the time. `timeline` pairs each gesture
//! with the reads around it, and `transcriber` makes steps of those.

mod draft;
mod editing;
mod file_dialog;
mod gesture;
mod literal;
mod menus;
mod scene;
pub(crate) mod session;
mod step;
mod subject;
mod text_steps;
mod timeline;
mod transcriber;
