//! A coloured frame on the screen, which pointer input passes through.

use a11y_core::{OnScreen, Rect};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    ClipOrdering, ConfigureWindowAux, ConnectionExt, CreateWindowAux, Rectangle, StackMode, Window,
};

use crate::server::{RequestError, Server};
use crate::{capture, cursor};

const WIDTH: i32 = 3;
/// For the element that the pointer is over.
pub(crate) const PINK: (u16, u16, u16) = (0xe8e8, 0x1010, 0x6b6b);
/// For a window that is being recorded.
pub(crate) const RED: (u16, u16, u16) = (0xdddd, 0x1111, 0x1111);

/// It ends with its connection, even if the process is killed.
pub(crate) struct Frame {
    pub(crate) window: Window,
    area: Option<Rect<OnScreen>>,
}

impl Frame {
    pub(crate) fn new(server: &Server, colour: (u16, u16, u16)) -> Result<Self, RequestError> {
        let visual = server.conn.get_window_attributes(server.root)?.reply()?.visual;
        let pixel = capture::pixel_layout(server, visual)?.encode(colour);
        let window =
            cursor::create_overlay(server, 1, CreateWindowAux::new().background_pixel(pixel))?;
        Ok(Self { window, area: None })
    }

    /// Puts it around `area`, or hides it.
    pub(crate) fn show(
        &mut self,
        server: &Server,
        area: Option<Rect<OnScreen>>,
    ) -> Result<(), RequestError> {
        if std::mem::replace(&mut self.area, area) == area {
            return Ok(());
        }
        let (conn, window) = (&server.conn, self.window);
        conn.unmap_window(window)?.check()?;
        let Some(area) = area else { return Ok(()) };
        let outer = area.inflate(WIDTH);
        let part = |inset: i32| {
            let [width, height] =
                [outer.width, outer.height].map(|length| (length - 2 * inset) as u16);
            [Rectangle { x: inset as i16, y: inset as i16, width, height }]
        };
        let place = ConfigureWindowAux::new()
            .x(outer.x)
            .y(outer.y)
            .width(outer.width as u32)
            .height(outer.height as u32);
        conn.configure_window(window, &place.stack_mode(StackMode::ABOVE))?;
        conn.shape_rectangles(
            SO::SET,
            SK::BOUNDING,
            ClipOrdering::UNSORTED,
            window,
            0,
            0,
            &part(0),
        )?;
        conn.shape_rectangles(
            SO::SUBTRACT,
            SK::BOUNDING,
            ClipOrdering::UNSORTED,
            window,
            0,
            0,
            &part(WIDTH),
        )?;
        Ok(conn.map_window(window)?.check()?)
    }

    /// Puts it just inside `area`, so that it shows even if that fills the screen.
    pub(crate) fn show_inside(
        &mut self,
        server: &Server,
        area: Option<Rect<OnScreen>>,
    ) -> Result<(), RequestError> {
        self.show(server, area.map(|area| area.inflate(-WIDTH)).filter(|inner| !inner.is_empty()))
    }
}
