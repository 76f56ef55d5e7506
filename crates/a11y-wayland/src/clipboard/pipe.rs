//! Reads and writes the pipes that carry clipboard data. Every wait has a timeout, because the app
//! at the other end may be frozen.

use std::os::fd::OwnedFd;

use a11y_core::{Code, Deadline, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::connection::RESPONSE_TIMEOUT;

fn wait_until_ready(pipe: &OwnedFd, wanted: PollFlags, until: &Deadline) -> bool {
    while !until.is_expired() {
        if poll(&mut [PollFd::new(pipe, wanted)], Timespec::try_from(until.slice()).ok().as_ref())
            == Ok(1)
        {
            return true;
        }
    }
    false
}

pub(super) fn read(pipe: OwnedFd, max_bytes: usize, deadline: &Deadline) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut buffer = [0; 1 << 16];
    while wait_until_ready(&pipe, PollFlags::IN, &deadline.within(RESPONSE_TIMEOUT)) {
        match rustix::io::read(&pipe, &mut buffer) {
            Ok(0) => return Ok(bytes),
            Ok(length) if bytes.len() + length > max_bytes => {
                return Err(Error::new(
                    Code::Unsupported,
                    "the clipboard holds too much to read or put back",
                )
                .with_hint("type with no paste, or copy something smaller")
                .with_program_hint("use type_text, or copy something smaller"));
            }
            Ok(length) => bytes.extend(&buffer[..length]),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(_) => break,
        }
    }
    deadline.check().and(Err(Error::new(
        Code::NotResponding,
        "the app that holds the clipboard does not answer",
    )))
}

pub(super) fn write(pipe: OwnedFd, mut bytes: &[u8]) {
    _ = rustix::io::ioctl_fionbio(&pipe, true);
    while !bytes.is_empty()
        && wait_until_ready(&pipe, PollFlags::OUT, &Deadline::after(RESPONSE_TIMEOUT))
    {
        match rustix::io::write(&pipe, bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(_) => return,
        }
    }
}
