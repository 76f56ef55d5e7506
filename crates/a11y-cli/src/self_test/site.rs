//! Serves the scratch page on loopback, and receives what the page reports.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::tools::new_code;

const MAX_REQUEST_BYTES: u64 = 1 << 16;
/// Browsers open spare connections, and send nothing on them.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Site {
    address: SocketAddr,
    /// Only a request for this path, or for one under it, is answered.
    path: String,
    /// The page reports by asking for a path under its own.
    pub(super) reports: Receiver<String>,
}

fn answer(stream: &TcpStream, path: &str, page: &str, reports: &Sender<String>) -> io::Result<()> {
    stream.set_read_timeout(Some(REQUEST_TIMEOUT))?;
    let lines = BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let asked = head.first().and_then(|line| line.split(' ').nth(1)?.strip_prefix(path));
    let (status, body) = match asked {
        Some("") => ("200 OK", page),
        Some(report) => {
            _ = reports.send(report.to_owned());
            ("200 OK", "")
        }
        None => ("404 Not Found", ""),
    };
    let kind = "Content-Type: text/html; charset=utf-8\r\nConnection: close";
    let reply =
        format!("HTTP/1.1 {status}\r\n{kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    { stream }.write_all(reply.as_bytes())
}

impl Site {
    /// The site lasts as long as the process, which ends soon after the check.
    pub(super) fn start(page: String) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (address, path) = (listener.local_addr()?, format!("/{}{}/", new_code(), new_code()));
        let (sender, reports) = channel();
        let shared = Arc::new((path.clone(), page, sender));
        std::thread::Builder::new().spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let shared = shared.clone();
                _ = std::thread::Builder::new()
                    .spawn(move || answer(&stream, &shared.0, &shared.1, &shared.2));
            }
        })?;
        Ok(Self { address, path, reports })
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}{}", self.address, self.path)
    }
}
