//! Identifies and ends processes.

use std::collections::HashMap;

use a11y_core::Result;
use a11y_core::backend::{Delivery, ProcessId, ProcessKind, Processes};

use crate::access;
use crate::mac::Mac;
use crate::shell;

/// The parts of the desktop besides those that [`shell`] reads.
const DESKTOP_BUNDLES: [&str; 6] = [
    "com.apple.Spotlight",
    "com.apple.WindowManager",
    "com.apple.controlcenter",
    "com.apple.finder",
    "com.apple.loginwindow",
    "com.apple.systemuiserver",
];
/// XQuartz shows the windows of all X11 programs.
const RELAY_BUNDLES: [&str; 2] = ["org.macosforge.xquartz.X11", "org.xquartz.X11"];

impl Mac {
    fn is_running(&self, process: ProcessId) -> Result<bool> {
        Ok(self.identify(process.pid)? == Some(process))
    }
}

impl Processes for Mac {
    fn identify(&self, pid: u32) -> Result<Option<ProcessId>> {
        Ok(self.host.start_time(pid)?.map(|start_time| ProcessId { pid, start_time }))
    }

    fn kind(&self, process: ProcessId) -> ProcessKind {
        let bundle = self.host.process(process.pid).unwrap_or_default().bundle;
        if DESKTOP_BUNDLES.contains(&&*bundle) || shell::BUNDLES.contains(&&*bundle) {
            ProcessKind::Desktop
        } else if RELAY_BUNDLES.contains(&&*bundle) {
            ProcessKind::Relay
        } else {
            ProcessKind::App
        }
    }

    fn parents(&self) -> HashMap<u32, u32> {
        let with_parent = |pid| Some((pid, self.host.parent_pid(pid)?));
        let own = access::ancestors(&*self.host, std::process::id());
        self.host.pids().into_iter().chain(own).filter_map(with_parent).collect()
    }

    /// A program that is no app cannot be sent the request.
    fn request_quit(&self, process: ProcessId) -> Result<Delivery> {
        let is_sent = self.is_running(process)? && self.host.terminate(process.pid);
        Ok(if is_sent { Delivery::Accepted } else { Delivery::Refused })
    }

    /// macOS has no handle that keeps a pid from being reused, so the check comes just before.
    fn kill(&self, process: ProcessId) -> Result<()> {
        if self.is_running(process)? { self.host.kill(process.pid) } else { Ok(()) }
    }
}
