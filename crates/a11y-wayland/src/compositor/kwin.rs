//! KWin, through a script that is loaded for each request and calls us back.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use a11y_core::{Deadline, Result};
use futures_util::StreamExt;
use serde_json::{Value, json};
use zbus::{Connection, MessageStream};

use super::scripted::Script;
use crate::bus::{self, Object, bus_error};
use crate::connection::RESPONSE_TIMEOUT;

pub(crate) const SCRIPTING: Object =
    Object::new("org.kde.KWin", "/Scripting", "org.kde.kwin.Scripting");
const SCRIPT: &str = include_str!("../../scripts/kwin.js");

pub(super) struct Kwin {
    pub(super) bus: Connection,
    pub(super) runtime_folder: PathBuf,
}

/// Loads and starts the script at `path`, and waits for it to call back with its response.
async fn run_script(bus: &Connection, path: &str, name: &str) -> Result<String> {
    let mut messages = MessageStream::from(bus);
    let listening = async {
        while let Some(Ok(message)) = messages.next().await {
            if let Ok((token, reply)) = message.body().deserialize::<(&str, String)>()
                && token == name
            {
                _ = bus.reply(&message.header(), &()).await;
                return Ok(reply);
            }
        }
        Err(bus_error("the bus has closed"))
    };
    // The id that `loadScript` returns may also belong to another script, so start all loaded
    // scripts instead of one by its id.
    let starting = async {
        SCRIPTING.call::<i32>(bus, "loadScript", (path, name)).await?;
        SCRIPTING.call::<()>(bus, "start", ()).await
    };
    Ok(futures_util::future::try_join(listening, starting).await?.0)
}

impl Script for Kwin {
    const MECHANISM: &str = "KWin scripting";

    fn run(&self, request: Value, deadline: &Deadline) -> Result<String> {
        static RUN_COUNT: AtomicU64 = AtomicU64::new(0);
        let bus = self.bus.clone();
        let name =
            format!("a11y-{}-{}", std::process::id(), RUN_COUNT.fetch_add(1, Ordering::Relaxed));
        let file = tempfile::Builder::new()
            .prefix("a11y-")
            .suffix(".js")
            .tempfile_in(&self.runtime_folder)
            .map_err(bus_error)?;
        let call = json!([bus.unique_name().map(ToString::to_string), name, request]);
        std::fs::write(&file, format!("{SCRIPT}\nserve.apply(null, {call});\n"))
            .map_err(bus_error)?;
        bus::run(deadline, async move {
            let reply = tokio::time::timeout(
                RESPONSE_TIMEOUT / 2,
                run_script(&bus, &file.path().to_string_lossy(), &name),
            )
            .await;
            SCRIPTING.call::<bool>(&bus, "unloadScript", &name).await?;
            reply.map_err(bus_error)?
        })
    }
}
