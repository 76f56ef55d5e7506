//! The messages between the driver and its program.

use std::path::PathBuf;

use a11y_core::Result;
use a11y_engine::Reply;
use a11y_tools::Arguments;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Message {
    Call(CallRequest),
    /// The call still replies, once it has released its keys.
    Cancel {
        cancel: u64,
    },
    /// The answer to a call's `question`.
    Answer {
        id: u64,
        answer: bool,
    },
}

#[derive(Deserialize)]
pub(super) struct CallRequest {
    pub(super) id: u64,
    pub(super) call: String,
    #[serde(default)]
    pub(super) arguments: Arguments,
    /// It replaces every default timeout of the call.
    pub(super) timeout_ms: Option<u64>,
    #[serde(default)]
    pub(super) confirm: bool,
    /// The program answers a `question` if the call needs confirmation.
    #[serde(default)]
    pub(super) ask: bool,
    /// The program's working folder.
    pub(super) folder: Option<PathBuf>,
}

/// The driver's first message. Its variables let the program start processes on the same desktop.
pub(super) fn greeting() -> Value {
    let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        name.into_string().ok().zip(value.into_string().ok())
    };
    let environment: Value = std::env::vars_os().filter_map(as_text).collect();
    json!({"version": env!("CARGO_PKG_VERSION"), "environment": environment})
}

pub(super) fn reply_message(id: u64, reply: Result<Reply>) -> Value {
    match reply {
        Ok(mut reply) => {
            let encode = |image: &a11y_engine::Image| json!({"mime_type": image.mime_type, "data": STANDARD.encode(&image.bytes)});
            let images: Value = reply.images.iter().map(encode).collect();
            let mut message =
                json!({"id": id, "text": std::mem::take(&mut reply.text), "images": images});
            message["result"] = reply.into_json();
            message
        }
        Err(error) => json!({"id": id, "text": error.to_string(), "error": error}),
    }
}
