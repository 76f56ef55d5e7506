//! A blocking, pipelined D-Bus connection. zbus only encodes and decodes the messages.
//!
//! zbus's own connection costs several system calls and a task switch for each message, and needs
//! an async runtime. Reading a window takes hundreds of small calls, so this connection combines
//! many calls in each write and many replies in each read.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::time::Duration;

use a11y_core::Deadline;
use zbus::message::Type;
use zbus::zvariant::Endian;
use zbus::zvariant::serialized::{Context, Data};
use zbus::{Address, Message};

use crate::transport::socket::system::{Socket, user_id};

/// The maximum number of calls that may be awaiting a reply.
const MAX_IN_FLIGHT: usize = 256;
/// The number of calls in one write. It is small so that the app can start on them while the next
/// ones are being encoded.
const CALLS_PER_WRITE: usize = 32;
/// The largest message that D-Bus allows, in bytes.
const MAX_MESSAGE_SIZE: usize = 1 << 27;

pub(crate) struct Wire {
    pub(crate) socket: Socket,
    outbox: Vec<u8>,
    inbox: Vec<u8>,
    /// How many bytes of `inbox` have been decoded and returned.
    consumed: usize,
    last_serial: u32,
    /// The signals that arrived while waiting for replies.
    pub(crate) signals: Vec<Message>,
}

impl Wire {
    pub(crate) fn connect(address: &str, deadline: &Deadline) -> io::Result<Self> {
        let first = address.split(';').next().unwrap_or_default();
        let address: Address = first.parse().map_err(io::Error::other)?;
        let mut wire = Self {
            socket: Socket::connect(&address)?,
            outbox: Vec::new(),
            inbox: Vec::new(),
            consumed: 0,
            last_serial: 0,
            signals: Vec::new(),
        };
        wire.authenticate(deadline)?;
        Ok(wire)
    }

