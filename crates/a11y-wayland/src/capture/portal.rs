//! The Screenshot portal, which saves the whole desktop as a file.

use std::io::Cursor;

use a11y_core::{Code, Error, Pixels, Result};
use ashpd::desktop::screenshot::Screenshot;

use crate::bus;

const MOST_BYTES: usize = 1 << 30;

fn refused() -> Error {
    Error::new(Code::PermissionDenied, "the person has not allowed a11y to take screenshots, or the desktop could not take one")
        .next("the person can undo a refusal with `flatpak permission-remove screenshot screenshot`. The tree needs no grant")
}

fn decode(bytes: &[u8]) -> Option<Pixels> {
    let mut decoder =
        png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: MOST_BYTES });
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut data = vec![0; reader.output_buffer_size().filter(|&size| size <= MOST_BYTES)?];
    let info = reader.next_frame(&mut data).ok()?;
    let mut pixels = Pixels::filled(info.width as usize, info.height as usize, [0; 3]);
    for (to, from) in
        pixels.bytes_mut().chunks_exact_mut(3).zip(data.chunks_exact(info.color_type.samples()))
    {
        to.copy_from_slice(from.get(..3)?);
    }
    Some(pixels)
}

pub(super) async fn take() -> Result<Pixels> {
    let request = Screenshot::request()
        .connection(Some(bus::connect().await?))
        .interactive(false)
        .send()
        .await;
    let saved = request
        .and_then(|request| request.response())
        .map_err(|error| bus::portal_error(error, "Screenshot", refused))?;
    let read = || {
        let path = url::Url::parse(saved.uri().as_str()).ok()?.to_file_path().ok()?;
        let bytes = std::fs::read(&path);
        // It was made for us, among the person's own pictures, and nothing in it is blanked.
        _ = std::fs::remove_file(path);
        decode(&bytes.ok()?)
    };
    read().ok_or_else(|| {
        Error::new(
            Code::Unsupported,
            format!("cannot read the portal's screenshot, {}", saved.uri().as_str()),
        )
    })
}
