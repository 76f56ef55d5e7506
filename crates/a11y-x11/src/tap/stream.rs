//! Turns the stream of recorded events into a person's input.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use a11y_core::backend::{Button, UserInput};
use a11y_core::{Point, Rect};
use x11rb::protocol::record::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ButtonPressEvent, ConnectionExt as _, FOCUS_IN_EVENT,
    FOCUS_OUT_EVENT, FocusInEvent, KEY_PRESS_EVENT, MAP_NOTIFY_EVENT, MOTION_NOTIFY_EVENT,
    MapNotifyEvent, NotifyDetail, Window,
};
use x11rb::x11_utils::TryParse;

use crate::clients::client_pid;
use crate::control::manager_window;
use crate::server::{RequestError, Server};
use crate::tap::keys::{KeyDecoder, modifiers_of};

const EVENT_BYTES: usize = 32;
const START_OF_DATA: u8 = 4;

pub(super) struct Decoder {
    server: Arc<Server>,
    own_windows: [Window; 2],
    keys: KeyDecoder,
    manager_pid: Option<u32>,
    focused_pid: Option<u32>,
    /// A time of the server's clock, and the earliest instant that it is known to have been.
    clock: Option<(u32, Instant)>,
}

impl Decoder {
    pub(super) fn new(server: Arc<Server>, own_windows: [Window; 2]) -> Result<Self, RequestError> {
        let manager_pid = manager_window(&server)?.and_then(|window| client_pid(&server, window));
        let focused_pid = client_pid(&server, server.focus()?);
        Ok(Self {
            server,
            own_windows,
            keys: KeyDecoder::default(),
            manager_pid,
            focused_pid,
            clock: None,
        })
    }

    /// Returns when the context is freed, or the server has gone.
    pub(super) fn run(
        mut self,
        stream: &Server,
        context: record::Context,
        has_started: &Sender<()>,
        sender: &Sender<(Instant, UserInput)>,
    ) -> Result<(), RequestError> {
        for reply in stream.conn.record_enable_context(context)? {
            let reply = reply?;
            let mut at = self.instant_of(reply.server_time);
            if reply.category == START_OF_DATA {
                _ = has_started.send(());
            }
            for event in reply.data.chunks_exact(EVENT_BYTES) {
                if let Some(input) = self.decode(event, &mut at)? {
                    _ = sender.send((at, input));
                }
            }
        }
        Ok(())
    }

    /// This thread may run late, and an event must not seem to have come after a read that it came before.
    fn instant_of(&mut self, time: u32) -> Instant {
        let now = Instant::now();
        let elapsed = |known: u32| {
            Duration::from_millis(
                time.wrapping_sub(known).cast_signed().max(0).unsigned_abs().into(),
            )
        };
        let at = self.clock.map_or(now, |(known, instant)| now.min(instant + elapsed(known)));
        if self.clock.is_none_or(|(known, _)| !elapsed(known).is_zero()) {
            self.clock = Some((time, at));
        }
        at
    }

    fn decode(
        &mut self,
        bytes: &[u8],
        at: &mut Instant,
    ) -> Result<Option<UserInput>, RequestError> {
        match bytes[0] {
            FOCUS_IN_EVENT | FOCUS_OUT_EVENT => {
                if let Ok((focus, _)) = FocusInEvent::try_parse(bytes) {
                    self.follow_focus(&focus);
                }
                Ok(None)
            }
            MAP_NOTIFY_EVENT => match MapNotifyEvent::try_parse(bytes) {
                Ok((map, _))
                    if map.event == self.server.root && !self.own_windows.contains(&map.window) =>
                {
                    let place = self.server.conn.get_geometry(map.window)?.reply_unchecked()?;
                    Ok(place.map(|it| {
                        UserInput::WindowShown(Rect::new(
                            it.x.into(),
                            it.y.into(),
                            it.width.into(),
                            it.height.into(),
                        ))
                    }))
                }
                _ => Ok(None),
            },
            kind @ KEY_PRESS_EVENT..=MOTION_NOTIFY_EVENT => {
                // The events of keys, buttons and motion have the same layout.
                let Ok((event, _)) = ButtonPressEvent::try_parse(bytes) else { return Ok(None) };
                *at = self.instant_of(event.time);
                self.decode_device_event(kind, &event)
            }
            _ => Ok(None),
        }
    }

    fn follow_focus(&mut self, focus: &FocusInEvent) {
        // The window that gains the focus is told last. The one under the pointer is told too, and gets no keys.
        if focus.detail != NotifyDetail::POINTER {
            // A toolkit passes the focus on to an inner window, which asks for no such events.
            let has_gained =
                focus.response_type == FOCUS_IN_EVENT || focus.detail == NotifyDetail::INFERIOR;
            self.focused_pid = has_gained.then(|| self.process_in(focus.event)).flatten();
        }
    }

    /// GTK 4 asks for no core focus events, so only the window manager's frame around its window gets them.
    fn process_in(&self, window: Window) -> Option<u32> {
        let pid = client_pid(&self.server, window);
        if pid != self.manager_pid || window == self.server.root {
            return pid;
        }
        let children = |window| {
            self.server.conn.query_tree(window).ok()?.reply().ok().map(|tree| tree.children)
        };
        let inner = children(window)?;
        let deeper = inner.iter().flat_map(|&child| children(child).unwrap_or_default());
        inner
            .iter()
            .copied()
            .chain(deeper)
            .map(|child| client_pid(&self.server, child))
            .find(|pid| *pid != self.manager_pid)?
    }

    fn decode_device_event(
        &mut self,
        kind: u8,
        event: &ButtonPressEvent,
    ) -> Result<Option<UserInput>, RequestError> {
        let point = Point::new(event.root_x.into(), event.root_y.into());
        let button = [Button::Left, Button::Middle, Button::Right]
            .get(usize::from(event.detail).wrapping_sub(1));
        Ok(match (kind, button) {
            (KEY_PRESS_EVENT, _) => {
                let chord = self.keys.decode(&self.server, event.detail, event.state)?;
                chord.map(|chord| UserInput::Key { chord, pid: self.focused_pid })
            }
            (BUTTON_PRESS_EVENT, Some(&button)) => {
                Some(UserInput::Pressed(button, point, modifiers_of(event.state)))
            }
            (BUTTON_RELEASE_EVENT, Some(&button)) => Some(UserInput::Released(button, point)),
            (BUTTON_PRESS_EVENT, None) => Some(UserInput::Wheel(point)),
            (MOTION_NOTIFY_EVENT, _) => Some(UserInput::Moved(point)),
            _ => None,
        })
    }
}
