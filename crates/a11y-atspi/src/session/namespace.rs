//! Whether the pids that the accessibility bus reports mean the same here.

use a11y_core::backend::Environment;
use a11y_core::{Deadline, Result};

use crate::protocol::call::{Arguments, Call};
use crate::transport::bus::{address, query};
use crate::transport::errors::unreachable_error;
use crate::transport::wire::Wire;

/// A bus in another PID namespace knows this process by another pid, or by none.
pub(crate) fn is_shared_with_bus(environment: &Environment, deadline: &Deadline) -> Result<bool> {
    let address = address(environment, deadline)?;
    let own_pid = || {
        let mut wire = Wire::connect(&address, deadline)?;
        let name = query(&mut wire, &Call::bus("Hello"), deadline)?.get().unwrap_or_default();
        let call = Call::bus("GetConnectionUnixProcessID").with(Arguments::Text(name));
        Ok(query(&mut wire, &call, deadline)?.get::<u32>())
    };
    Ok(own_pid().map_err(unreachable_error)? == Some(std::process::id()))
}
