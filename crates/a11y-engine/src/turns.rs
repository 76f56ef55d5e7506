//! One action at a time in each app, and one user of the real keyboard and pointer.

use a11y_core::{AppId, Deadline, Result};
use foldhash::HashSet;
use parking_lot::{Condvar, Mutex};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    App(AppId),
    RealInput,
    Clipboard,
}

#[derive(Default)]
pub(crate) struct Turns {
    taken: Mutex<HashSet<Resource>>,
    freed: Condvar,
}

pub(crate) struct Turn<'a>(&'a Turns, Resource);

impl Turns {
    pub(crate) fn take(&self, resource: Resource, deadline: &Deadline) -> Result<Turn<'_>> {
        let mut taken = self.taken.lock();
        while !taken.insert(resource) {
            deadline.check().map_err(|error| {
                let message = format!("{} while another action was under way", error.message());
                error.reworded(message)
            })?;
            self.freed.wait_for(&mut taken, deadline.slice());
        }
        Ok(Turn(self, resource))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.taken.lock().remove(&self.1);
        self.0.freed.notify_all();
    }
}
