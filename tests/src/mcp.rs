use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};

use crate::{eventually, timeout_or};

/// Some of the servers that we benchmark against take this long to reply.
const REPLY_TIMEOUT: Duration = Duration::from_secs(240);

/// A minimal MCP client over stdio.
pub struct Mcp {
    child: Child,
    input: Option<ChildStdin>,
    output: Receiver<(Instant, String)>,
    last_id: u64,
    /// Notifications and replies that have arrived but have not been taken yet.
    pub unread: Vec<Value>,
    arrived: Instant,
    /// The total cost of the tool calls so far.
    pub cost: Cost,
    /// The tool of each [`Self::call`] so far, and when it ran.
    pub timeline: Vec<(String, Range<Instant>)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub calls: usize,
    /// The total length of the replies' text.
    pub bytes: usize,
    pub time: Duration,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub is_error: bool,
    pub result: Value,
    pub took: Duration,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        Self::start_as(command, json!({}))
    }

    pub fn start_as(command: &mut Command, capabilities: Value) -> Self {
        let (mut mcp, client) =
            (Self::without_handshake(command), json!({"name": "a11y-tests", "version": "0"}));
        mcp.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client}),
        );
        mcp.notify("notifications/initialized", json!({}));
        mcp
    }

    /// Starts the server without the `initialize` handshake, which revision 2026-07-28 removed.
    pub fn without_handshake(command: &mut Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, output) = channel();
        std::thread::spawn(move || lines.for_each(|line| _ = sender.send((Instant::now(), line))));
        let input = child.stdin.take();
        Self {
            child,
            input,
            output,
            last_id: 0,
            unread: Vec::new(),
            arrived: Instant::now(),
            cost: Cost::default(),
            timeline: Vec::new(),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// See [`crate::memory`].
    pub fn memory(&self, line_start: &str) -> f64 {
        crate::memory(self.pid(), line_start)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn write_raw(&mut self, text: &str) {
        self.input.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn write(&mut self, message: &Value) {
        self.write_raw(&format!("{message}\n"));
    }

    /// Sends a request in the format of revision 2026-07-28, which has no handshake.
    pub fn send_stateless(&mut self, method: &str, mut params: Value, capabilities: Value) -> u64 {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": {"name": "a11y-tests", "version": "0"},
        });
        self.send(method, params)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// Waits for a message that passes `test`, and takes it.
    pub fn message(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&test) {
                return self.unread.remove(at);
            }
            let (arrived, line) =
                self.output.recv_timeout(timeout_or(REPLY_TIMEOUT)).expect("the server is silent");
            self.arrived = arrived;
            self.unread
                .push(serde_json::from_str(&line).expect("stdout is for the protocol alone"));
        }
    }

    pub fn result_of(&mut self, id: u64) -> Value {
        let mut message =
            self.message(|message| message["id"] == id && message["method"].is_null());
        assert!(message["error"].is_null(), "a protocol error: {message}");
        message["result"].take()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result_of(id)
    }

    /// Starts a tool call without waiting. [`Self::finish`] waits for its reply.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> (u64, Instant) {
        let started = Instant::now();
        (self.send("tools/call", json!({"name": tool, "arguments": arguments})), started)
    }

    pub fn finish(&mut self, (id, started): (u64, Instant)) -> Reply {
        let result = self.result_of(id);
        let parts = result["content"].as_array().into_iter().flatten();
        let text = parts.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
        let took = self.arrived - started;
        let Cost { calls, bytes, time } = self.cost;
        self.cost = Cost { calls: calls + 1, bytes: bytes + text.len(), time: time + took };
        if std::env::var_os("A11Y_TEST_ECHO").is_some() {
            eprintln!("{text}\n({took:.0?})\n");
        }
        Reply { text, is_error: result["isError"] == true, result, took }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let pending = self.begin(tool, arguments);
        let reply = self.finish(pending);
        self.timeline.push((tool.to_owned(), pending.1..self.arrived));
        reply
    }

    pub fn tree(&mut self) -> Reply {
        self.call("tree", json!({}))
    }

    pub fn click(&mut self, target: &str) -> Reply {
        self.call("click", json!({"target": target}))
    }

    pub fn set(&mut self, target: &str, value: impl Into<Value>) -> Reply {
        self.call("set", json!({"target": target, "value": value.into()}))
    }

    pub fn menu(&mut self, path: &str) -> Reply {
        self.call("menu", json!({"path": path}))
    }

    pub fn perform(&mut self, target: &str, action: &str) -> Reply {
        self.call("perform", json!({"target": target, "action": action}))
    }

    pub fn read(&mut self, target: &str, range: &str) -> Reply {
        self.call("read", json!({"target": target, "range": range}))
    }

    /// Calls `open`, with enough time for a first start on a loaded machine.
    pub fn open(&mut self, what: &str, arguments: &[&str]) -> Reply {
        self.call("open", json!({"what": what, "args": arguments, "timeout_ms": 120_000}))
    }

    pub fn find(&mut self, selector: &str) -> Reply {
        self.call("find", json!({"selector": selector}))
    }

    /// Closes the server's input, and waits for it to exit.
    pub fn close(&mut self) -> ExitStatus {
        self.input = None;
        self.exit_status()
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the server to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            _ = self.child.wait();
        }
    }
}

impl Reply {
    /// Runs the command. `text` is its stdout followed by any error message, and `result` is the
    /// rest of its stderr.
    pub fn of_command(command: &mut Command) -> Self {
        let (started, output) = (Instant::now(), command.output().unwrap());
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let error = err
            .match_indices("error ")
            .map(|(at, _)| at)
            .find(|&at| at == 0 || err[..at].ends_with('\n'));
        let (other_stderr, error) = err.split_at(error.unwrap_or(err.len()));
        Self {
            text: out + error,
            is_error: !output.status.success(),
            result: other_stderr.into(),
            took: started.elapsed(),
        }
    }

    /// Asserts that the reply starts with `start`, and that MCP's error flag agrees with the text.
    #[track_caller]
    pub fn starts(&self, start: &str) -> &Self {
        assert!(
            self.text.starts_with(start),
            "wanted a reply that starts `{start}`, got:\n{}",
            self.text
        );
        assert_eq!(self.is_error, self.text.starts_with("error "), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn has(&self, part: &str) -> &Self {
        assert!(self.text.contains(part), "wanted `{part}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(&self, part: &str) -> &Self {
        assert!(!self.text.contains(part), "did not want `{part}` in:\n{}", self.text);
        self
    }

    /// Asserts that the reply accounts for the `strays` characters that reached a window which
    /// stole the focus. One character can do so, if the focus moves between the check and the key
    /// press, and the reply must then say so.
    #[track_caller]
    pub fn accounts_for_stray_keys(&self, strays: usize) {
        let admitted = usize::from(self.text.contains("may have received the last character"));
        assert!(strays <= admitted, "{strays} went to another window, after:\n{}", self.text);
    }

    /// The first ref after `part`.
    #[track_caller]
    pub fn ref_after(&self, part: &str) -> String {
        let rest = self.has(part).text.split_once(part).unwrap().1;
        rest.split_once(" [")
            .and_then(|(_, rest)| rest.split_once(']'))
            .expect("a ref")
            .0
            .to_owned()
    }
}
