//! The data-control protocol, in its standard (`ext`) and wlroots (`zwlr`) variants.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use a11y_core::{Deadline, Result};
use wayland_client::protocol::wl_seat::WlSeat;

use super::{Board, Owner, none};
use crate::link::{Link, lost};

macro_rules! protocol {
    ($name:ident: $root:path, $manager:ident::$Manager:ident, $device:ident::$Device:ident, $source:ident::$Source:ident, $offer:ident::$Offer:ident) => {
        mod $name {
            pub(super) use protocol::$manager::$Manager as Manager;
            use protocol::{$device as device, $offer as offer, $source as source};
            use $root as protocol;

            use super::*;

            struct Control {
                link: Link,
                manager: Manager,
                device: device::$Device,
                offer: Option<offer::$Offer>,
            }

            pub(super) fn open(link: Link) -> Result<Box<dyn Board>> {
                let manager: Manager = link.bind(1)?;
                let device = manager.get_data_device(&link.bind::<WlSeat>(1)?, &link.handle, ());
                Ok(Box::new(Control { link, manager, device, offer: None }))
            }

            impl Board for Control {
                fn types(&mut self, deadline: &Deadline) -> Result<Vec<String>> {
                    self.link.sync(deadline)?;
                    for (_, event) in self.link.take::<device::$Device>() {
                        if let device::Event::Selection { id } = event {
                            self.offer = id;
                        }
                    }
                    let kind = |(offer, event)| match event {
                        offer::Event::Offer { mime_type } if Some(offer) == self.offer => {
                            Some(mime_type)
                        }
                        _ => None,
                    };
                    Ok(self.link.take::<offer::$Offer>().into_iter().filter_map(kind).collect())
                }

                fn receive(&mut self, kind: &str, deadline: &Deadline) -> Result<OwnedFd> {
                    let (reader, writer) = std::io::pipe().map_err(lost)?;
                    self.offer.as_ref().ok_or_else(none)?.receive(kind.to_owned(), writer.as_fd());
                    self.link.sync(deadline).map(|()| reader.into())
                }

                fn own(self: Box<Self>, owner: Arc<Owner>, deadline: &Deadline) -> Result<()> {
                    let Self { mut link, manager, device, .. } = *self;
                    if owner.formats.is_empty() {
                        device.set_selection(None);
                        return link.sync(deadline);
                    }
                    let source = manager.create_data_source(&link.handle, ());
                    owner.formats.iter().for_each(|(kind, _)| source.offer(kind.clone()));
                    device.set_selection(Some(&source));
                    link.sync(deadline)?;
                    std::thread::spawn(move || {
                        let mut is_current = true;
                        while is_current {
                            for (_, event) in link.take::<source::$Source>() {
                                match event {
                                    source::Event::Send { mime_type, fd } => {
                                        owner.serve(&mime_type, fd, || {})
                                    }
                                    _ => is_current = false,
                                }
                            }
                            is_current = is_current && link.pump(None).is_ok();
                        }
                        owner.retire();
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

pub(super) fn is_offered(link: &Link) -> bool {
    link.offers::<standard::Manager>() || link.offers::<wlroots::Manager>()
}

pub(super) fn open(link: Link) -> Result<Box<dyn Board>> {
    if link.offers::<standard::Manager>() { standard::open(link) } else { wlroots::open(link) }
}
