//! The system's keyring: the Secret Service, Windows's Credential Manager, or macOS's Keychain.

use std::sync::mpsc::{RecvTimeoutError, channel};

use a11y_core::backend::Keyring;
use a11y_core::{Code, Deadline, Error, Result};

pub(crate) struct System;

fn read_password(service: &str, account: &str) -> Result<String, String> {
    let describe = |error: &keyring::Error| match error {
        keyring::Error::NoEntry => format!("the keyring has nothing for {service}/{account}"),
        other => format!("the keyring failed: {other}"),
    };
    keyring::Entry::store_status().as_ref().map_err(describe)?;
    keyring::Entry::new(service, account)
        .and_then(|entry| entry.get_password())
        .map_err(|error| describe(&error))
}

impl Keyring for System {
    /// Reads on a separate thread, because a locked keyring waits indefinitely for the user to
    /// unlock it.
    fn password(&self, service: &str, account: &str, deadline: &Deadline) -> Result<String> {
        let (sender, receiver) = channel();
        let (service, account) = (service.to_owned(), account.to_owned());
        std::thread::spawn(move || sender.send(read_password(&service, &account)));
        let response = loop {
            match receiver.recv_timeout(deadline.slice()) {
                Ok(response) => break response,
                Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
                Err(_) => break Err("the keyring is locked, or does not answer".to_owned()),
            }
        };
        response.map_err(|message| Error::new(Code::Unsupported, message))
    }
}
