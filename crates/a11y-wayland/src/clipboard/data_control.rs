//! The data-control protocol, in its standard (`ext`) and wlroots (`zwlr`) variants.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use a11y_core::{Deadline, Result};
use wayland_client::Proxy;
use wayland_client::protocol::wl_seat::WlSeat;

use super::{ClipboardAccess, Owner, no_clipboard_error};
use crate::connection::{WaylandConnection, compositor_error};

/// Which of a seat's two selections to read.
#[derive(Clone, Copy)]
pub(super) enum Board {
    Clipboard,
    Primary,
}

macro_rules! protocol {
    ($name:ident: $root:path, $manager:ident::$Manager:ident, $device:ident::$Device:ident, $source:ident::$Source:ident, $offer:ident::$Offer:ident) => {
        mod $name {
            pub(super) use protocol::$manager::$Manager as Manager;
            use protocol::{$device as device, $offer as offer, $source as source};
            use $root as protocol;

            use super::*;

            struct Control {
                conn: WaylandConnection,
                manager: Manager,
                device: device::$Device,
                board: Board,
                offer: Option<offer::$Offer>,
            }

            pub(super) fn open(
                conn: WaylandConnection,
                board: Board,
            ) -> Result<Box<dyn ClipboardAccess>> {
                let manager: Manager = conn.bind(Manager::interface().version)?;
                let device = manager.get_data_device(&conn.bind::<WlSeat>(1)?, &conn.handle, ());
                Ok(Box::new(Control { conn, manager, device, board, offer: None }))
            }

            impl ClipboardAccess for Control {
                fn types(&mut self, deadline: &Deadline) -> Result<Vec<String>> {
                    self.conn.sync(deadline)?;
                    for (_, event) in self.conn.take_events::<device::$Device>() {
                        if let (device::Event::Selection { id }, Board::Clipboard)
                        | (device::Event::PrimarySelection { id }, Board::Primary) =
                            (event, self.board)
                        {
                            self.offer = id;
                        }
                    }
                    let mime = |(offer, event)| match event {
                        offer::Event::Offer { mime_type } if Some(offer) == self.offer => {
                            Some(mime_type)
                        }
                        _ => None,
                    };
                    Ok(self
                        .conn
                        .take_events::<offer::$Offer>()
                        .into_iter()
                        .filter_map(mime)
                        .collect())
                }

                fn receive(&mut self, mime: &str, deadline: &Deadline) -> Result<OwnedFd> {
                    let (reader, writer) = std::io::pipe().map_err(compositor_error)?;
                    self.offer
                        .as_ref()
                        .ok_or_else(no_clipboard_error)?
                        .receive(mime.to_owned(), writer.as_fd());
                    self.conn.sync(deadline).map(|()| reader.into())
                }

                fn set_owner(
                    self: Box<Self>,
                    owner: Arc<Owner>,
                    deadline: &Deadline,
                ) -> Result<()> {
                    let Self { mut conn, manager, device, .. } = *self;
                    if owner.formats.is_empty() {
                        device.set_selection(None);
                        return conn.sync(deadline);
                    }
                    let source = manager.create_data_source(&conn.handle, ());
                    owner.formats.iter().for_each(|(mime, _)| source.offer(mime.clone()));
                    device.set_selection(Some(&source));
                    conn.sync(deadline)?;
                    std::thread::spawn(move || {
                        let mut is_current = true;
                        while is_current {
                            for (_, event) in conn.take_events::<source::$Source>() {
                                match event {
                                    source::Event::Send { mime_type, fd } => {
                                        owner.serve(&mime_type, fd, || {})
                                    }
                                    _ => is_current = false,
                                }
                            }
                            is_current = is_current && conn.dispatch(None).is_ok();
                        }
                        owner.mark_replaced();
                    });
                    Ok(())
                }

                fn counts_pastes(&self) -> bool {
                    true
                }
            }
        }
    };
}

protocol!(standard: wayland_protocols::ext::data_control::v1::client,
    ext_data_control_manager_v1::ExtDataControlManagerV1, ext_data_control_device_v1::ExtDataControlDeviceV1,
    ext_data_control_source_v1::ExtDataControlSourceV1, ext_data_control_offer_v1::ExtDataControlOfferV1);
protocol!(wlroots: wayland_protocols_wlr::data_control::v1::client,
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1, zwlr_data_control_device_v1::ZwlrDataControlDeviceV1,
    zwlr_data_control_source_v1::ZwlrDataControlSourceV1, zwlr_data_control_offer_v1::ZwlrDataControlOfferV1);

pub(super) fn is_offered(conn: &WaylandConnection) -> bool {
    conn.offers::<standard::Manager>() || conn.offers::<wlroots::Manager>()
}

pub(super) fn open(conn: WaylandConnection, board: Board) -> Result<Box<dyn ClipboardAccess>> {
    if conn.offers::<standard::Manager>() {
        standard::open(conn, board)
    } else {
        wlroots::open(conn, board)
    }
}
