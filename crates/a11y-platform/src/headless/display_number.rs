//! Chooses the number of a private X display.
//!
//! Xvfb could take the lowest free one. But that may be the number which the user's own server will
//! want, and a server that is just ending deletes the socket of one that has taken its number.

use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::{fs, io};

/// These are above those of real servers, of `xvfb-run` and of SSH's forwarding.
const NUMBERS: Range<u32> = 2000..30_000;
const MAX_TRIES: usize = 100;
const SOCKET_FOLDER: &str = "/tmp/.X11-unix";

/// A display number that no other private desktop takes until this is dropped.
pub(super) struct DisplayNumber {
    number: u32,
    /// An abstract socket has no file, so the system frees it however we end.
    _claim: UnixDatagram,
}

impl DisplayNumber {
    pub(super) fn claim() -> io::Result<Self> {
        // Xvfb creates this only as the superuser, and a container starts without it.
        if fs::create_dir(SOCKET_FOLDER).is_ok() {
            fs::set_permissions(SOCKET_FOLDER, fs::Permissions::from_mode(0o1777))?;
        }
        let mut failure = io::Error::other("no display number is free");
        for _ in 0..MAX_TRIES {
            let random = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
            let number = NUMBERS.start + random % (NUMBERS.end - NUMBERS.start);
            let address = SocketAddr::from_abstract_name(format!("a11y-display-{number}"))?;
            match UnixDatagram::bind_addr(&address).map(|_claim| Self { number, _claim }) {
                Ok(claimed) if !claimed.has_server() => return Ok(claimed),
                Ok(_) => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn has_server(&self) -> bool {
        [self.socket(), self.lock_file()].iter().any(|path| Path::new(path).exists())
    }

    /// The value of `DISPLAY`.
    pub(super) fn name(&self) -> String {
        format!(":{}", self.number)
    }

    pub(super) fn socket(&self) -> String {
        format!("{SOCKET_FOLDER}/X{}", self.number)
    }

    pub(super) fn lock_file(&self) -> String {
        format!("/tmp/.X{}-lock", self.number)
    }
}
