//! Lists the window manager's windows, using only the X server.

use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask};

use crate::TestDesktop;

const CLIENTS: &str = "_NET_CLIENT_LIST";

fn atom(x: &impl Connection, name: &str) -> Option<u32> {
    Some(x.intern_atom(false, name.as_bytes()).ok()?.reply().ok()?.atom)
}

/// The list is empty if the property is missing. `None` means that the window or the server is.
fn property(x: &impl Connection, window: u32, name: &str) -> Option<Vec<u32>> {
    let request = x.get_property(false, window, atom(x, name)?, AtomEnum::ANY, 0, 1000);
    Some(request.ok()?.reply().ok()?.value32().into_iter().flatten().collect())
}

impl TestDesktop {
    pub fn window_count(&self) -> usize {
        let (x, root) = self.0.connect().unwrap();
        property(&x, root, CLIENTS).unwrap().len()
    }

    /// Reports when each new window is mapped, unless it is a splash screen.
    pub fn watch_windows(&self) -> Receiver<Instant> {
        let (x, root) = self.0.connect().unwrap();
        let events = ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        x.change_window_attributes(root, &events).unwrap().check().unwrap();
        let splash = atom(&x, "_NET_WM_WINDOW_TYPE_SPLASH").unwrap();
        let (mut known, (sender, times)) = (property(&x, root, CLIENTS).unwrap(), channel());
        std::thread::spawn(move || {
            while x.wait_for_event().is_ok() {
                let (now, windows) =
                    (Instant::now(), property(&x, root, CLIENTS).unwrap_or_default());
                let is_new = |window: &u32| {
                    !known.contains(window)
                        && !property(&x, *window, "_NET_WM_WINDOW_TYPE")
                            .is_some_and(|types| types.contains(&splash))
                };
                if windows.iter().any(is_new) && sender.send(now).is_err() {
                    return;
                }
                known = windows;
            }
        });
        times
    }
}
