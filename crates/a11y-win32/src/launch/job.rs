//! A client may run us in a job object that ends all its processes when the client exits. Whether
//! an app that we open can leave that job is the client's choice.

use a11y_core::{Code, Error, Result};
use windows::Win32::System::JobObjects::*;

use crate::system::struct_size;

/// The limits of the innermost job that this process is in, which are empty if it is in none.
fn own_limits() -> JOB_OBJECT_LIMIT {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let (class, length) =
        (JobObjectExtendedLimitInformation, struct_size::<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>());
    // SAFETY: the buffer is of the length given, and outlives the call.
    _ = unsafe { QueryInformationJobObject(None, class, (&raw mut limits).cast(), length, None) };
    limits.BasicLimitInformation.LimitFlags
}

pub(super) fn describe() -> Result<String> {
    describe_limits(own_limits())
}

fn describe_limits(limits: JOB_OBJECT_LIMIT) -> Result<String> {
    let message = if !limits.contains(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        || limits.contains(JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK)
    {
        return Ok("they outlive a11y".into());
    } else if limits.contains(JOB_OBJECT_LIMIT_BREAKAWAY_OK) {
        // Only `CreateProcess` takes the flag that leaves a job.
        "an app that is opened by a file, a URL or a shortcut ends with the program that started a11y"
    } else {
        "they, and the daemon, end with the program that started a11y"
    };
    Err(Error::new(Code::Unsupported, message)
        .with_hint("save your work before that program exits, or start the app yourself"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// libuv's job is the first (`src/win/process.c`), and that of MCP's Python SDK the second.
    #[test]
    fn a_job_that_would_end_opened_apps_is_reported() {
        let kills = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        assert!(describe_limits(kills | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK).is_ok());
        assert!(describe_limits(kills).is_err());
    }
}
