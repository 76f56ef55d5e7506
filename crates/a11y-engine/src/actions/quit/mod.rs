//! `window` with `quit` ends a whole app. It has no `Plan`, as the app need not
//! have a window or answer, and the proof is its process and not its tree.

pub(crate) mod ask;
pub(crate) mod kill;
pub(crate) mod process;
pub(crate) mod run;
