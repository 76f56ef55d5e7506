//! `a11y driver`, which serves one program, such as the Python package, on its standard streams.
//!
//! Each message is a line of JSON. The protocol is private to this project's own packages.

mod describe;
mod messages;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::{Answer, Caller, CallerKind, Engine, Executor, Reply, Settings};
use a11y_tools::Session;
use serde_json::{Value, json};

pub(crate) use describe::describe;
use messages::{CallRequest, Message, greeting, reply_message};

const MAX_MESSAGE_BYTES: u64 = 32 << 20;
const MAX_CONCURRENT_CALLS: usize = 100;
/// How soon a signal or a cancellation is noticed while nothing else happens.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct RunningCall {
    cancel: Cancel,
    answers: Sender<bool>,
}

struct Driver {
    engine: Engine,
    session: Session,
    output: Mutex<File>,
    running: Mutex<HashMap<u64, RunningCall>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Serves until the input ends or `stop` is set. Calls that are under way are then cancelled, and
/// release their keys before this returns.
pub(crate) fn serve(settings: Settings, stop: &Cancel) -> Result<()> {
    let output = a11y_platform::take_stdout()
        .map_err(|error| Error::new(Code::Internal, format!("cannot use stdout: {error}")))?;
    let driver = Driver {
        engine: Engine::new(a11y_platform::backends()),
        session: Session::new(Caller::new(CallerKind::Library, settings)),
        output: Mutex::new(output),
        running: Mutex::default(),
    };
    driver.send(&greeting());
    let (sender, messages) = mpsc::channel();
    // A read of the input cannot be interrupted, so nothing waits for this thread.
    std::thread::spawn(move || read_messages(&sender));
    let served = std::thread::scope(|scope| {
        let served = loop {
            match messages.recv_timeout(POLL_INTERVAL) {
                _ if stop.is_cancelled() => break Ok(()),
                Ok(Ok(message)) => driver.handle(scope, message),
                Ok(Err(error)) => break Err(error),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break Ok(()),
            }
        };
        lock(&driver.running).values().for_each(|call| call.cancel.cancel());
        served
    });
    _ = driver.engine.stop_video();
    served
}

fn read_messages(sender: &Sender<Result<Message>>) {
    let mut input = std::io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if !input
            .by_ref()
            .take(MAX_MESSAGE_BYTES)
            .read_until(b'\n', &mut line)
            .is_ok_and(|read| read > 0)
        {
            return;
        }
        let message = serde_json::from_slice(&line).map_err(|_| {
            Error::invalid(format!(
                "a message must be a request of at most {MAX_MESSAGE_BYTES} bytes"
            ))
        });
        if sender.send(message).is_err() {
            return;
        }
    }
}

impl Driver {
    fn send(&self, message: &Value) {
        // A program that has gone has closed the input too, which ends the driver.
        _ = lock(&self.output).write_all(format!("{message}\n").as_bytes());
    }

    fn handle<'s>(&'s self, scope: &'s std::thread::Scope<'s, '_>, message: Message) {
        let mut running = lock(&self.running);
        match message {
            Message::Cancel { cancel: id } => {
                running.get(&id).iter().for_each(|call| call.cancel.cancel())
            }
            Message::Answer { id, answer } => {
                running.get(&id).iter().for_each(|call| _ = call.answers.send(answer))
            }
            Message::Call(request) if running.len() >= MAX_CONCURRENT_CALLS => {
                let message = format!("{MAX_CONCURRENT_CALLS} calls are under way already");
                self.send(&reply_message(
                    request.id,
                    Err(Error::new(Code::Leased, message).for_programs()),
                ));
            }
            Message::Call(request) => {
                let (id, cancel, (answers, answered)) =
                    (request.id, Cancel::default(), mpsc::channel());
                running.insert(id, RunningCall { cancel: cancel.clone(), answers });
                scope.spawn(move || {
                    let reply = self.call(request, &cancel, &answered);
                    lock(&self.running).remove(&id);
                    self.send(&reply_message(id, reply));
                });
            }
        }
    }

    fn call(
        &self,
        request: CallRequest,
        cancel: &Cancel,
        answered: &mpsc::Receiver<bool>,
    ) -> Result<Reply> {
        let CallRequest { id, call, arguments, timeout_ms, confirm, ask, folder } = request;
        // The program's working folder is one for all its threads, so the driver's can simply follow it.
        if let Some(folder) = folder {
            std::env::set_current_dir(folder).map_err(|error| {
                Error::invalid(format!("cannot use the working folder: {error}"))
            })?;
        }
        let ask_program = |question: &str| {
            if !ask {
                return Answer::Unasked;
            }
            self.send(&json!({"id": id, "question": question}));
            loop {
                match answered.recv_timeout(POLL_INTERVAL) {
                    Ok(true) => return Answer::Yes,
                    Ok(false) => return Answer::No,
                    Err(_) if cancel.is_cancelled() => return Answer::Unasked,
                    Err(_) => {}
                }
            }
        };
        let executor = Executor::new(&self.engine, &self.session.caller, cancel.clone())
            .asking(&ask_program)
            .with_timeout(timeout_ms.map(Duration::from_millis));
        let executor = if confirm { executor.confirmed() } else { executor };
        self.session.call_from_program(&executor, &call, arguments)
    }
}
