//! Nothing but the transport can write to the client.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

#[test]
fn what_a_library_prints_on_stdout_goes_to_stderr() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_a11y-mcp"))
        // No desktop has this display, so the server takes on none. It is never opened.
        .env_clear()
        .env("DISPLAY", "/dev/null:0")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ping = |id: u32| {
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "ping"})).unwrap();
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["id"], id);
    };
    ping(1);
    // This opens whatever the server's descriptor 1 now is.
    let mut stdout =
        File::options().write(true).open(format!("/proc/{}/fd/1", server.id())).unwrap();
    write!(stdout, "E5RT encountered an STL exception").unwrap();
    ping(2);
    drop((requests, stdout));
    let mut printed = String::new();
    server.stderr.take().unwrap().read_to_string(&mut printed).unwrap();
    server.wait().unwrap();
    assert!(printed.contains("E5RT"), "{printed}");
}
