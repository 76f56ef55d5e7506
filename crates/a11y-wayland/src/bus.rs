//! Calls on the session bus and to the portals. They need an async runtime, which runs on a
//! dedicated thread.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};
use ashpd::desktop::ResponseError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use zbus::Connection;
use zbus::zvariant::{DynamicType, OwnedValue, Type};

use crate::connection::{RESPONSE_TIMEOUT, compositor_error};

pub(crate) fn bus_error(error: impl Display) -> Error {
    Error::new(Code::NoDesktop, format!("the desktop did not answer on the session bus: {error}"))
        .with_hint("run `a11y doctor`")
}

/// Spawns `work` on the runtime. It keeps running whether or not anyone waits for the result.
pub(crate) fn spawn<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<Receiver<T>> {
    static RUNTIME: OnceLock<std::io::Result<Handle>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(std::future::pending::<()>()))
            .map(|_| handle)
    });
    let (sender, receiver) = channel();
    runtime.as_ref().map_err(bus_error)?.spawn(async move { _ = sender.send(work.await) });
    Ok(receiver)
}

/// Waits for the result of spawned work. Returns `None` if `until` expires first.
pub(crate) fn wait<T>(receiver: &Receiver<Result<T>>, until: &Deadline) -> Option<Result<T>> {
    loop {
        match receiver.recv_timeout(until.slice()) {
            Err(RecvTimeoutError::Timeout) if until.is_expired() => return None,
            Err(RecvTimeoutError::Timeout) => {}
            result => return Some(result.unwrap_or_else(|error| Err(bus_error(error)))),
        }
    }
}

/// Runs `work` on the runtime, and blocks until it finishes or times out.
pub(crate) fn run<T: Send + 'static>(
    deadline: &Deadline,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let with_timeout =
        async { tokio::time::timeout(RESPONSE_TIMEOUT, work).await.map_err(bus_error)? };
    wait(&spawn(with_timeout)?, deadline)
        .unwrap_or_else(|| deadline.check().and(Err(bus_error("it is silent"))))
}

/// Connects to this process's own session bus. Another desktop that it drives runs sway, which offers
/// everything through Wayland protocols, and must never fall back to the user's bus.
pub(crate) async fn connect(environment: &Environment) -> Result<Connection> {
    require_own(environment)?;
    Connection::session().await.map_err(bus_error)
}

pub(crate) fn require_own(environment: &Environment) -> Result<()> {
    match environment.is_own() {
        true => Ok(()),
        false => Err(compositor_error("the private desktop's sway does not answer")),
    }
}

/// A D-Bus object and the interface through which it is called.
#[derive(Clone, Copy)]
pub(crate) struct Object<'a> {
    name: &'a str,
    path: &'a str,
    interface: &'a str,
}

/// The message bus itself.
pub(crate) const DBUS: Object =
    Object::new("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus");

impl<'a> Object<'a> {
    pub(crate) const fn new(name: &'a str, path: &'a str, interface: &'a str) -> Self {
        Self { name, path, interface }
    }

    pub(crate) async fn call<T: DeserializeOwned + Type>(
        self,
        bus: &Connection,
        member: &str,
        arguments: impl Serialize + DynamicType,
    ) -> Result<T> {
        self.call_raw(bus, member, arguments).await.map_err(bus_error)
    }

    /// Like [`Self::call`], but returns the D-Bus error, so that the caller can match on its name.
    pub(crate) async fn call_raw<T: DeserializeOwned + Type>(
        self,
        bus: &Connection,
        member: &str,
        arguments: impl Serialize + DynamicType,
    ) -> zbus::Result<T> {
        let reply = bus
            .call_method(Some(self.name), self.path, Some(self.interface), member, &arguments)
            .await?;
        reply.body().deserialize()
    }

    /// Whether the object's bus name has an owner. This does not activate the service.
    pub(crate) async fn is_running(self, bus: &Connection) -> Result<bool> {
        DBUS.call(bus, "NameHasOwner", self.name).await
    }
}

pub(crate) fn is_running(
    environment: &Environment,
    object: Object<'static>,
    deadline: &Deadline,
) -> bool {
    let environment = environment.clone();
    run(deadline, async move { object.is_running(&connect(&environment).await?).await })
        .unwrap_or(false)
}

fn no_portal_error(name: &str) -> Error {
    Error::new(Code::Unsupported, format!("the compositor has no protocol for this, and the desktop has no {name} portal"))
        .with_hint("install xdg-desktop-portal and your desktop's own part of it, such as xdg-desktop-portal-gnome, then log in again")
}

pub(crate) fn portal_version(
    environment: &Environment,
    name: &'static str,
    deadline: &Deadline,
) -> Result<u32> {
    let portal = Object::new(
        "org.freedesktop.portal.Desktop",
        "/org/freedesktop/portal/desktop",
        "org.freedesktop.DBus.Properties",
    );
    let environment = environment.clone();
    let version = run(deadline, async move {
        portal
            .call::<OwnedValue>(
                &connect(&environment).await?,
                "Get",
                (format!("org.freedesktop.portal.{name}"), "version"),
            )
            .await
    });
    version.ok().and_then(|version| version.try_into().ok()).ok_or_else(|| no_portal_error(name))
}

/// Converts a portal's error, using `refusal` if the user declined. A portal responds with "other"
/// when it has failed itself.
pub(crate) fn portal_error(error: ashpd::Error, name: &str, refusal: fn() -> Error) -> Error {
    match error {
        ashpd::Error::Response(ResponseError::Cancelled)
        | ashpd::Error::Portal(ashpd::PortalError::NotAllowed(_)) => refusal(),
        ashpd::Error::PortalNotFound(_) => no_portal_error(name),
        error => Error::new(Code::Unsupported, format!("the {name} portal failed: {error}"))
            .with_hint("run `a11y doctor`"),
    }
}
