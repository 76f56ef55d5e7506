//! Screenshots, OCR and video.

pub(crate) mod annotation;
pub(crate) mod frames;
pub(crate) mod ocr;
pub(crate) mod screenshot;
pub(crate) mod subject;
pub(crate) mod trace;
pub(crate) mod video;
