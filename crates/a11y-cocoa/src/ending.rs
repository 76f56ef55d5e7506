//! Telling whether a process runs, and killing it.

use std::io;

use a11y_core::{Code, Error, Result};

/// The result of a call that has just failed. That is no error if the process has ended.
fn ended_or_error(pid: u32) -> Result<()> {
    match io::Error::last_os_error() {
        error if error.raw_os_error() == Some(libc::ESRCH) => Ok(()),
        error => {
            Err(Error::new(Code::ElevationRequired, format!("cannot end process {pid}: {error}")))
        }
    }
}

pub(crate) fn start_time(pid: u32) -> Result<Option<u64>> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: the structure holds only numbers, so zeros are valid, and its size is passed with it.
    let (info, written) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        let written =
            libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDTBSDINFO, 0, buffer, size);
        (info, written)
    };
    if written != size {
        return ended_or_error(pid).map(|()| None);
    }
    let microseconds = info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec;
    Ok((info.pbi_status != libc::SZOMB).then_some(microseconds))
}

pub(crate) fn kill(pid: u32) -> Result<()> {
    // Zero and negative numbers would mean whole groups of processes.
    let Some(target) = i32::try_from(pid).ok().filter(|&pid| pid > 0) else { return Ok(()) };
    // SAFETY: the call takes no pointers.
    if unsafe { libc::kill(target, libc::SIGKILL) } == 0 { Ok(()) } else { ended_or_error(pid) }
}
