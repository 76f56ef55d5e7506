//! The job: rewrite a letter in Mousepad and save it, where saving needs a confirmation.

use std::fs::{File, read_to_string};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Stdio;

use a11y_tests::{TestDesktop, WAIT_TIMEOUT, eventually};
use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

use super::app_server;
use super::client::Client;
use super::model::Model;

const OLD: &str = "old";
const NEW: &str = "Grüße aus Köln,\n\"schöne\" Straße!";
/// Requires confirmation for the only step that changes the file, so that the file reveals when
/// that step ran.
const GUARD: &str = "--confirm-words=save";
/// Mousepad's title starts with an asterisk while the text is unsaved.
const UNSAVED: &str = "window \"*";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Confirmation {
    Person,
    Model,
    Declined,
}

impl Confirmation {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Person => "an elicitation, approved",
            Self::Model => "`confirmation_required`, then `confirm: true`",
            Self::Declined => "an elicitation, declined unseen: `denied`, and nothing is saved",
        }
    }
}

pub(super) struct Case {
    pub(super) client: Client,
    /// The flags to pass to `a11y setup`.
    pub(super) settings: &'static [&'static str],
    pub(super) confirmation: Confirmation,
}

struct Call {
    tool: &'static str,
    arguments: Value,
    reply_has: &'static [&'static str],
    /// Whether the file may have changed once the reply is back.
    may_save: bool,
}

fn script(file: &str, confirmation: Confirmation) -> Vec<Call> {
    let call = |tool, arguments, reply_has| Call { tool, arguments, reply_has, may_save: false };
    let save = json!({"path": "File > Save"});
    let confirmed = json!({"path": "File > Save", "confirm": true});
    let saving = |arguments| Call { may_save: true, ..call("menu", arguments, &["changed: "]) };
    let still_unsaved = || call("tree", json!({}), &[UNSAVED]);
    let timeout_ms = WAIT_TIMEOUT.as_millis() as u64;
    let open = json!({"what": "mousepad", "args": [file], "timeout_ms": timeout_ms});
    let mut calls = vec![
        call("open", open, &["changed: opened"]),
        call("set", json!({"target": "textbox", "value": NEW}), &["verified: "]),
    ];
    calls.extend(match confirmation {
        Confirmation::Person => vec![saving(save)],
        Confirmation::Model => vec![
            call("menu", save, &["error confirmation_required"]),
            still_unsaved(),
            saving(confirmed),
        ],
        Confirmation::Declined => vec![
            call("menu", save, &["error denied", "--ask-client=false"]),
            call("menu", confirmed, &["error denied"]),
            still_unsaved(),
        ],
    });
    calls
}

impl Case {
    pub(super) fn run(&self, modules: &Path) -> Result<()> {
        let desk = TestDesktop::start();
        // Log to a file, because an app that the client opened could keep a pipe from closing.
        let path = desk.write("client.log", "");
        let log = File::options().append(true).open(&path)?;
        // The test helpers report failure by panicking, which has already printed the reason.
        catch_unwind(AssertUnwindSafe(|| self.run_on(&desk, modules, log)))
            .unwrap_or_else(|_| Err(anyhow!("see the panic above")))
            .map_err(|error| {
                let printed = read_to_string(&path).unwrap_or_default();
                anyhow!("{error:#}\nThe client printed:\n{printed}")
            })
    }

    fn run_on(&self, desk: &TestDesktop, modules: &Path, log: File) -> Result<()> {
        let file = desk.write("letter.txt", OLD);
        let script = script(&file, self.confirmation);
        let calls = script.iter().map(|call| json!([call.tool, call.arguments])).collect();
        let model = Model::start(desk, &calls, &file)?;
        let settings = [&[GUARD], self.settings].concat();
        let mut command = self.client.configure(desk, modules, &settings, &model.address)?;
        command.stderr(log.try_clone()?);

        if self.client == Client::CodexAppServer {
            let mut questions = Vec::new();
            app_server::run_turn(&mut command, |question| {
                questions.push((question.to_owned(), read_to_string(&file).ok()));
            })?;
            ensure!(
                matches!(&questions[..], [(question, Some(contents))] if question.contains("Save") && contents == OLD),
                "one question about Save was due, before the file changed: {questions:?}"
            );
        } else {
            let mut client = command.stdin(Stdio::null()).stdout(log).spawn()?;
            let status = eventually("the client to end", || client.try_wait().transpose())?;
            ensure!(status.success(), "the client ended with {status}");
        }
        check_replies(&script, &model)?;

        if self.confirmation == Confirmation::Declined {
            ensure!(read_to_string(&file)? == OLD, "the file was saved with no confirmation");
        } else {
            eventually("the saved file", || {
                read_to_string(&file).ok().filter(|contents| contents == NEW)
            });
        }
        Ok(())
    }
}

fn check_replies(script: &[Call], model: &Model) -> Result<()> {
    for Call { tool, arguments, reply_has, may_save } in script {
        let step = model.step()?;
        for part in *reply_has {
            ensure!(step.reply.contains(part), "{tool} {arguments} lacks {part:?}: {}", step.reply);
        }
        ensure!(*may_save || step.file == OLD, "{tool} {arguments} saved with no confirmation");
    }
    Ok(())
}
