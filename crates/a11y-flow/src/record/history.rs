//! A caller's actions so far, as the steps that would repeat them.

use std::collections::VecDeque;

use a11y_core::Error;
use a11y_engine::{ActionKind, Command, Folders, Recording, Secrecy, ToolId};

use crate::format::file::{MAX_FLOW_BYTES, MAX_STEPS};
use crate::key;
use crate::record::secrets::{
    PASSWORD, SecretArgument, SecretHashes, command_line_secrets, pasted_secret, typed_secret,
};
use crate::record::stable::{
    abbreviate_home, add_expectation, allow_exit, new_step, stabilize_action, stabilize_wait,
};
use crate::request::{Arguments, CallOptions};

#[derive(Default)]
pub struct History {
    pub(crate) entries: VecDeque<HistoryEntry>,
    bytes: usize,
    /// Whether early entries were dropped to stay within the limits.
    pub(crate) is_truncated: bool,
    pub(crate) secrets: SecretHashes,
}

#[derive(Default)]
pub(crate) struct HistoryEntry {
    /// It is empty for an action that failed.
    pub(crate) step: Arguments,
    pub(crate) role: EntryRole,
    /// A comment that stands in place of a step.
    pub(crate) remark: Option<String>,
    /// The argument from which a secret was removed, and the secret's number.
    pub(crate) secret: Option<(&'static str, usize)>,
    /// The app's text that the step's expectation was made of.
    pub(crate) effect_source: String,
    /// The process that it acted on.
    pub(crate) pid: Option<u32>,
    bytes: usize,
}

/// What later steps, and the saving of the flow, need to know of an entry.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum EntryRole {
    OpensApp,
    WritesClipboard,
    #[default]
    Other,
}

impl HistoryEntry {
    /// Leaves only the line break that may have followed the secret, as that presses Enter.
    fn remove_secret(
        &mut self,
        SecretArgument { name, stem }: SecretArgument,
        secrets: &mut SecretHashes,
    ) {
        let given = self.step[name].take();
        let given = given.as_str().unwrap_or_default();
        let secret = given.trim_end_matches(['\r', '\n']);
        self.step[name] = given[secret.len()..].into();
        self.secret = Some((name, secrets.add(secret, stem)));
    }
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn add_failure(
        &mut self,
        tool: ToolId,
        command: &Command,
        secrecy: Secrecy,
        error: &Error,
    ) {
        // A password is still one if it was refused, and it may turn up in another step.
        if let Command::Action(action) = command
            && let Some((argument, text)) = typed_secret(&action.kind, secrecy)
        {
            self.secrets.add(text.trim_end_matches('\n'), argument.stem);
        }
        if tool.mutates() && error.was_sent() {
            let remark = format!(
                "a {} that was sent, and failed with {}, is left out here",
                tool.name(),
                error.code()
            );
            self.add_remark(remark);
        }
    }

    /// Stands in place of something that has acted, and that a saved flow will not repeat.
    pub(crate) fn add_remark(&mut self, remark: String) {
        self.push(HistoryEntry { remark: Some(remark), ..HistoryEntry::default() });
    }

    pub(crate) fn add(
        &mut self,
        tool: ToolId,
        command: &Command,
        arguments: Arguments,
        recording: Recording,
        folders: &Folders,
    ) {
        let mut entry = HistoryEntry { step: new_step(tool, arguments), ..HistoryEntry::default() };
        match command {
            Command::Action(action) => {
                self.fill_in_action(&mut entry, &action.kind, &recording, folders)
            }
            Command::Wait(wait)
                if !stabilize_wait(&mut entry.step, wait, recording.targets.first()) =>
            {
                return;
            }
            Command::Open(open) => {
                for secret in command_line_secrets(open) {
                    self.secrets.add(secret, PASSWORD);
                }
                // A flow file has no keys for these, and a variable may hold a secret.
                entry.step.retain(|name, _| name != "env" && name != "cwd");
                if !open.variables.is_empty() || open.folder.is_some() {
                    entry.step.insert(
                        key::UNSAVED.into(),
                        "its variables and working folder cannot be saved".into(),
                    );
                }
                entry.step.values_mut().for_each(|value| abbreviate_home(value, folders));
                entry.role = EntryRole::OpensApp;
            }
            Command::WriteClipboard(_) => entry.role = EntryRole::WritesClipboard,
            _ => {}
        }
        if recording.was_confirmed {
            entry.step.insert(CallOptions::CONFIRM.into(), true.into());
        }
        self.push(HistoryEntry { effect_source: recording.effect_source, ..entry });
    }

    fn fill_in_action(
        &mut self,
        entry: &mut HistoryEntry,
        kind: &ActionKind,
        recording: &Recording,
        folders: &Folders,
    ) {
        for step in stabilize_action(&mut entry.step, kind, recording) {
            if self.entries.back().is_none_or(|last| last.step != step) {
                self.push(HistoryEntry { step, ..HistoryEntry::default() });
            }
        }
        if let (ActionKind::ChooseFile(_), Some(path)) = (kind, entry.step.get_mut("path")) {
            abbreviate_home(path, folders);
        }
        add_expectation(&mut entry.step, kind, recording);
        if recording.has_no_window_left {
            allow_exit(&mut entry.step);
        }
        if let Some(stem) = pasted_secret(kind, recording.secrecy)
            && let Some(copied) =
                self.entries.iter_mut().rfind(|earlier| earlier.role == EntryRole::WritesClipboard)
            && copied.secret.is_none()
        {
            copied.remove_secret(SecretArgument { name: "text", stem }, &mut self.secrets);
        }
        if let Some((argument, _)) = typed_secret(kind, recording.secrecy) {
            entry.remove_secret(argument, &mut self.secrets);
        }
        entry.pid = recording.targets.first().map(|target| target.pid);
    }

    fn push(&mut self, mut entry: HistoryEntry) {
        entry.bytes = entry.step.values().map(|value| value.to_string().len()).sum();
        self.bytes += entry.bytes;
        self.entries.push_back(entry);
        while self.entries.len() > MAX_STEPS || self.bytes > MAX_FLOW_BYTES / 2 {
            self.bytes -= self.entries.pop_front().map_or(0, |oldest| oldest.bytes);
            self.is_truncated = true;
        }
    }
}
