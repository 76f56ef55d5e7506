//! The file that holds the secret of a private desktop's X server.

use std::{fs, io};

use a11y_core::backend::Environment;

pub const PROTOCOL: &[u8] = b"MIT-MAGIC-COOKIE-1";

pub type Cookie = [u8; 16];

/// An Xauthority entry for any host and display: the family, followed by the address, display,
/// protocol name and secret.
pub fn file_with(cookie: &Cookie) -> Vec<u8> {
    let mut entry = vec![0xff, 0xff];
    for field in [&[][..], &[], PROTOCOL, cookie] {
        entry.extend((field.len() as u16).to_be_bytes().iter().chain(field));
    }
    entry
}

/// Reads what [`file_with`] wrote. This fails once the desktop has ended, so we never connect to
/// another server that has taken its display number since.
pub(crate) fn read_cookie(environment: &Environment) -> io::Result<Cookie> {
    let file = fs::read(environment.get("XAUTHORITY").unwrap_or_default())
        .map_err(|error| io::Error::other(format!("its private desktop has ended ({error})")))?;
    let cookie = file.first_chunk::<{ 10 + PROTOCOL.len() + size_of::<Cookie>() }>();
    cookie
        .and_then(|entry| entry.last_chunk().copied())
        .ok_or_else(|| io::ErrorKind::InvalidData.into())
}
