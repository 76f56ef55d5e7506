//! What a11y does with pictures. Programs depend on `a11y-desktop`, not on this crate.

mod ocr;

pub use ocr::Tesseract;
