//! Runs the `tesseract` program.

use std::ffi::OsStr;
use std::io;
use std::time::Duration;

use a11y_core::text::one_line;
use a11y_core::{Code, Deadline, Error, Result};

pub(super) const INSTALL_HINT: &str = "install the packages tesseract-ocr and tesseract-ocr-eng";
const POLL_INTERVAL: Duration = Duration::from_millis(4);

/// Runs Tesseract with `input` on its standard input, and returns its output.
pub(super) fn tesseract(arguments: &[&str], input: Vec<u8>, deadline: &Deadline) -> Result<String> {
    run("tesseract".as_ref(), arguments, input, deadline)
}

fn run(program: &OsStr, arguments: &[&str], input: Vec<u8>, deadline: &Deadline) -> Result<String> {
    deadline.check()?;
    // OpenMP's threads spin, which makes Tesseract slower on a busy machine.
    let command = duct::cmd(program, arguments).env("OMP_THREAD_LIMIT", "1");
    let piped = command.stdin_bytes(input).stdout_capture().stderr_capture();
    let child = piped.unchecked().start().map_err(spawn_error)?;
    let output = loop {
        if let Some(output) = child.try_wait().map_err(spawn_error)? {
            break output;
        }
        if let Err(error) = deadline.check() {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(error);
        }
        deadline.sleep(POLL_INTERVAL);
    };
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let messages = stderr.lines().filter(|line| !line.starts_with("Page "));
        return Err(Error::new(Code::Unsupported, format!("Tesseract failed ({})", output.status))
            .with_details(messages.take(3).map(one_line))
            .with_hint(INSTALL_HINT));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn spawn_error(error: io::Error) -> Error {
    let message = match error.kind() {
        io::ErrorKind::NotFound => "OCR needs Tesseract, which is not on PATH".to_owned(),
        _ => format!("cannot run Tesseract: {error}"),
    };
    Error::new(Code::Unsupported, message).with_hint(INSTALL_HINT)
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Instant;

    use super::*;

    fn after(milliseconds: u64) -> Deadline {
        Deadline::after(Duration::from_millis(milliseconds))
    }

    #[test]
    fn more_than_a_pipe_holds_goes_both_ways() {
        let echoed = run("cat".as_ref(), &[], vec![b'a'; 1 << 20], &after(20_000)).unwrap();
        assert_eq!(echoed.len(), 1 << 20);
    }

    #[test]
    fn a_program_that_does_not_read_is_ended_at_the_deadline() {
        let start = Instant::now();
        let error = run("sleep".as_ref(), &["60"], vec![0; 1 << 20], &after(50)).unwrap_err();
        assert_eq!(error.code(), Code::Timeout);
        assert!(start.elapsed() < Duration::from_secs(20));
    }

    #[test]
    fn a_missing_program_names_the_packages() {
        let error = run("a11y-no-such".as_ref(), &[], Vec::new(), &after(20_000)).unwrap_err();
        assert_eq!((error.code(), error.recovery()), (Code::Unsupported, INSTALL_HINT));
    }
}
