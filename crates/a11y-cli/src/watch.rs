//! `a11y watch`: subscribes to events, and polls them for as long as stdout is open.

use std::io::Write;

use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::Event;
use a11y_tools::Arguments;
use serde_json::{Value, json};

use crate::tools::{Tools, print_note};

const POLL_TIMEOUT_MS: u64 = 60_000;

pub(crate) fn run(
    tools: &Tools,
    mut arguments: Arguments,
    as_json: bool,
    stop: &Cancel,
) -> Result<()> {
    let call = |arguments: Value, stop: &Cancel| {
        let reply =
            tools.call("events", arguments.as_object().cloned().unwrap_or_default(), true, stop)?;
        serde_json::from_str::<Value>(&reply)
            .map_err(|error| Error::new(Code::Internal, error.to_string()))
    };
    arguments.insert("action".into(), "start".into());
    let started = call(arguments.into(), stop)?;
    print_note(started["summary"].as_str().unwrap_or_default().to_owned());
    let id = &started["id"];
    let mut is_stdout_open = true;
    let mut print = |polled: Value| {
        if polled["dropped"] != 0 {
            print_note(format!("{} events were dropped here", polled["dropped"]));
        }
        if polled["merged"] != 0 {
            print_note(format!("about {} more changes were too brief to read", polled["merged"]));
        }
        for event in polled["events"].as_array().into_iter().flatten() {
            let line = match serde_json::from_value::<Event>(event.clone()) {
                Ok(event) if !as_json => event.to_string(),
                _ => event.to_string(),
            };
            is_stdout_open &= writeln!(std::io::stdout(), "{line}").is_ok();
        }
        is_stdout_open && (polled["alive"] == true || polled["waiting"] != 0)
    };
    loop {
        match call(json!({"action": "poll", "id": id, "timeout_ms": POLL_TIMEOUT_MS}), stop)
            .map(&mut print)
        {
            Ok(true) => {}
            Err(error) if !stop.is_cancelled() => return Err(error),
            _ => break,
        }
    }
    let last = call(json!({"action": "stop", "id": id}), &Cancel::default())?;
    let has_exited = last["alive"] == false;
    print(last);
    if has_exited {
        print_note("the app has exited".to_owned());
    }
    Ok(())
}
