//! What `linux.rs` offers, for the systems on which no connection can be made.

use std::io::{self, ErrorKind, PipeReader, PipeWriter};
use std::time::Duration;

use zbus::Address;

pub(crate) enum Socket {}

impl Socket {
    pub(crate) fn connect(_: &Address) -> io::Result<Self> {
        Err(ErrorKind::Unsupported.into())
    }

    pub(crate) fn write(&self, _: &[u8]) -> io::Result<usize> {
        match *self {}
    }

    pub(crate) fn with_pipe(&self, _: &PipeWriter) -> [u32; 2] {
        match *self {}
    }

    pub(crate) fn write_with_pipe(&self, _: &[u8], _: &PipeWriter) -> io::Result<usize> {
        match *self {}
    }

    pub(crate) fn wait(&self, _: &[u8], _: Duration) {
        match *self {}
    }

    pub(crate) fn read(&self, _: &mut Vec<u8>) -> io::Result<usize> {
        match *self {}
    }

    pub(crate) fn try_clone(&self) -> io::Result<Self> {
        match *self {}
    }

    pub(crate) fn shut_down(&self) -> io::Result<()> {
        match *self {}
    }
}

pub(crate) fn user_id() -> u32 {
    0
}

pub(crate) fn is_closed(_: &PipeReader) -> bool {
    true
}
