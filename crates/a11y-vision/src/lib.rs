//! Image processing for a11y: scaling, encoding, annotation, comparison, OCR and video. Programs
//! depend on `a11y-desktop`, not on this crate.

mod annotate;
mod compare;
mod film;
mod glyphs;
mod ocr;
mod still;

pub use annotate::{COLOURS, Mark, annotate};
pub use compare::{difference, have_same_shapes};
pub use film::{Film, FilmFormat, describe_mp4};
pub use glyphs::show_different_texts;
pub use ocr::Tesseract;
pub use still::{ImageFormat, encode, fitted, resized};
