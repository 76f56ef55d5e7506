//! Leases as locked files, which the system unlocks when their holder dies.

use std::io;
use std::path::Path;
use std::time::Duration;

use a11y_core::backend::{Leases, Resource};
use a11y_core::{Code, Deadline, Error, Result};

use crate::private::{self, Lock};

const POLL: Duration = Duration::from_millis(2);

pub(crate) struct LockFiles;

fn wait_for(path: &Path, until: &Deadline) -> io::Result<Option<Lock>> {
    loop {
        match Lock::try_take(path)? {
            None if !until.is_over() => until.pause(POLL),
            lock => return Ok(lock),
        }
    }
}

fn take(resource: Resource, until: &Deadline) -> io::Result<Option<Lock>> {
    let (folder, screen) = (private::folder_of_user()?, private::screen_name()?);
    let name = match resource {
        Resource::App(0) => format!("{screen}-shell"),
        Resource::App(pid) => format!("app-{pid}"),
        Resource::RealInput => format!("{screen}-input"),
        Resource::Clipboard => format!("{screen}-clipboard"),
    };
    // Whoever waits holds this, so a holder who comes straight back cannot take turn after turn.
    let Some(_next) = wait_for(&folder.join(format!("{name}.next")), until)? else {
        return Ok(None);
    };
    wait_for(&folder.join(format!("{name}.lease")), until)
}

impl Leases for LockFiles {
    fn take(&self, resource: Resource, until: &Deadline) -> Result<Option<Box<dyn Send>>> {
        let lock = take(resource, until).map_err(|error| {
            Error::new(Code::Unsupported, format!("cannot take turns with other callers: {error}"))
                .next("make that folder this user's own, and writable")
        })?;
        Ok(lock.map(|lock| Box::new(lock) as _))
    }
}
