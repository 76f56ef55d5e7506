//! Image processing for a11y: scaling, encoding, annotation, comparison, OCR and video. Programs
//! depend on `a11y-desktop`, not on this crate.

mod annotate;
mod compare;
mod glyphs;
mod image;
mod ocr;
mod video;

pub use annotate::{COLOURS, Mark, annotate};
pub use compare::{difference, have_same_shapes};
pub use glyphs::show_different_texts;
pub use image::{ImageFormat, encode, fit_size, resized};
pub use ocr::Tesseract;
pub use video::{VideoEncoder, VideoFormat, describe_mp4};
