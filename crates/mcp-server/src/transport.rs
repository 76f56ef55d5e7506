//! A stdio transport that limits the size of messages. rmcp limits only the length of a line, and
//! never answers a request that is too long or too deeply nested.

use std::io::{self, BufRead, Read};

use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::Value;
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::sync::mpsc::{Receiver, channel};

pub(crate) const MAX_BYTES: usize = 8 << 20;
/// The number of JSON values is limited, because a parsed value takes many times the size of its
/// text.
const MAX_VALUES: usize = 100_000;
const MAX_DEPTH: usize = 64;
const BUFFER_BYTES: usize = 1 << 16;

pub(crate) struct BoundedTransport {
    inner: AsyncRwTransport<RoleServer, DuplexStream, File>,
    refused: Receiver<RequestId>,
}

/// Reads the rest of a line of any length. The flag is set once the line has ended.
struct RestOfLine<'a, R>(&'a mut R, bool);

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let Self(input, has_ended) = self;
        let ready = if *has_ended { &[] } else { input.fill_buf()? };
        let ready = &ready[..ready.len().min(bytes.len())];
        let length = ready.iter().position(|&byte| byte == b'\n').map_or(ready.len(), |at| at + 1);
        bytes[..length].copy_from_slice(&ready[..length]);
        *has_ended |= ready[..length].ends_with(b"\n");
        input.consume(length);
        Ok(length)
    }
}

pub(crate) fn describe_limits() -> String {
    format!(
        "a message has at most {MAX_BYTES} bytes and {MAX_VALUES} values, nested {MAX_DEPTH} deep"
    )
}

pub(crate) fn is_within_limits(line: &[u8]) -> bool {
    let (mut depth, mut values, mut in_string, mut escaped) = (0usize, 0, false, false);
    line.iter().all(|&byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        depth <= MAX_DEPTH && values <= MAX_VALUES
    })
}

/// Returns the next line, or the id of a request that exceeds the limits. Returns `None` at the end
/// of the input.
fn read_message(input: &mut impl BufRead) -> Option<Result<Vec<u8>, Option<RequestId>>> {
    #[derive(Deserialize)]
    struct Head {
        id: Value,
    }
    let mut line = Vec::new();
    input.take(MAX_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    let is_complete = line.len() < MAX_BYTES || line.ends_with(b"\n");
    if is_complete && is_within_limits(&line) {
        return Some(Ok(line));
    }
    // The id may come last, so the rest of the line is parsed without being stored.
    let mut rest =
        io::BufReader::with_capacity(BUFFER_BYTES, line.chain(RestOfLine(input, is_complete)));
    let head = serde_json::from_reader::<_, Head>(&mut rest).ok();
    _ = io::copy(&mut rest, &mut io::sink());
    Some(Err(head.and_then(|head| serde_json::from_value(head.id).ok())))
}

impl BoundedTransport {
    pub(crate) fn on_stdio() -> io::Result<Self> {
        let stdout = File::from_std(a11y_platform::take_stdout()?);
        let ((line_sender, mut lines), (refused_sender, refused)) = (channel(1), channel(1));
        std::thread::spawn(move || {
            let mut input = io::BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
            while let Some(message) = read_message(&mut input) {
                match message {
                    Ok(line) => _ = line_sender.blocking_send(line),
                    Err(Some(id)) => _ = refused_sender.blocking_send(id),
                    Err(None) => {}
                }
            }
        });
        let (mut writer, reader) = tokio::io::duplex(BUFFER_BYTES);
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await {
                _ = writer.write_all(&line).await;
            }
        });
        Ok(Self { inner: AsyncRwTransport::new(reader, stdout), refused })
    }
}

impl Transport<RoleServer> for BoundedTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            let id = tokio::select! {
                message = self.inner.receive() => return message,
                Some(id) = self.refused.recv() => id,
            };
            tokio::spawn(self.inner.send(TxJsonRpcMessage::<RoleServer>::error(
                ErrorData::invalid_request(describe_limits(), None),
                Some(id),
            )));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}
