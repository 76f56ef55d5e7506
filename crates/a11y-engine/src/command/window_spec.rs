//! A window by its app and its title, which is how a flow names it.
//!
//! Both must fit, so that a flow never takes a window that merely resembles its own.

use std::fmt;

use a11y_core::backend::App;
use a11y_core::text::{quote, quote_short};
use a11y_core::{Error, Result};

use crate::Call;
use crate::query::scope::{Scope, describe};
use crate::snapshot::windows::{DesktopState, Window};

/// What apps add to a title while there are changes to save.
const MARKS: [char; 3] = ['*', '•', '●'];

/// `app=contacts title="Contact"`, or `title*=` for a part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WindowDescription {
    pub app: Option<String>,
    pub pid: Option<u32>,
    pub title: Option<Title>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Title {
    Whole(String),
    Part(String),
}

pub(crate) fn unmarked(title: &str) -> String {
    title.replace(MARKS, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Title {
    fn fits(&self, title: &str) -> bool {
        let plain = |title| unmarked(title).to_lowercase();
        match self {
            Self::Whole(whole) => plain(title) == plain(whole),
            Self::Part(part) => plain(title).contains(&plain(part)),
        }
    }
}

impl WindowDescription {
    /// None if `text` is not of this form.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        ["app=", "title=", "title*="].iter().any(|start| text.starts_with(start)).then(|| {
            Self::read(text).ok_or_else(|| {
                Error::invalid(format!("cannot read the window {}", quote_short(text)))
                    .with_hint(r#"write it as in app=editor title="notes.txt - Editor""#)
            })
        })
    }

    fn read(mut rest: &str) -> Option<Self> {
        let mut described = Self::default();
        while !rest.is_empty() {
            let (key, after) = rest.split_once('=')?;
            let (value, length) = if after.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(after).into_iter();
                (strings.next()?.ok()?, strings.byte_offset())
            } else {
                let word = after.split(' ').next()?;
                (word.to_owned(), word.len())
            };
            match key {
                "app" => described.app = Some(value),
                "pid" => described.pid = Some(value.parse().ok()?),
                "title" => described.title = Some(Title::Whole(value)),
                "title*" => described.title = Some(Title::Part(value)),
                _ => return None,
            }
            rest = after[length..].trim_start();
        }
        Some(described)
    }
}

impl fmt::Display for WindowDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.title.as_ref().map(|title| match title {
            Title::Whole(whole) => format!("title={}", quote(whole)),
            Title::Part(part) => format!("title*={}", quote(part)),
        });
        let app = self.app.as_ref().map(|app| format!("app={}", quote(app)));
        let parts = [app, self.pid.map(|pid| format!("pid={pid}")), title];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

impl Call<'_> {
    /// If this run has opened the app, only what it opened counts, and not the person's own windows.
    pub(crate) fn described(
        &self,
        wanted: &WindowDescription,
        survey: &DesktopState,
    ) -> Result<Vec<(Scope, String)>> {
        let is_named = |name: &str| {
            wanted.app.as_ref().is_none_or(|app| app.to_lowercase() == name.to_lowercase())
        };
        // An app that is too busy to give its name goes by that of its windows, so either may have been saved.
        let goes_by = |app: &App| {
            is_named(&app.name)
                || survey.apps.iter().any(|now| now.id == app.id && is_named(&now.name))
                || survey.natives_of(app).any(|native| is_named(&native.app_name))
        };
        let mut opened =
            self.journal.map(|journal| journal.opened.lock().clone()).unwrap_or_default();
        opened.retain(|(scope, _)| wanted.app.is_some() && goes_by(&scope.app));
        let is_opened =
            |pid| opened.is_empty() || opened.iter().any(|(scope, _)| scope.app.pid == pid);
        let apps = self.showing(survey, |app| {
            goes_by(app) && wanted.pid.is_none_or(|pid| pid == app.pid) && is_opened(app.pid)
        });
        let Some(title) = &wanted.title else {
            let latest = opened.pop().map(|(scope, _)| (describe(&scope.app, survey), scope));
            return Ok(latest.map_or(apps, |(line, scope)| vec![(scope, line)]));
        };
        let is_foreign = |window: &Window| {
            let was_there = |id| opened.iter().all(|(_, others)| others.contains(&id));
            !opened.is_empty() && window.native.as_ref().is_some_and(|native| was_there(native.id))
        };
        let mut titled = Vec::new();
        for (Scope { app, .. }, _) in &apps {
            let windows = self.titled(app, survey, &|own| title.fits(own))?;
            titled.extend(
                windows
                    .into_iter()
                    .filter(|window| !is_foreign(window))
                    .map(|window| (app, window)),
            );
        }
        Ok(self.outermost(&titled))
    }
}
