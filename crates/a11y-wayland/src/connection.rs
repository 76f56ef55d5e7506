//! A connection to the compositor, on which every wait has a deadline.

use std::any::Any;
use std::fmt::Display;
use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use wayland_client::backend::{ObjectData, WaylandError};
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle};
use wayland_protocols::ext::data_control::v1::client::ext_data_control_offer_v1::ExtDataControlOfferV1;
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_offer_v1::ZwlrDataControlOfferV1;

/// How long to wait for the compositor to respond.
pub(crate) const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);

/// Received events, each paired with its object, waiting to be taken by type.
#[derive(Default)]
pub(crate) struct Inbox(Vec<Box<dyn Any + Send>>);

impl<P: Proxy<Event: Send> + Send + 'static> Dispatch<P, ()> for Inbox {
    fn event(
        inbox: &mut Self,
        object: &P,
        event: P::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        inbox.0.push(Box::new((object.clone(), event)));
    }

    /// Of all the interfaces that we bind, only the two data-control devices create objects.
    fn event_created_child(_: u16, queue: &QueueHandle<Self>) -> Arc<dyn ObjectData> {
        if P::interface().name.starts_with("ext_") {
            queue.make_data::<ExtDataControlOfferV1, ()>(())
        } else {
            queue.make_data::<ZwlrDataControlOfferV1, ()>(())
        }
    }
}

pub(crate) struct WaylandConnection {
    connection: Connection,
    queue: EventQueue<Inbox>,
    pub(crate) handle: QueueHandle<Inbox>,
    inbox: Inbox,
    registry: WlRegistry,
    globals: Vec<Global>,
}

struct Global {
    name: u32,
    interface: String,
    version: u32,
}

pub(crate) fn compositor_error(error: impl Display) -> Error {
    Error::new(Code::NoDesktop, format!("cannot reach the Wayland compositor: {error}"))
        .with_hint("give a11y the WAYLAND_DISPLAY and XDG_RUNTIME_DIR of your desktop, or run it on a private one with `a11y headless -- COMMAND`")
}

pub(crate) fn runtime_folder(environment: &Environment) -> PathBuf {
    environment.get("XDG_RUNTIME_DIR").unwrap_or_default().into()
}

pub(crate) fn socket(environment: &Environment) -> PathBuf {
    runtime_folder(environment).join(environment.get("WAYLAND_DISPLAY").unwrap_or_default())
}

fn ignore_would_block<T>(result: Result<T, WaylandError>) -> Result<()> {
    match result {
        Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        result => result.map(drop).map_err(compositor_error),
    }
}

impl WaylandConnection {
    pub(crate) fn connect(environment: &Environment, deadline: &Deadline) -> Result<Self> {
        Self::connect_to(&socket(environment), deadline)
    }

    pub(crate) fn connect_to(socket: &Path, deadline: &Deadline) -> Result<Self> {
        let connection =
            Connection::from_socket(UnixStream::connect(socket).map_err(compositor_error)?)
                .map_err(compositor_error)?;
        let queue = connection.new_event_queue();
        let handle = queue.handle();
        let registry = connection.display().get_registry(&handle, ());
        let mut conn = Self {
            connection,
            queue,
            handle,
            inbox: Inbox::default(),
            registry,
            globals: Vec::new(),
        };
        conn.sync(deadline)?;
        for (_, event) in conn.take_events::<WlRegistry>() {
            if let wl_registry::Event::Global { name, interface, version } = event {
                conn.globals.push(Global { name, interface, version });
            }
        }
        Ok(conn)
    }

    pub(crate) fn offers<P: Proxy>(&self) -> bool {
        self.globals.iter().any(|global| global.interface == P::interface().name)
    }

    /// Binds every global of type `P`, at `max_version` or the highest version that it supports if
    /// that is lower.
    pub(crate) fn bind_all<P: Proxy<Event: Send> + Send + 'static>(
        &self,
        max_version: u32,
    ) -> impl Iterator<Item = P> {
        let matching = self.globals.iter().filter(|global| global.interface == P::interface().name);
        matching.map(move |global| {
            self.registry.bind(global.name, max_version.min(global.version), &self.handle, ())
        })
    }

    pub(crate) fn bind<P: Proxy<Event: Send> + Send + 'static>(
        &self,
        max_version: u32,
    ) -> Result<P> {
        self.bind_all(max_version).next().ok_or_else(|| {
            Error::new(
                Code::Unsupported,
                format!("the compositor does not offer {}", P::interface().name),
            )
            .with_hint("run `a11y doctor`")
        })
    }

    pub(crate) fn take_events<P: Proxy + 'static>(&mut self) -> Vec<(P, P::Event)> {
        let taken = self.inbox.0.extract_if(.., |event| event.is::<(P, P::Event)>());
        taken.filter_map(|event| Some(*event.downcast().ok()?)).collect()
    }

    /// Drops all received events, so that they do not pile up on a long-lived connection.
    pub(crate) fn discard_events(&mut self) {
        self.inbox.0.clear();
    }

    /// Flushes queued requests and waits for events. Without a `timeout`, it waits indefinitely.
    pub(crate) fn dispatch(&mut self, timeout: Option<Duration>) -> Result<()> {
        ignore_would_block(self.queue.flush())?;
        if let Some(reading) = self.queue.prepare_read() {
            let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
            _ = poll(&mut [PollFd::new(&reading.connection_fd(), PollFlags::IN)], timeout.as_ref());
            ignore_would_block(reading.read())?;
        }
        self.queue.dispatch_pending(&mut self.inbox).map(drop).map_err(compositor_error)
    }

    /// Waits for an event of `P` for which `select` returns a value. Earlier events of `P` are
    /// dropped.
    pub(crate) fn wait_for<P: Proxy + 'static, T>(
        &mut self,
        deadline: &Deadline,
        mut select: impl FnMut(P, P::Event) -> Option<T>,
    ) -> Result<T> {
        let until = deadline.within(RESPONSE_TIMEOUT);
        loop {
            self.dispatch(Some(until.slice()))?;
            if let Some(found) = self
                .take_events::<P>()
                .into_iter()
                .find_map(|(object, event)| select(object, event))
            {
                return Ok(found);
            }
            if until.is_expired() {
                return deadline.check().and(Err(compositor_error("it does not answer")));
            }
        }
    }

    /// Makes a round trip, which returns once the compositor has handled every earlier request.
    pub(crate) fn sync(&mut self, deadline: &Deadline) -> Result<()> {
        let expected = self.connection.display().sync(&self.handle, ());
        self.wait_for(deadline, |callback: WlCallback, _| (callback == expected).then_some(()))
    }
}
