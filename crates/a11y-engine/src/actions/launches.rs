//! The processes that `open` has started, so that a run can tell how an app has ended.

use std::collections::VecDeque;

use a11y_core::backend::{Exit, Launch};
use parking_lot::Mutex;

/// Each launch holds a file open.
const MAX_LAUNCHES: usize = 16;

/// Each launch is listed with the process of its window, which need not be the one that was started.
#[derive(Default)]
pub(crate) struct Launches(Mutex<VecDeque<(u32, Box<dyn Launch>)>>);

impl Launches {
    pub(crate) fn add(&self, pid: u32, launch: Box<dyn Launch>) {
        let mut all = self.0.lock();
        if all.len() > MAX_LAUNCHES {
            all.pop_front();
        }
        all.push_back((pid, launch));
    }

    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.0.lock().iter().any(|(known, _)| *known == pid)
    }

    pub(crate) fn exit_of(&self, pid: u32) -> Option<Exit> {
        self.0.lock().iter().rfind(|(known, _)| *known == pid)?.1.exit()
    }
}
