use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::{WAIT_TIMEOUT, timeout_or};

/// A running app and its event log.
pub struct App {
    child: Child,
    log: Arc<(Mutex<Vec<String>>, Condvar)>,
}

#[derive(Clone, Copy, PartialEq)]
enum LogSource {
    Stdout,
    BothStreams,
    BrowserConsole,
}

impl App {
    /// Starts an app whose log is its stdout.
    pub fn start(command: &mut Command) -> Self {
        Self::spawn(command, LogSource::Stdout)
    }

    /// Starts a command whose log is its stdout and its stderr.
    pub fn start_with_stderr(command: &mut Command) -> Self {
        Self::spawn(command, LogSource::BothStreams)
    }

    /// Starts a browser, whose log is the marked lines of its console.
    pub(crate) fn start_browser(command: &mut Command) -> Self {
        Self::spawn(command, LogSource::BrowserConsole)
    }

    fn spawn(command: &mut Command, source: LogSource) -> Self {
        let is_browser = source == LogSource::BrowserConsole;
        let (reader, writer) = std::io::pipe().unwrap();
        match source {
            LogSource::Stdout => command.stdout(writer).stderr(Stdio::null()),
            LogSource::BothStreams => command.stdout(writer.try_clone().unwrap()).stderr(writer),
            LogSource::BrowserConsole => command.stdout(Stdio::null()).stderr(writer),
        };
        let child = command.stdin(Stdio::null()).process_group(0).spawn();
        let program = command.get_program().display();
        let child =
            child.unwrap_or_else(|e| panic!("cannot start {program}: {e}; run `cargo xtask test`"));
        let log = Arc::new((Mutex::new(Vec::new()), Condvar::new()));
        let shared = log.clone();
        std::thread::spawn(move || {
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let marked = || Some(line.split_once("\"LOG ")?.1.rsplit_once(" END\"")?.0);
                shared
                    .0
                    .lock()
                    .unwrap()
                    .extend(if is_browser { marked() } else { Some(&*line) }.map(Into::into));
                shared.1.notify_all();
            }
        });
        Self { child, log }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The value of a tool's `window` argument that selects this app.
    pub fn window(&self) -> String {
        format!("pid:{}", self.pid())
    }

    /// Returns the log lines that have not been taken yet, without removing them.
    pub fn peek(&self) -> Vec<String> {
        self.log.0.lock().unwrap().clone()
    }

    /// How many log lines have not been taken yet.
    pub fn line_count(&self) -> usize {
        self.log.0.lock().unwrap().len()
    }

    /// Waits for a line that passes `test`, and removes and returns the lines up to and including
    /// it.
    pub fn take_until(&self, what: &str, test: impl Fn(&str) -> bool) -> Vec<String> {
        let (log, line_added) = &*self.log;
        let missing = |lines: &mut Vec<String>| !lines.iter().any(|line| test(line));
        let (mut lines, _) = line_added
            .wait_timeout_while(log.lock().unwrap(), timeout_or(WAIT_TIMEOUT), missing)
            .unwrap();
        let Some(at) = lines.iter().position(|line| test(line)) else {
            let lines = { lines }.clone();
            panic!("the app never logged `{what}`, only {lines:?}");
        };
        lines.drain(..=at).collect()
    }

    /// Waits for exactly this line, and removes and returns the lines up to and including it.
    pub fn logs(&self, line: &str) -> Vec<String> {
        self.take_until(line, |logged| logged == line)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for App {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.wait();
    }
}
