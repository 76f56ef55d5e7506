//! The screencopy protocol of wlroots.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use a11y_core::{Code, Colour, Deadline, Error, InPicture, OnScreen, Pixels, Rect, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Transform, WlOutput};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::ZxdgOutputManagerV1;
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1::{self, ZxdgOutputV1};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use crate::connection::{WaylandConnection, compositor_error};

pub(crate) fn is_offered(conn: &WaylandConnection) -> bool {
    conn.offers::<ZwlrScreencopyManagerV1>()
}

struct Output {
    output: WlOutput,
    bounds: Rect<OnScreen>,
    transform: Transform,
}

fn list_outputs(conn: &mut WaylandConnection, deadline: &Deadline) -> Result<Vec<Output>> {
    let manager = conn.bind::<ZxdgOutputManagerV1>(1)?;
    let mut outputs = Vec::new();
    for output in conn.bind_all::<WlOutput>(1).collect::<Vec<_>>() {
        manager.get_xdg_output(&output, &conn.handle, ());
        conn.sync(deadline)?;
        outputs.push(Output {
            output,
            bounds: Rect::new(0, 0, 0, 0),
            transform: Transform::Normal,
        });
        let Some(Output { bounds, .. }) = outputs.last_mut() else { continue };
        for (_, event) in conn.take_events::<ZxdgOutputV1>() {
            match event {
                zxdg_output_v1::Event::LogicalPosition { x, y } => (bounds.x, bounds.y) = (x, y),
                zxdg_output_v1::Event::LogicalSize { width, height } => {
                    (bounds.width, bounds.height) = (width, height)
                }
                _ => {}
            }
        }
    }
    for (output, event) in conn.take_events::<WlOutput>() {
        if let wl_output::Event::Geometry { transform: WEnum::Value(transform), .. } = event {
            outputs
                .iter_mut()
                .filter(|known| known.output == output)
                .for_each(|known| known.transform = transform);
        }
    }
    Ok(outputs)
}

/// One captured frame of an output, in the device's own orientation and pixel format.
struct Buffer {
    bytes: Vec<u8>,
    width: usize,
    height: usize,
    stride: usize,
    /// The bit offsets in a pixel of the top 8 bits of red, green and blue.
    shifts: [u32; 3],
    is_upside_down: bool,
    transform: Transform,
}

impl Buffer {
    fn copy(conn: &mut WaylandConnection, output: &Output, deadline: &Deadline) -> Result<Self> {
        let copy_error = || {
            Error::new(Code::Unsupported, "the compositor could not copy the screen")
                .with_hint("see whether the display is switched on")
        };
        let frame = conn.bind::<ZwlrScreencopyManagerV1>(1)?.capture_output(
            0,
            &output.output,
            &conn.handle,
            (),
        );
        let offered = conn.wait_for(deadline, |_: ZwlrScreencopyFrameV1, event| match event {
            Event::Buffer { format: WEnum::Value(format), width, height, stride } => {
                Some(Some((format, width, height, stride)))
            }
            _ => Some(None),
        });
        let (format, width, height, stride) = offered?.ok_or_else(copy_error)?;
        let shifts = match format {
            Format::Xrgb8888 | Format::Argb8888 => [16, 8, 0],
            Format::Xbgr8888 | Format::Abgr8888 | Format::Bgr888 => [0, 8, 16],
            Format::Xrgb2101010 | Format::Argb2101010 => [22, 12, 2],
            Format::Xbgr2101010 | Format::Abgr2101010 => [2, 12, 22],
            other => {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("the screen's pixels are {other:?}, which a11y cannot read"),
                ));
            }
        };
        let size = stride as usize * height as usize;
        let file = File::from(memfd_create("a11y", MemfdFlags::CLOEXEC).map_err(compositor_error)?);
        file.set_len(size as u64).map_err(compositor_error)?;
        let pool = conn.bind::<WlShm>(1)?.create_pool(file.as_fd(), size as i32, &conn.handle, ());
        frame.copy(&pool.create_buffer(
            0,
            width as i32,
            height as i32,
            stride as i32,
            format,
            &conn.handle,
            (),
        ));
        let mut is_upside_down = false;
        let is_copied = conn.wait_for(deadline, |_: ZwlrScreencopyFrameV1, event| match event {
            Event::Flags { flags } => {
                is_upside_down = flags == WEnum::Value(Flags::YInvert);
                None
            }
            event => Some(matches!(event, Event::Ready { .. })),
        })?;
        if !is_copied {
            return Err(copy_error());
        }
        // One extra byte lets the last pixel be read as four bytes when pixels have only three.
        let mut bytes = vec![0; size + 1];
        file.read_exact_at(&mut bytes[..size], 0).map_err(compositor_error)?;
        Ok(Self {
            bytes,
            width: width as usize,
            height: height as usize,
            stride: stride as usize,
            shifts,
            is_upside_down,
            transform: output.transform,
        })
    }

    /// The size as the user sees it, after the output's rotation.
    fn size(&self) -> Rect<InPicture> {
        let (width, height) = if self.transform as u32 % 2 == 1 {
            (self.height, self.width)
        } else {
            (self.width, self.height)
        };
        Rect::new(0, 0, width as i32, height as i32)
    }

    fn pixel_at(&self, x: usize, y: usize) -> Colour {
        let (right, bottom) = (self.width - 1, self.height - 1);
        let (x, y) = match self.transform {
            Transform::_90 => (y, bottom - x),
            Transform::_180 => (right - x, bottom - y),
            Transform::_270 => (right - y, x),
            Transform::Flipped => (right - x, y),
            Transform::Flipped90 => (y, x),
            Transform::Flipped180 => (x, bottom - y),
            Transform::Flipped270 => (right - y, bottom - x),
            _ => (x, y),
        };
        let row = if self.is_upside_down { bottom - y } else { y };
        let bytes_per_pixel = (self.stride / self.width).min(4);
        let pixel = self.bytes[row * self.stride + x * bytes_per_pixel..]
            .first_chunk()
            .map_or(0, |bytes| u32::from_le_bytes(*bytes));
        self.shifts.map(|shift| (pixel >> shift) as u8)
    }

    fn crop(&self, area: Rect<InPicture>) -> Pixels {
        let mut pixels = Pixels::filled(area.width as usize, area.height as usize, [0; 3]);
        for (row, y) in (area.y as usize..).take(area.height as usize).enumerate() {
            pixels
                .row_mut(row)
                .iter_mut()
                .zip(area.x as usize..)
                .for_each(|(pixel, x)| *pixel = self.pixel_at(x, y));
        }
        pixels
    }
}

pub(super) fn capture(
    mut conn: WaylandConnection,
    picture: &mut Pixels,
    area: Rect<OnScreen>,
    deadline: &Deadline,
) -> Result<()> {
    for output in list_outputs(&mut conn, deadline)?
        .iter()
        .filter(|output| output.bounds.intersection(area).is_some())
    {
        let buffer = Buffer::copy(&mut conn, output, deadline)?;
        super::paste_scaled(picture, area, (output.bounds, buffer.size()), |part| {
            buffer.crop(part)
        })?;
    }
    Ok(())
}
