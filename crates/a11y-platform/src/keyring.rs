//! The system's keyring: the Secret Service, Windows's Credential Manager, or macOS's Keychain.

use std::sync::mpsc::{RecvTimeoutError, channel};

use a11y_core::backend::Keyring;
use a11y_core::{Code, Deadline, Error, Result};

pub(crate) struct System;

fn read(service: &str, account: &str) -> Result<String, String> {
    let why = |error: &keyring::Error| match error {
        keyring::Error::NoEntry => format!("the keyring has nothing for {service}/{account}"),
        other => format!("the keyring failed: {other}"),
    };
    keyring::Entry::store_status().as_ref().map_err(why)?;
    keyring::Entry::new(service, account)
        .and_then(|entry| entry.get_password())
        .map_err(|error| why(&error))
}

impl Keyring for System {
    /// Reads on a separate thread, because a locked keyring waits indefinitely for the user to
    /// unlock it.
    fn password(&self, service: &str, account: &str, deadline: &Deadline) -> Result<String> {
        let (tell, told) = channel();
        let (service, account) = (service.to_owned(), account.to_owned());
        std::thread::spawn(move || tell.send(read(&service, &account)));
        let answer = loop {
            match told.recv_timeout(deadline.slice()) {
                Ok(answer) => break answer,
                Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
                Err(_) => break Err("the keyring is locked, or does not answer".to_owned()),
            }
        };
        answer.map_err(|why| Error::new(Code::Unsupported, why))
    }
}
