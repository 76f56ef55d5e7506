//! GNOME's clipboard, through a Mutter remote desktop session that is created but never started.
//! Mutter lacks the data-control protocol, and the Clipboard portal is available only together with
//! access to the keyboard.

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use a11y_core::backend::Environment;
use a11y_core::{Deadline, Result};
use futures_util::{FutureExt, StreamExt};
use zbus::zvariant::{self, OwnedObjectPath, OwnedValue, Value};
use zbus::{Connection, Message, MessageStream};

use super::{ClipboardAccess, Owner};
use crate::bus::{self, Object, bus_error};

const BUS_NAME: &str = "org.gnome.Mutter.RemoteDesktop";
const REMOTE_DESKTOP: Object = Object::new(BUS_NAME, "/org/gnome/Mutter/RemoteDesktop", BUS_NAME);
/// A placeholder type. Mutter remembers the last text, and would restore it if the clipboard were
/// simply emptied.
const EMPTY_TYPE: &str = "application/x-a11y-empty";
const LIMITS_EXCEEDED: &str = "org.freedesktop.DBus.Error.LimitsExceeded";

/// A remote desktop session, which ends when its connection closes.
#[derive(Clone)]
struct Session {
    bus: Connection,
    path: OwnedObjectPath,
}

struct Mutter {
    session: Session,
    signals: MessageStream,
    types: Vec<String>,
}

impl Session {
    fn object(&self) -> Object<'_> {
        Object::new(BUS_NAME, self.path.as_str(), "org.gnome.Mutter.RemoteDesktop.Session")
    }

    async fn open_pipe(
        &self,
        member: &str,
        argument: impl serde::Serialize + zvariant::Type,
    ) -> zbus::Result<OwnedFd> {
        self.object()
            .call_raw::<zvariant::OwnedFd>(&self.bus, member, argument)
            .await
            .map(Into::into)
    }

    async fn offer(&self, types: Vec<&str>) -> Result<()> {
        let options: HashMap<_, _> =
            (!types.is_empty()).then(|| ("mime-types", Value::from(types))).into_iter().collect();
        self.object().call(&self.bus, "SetSelection", options).await
    }

    async fn serve(self, mut signals: MessageStream, owner: Arc<Owner>) {
        let mut has_owned = false;
        while let Some(Ok(signal)) = signals.next().await {
            if let Some((is_ours, _)) = parse_owner_change(&signal) {
                if has_owned && !is_ours {
                    break;
                }
                has_owned |= is_ours;
            } else if let Ok((mime, serial)) = signal.body().deserialize::<(String, u32)>() {
                // Serve in a separate task, because a signal stream that is not being read blocks
                // its whole connection.
                let (session, owner) = (self.clone(), owner.clone());
                tokio::spawn(async move {
                    let Ok(pipe) = session.open_pipe("SelectionWrite", serial).await else {
                        return;
                    };
                    let done = async move {
                        session
                            .object()
                            .call::<()>(&session.bus, "SelectionWriteDone", (serial, true))
                            .await
                    };
                    owner.serve(&mime, pipe, || _ = bus::spawn(done));
                });
            }
        }
        owner.mark_replaced();
    }
}

/// Parses a `SelectionOwnerChanged` signal into whether this session is the new owner, and the
/// types on offer.
fn parse_owner_change(signal: &Message) -> Option<(bool, Vec<String>)> {
    signal.header().member().filter(|member| *member == "SelectionOwnerChanged")?;
    let mut options: HashMap<String, OwnedValue> = signal.body().deserialize().ok()?;
    let is_ours =
        options.remove("session-is-owner").is_some_and(|value| value.try_into() == Ok(true));
    // Some versions wrap the list in a structure.
    let types = options.remove("mime-types").and_then(|types| match Value::from(types) {
        Value::Structure(wrapped) => wrapped.into_fields().pop()?.try_into().ok(),
        types => types.try_into().ok(),
    });
    Some((is_ours, types.unwrap_or_default()))
}

pub(super) fn is_offered(environment: &Environment, deadline: &Deadline) -> bool {
    bus::is_running(environment, REMOTE_DESKTOP, deadline)
}

pub(super) fn open(
    environment: &Environment,
    deadline: &Deadline,
) -> Result<Box<dyn ClipboardAccess>> {
    let environment = environment.clone();
    let opened = bus::run(deadline, async move {
        let bus = bus::connect(&environment).await?;
        let session = Session {
            bus: bus.clone(),
            path: REMOTE_DESKTOP.call(&bus, "CreateSession", ()).await?,
        };
        // Mutter broadcasts the signals of every session, so filter by our session's path.
        let rule = zbus::MatchRule::builder()
            .msg_type(zbus::message::Type::Signal)
            .path(session.path.clone())
            .map_err(bus_error)?
            .build();
        let mut signals =
            MessageStream::for_match_rule(rule, &bus, None).await.map_err(bus_error)?;
        // If the clipboard has an owner, Mutter signals that before it replies to this call.
        session.object().call::<()>(&bus, "EnableClipboard", HashMap::<&str, Value>::new()).await?;
        // The session may also have announced its properties by then.
        let queued = std::iter::from_fn(|| signals.next().now_or_never().flatten());
        let latest = queued.filter_map(|signal| parse_owner_change(&signal.ok()?)).last();
        Ok(Mutter { session, signals, types: latest.map(|(_, types)| types).unwrap_or_default() })
    });
    Ok(Box::new(MutterClipboard(Some(opened?))))
}

/// A wrapper that drops the session on the runtime, as its signal stream requires.
struct MutterClipboard(Option<Mutter>);

impl Drop for MutterClipboard {
    fn drop(&mut self) {
        if let Some(mutter) = self.0.take() {
            _ = bus::spawn(async { drop(mutter) });
        }
    }
}

impl ClipboardAccess for MutterClipboard {
    fn types(&mut self, _: &Deadline) -> Result<Vec<String>> {
        Ok(self
            .0
            .iter()
            .flat_map(|mutter| &mutter.types)
            .filter(|mime| *mime != EMPTY_TYPE)
            .cloned()
            .collect())
    }

    fn receive(&mut self, mime: &str, deadline: &Deadline) -> Result<OwnedFd> {
        let session = self.0.as_ref().ok_or_else(super::no_clipboard_error)?.session.clone();
        let mime = mime.to_owned();
        bus::run(deadline, async move {
            loop {
                match session.open_pipe("SelectionRead", &mime).await {
                    // Mutter allows one read at a time, and finishes the previous one shortly after
                    // its pipe has closed.
                    Err(zbus::Error::MethodError(name, ..)) if name == LIMITS_EXCEEDED => {
                        tokio::time::sleep(crate::POLL_INTERVAL).await
                    }
                    pipe => return pipe.map_err(bus_error),
                }
            }
        })
    }

    fn set_owner(mut self: Box<Self>, owner: Arc<Owner>, deadline: &Deadline) -> Result<()> {
        let Mutter { session, signals, .. } =
            self.0.take().ok_or_else(super::no_clipboard_error)?;
        bus::run(deadline, async move {
            let types: Vec<_> = owner.formats.iter().map(|(mime, _)| &**mime).collect();
            if types.is_empty() {
                session.offer(vec![EMPTY_TYPE]).await?;
            }
            session.offer(types).await?;
            tokio::spawn(session.serve(signals, owner));
            Ok(())
        })
    }

    /// Mutter itself reads each new text, so a read does not prove a paste.
    fn counts_pastes(&self) -> bool {
        false
    }
}
