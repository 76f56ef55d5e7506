//! Opens a text editor on scratch files, and closes them again without touching the user's own.

use std::time::Duration;

use a11y_core::{Code, Error, Result};
use serde_json::json;
use tempfile::TempDir;

use super::document::Document;
use super::tools::{Finding, TIMEOUT, Tools, items_of, proved, require, scratch_error, text_of};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Editor<'a> {
    pub(super) tools: Tools<'a>,
    /// The first is opened at the start. The last is never opened.
    pub(super) documents: [Document<'a>; 4],
    /// What the names of all the scratch files end with.
    suffix: String,
    /// The editor as a tool's `window`.
    app: String,
    was_running: bool,
    pub(super) folder: TempDir,
}

impl<'a> Editor<'a> {
    pub(super) fn open(tools: &Tools<'a>, wanted: Option<&str>) -> Result<(Self, Finding)> {
        let folder = tempfile::Builder::new().prefix("a11y-").tempdir().map_err(scratch_error)?;
        let suffix = format!("-{}", folder.path().file_name().unwrap_or_default().display());
        let create = |name| Document::create(tools, folder.path(), format!("{name}{suffix}"));
        let documents = [create("first")?, create("second")?, create("third")?, create("unused")?];
        let running = tools.call("apps", json!({}))?;
        let programs =
            if wanted.is_some() { wanted.as_slice() } else { a11y_platform::STOCK_EDITORS };
        for program in programs {
            let opened = match tools.call(
                "open",
                json!({"what": program, "args": [documents[0].path], "confirm": true}),
            ) {
                Err(error) if error.code() == Code::NotFound && error.is_retryable() => continue,
                opened => opened?,
            };
            documents[0].call("wait", json!({}))?;
            let was_running =
                items_of(&running["apps"]).iter().any(|app| app["pid"] == opened["pid"]);
            let app = format!("pid:{}", opened["pid"]);
            let editor = Self { tools: tools.clone(), documents, suffix, app, was_running, folder };
            return Ok((editor, Finding::Proved(format!("{program} shows the scratch file"))));
        }
        Err(Error::new(
            Code::NotFound,
            format!("found none of {}; name an editor after --self-test", programs.join(", ")),
        ))
    }

    pub(super) fn first(&self) -> &Document<'a> {
        &self.documents[0]
    }

    /// The refs of the editor's elements that match.
    fn find(&self, tools: &Tools, selector: &str) -> Vec<String> {
        let found = tools.call_on(&self.app, "find", json!({"selector": selector}));
        let matches = found.iter().flat_map(|found| items_of(&found["matches"]));
        matches.map(|element| text_of(&element["ref"]).to_owned()).collect()
    }

    /// A title names only the file that is in front, so the tabs are searched too.
    fn tabs_of(&self, tools: &Tools, name: &str) -> Vec<String> {
        self.find(tools, &format!("tab[name*='{name}']"))
    }

    /// The tabs of side bars and other panels. They are known by being in another list than the
    /// scratch files' tabs, so those must still be open.
    fn panel_tabs(&self, tools: &Tools) -> Vec<String> {
        let has_ours = format!(":has(tab[name*='{}'])", self.suffix);
        self.find(tools, &format!("window{has_ours} tablist:not({has_ours}) tab"))
    }

    /// Some editors bring back the user's last tabs when they start, including unsaved ones.
    fn sign_of_other_work(&self, tools: &Tools, panel_tabs: &[String]) -> Option<&'static str> {
        let other_text = r"textbox[multiline][value=/\S/]:not([value*='Quick brown fox'])";
        if !self.find(tools, other_text).is_empty() {
            return Some("it shows other text, which may be yours");
        }
        let mut other_tabs = self.find(tools, &format!("tab:not([name*='{}'])", self.suffix));
        other_tabs.retain(|tab| !panel_tabs.contains(tab));
        // A single tab is in front, and was just seen to be empty.
        (other_tabs.len() > 1).then_some("it has other tabs, which may be files of yours")
    }

    fn close_document(&self, tools: &Tools, name: &str) -> Result<()> {
        if tools.is_gone(name, Duration::ZERO) {
            let Some(tab) = self.tabs_of(tools, name).pop() else { return Ok(()) };
            tools.call("click", json!({"target": tab}))?;
        }
        // A check that failed may have left it unsaved, and the editor would then ask.
        tools.call_on(name, "key", json!({"keys": "Cmd+S"}))?;
        tools.call_on(name, "key", json!({"keys": "Cmd+W"}))?;
        tools.is_gone(name, CLOSE_TIMEOUT);
        Ok(())
    }

    /// Closes the scratch files, and the editor if we started it and it shows nothing else.
    pub(super) fn close(&self) -> Result<Finding> {
        let tools = &self.tools.unstoppable();
        let panel_tabs = self.panel_tabs(tools);
        for document in self.documents.iter().rev() {
            self.close_document(tools, &document.name)?;
        }
        let is_ours = !self.was_running && !tools.is_gone(&self.app, Duration::ZERO);
        let other_work = is_ours.then(|| self.sign_of_other_work(tools, &panel_tabs)).flatten();
        if is_ours && other_work.is_none() {
            tools.call_on(&self.app, "window", json!({"action": "close"}))?;
        }
        let is_closed =
            tools.is_gone(&self.suffix, TIMEOUT) && self.tabs_of(tools, &self.suffix).is_empty();
        require(is_closed, "a scratch file is still open: close it without saving")?;
        let note = other_work.map(|sign| format!("; the editor stays open, as {sign}"));
        proved(&format!("no title or tab names a scratch file{}", note.unwrap_or_default()))
    }
}