    fn authenticate(&mut self, deadline: &Deadline) -> io::Result<()> {
        let uid = user_id().to_string();
        let uid: String = uid.bytes().map(|digit| format!("{digit:02x}")).collect();
        write!(self.outbox, "\0AUTH EXTERNAL {uid}\r\nNEGOTIATE_UNIX_FD\r\n")?;
        while self.inbox.iter().filter(|&&byte| byte == b'\n').count() < 2 {
            if !self.pump(deadline)? || self.inbox.len() > 4096 {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        if !std::mem::take(&mut self.inbox).starts_with(b"OK") {
            return Err(ErrorKind::PermissionDenied.into());
        }
        self.outbox.extend(b"BEGIN\r\n");
        Ok(())
    }

    /// Queues a call, and returns the serial that its reply will refer to. The connection
    /// overwrites the message's serial with its own, so that a message can be built once and sent
    /// many times.
    pub(crate) fn post(&mut self, call: &Message) -> u32 {
        self.last_serial = self.last_serial.checked_add(1).unwrap_or(1);
        let start = self.outbox.len();
        self.outbox.extend_from_slice(call.data());
        call.data().context().endian().write_u32(&mut self.outbox[start + 8..], self.last_serial);
        self.last_serial
    }

    /// Sends a call immediately, with this connection's own socket and `pipe` attached.
    pub(crate) fn send_with_pipe(&mut self, call: &Message, pipe: &PipeWriter) -> io::Result<u32> {
        let serial = self.post(call);
        let sent = self.socket.write_with_pipe(&self.outbox, pipe)?;
        self.outbox.drain(..sent);
        Ok(serial)
    }

    /// Writes the queued bytes and waits for data to read. Returns false if `until` expires first.
    fn pump(&mut self, until: &Deadline) -> io::Result<bool> {
        self.inbox.drain(..std::mem::take(&mut self.consumed));
        loop {
            if !self.outbox.is_empty() {
                match self.socket.write(&self.outbox) {
                    Ok(written) => drop(self.outbox.drain(..written)),
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    Err(error) => return Err(error),
                }
            }
            self.socket.wait(&self.outbox, until.slice());
            let had = self.inbox.len();
            match self.socket.read(&mut self.inbox) {
                _ if self.inbox.len() > had => return Ok(true),
                Ok(_) => return Err(ErrorKind::UnexpectedEof.into()),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) if until.is_expired() => return Ok(false),
                Err(_) => {}
            }
        }
    }

    /// Decodes the next message, if all of its bytes have arrived.
    fn buffered(&mut self) -> io::Result<Option<Message>> {
        let bytes = &self.inbox[self.consumed..];
        let Some(head) = bytes.get(..16) else { return Ok(None) };
        let endian = if head[0] == b'B' { Endian::Big } else { Endian::Little };
        let (body, fields) = (endian.read_u32(&head[4..]), endian.read_u32(&head[12..]));
        let length = (16 + u64::from(fields)).next_multiple_of(8) + u64::from(body);
        let length = usize::try_from(length).ok().filter(|&length| length <= MAX_MESSAGE_SIZE);
        let Some(bytes) = bytes.get(..length.ok_or(ErrorKind::InvalidData)?) else {
            return Ok(None);
        };
        self.consumed += bytes.len();
        let data = Data::new(bytes.to_vec(), Context::new_dbus(endian, 0));
        #[allow(unsafe_code)]
        // SAFETY: the bytes are one whole message by its own header, which is all that zbus's own
        // reader ensures before the same call. The header and body are checked as they are decoded.
        let message = unsafe { Message::from_bytes(data) };
        message.map(Some).map_err(io::Error::other)
    }

    /// Returns the next message of any kind, or `None` if `until` expires first.
    pub(crate) fn receive(&mut self, until: &Deadline) -> io::Result<Option<Message>> {
        loop {
            if let Some(message) = self.buffered()? {
                return Ok(Some(message));
            }
            if !self.pump(until)? {
                return Ok(None);
            }
        }
    }

    /// Makes `count` calls and returns their replies in order. If no reply arrives for `timeout`,
    /// the remaining calls are abandoned, and their replies are dropped if they arrive later.
    pub(crate) fn exchange(
        &mut self,
        count: usize,
        call: &mut dyn FnMut(usize) -> Option<Message>,
        timeout: Duration,
        deadline: &Deadline,
    ) -> io::Result<Vec<Option<Message>>> {
        let mut replies = vec![None; count];
        let mut waiting = foldhash::HashMap::default();
        let mut posted = 0;
        let mut until = deadline.within(timeout);
        while (posted < count || !waiting.is_empty()) && !deadline.is_expired() {
            let room = |waiting: usize| waiting + CALLS_PER_WRITE <= MAX_IN_FLIGHT;
            if room(waiting.len()) {
                let burst = posted..count.min(posted + CALLS_PER_WRITE);
                posted = burst.end;
                waiting.extend(burst.filter_map(|index| Some((self.post(&call(index)?), index))));
            }
            let more_to_post = posted < count && room(waiting.len());
            let no_wait = more_to_post || waiting.is_empty();
            let mut next =
                self.receive(&if no_wait { until.within(Duration::ZERO) } else { until.clone() })?;
            if next.is_none() && !no_wait {
                break;
            }
            while let Some(message) = next {
                if message.message_type() == Type::Signal {
                    self.signals.push(message);
                } else if let Some(index) =
                    reply_serial(&message).and_then(|to| waiting.remove(&to))
                {
                    replies[index] = Some(message);
                    until = deadline.within(timeout);
                }
                next = self.buffered()?;
            }
        }
        self.inbox.shrink_to(1 << 16);
        Ok(replies)
    }
}

/// The serial of the call that `message` replies to.
pub(crate) fn reply_serial(message: &Message) -> Option<u32> {
    message.header().reply_serial().map(|serial| serial.get())
}
