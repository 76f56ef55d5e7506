//! A non-blocking Unix socket, and the other system calls that D-Bus needs.

use std::io::{self, ErrorKind, IoSlice, PipeReader, PipeWriter, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use zbus::Address;
use zbus::address::transport::{Transport, UnixSocket};
use zbus::zvariant::Fd;

pub(crate) struct Socket(UnixStream);

impl Socket {
    pub(crate) fn connect(address: &Address) -> io::Result<Self> {
        let socket = match address.transport() {
            Transport::Unix(unix) => match unix.path() {
                UnixSocket::File(path) => Some(SocketAddr::from_pathname(path)?),
                UnixSocket::Abstract(name) => {
                    Some(SocketAddr::from_abstract_name(name.as_encoded_bytes())?)
                }
                _ => None,
            },
            _ => None,
        };
        let stream = UnixStream::connect_addr(&socket.ok_or(ErrorKind::Unsupported)?)?;
        stream.set_nonblocking(true)?;
        Ok(Self(stream))
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0).write(bytes)
    }

    /// This socket and `pipe`, as the arguments of a call.
    pub(crate) fn with_pipe<'a>(&'a self, pipe: &'a PipeWriter) -> [Fd<'a>; 2] {
        [self.0.as_fd(), pipe.as_fd()].map(Fd::from)
    }

    /// Writes `bytes` with this socket and `pipe` attached.
    pub(crate) fn write_with_pipe(&self, bytes: &[u8], pipe: &PipeWriter) -> io::Result<usize> {
        let descriptors = [self.0.as_fd(), pipe.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        Ok(sendmsg(&self.0, &[IoSlice::new(bytes)], &mut attached, SendFlags::NOSIGNAL)?)
    }

    /// Waits until there is something to read, or room for `unsent`. A signal may end the wait early.
    pub(crate) fn wait(&self, unsent: &[u8], limit: Duration) {
        let writable = if unsent.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        let mut sockets = [PollFd::new(&self.0, PollFlags::IN | writable)];
        _ = poll(&mut sockets, Timespec::try_from(limit).ok().as_ref());
    }

    /// Appends what has arrived to `buffer`. It fails with `WouldBlock` once there is no more.
    pub(crate) fn read(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        (&self.0).take(1 << 20).read_to_end(buffer)
    }

    pub(crate) fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    pub(crate) fn shut_down(&self) -> io::Result<()> {
        self.0.shutdown(Shutdown::Both)
    }
}

pub(crate) fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Whether every process has closed the pipe's write end.
pub(crate) fn is_closed(pipe: &PipeReader) -> bool {
    let mut pipes = [PollFd::new(pipe, PollFlags::empty())];
    poll(&mut pipes, Some(&Timespec::default())).is_ok()
        && pipes[0].revents().contains(PollFlags::HUP)
}
