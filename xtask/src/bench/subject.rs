//! An app with content of a chosen size, alone on a desktop with a new a11y server.

use a11y_tests::{App, Mcp, Reply, TestDesktop, Toolkit, office};
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::contender::Contender;
use super::processes::{group, wait_until_idle};
use super::windows::{Opening, open_alone, page};

#[derive(Clone, Copy)]
pub(super) enum Content {
    /// The rows of the form that this fixture shows.
    Form(&'static str),
    Table(Toolkit),
    Page(Opening),
    Sheet,
    /// Its size is in pages, and that of all others in rows.
    Document,
}

pub(super) struct Subject {
    pub(super) mcp: Mcp,
    pub(super) pid: u32,
    content: Content,
    // Fields drop in order, so the desktop ends last.
    _app: Option<App>,
    _desk: TestDesktop,
}

pub(super) fn opened_pid(reply: &Reply) -> Result<u32> {
    let rest = reply.starts("changed: opened").text.split_once(" pid=").context("no pid")?.1;
    Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
}

impl Subject {
    pub(super) fn start(ours: &Contender, content: Content, size: usize) -> Result<Self> {
        let desk = TestDesktop::start();
        office::skip_first_run(&desk, &[]);
        let started = |app: App| (app.pid(), Some(app));
        let opened = |file: String| opened_pid(&ours.start(&desk, None).open(&file, &[]));
        let (pid, app) = match content {
            Content::Form(fixture) => started(open_alone(&desk, fixture, |desk| {
                desk.python(fixture, &[&size.to_string()])
            })),
            Content::Table(toolkit) => {
                started(open_alone(&desk, "the table", |desk| desk.work(toolkit, size)))
            }
            Content::Page(opening) => started(page(&desk, size, opening)),
            Content::Sheet => (opened(office::sheet(&desk, size))?, None),
            Content::Document => (opened(office::report_of(&desk, size))?, None),
        };
        wait_until_idle(|| group(pid));
        Ok(Self { mcp: ours.start(&desk, None), pid, content, _app: app, _desk: desk })
    }

    pub(super) fn call(&mut self, tool: &str, mut arguments: Value) -> Reply {
        arguments["window"] = json!(format!("pid:{}", self.pid));
        self.mcp.call(tool, arguments)
    }

    /// Calls `tree`, and checks that it shows the content.
    pub(super) fn tree(&mut self) -> Reply {
        let reply = self.call("tree", json!({}));
        reply.has(match self.content {
            Content::Form(_) => "Count 2",
            Content::Table(_) | Content::Page(_) | Content::Sheet => "| Customer 2 |",
            Content::Document => "Paragraph 3.",
        });
        reply
    }
}
