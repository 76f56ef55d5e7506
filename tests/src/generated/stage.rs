//! Runs a fixture that shows scenes, and controls it over a socket that bypasses the accessibility
//! tree.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::scene::{Kind, Scene};
use crate::{App, Mcp, TestDesktop, Toolkit, WAIT_TIMEOUT, eventually};

pub(super) struct Stage {
    pub(super) mcp: Mcp,
    /// A second server that waits for each scene, so that `mcp` learns nothing about a change in
    /// advance.
    watcher: Mcp,
    listener: TcpListener,
    /// The app's pending request. Our response to it is the app's next command.
    request: TcpStream,
    round: usize,
    app: App,
    _desk: TestDesktop,
}

/// Waits for the app's next request, and returns its stream and body.
fn accept(listener: &TcpListener) -> (TcpStream, Value) {
    let (stream, _) = eventually("the app's answer", || listener.accept().ok());
    stream.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
    let mut reader = BufReader::new(stream);
    let headers = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let length =
        headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last();
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body).unwrap();
    (reader.into_inner(), serde_json::from_slice(&body).unwrap())
}

impl Stage {
    pub(super) fn new(toolkit: Toolkit) -> Self {
        let (desk, listener) = (TestDesktop::start(), TcpListener::bind("127.0.0.1:0").unwrap());
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port().to_string();
        let app = match toolkit {
            Toolkit::Chromium => desk.browser(&format!("generated.html#{port}")),
            _ => desk.python("generated.py", &[&format!("{toolkit:?}").to_lowercase(), &port]),
        };
        let (mcp, watcher) = (desk.mcp_on(&app, "'Ready'"), desk.mcp());
        Self { mcp, watcher, request: accept(&listener).0, listener, round: 0, app, _desk: desk }
    }

    /// Sends a command, and returns the app's model and its log since the last command.
    pub(super) fn command(&mut self, command: &Value) -> Value {
        let body = command.to_string();
        let head = "HTTP/1.1 200 OK\r\nAccess-Control-Allow-Origin: *\r\nConnection: close";
        let response = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.request.write_all(response.as_bytes()).unwrap();
        let answer;
        (self.request, answer) = accept(&self.listener);
        answer
    }

    pub(super) fn report(&mut self) -> Value {
        self.command(&json!({}))
    }

    /// Shows the scene, and waits until it is in the accessibility tree.
    pub(super) fn show(&mut self, scene: &Scene, rebuild: bool) {
        self.round += 1;
        let title = format!("#{}", self.round);
        self.command(&json!({"show": scene.to_json(&title, rebuild)}));
        let wait = |target: &str, until: &str| json!({"target": target, "until": until, "window": self.app.window(), "timeout_ms": WAIT_TIMEOUT.as_millis() as u64});
        self.watcher.call("wait", wait(&format!("'{title}'"), "present")).starts("present");
        let until = if scene.kind == Kind::Dialog { "present" } else { "gone" };
        self.watcher.call("wait", wait("dialog 'Question'", until)).starts(until);
    }
}
