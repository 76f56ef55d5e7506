//! The settings of a11y, and what they allow. This crate only classifies names, and the engine
//! enforces the result. Programs depend on `a11y-desktop`, not on this crate.

mod defaults;
mod load;
mod rules;
mod secrets;
mod settings;
mod urls;
mod values;
mod words;

pub use load::{
    CONFIG_VARIABLE, DESKTOP_VARIABLE, Sources, USER_HOME_VARIABLE, config_file, user_home,
};
pub use secrets::{Secret, SecretValue, Source};
pub use settings::{SETTINGS, Setting, Settings};
pub use values::{ConfirmBy, LogLevel, Shape, TimeScale};
pub use words::{
    is_about_text, is_cancel, is_edit_menu, is_yes, names_part_of_text, names_password,
    names_secret,
};
