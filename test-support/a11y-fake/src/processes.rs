//! The processes of the in-memory desktop. An app runs while it has a window, unless a test says
//! otherwise.

use std::collections::HashMap;
use std::time::Duration;

use a11y_core::Result;
use a11y_core::backend::{Exit, Launch, Origin, ProcessId, ProcessKind, Processes};

use crate::Fake;

#[derive(Default)]
pub(crate) struct Table {
    described: HashMap<u32, FakeProcess>,
    /// The exit code of each process that has ended.
    ended: HashMap<u32, i32>,
}

/// A process that runs until it exits or is killed, whether or not it has a window.
#[derive(Clone)]
pub struct FakeProcess {
    pub start_time: u64,
    pub parent: Option<u32>,
    pub kind: ProcessKind,
    /// Opening this starts it, and hands over to nothing.
    pub program: Option<&'static str>,
    pub survives_kill: bool,
    /// It is busy until the clock shows this time. With None, the system does not say.
    pub busy_until: Option<Duration>,
}

impl Default for FakeProcess {
    fn default() -> Self {
        Self {
            start_time: 0,
            parent: None,
            kind: ProcessKind::App,
            program: None,
            survives_kill: false,
            busy_until: None,
        }
    }
}

impl Fake {
    /// Replaces whatever process had this pid.
    pub fn set_process(&self, pid: u32, process: FakeProcess) {
        let table = &mut self.0.lock().processes;
        table.ended.remove(&pid);
        table.described.insert(pid, process);
    }

    /// Ends a process, and closes its windows.
    pub fn exit(&self, pid: u32, code: i32) {
        let mut world = self.0.lock();
        world.processes.ended.insert(pid, code);
        world.windows.retain(|window| window.app.pid != pid);
        world.version += 1;
    }

    pub(crate) fn launch_process(&self, what: &str) -> Option<Box<dyn Launch>> {
        let world = self.0.lock();
        let (&pid, _) =
            world.processes.described.iter().find(|(_, it)| it.program == Some(what))?;
        Some(Box::new(Started(self.clone(), pid)))
    }

    fn process(&self, pid: u32) -> Option<FakeProcess> {
        let world = self.0.lock();
        let has_window = world.windows.iter().any(|window| window.app.pid == pid);
        let process = world.processes.described.get(&pid).cloned();
        let process = process.or_else(|| has_window.then(FakeProcess::default));
        process.filter(|_| !world.processes.ended.contains_key(&pid))
    }
}

impl Processes for Fake {
    fn identify(&self, pid: u32) -> Result<Option<ProcessId>> {
        Ok(self.process(pid).map(|process| ProcessId { pid, start_time: process.start_time }))
    }

    fn kind(&self, process: ProcessId) -> ProcessKind {
        self.process(process.pid).unwrap_or_default().kind
    }

    fn parents(&self) -> HashMap<u32, u32> {
        let world = self.0.lock();
        world.processes.described.iter().filter_map(|(&pid, it)| Some((pid, it.parent?))).collect()
    }

    fn is_busy(&self, pid: u32) -> Option<bool> {
        Some(self.elapsed() < self.process(pid)?.busy_until?)
    }

    fn kill(&self, id: ProcessId) -> Result<()> {
        if let Some(process) = self.process(id.pid).filter(|it| it.start_time == id.start_time) {
            self.0.lock().log.push(format!("kill {}", id.pid));
            if !process.survives_kill {
                self.exit(id.pid, 137);
            }
        }
        Ok(())
    }
}

struct Started(Fake, u32);

impl Launch for Started {
    fn created_window(&self, window: &Origin) -> bool {
        window.pid == Some(self.1)
    }

    fn matches_program(&self, _: &Origin) -> bool {
        false
    }

    fn outcome(&self) -> Option<Result<()>> {
        self.exit().map(|_| Ok(()))
    }

    fn exit(&self) -> Option<Exit> {
        let code = *self.0.0.lock().processes.ended.get(&self.1)?;
        Some(Exit {
            is_success: code == 0,
            status: format!("exit status: {code}"),
            output: Vec::new(),
        })
    }

    fn file_name(&self) -> Option<&str> {
        None
    }

    fn has_url(&self) -> bool {
        false
    }
}
