pub(crate) mod menu_path;
pub(crate) mod target;
pub(crate) mod window_spec;
