//! `a11y mcp --http`, and a client that says exactly what a test tells it to.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::{App, Reply};

pub const TOKEN: &str = "a-token-that-is-long-enough";

pub struct HttpResponse {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// Sends `request`, such as `GET /health`. A header replaces an earlier one of its name, and an empty one is
/// left out.
pub fn send(address: &str, request: &str, headers: &[(&str, &str)], body: &str) -> HttpResponse {
    let length = body.len().to_string();
    let all = [&[("Host", address), ("Content-Length", &length)], headers].concat();
    let last = |(at, (name, value)): (usize, &(&str, &str))| {
        (!value.is_empty() && all[at + 1..].iter().all(|(later, _)| later != name))
            .then(|| format!("{name}: {value}\r\n"))
    };
    let lines: String = all.iter().enumerate().filter_map(last).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    // Version 1.0 has no chunks. A server that refuses may close before all has been written or read.
    _ = stream.write_all(format!("{request} HTTP/1.0\r\n{lines}\r\n{body}").as_bytes());
    let mut bytes = Vec::new();
    _ = stream.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    HttpResponse { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
}

impl HttpResponse {
    /// The last message of a stream, or else the whole body.
    pub fn message(&self) -> Value {
        let mut events = self.body.lines().filter_map(|line| line.strip_prefix("data: "));
        serde_json::from_str(events.next_back().unwrap_or(&self.body)).expect(&self.body)
    }
}

pub struct HttpServer {
    pub process: App,
    pub address: String,
}

impl HttpServer {
    pub fn start(command: &mut Command) -> Self {
        let process = App::start_with_stderr(command.env("A11Y_HTTP_TOKEN", TOKEN));
        let lines = process.take_until("its address", |line| line.contains("serving MCP"));
        let port = lines.last().unwrap().rsplit(':').next().unwrap().trim_end_matches("/mcp");
        Self { address: format!("127.0.0.1:{port}"), process }
    }

    /// A client that has not sent anything yet.
    pub fn client(&self, headers: &[(&str, &str)]) -> HttpClient {
        let bearer = format!("Bearer {TOKEN}");
        let usual = [
            ("Authorization", &*bearer),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let owned = |(name, value): &(&str, &str)| (name.to_string(), value.to_string());
        HttpClient {
            address: self.address.clone(),
            headers: usual.iter().chain(headers).map(owned).collect(),
            desktop: String::new(),
        }
    }

    pub fn session(&self) -> HttpClient {
        let mut client = self.client(&[]);
        let response = client.initialize();
        assert_eq!(response.status, 200, "{}", response.body);
        client
    }
}

#[derive(Clone)]
pub struct HttpClient {
    address: String,
    headers: Vec<(String, String)>,
    /// The name of its own desktop, if it has one.
    pub desktop: String,
}

impl HttpClient {
    pub fn send(&self, method: &str, more: &[(&str, &str)], body: &str) -> HttpResponse {
        let own = self.headers.iter().map(|(name, value)| (&**name, &**value));
        let headers: Vec<_> = own.chain(more.iter().copied()).collect();
        send(&self.address, &format!("{method} /mcp"), &headers, body)
    }

    pub fn initialize(&mut self) -> HttpResponse {
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        let response = self.send("POST", &[], &request.to_string());
        if let Some(id) = response.head.lines().find_map(|it| it.strip_prefix("mcp-session-id: ")) {
            self.headers.push(("Mcp-Session-Id".into(), id.into()));
            self.send("POST", &[], r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
            let name =
                response.body.split_once("desktop view ").and_then(|it| it.1.split_once('`'));
            self.desktop = name.unwrap_or_default().0.to_owned();
        }
        response
    }

    pub fn try_call(&self, tool: &str, arguments: Value, headers: &[(&str, &str)]) -> HttpResponse {
        let params = json!({"name": tool, "arguments": arguments});
        let id = fastrand::u32(1..);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        self.send("POST", headers, &request.to_string())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        let (started, response) = (Instant::now(), self.try_call(tool, arguments, &[]));
        let result = response.message()["result"].take();
        Reply {
            text: result["content"][0]["text"].as_str().expect(&response.body).to_owned(),
            is_error: result["isError"] == true,
            result,
            took: started.elapsed(),
        }
    }
}
