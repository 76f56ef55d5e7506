//! Grabs the pointer so that a person can point at an element, and draws a frame around that.

use std::time::Duration;

use a11y_core::backend::{Environment, PickEvent, Picker};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ConnectionExt, EventMask, GrabMode, GrabStatus};
use xkeysym::Keysym;

use crate::frame::{Frame, PINK};
use crate::pointer;
use crate::server::{RequestError, Server};

/// In the server's standard cursor font. The glyph after it is its mask.
const CROSSHAIR: u16 = 34;
const MAIN_BUTTON: u8 = 1;
const LAST_BUTTON_BEFORE_WHEEL: u8 = 3;
const GRAB_RETRY: Duration = Duration::from_millis(20);

/// The grabs and the frame end with its connection, even if the process is killed.
pub(crate) struct PointerGrab {
    server: Server,
    frame: Frame,
    pressed_at: Option<Point<OnScreen>>,
    /// Where the pointer is, until that has been reported.
    moved_to: Option<Point<OnScreen>>,
}

impl PointerGrab {
    pub(crate) fn new(
        environment: &Environment,
        deadline: &Deadline,
    ) -> Result<Self, RequestError> {
        let server = Server::connect(environment)?;
        let Server { conn, root, .. } = &server;
        let (font, crosshair) = (conn.generate_id()?, conn.generate_id()?);
        conn.open_font(font, b"cursor")?;
        conn.create_glyph_cursor(
            crosshair,
            font,
            font,
            CROSSHAIR,
            CROSSHAIR + 1,
            0,
            0,
            0,
            !0,
            !0,
            !0,
        )?;
        let (events, mode) = (
            EventMask::POINTER_MOTION | EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE,
            GrabMode::ASYNC,
        );
        // A shortcut that has started this command may still hold a grab of its own.
        loop {
            let pointer = conn
                .grab_pointer(
                    false,
                    *root,
                    events,
                    mode,
                    mode,
                    x11rb::NONE,
                    crosshair,
                    x11rb::CURRENT_TIME,
                )?
                .reply()?;
            let keyboard =
                conn.grab_keyboard(false, *root, x11rb::CURRENT_TIME, mode, mode)?.reply()?;
            if pointer.status == GrabStatus::SUCCESS && keyboard.status == GrabStatus::SUCCESS {
                break;
            }
            if deadline.is_expired() {
                let error = Error::new(
                    Code::Blocked,
                    "another program holds the pointer or the keyboard, as an open menu does",
                );
                return Err(error
                    .with_hint("close the menu; `menu` names its entries by their path")
                    .into());
            }
            deadline.sleep(GRAB_RETRY);
        }
        let frame = Frame::new(&server, PINK)?;
        let moved_to = Some(pointer::position(&server)?);
        Ok(Self { server, frame, pressed_at: None, moved_to })
    }

    fn wait_for_event(&mut self, deadline: &Deadline) -> Result<Option<PickEvent>, RequestError> {
        let conn = &self.server.conn;
        loop {
            // It ends only at a release, as the app would otherwise get that.
            match conn.poll_for_event()? {
                Some(Event::MotionNotify(motion)) => {
                    self.moved_to = Some(Point::new(motion.root_x.into(), motion.root_y.into()))
                }
                Some(Event::ButtonPress(press)) if press.detail == MAIN_BUTTON => {
                    self.pressed_at = Some(Point::new(press.root_x.into(), press.root_y.into()))
                }
                Some(Event::ButtonRelease(release))
                    if release.detail <= LAST_BUTTON_BEFORE_WHEEL =>
                {
                    return Ok(Some(
                        self.pressed_at.take().map_or(PickEvent::Dismissed, PickEvent::Clicked),
                    ));
                }
                Some(Event::KeyRelease(key)) => {
                    if conn.get_keyboard_mapping(key.detail, 1)?.reply()?.keysyms.first()
                        == Some(&Keysym::Escape.raw())
                    {
                        return Ok(Some(PickEvent::Dismissed));
                    }
                }
                Some(_) => {}
                None if self.moved_to.is_some() || deadline.is_expired() => {
                    return Ok(self.moved_to.take().map(PickEvent::Moved));
                }
                None => self.server.wait_readable(deadline.slice()),
            }
        }
    }
}

impl Picker for PointerGrab {
    fn next_event(&mut self, deadline: &Deadline) -> Result<Option<PickEvent>> {
        self.wait_for_event(deadline).map_err(RequestError::into_error)
    }

    fn highlight(&mut self, area: Option<Rect<OnScreen>>) -> Result<()> {
        self.frame.show(&self.server, area).map_err(RequestError::into_error)
    }
}
