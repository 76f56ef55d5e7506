//! Connects to the session bus and the accessibility bus.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};

use crate::protocol::call::Call;
use crate::protocol::reply::Reply;
use crate::transport::socket::system::user_id;
use crate::transport::wire::Wire;

/// This allows time for the bus launcher to start the bus.
const BUS_TIMEOUT: Duration = Duration::from_secs(3);
const LAUNCHER: &str = "org.a11y.Bus/org/a11y/bus";

/// Connects to a bus and registers with its `Hello` method.
pub(crate) fn connect(address: &str, deadline: &Deadline) -> io::Result<Wire> {
    let mut wire = Wire::connect(address, &deadline.within(BUS_TIMEOUT))?;
    query(&mut wire, &Call::bus("Hello"), deadline)?;
    Ok(wire)
}

/// Makes calls that name their own destination. A call that is still unanswered after `timeout`
/// yields a [`Reply`] with no message.
pub(crate) fn query_all(
    wire: &mut Wire,
    calls: &[Call],
    timeout: Duration,
    deadline: &Deadline,
) -> io::Result<Vec<Reply>> {
    let replies =
        wire.exchange(calls.len(), &mut |index| calls[index].message(""), timeout, deadline)?;
    wire.signals.clear();
    let app = Arc::<str>::default();
    Ok(replies.into_iter().map(|message| Reply { message, app: app.clone() }).collect())
}

pub(crate) fn query(wire: &mut Wire, call: &Call, deadline: &Deadline) -> io::Result<Reply> {
    let reply = query_all(wire, std::slice::from_ref(call), BUS_TIMEOUT, deadline)?.pop();
    reply.filter(|reply| reply.message.is_some()).ok_or_else(|| ErrorKind::TimedOut.into())
}

/// Connects to the session bus.
pub(crate) fn connect_session(environment: &Environment, deadline: &Deadline) -> Result<Wire> {
    let usual = || {
        let uid = user_id();
        let folder =
            environment.text("XDG_RUNTIME_DIR").unwrap_or_else(|| format!("/run/user/{uid}"));
        format!("unix:path={folder}/bus")
    };
    let given = environment.text("DBUS_SESSION_BUS_ADDRESS");
    connect(&given.clone().unwrap_or_else(usual), deadline).map_err(|error| {
        let message = match given {
            Some(address) => format!("cannot reach the session bus at {address}: {error}"),
            None => "no desktop session: DBUS_SESSION_BUS_ADDRESS is not set".to_owned(),
        };
        Error::new(Code::NoDesktop, message).with_hint(
            "give a11y the DBUS_SESSION_BUS_ADDRESS and DISPLAY of your desktop, \
             or run it on a private one with `a11y headless -- COMMAND`",
        )
    })
}

/// The address of the accessibility bus.
pub(crate) fn address(environment: &Environment, deadline: &Deadline) -> Result<String> {
    if let Some(address) = environment.text("AT_SPI_BUS_ADDRESS") {
        return Ok(address);
    }
    let call = Call::new(LAUNCHER, "org.a11y.Bus", "GetAddress");
    let address = query(&mut connect_session(environment, deadline)?, &call, deadline)
        .ok()
        .and_then(|reply| reply.get());
    address.ok_or_else(|| {
        Error::new(Code::NoDesktop, "this session has no accessibility bus")
            .with_hint("install at-spi2-core, then log in again")
    })
}

/// Reports whether accessibility is switched on. The setting is persistent and belongs to the user,
/// so we never change it.
pub(crate) fn switch_state(environment: &Environment, deadline: &Deadline) -> Result<String> {
    let call = Call::get(&LAUNCHER.into(), "org.a11y.Status", "IsEnabled");
    let reply = connect_session(environment, deadline)
        .ok()
        .and_then(|mut wire| query(&mut wire, &call, deadline).ok());
    if reply.and_then(|reply| reply.property()) == Some(true) {
        return Ok("on".to_owned());
    }
    if environment.text("QT_LINUX_ACCESSIBILITY_ALWAYS_ON").is_some() {
        return Ok("on for apps that inherit this environment".to_owned());
    }
    Err(Error::new(Code::Unsupported, "off, so Qt apps and browsers may have no tree").with_hint(
        "run `gsettings set org.gnome.desktop.interface toolkit-accessibility true`, \
         then restart those apps",
    ))
}
