//! Sends native actions, keys, pointer gestures and pastes to an element.

pub(crate) mod checked_keys;
pub(crate) mod double_click;
pub(crate) mod fading;
pub(crate) mod focus;
pub(crate) mod foreground;
pub(crate) mod gesture;
pub(crate) mod keys;
pub(crate) mod ladder;
pub(crate) mod moving_lists;
pub(crate) mod natives;
pub(crate) mod operation;
pub(crate) mod paste;
pub(crate) mod pixel_lookup;
pub(crate) mod pixel_target;
pub(crate) mod pixel_watch;
pub(crate) mod pointer;
pub(crate) mod posted_click;
pub(crate) mod prepare;
pub(crate) mod record;
pub(crate) mod record_guard;
pub(crate) mod reveal;
pub(crate) mod scroll_position;
pub(crate) mod sent_record;
pub(crate) mod state;
pub(crate) mod target;
pub(crate) mod typing;
