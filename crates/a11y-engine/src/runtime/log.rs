//! The `log` setting.
//!
//! A log event may hold roles, counts, times and the names of enum variants. It must never hold a name,
//! a value, a selector or typed text, as the log is made to be attached to bug reports.

use std::io;
use std::sync::Arc;

use a11y_policy::LogLevel;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

/// Takes one line of the log.
pub type LogSink = Arc<dyn Fn(String) + Send + Sync>;

pub(crate) fn stderr_sink() -> LogSink {
    Arc::new(|line| _ = io::Write::write_all(&mut io::stderr(), format!("{line}\n").as_bytes()))
}

/// The subscriber writes each event in one piece.
struct SinkWriter(LogSink);

impl io::Write for SinkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(String::from_utf8_lossy(bytes).trim_end().to_owned());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work` with this thread's log going to `sink`. The subscriber is not global, as each of a
/// daemon's callers has its own settings and its own stderr.
pub(crate) fn with_log<T>(level: LogLevel, sink: &LogSink, work: impl FnOnce() -> T) -> T {
    if level == LogLevel::Off {
        return work();
    }
    let sink = sink.clone();
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || SinkWriter(sink.clone()))
        .with_target(false);
    // Other crates may log the messages that they send, and so the text in them.
    let own_crates = Targets::new().with_target("a11y_", tracing::Level::DEBUG);
    tracing::subscriber::with_default(
        tracing_subscriber::registry().with(lines).with(own_crates),
        work,
    )
}
