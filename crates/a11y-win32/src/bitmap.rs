//! A bitmap that GDI draws on and we read.

use a11y_core::{Code, Error, Pixels, Result};
use windows::Win32::Graphics::Gdi::*;
use windows::core::Owned;

use crate::system::{os_error, struct_size};

/// The pixels of four 8K displays.
const MAX_PIXELS: usize = 4 * 7680 * 4320;

pub(crate) struct Bitmap {
    pub(crate) context: HDC,
    /// Must be freed after the context that it is selected into.
    _section: Owned<HBITMAP>,
    /// Blue, green, red and an unused byte, row by row from the top.
    bits: *const [u8; 4],
    width: usize,
    height: usize,
}

impl Bitmap {
    pub(crate) fn new(width: i32, height: i32) -> Result<Self> {
        let (columns, rows) = (width.max(0) as usize, height.max(0) as usize);
        if !(1..=MAX_PIXELS).contains(&columns.saturating_mul(rows)) {
            let message = format!("{width}x{height} is no size for a picture");
            return Err(Error::new(Code::Unsupported, message));
        }
        let header = BITMAPINFOHEADER {
            biSize: struct_size::<BITMAPINFOHEADER>(),
            biWidth: width,
            biHeight: -height,
            biPlanes: 1,
            biBitCount: 32,
            biCompression: BI_RGB.0,
            ..Default::default()
        };
        let info = BITMAPINFO { bmiHeader: header, ..Default::default() };
        let mut bits = std::ptr::null_mut();
        // SAFETY: `info` and `bits` outlive the call, and we own both objects.
        let (section, context) = unsafe {
            let section = CreateDIBSection(None, &info, DIB_RGB_COLORS, &mut bits, None, 0);
            let section = Owned::new(section.map_err(os_error("make a picture"))?);
            let context = CreateCompatibleDC(None);
            SelectObject(context, (*section).into());
            (section, context)
        };
        Ok(Self { context, _section: section, bits: bits.cast(), width: columns, height: rows })
    }

    pub(crate) fn pixels(&self) -> Pixels {
        // SAFETY: the section has this many pixels while `self` lives, and the flush ends all drawing on it.
        let source = unsafe {
            _ = GdiFlush();
            std::slice::from_raw_parts(self.bits, self.width * self.height)
        };
        let mut pixels = Pixels::filled(self.width, self.height, [0; 3]);
        for (to, &[blue, green, red, _]) in
            pixels.bytes_mut().as_chunks_mut().0.iter_mut().zip(source)
        {
            *to = [red, green, blue];
        }
        pixels
    }
}

impl Drop for Bitmap {
    fn drop(&mut self) {
        // SAFETY: we own the context, and it is not used again.
        _ = unsafe { DeleteDC(self.context) };
    }
}
