//! Watches a person's input through the RECORD extension.
//!
//! Changes of the focus come in the same stream as the keys, so each key is known to be for one
//! process, however soon after it the focus moves.

mod keys;
mod stream;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Instant;

use a11y_core::backend::{Environment, InputTap, UserInput};
use a11y_core::{Code, Error, OnScreen, Rect, Result};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::record::{self, CS, ConnectionExt as _, Range, Range8};
use x11rb::protocol::xproto::{
    FOCUS_IN_EVENT, FOCUS_OUT_EVENT, KEY_PRESS_EVENT, MAP_NOTIFY_EVENT, MOTION_NOTIFY_EVENT,
};

use crate::frame::{Frame, PINK, RED};
use crate::server::{RequestError, Server};
use stream::Decoder;

pub(crate) struct RecordTap {
    server: Arc<Server>,
    context: record::Context,
    received: Receiver<(Instant, UserInput)>,
    window_frame: Frame,
    element_frame: Frame,
}

impl RecordTap {
    pub(crate) fn start(environment: &Environment) -> Result<Self, RequestError> {
        let server = Arc::new(Server::connect(environment)?);
        let conn = &server.conn;
        server.require_input()?;
        if conn.extension_information(record::X11_EXTENSION_NAME)?.is_none() {
            let error = Error::new(Code::Unsupported, "the X server lacks RECORD");
            return Err(error.with_hint("start the X server with that extension").into());
        }
        let range = |first, last| Range8 { first, last };
        let ranges = [
            Range {
                device_events: range(KEY_PRESS_EVENT, MOTION_NOTIFY_EVENT),
                delivered_events: range(FOCUS_IN_EVENT, FOCUS_OUT_EVENT),
                ..Range::default()
            },
            Range {
                delivered_events: range(MAP_NOTIFY_EVENT, MAP_NOTIFY_EVENT),
                ..Range::default()
            },
        ];
        let context = conn.generate_id()?;
        conn.record_create_context(context, 0, &[CS::ALL_CLIENTS.into()], &ranges)?.check()?;
        let (window_frame, element_frame) = (Frame::new(&server, RED)?, Frame::new(&server, PINK)?);
        let stream = Server::connect_without_timeout(environment)?;
        let decoder = Decoder::new(server.clone(), [window_frame.window, element_frame.window])?;
        let ((sender, received), (has_started, start)) = (channel(), channel());
        std::thread::spawn(move || _ = decoder.run(&stream, context, &has_started, &sender));
        start.recv().map_err(|_| stream_ended())?;
        Ok(Self { server, context, received, window_frame, element_frame })
    }
}

fn stream_ended() -> Error {
    Error::new(Code::NoDesktop, "the X server does not report input any more")
}

impl InputTap for RecordTap {
    fn take_input(&mut self) -> Result<Vec<(Instant, UserInput)>> {
        // The server holds recorded events back until it next writes to a client.
        self.server.sync().map_err(RequestError::into_error)?;
        match self.received.try_recv() {
            Ok(first) => Ok([first].into_iter().chain(self.received.try_iter()).collect()),
            Err(TryRecvError::Empty) => Ok(Vec::new()),
            Err(TryRecvError::Disconnected) => Err(stream_ended()),
        }
    }

    fn frame_window(&mut self, area: Option<Rect<OnScreen>>) -> Result<()> {
        self.window_frame.show_inside(&self.server, area).map_err(RequestError::into_error)
    }

    fn highlight(&mut self, area: Option<Rect<OnScreen>>) -> Result<()> {
        self.element_frame.show(&self.server, area).map_err(RequestError::into_error)
    }
}

impl Drop for RecordTap {
    /// This ends the stream, and with it the thread.
    fn drop(&mut self) {
        _ = self.server.conn.record_free_context(self.context).map(|cookie| cookie.check());
    }
}
