//! A separate connection for commands, for toolkits whose handlers can block the connection that a
//! command arrived on.

use std::io::{self, PipeReader};
use std::time::Duration;

use a11y_core::Deadline;

use crate::protocol::call::Call;
use crate::transport::socket::system::is_closed;
use crate::transport::wire::Wire;

/// A direct connection to an app that carries only commands.
pub(crate) struct CommandConnection {
    pub(crate) address: String,
    pub(crate) wire: Wire,
    /// The read end of a pipe whose write end was attached to the last command. The app closes the
    /// write end once that command's handler has returned.
    pub(crate) handler_pipe: Option<PipeReader>,
}

impl CommandConnection {
    pub(crate) fn connect(
        address: String,
        app: &str,
        timeout: Duration,
        deadline: &Deadline,
    ) -> io::Result<Self> {
        let mut wire = Wire::connect(&address, &deadline.within(timeout))?;
        // Unless another call precedes the first command, about 3% of commands are lost.
        let ping = wire.exchange(1, &mut |_| Call::ping().message(app), timeout, deadline)?;
        ping[0].as_ref().ok_or(io::ErrorKind::TimedOut)?;
        Ok(Self { address, wire, handler_pipe: None })
    }

    /// Whether the last command's handler has returned. This checks the pipe, because a call on a
    /// blocked connection would deadlock the app at its next key press.
    pub(crate) fn is_free(&self) -> bool {
        self.handler_pipe.as_ref().is_none_or(is_closed)
    }
}
