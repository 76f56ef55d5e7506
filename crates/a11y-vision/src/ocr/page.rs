//! Renders a run in the form that Tesseract reads best: black on white, at a fixed size, and alone
//! on a page.

use std::io::Cursor;

use a11y_core::{Code, Error, Pixels, Result};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ImageView, ResizeAlg, ResizeOptions, Resizer};
use tiff::encoder::{TiffEncoder, colortype::Gray8};

use super::Area;
use super::ink::{greyscale_mapping, padded};
use super::run::Run;

/// Tesseract refuses a page much wider than this.
const MAX_PAGE_WIDTH: f32 = 30_000.0;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Page {
    grey: Vec<u8>,
    width: usize,
    height: usize,
    /// The height of the run's capitals.
    size: i32,
}

/// The area of the picture that a run's page covers, including the margins.
pub(super) fn frame(run: &Run) -> Area {
    let (area, size) = (run.area, run.size());
    let (side, top) = (size * 3 / 5, size * 2 / 5);
    let bottom = (area.bottom() + 2).max(run.baseline + size / 2);
    Area::new(area.x - side, area.y - top, area.width + 2 * side, bottom - area.y + top)
}

impl Page {
    pub(super) fn new(run: &Run, picture: &Pixels) -> Self {
        let frame = frame(run);
        let (width, height) = (frame.width as usize, frame.height as usize);
        let mut grey = vec![u8::MAX; width * height];
        for word in word_areas(run) {
            let Some(area) = padded(word, picture) else { continue };
            let part = picture.crop(area);
            let shade = greyscale_mapping(&part);
            for y in 0..part.height() {
                let start = (y + (area.y - frame.y) as usize) * width + (area.x - frame.x) as usize;
                for (to, &colour) in grey[start..].iter_mut().zip(part.row(y)) {
                    *to = shade(colour);
                }
            }
        }
        let underline_top = (run.baseline - frame.y - run.size() / 5) as usize;
        for row in grey.chunks_mut(width).skip(underline_top) {
            erase_underline(row, run.size() as usize);
        }
        Self { grey, width, height, size: run.size() }
    }

    pub(super) fn scale(&self, cap_height: f32) -> f32 {
        (cap_height / self.size as f32).min(MAX_PAGE_WIDTH / self.width as f32)
    }

    fn scaled(&self, cap_height: f32) -> Result<TypedImage<'static, U8>> {
        let (width, height) = (self.width as u32, self.height as u32);
        let source =
            TypedImageRef::<U8>::from_buffer(width, height, &self.grey).map_err(internal_error)?;
        let scale_length = |length| (length as f32 * self.scale(cap_height)).ceil() as u32;
        let mut scaled = TypedImage::new(scale_length(width), scale_length(height));
        let options =
            ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
        Resizer::new().resize_typed(&source, &mut scaled, &options).map_err(internal_error)?;
        Ok(scaled)
    }
}

/// Encodes all pages as one TIFF file, scaled so that capitals are `cap_height` pixels tall.
pub(super) fn encode_tiff(pages: &[&Page], cap_height: f32) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).map_err(internal_error)?;
    for page in pages {
        let page = page.scaled(cap_height)?;
        let grey: Vec<_> = page.pixels().iter().map(|pixel| pixel.0).collect();
        encoder.write_image::<Gray8>(page.width(), page.height(), &grey).map_err(internal_error)?;
    }
    Ok(file.into_inner())
}

fn internal_error(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Internal, format!("cannot prepare a picture for OCR: {error}"))
}

fn erase_underline(row: &mut [u8], size: usize) {
    for stroke in row.split_mut(|&shade| shade > 200).filter(|stroke| stroke.len() > size * 5 / 2) {
        stroke.fill(u8::MAX);
    }
}

/// Splits the run at its spaces, because each word may have its own colours.
fn word_areas(run: &Run) -> Vec<Area> {
    let mut words: Vec<Area> = Vec::new();
    for blob in &run.blobs {
        let blob = Area::new(blob.x, run.area.y, blob.width, run.area.height);
        match words.last_mut() {
            Some(word) if (blob.x - word.right()) * 5 < run.size() * 2 => *word = word.union(blob),
            _ => words.push(blob),
        }
    }
    words
}
