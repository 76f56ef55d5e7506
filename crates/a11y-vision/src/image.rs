//! Scales and encodes a single picture.

use std::borrow::Cow;
use std::fmt::Display;

use a11y_core::{Code, Error, Pixels, Result};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

const JPEG_QUALITY: u8 = 85;

/// How a screenshot is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Exact, and the smaller for most windows.
    Png,
    /// The smaller for photographs and games.
    Jpeg,
}

impl ImageFormat {
    /// `image/png` or `image/jpeg`.
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
        }
    }
}

fn image_error(error: impl Display) -> Error {
    Error::new(Code::Internal, format!("cannot make the picture: {error}"))
}

/// Returns the size of `picture`, scaled down proportionally if necessary so that it exceeds none
/// of `width`, `height` and `area`.
pub fn fit_size(picture: &Pixels, width: usize, height: usize, area: usize) -> (usize, usize) {
    let (source_width, source_height) = (picture.width() as f64, picture.height() as f64);
    let by_area = (area as f64 / (source_width * source_height)).sqrt();
    let scale =
        (width as f64 / source_width).min(height as f64 / source_height).min(by_area).min(1.0);
    let scaled = |length: f64| ((length * scale).round() as usize).max(1);
    (scaled(source_width), scaled(source_height))
}

pub fn resized(picture: &Pixels, (width, height): (usize, usize)) -> Result<Cow<'_, Pixels>> {
    if (width, height) == (picture.width(), picture.height()) {
        return Ok(Cow::Borrowed(picture));
    }
    let mut resized = Pixels::filled(width, height, [0; 3]);
    let from = TypedImageRef::<U8x3>::from_buffer(
        picture.width() as u32,
        picture.height() as u32,
        picture.bytes(),
    );
    let to = TypedImage::from_buffer(width as u32, height as u32, resized.bytes_mut());
    // The Hamming filter keeps small text sharp, without the halo of a wider filter.
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Hamming));
    Resizer::new()
        .resize_typed(&from.map_err(image_error)?, &mut to.map_err(image_error)?, &options)
        .map_err(image_error)?;
    Ok(Cow::Owned(resized))
}

pub fn encode(picture: &Pixels, format: ImageFormat) -> Result<Vec<u8>> {
    let (width, height) = (picture.width(), picture.height());
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Png => {
            let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
            let mut writer = encoder.write_header().map_err(image_error)?;
            writer.write_image_data(picture.bytes()).map_err(image_error)?;
            writer.finish().map_err(image_error)?;
        }
        ImageFormat::Jpeg => jpeg_encoder::Encoder::new(&mut bytes, JPEG_QUALITY)
            .encode(picture.bytes(), width as u16, height as u16, jpeg_encoder::ColorType::Rgb)
            .map_err(image_error)?,
    }
    Ok(bytes)
}
