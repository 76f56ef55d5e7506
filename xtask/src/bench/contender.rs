//! How to start each server, and how to ask it for a tree, a button or a picture.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use a11y_tests::{Mcp, Reply, TestDesktop};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    A11y,
    Cua,
    BadAss,
    Xa11y,
}

#[derive(Clone, Copy)]
pub(super) enum Query<'a> {
    Tree,
    /// The tree with every limit raised as far as possible.
    WholeTree,
    Find(&'a str),
    /// A full-size PNG of the window at these bounds.
    Screenshot([i64; 4]),
}

pub(super) struct Contender {
    pub(super) kind: Kind,
    pub(super) program: PathBuf,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::A11y => "a11y",
            Self::Cua => "cua-driver",
            Self::BadAss => "bad-ass-mcp",
            Self::Xa11y => "xa11y",
        }
    }
}

impl Contender {
    pub(super) fn peers(shell: &Shell, venv: &Path) -> Result<[Self; 3]> {
        let script = "import sysconfig; print(sysconfig.get_path('platlib'))";
        let packages = PathBuf::from(cmd!(shell, "{venv}/bin/python -c {script}").read()?);
        Ok([
            Self { kind: Kind::Cua, program: packages.join("cua_driver/bin/cua-driver") },
            Self { kind: Kind::BadAss, program: venv.join("bin/bad-ass-mcp") },
            Self { kind: Kind::Xa11y, program: venv.join("bin/xa11y") },
        ])
    }

    /// Starts the server. If `trace` is given, everything that it writes to sockets is logged to
    /// that file.
    pub(super) fn start(&self, desk: &TestDesktop, trace: Option<&Path>) -> Mcp {
        let mut command = desk.command(trace.map_or(&*self.program, |_| Path::new("strace")));
        if let Some(trace) = trace {
            command.args(
                "-f --seccomp-bpf -xx -s 1000000 -e trace=write,writev,sendmsg,sendto -o"
                    .split(' '),
            );
            command.arg(trace).arg(&self.program);
        }
        match self.kind {
            Kind::Cua => _ = command.args(["mcp", "--direct", "--no-overlay"]),
            Kind::Xa11y => _ = command.arg("mcp"),
            Kind::A11y | Kind::BadAss => {}
        }
        command.env("CUA_DRIVER_RS_TELEMETRY_ENABLED", "false");
        command.env("CUA_DRIVER_RS_UPDATE_CHECK", "false").env("DO_NOT_TRACK", "1");
        Mcp::start(command.stderr(Stdio::null()))
    }

    /// Makes a query about the app `pid`.
    pub(super) fn ask(&self, mcp: &mut Mcp, pid: u32, query: Query) -> Result<Reply> {
        let (tool, arguments) = self.call(mcp, pid, query)?;
        Ok(mcp.call(tool, arguments))
    }

    /// Returns the tool and arguments for a query about the app `pid`.
    pub(super) fn call(
        &self,
        mcp: &mut Mcp,
        pid: u32,
        query: Query,
    ) -> Result<(&'static str, Value)> {
        let (tool, mut arguments) = match (self.kind, query) {
            (Kind::A11y, Query::Tree) => ("tree", json!({})),
            (Kind::A11y, Query::WholeTree) => ("tree", json!({"budget": 5_000_000})),
            (Kind::A11y, Query::Find(name)) => {
                ("find", json!({"selector": format!("button {name:?}")}))
            }
            (Kind::Cua, Query::Tree) => ("get_window_state", json!({})),
            (Kind::Cua, Query::WholeTree) => (
                "get_window_state",
                json!({"max_elements": 100_000, "max_depth": 200, "timeout_ms": 120_000}),
            ),
            // With its default timeout of one second, cua-driver gives up before it reaches the
            // button.
            (Kind::Cua, Query::Find(name)) => (
                "get_window_state",
                json!({"query": name, "max_elements": 100_000, "timeout_ms": 120_000}),
            ),
            (Kind::BadAss, Query::Tree) => ("get_tree", json!({})),
            (Kind::BadAss, Query::WholeTree) => ("get_tree", json!({"max_depth": 200})),
            (Kind::BadAss, Query::Find(name)) => ("find_elements", json!({"name": name})),
            (Kind::Xa11y, Query::Tree | Query::WholeTree) => ("tree", json!({"max_depth": 64})),
            (Kind::Xa11y, Query::Find(name)) => {
                ("find", json!({"selector": format!("button[name={name:?}]")}))
            }
            (Kind::A11y, Query::Screenshot(_)) => {
                ("screenshot", json!({"max_width": 1568, "format": "png"}))
            }
            (Kind::Cua, Query::Screenshot(_)) => (
                "get_window_state",
                json!({"include_accessibility_tree": false, "max_image_dimension": 0}),
            ),
            (Kind::BadAss, Query::Screenshot(_)) => ("screenshot", json!({})),
            // xa11y captures only a region of the screen, not a window.
            (Kind::Xa11y, Query::Screenshot([x, y, width, height])) => {
                return Ok((
                    "screenshot",
                    json!({"x": x, "y": y, "width": width, "height": height}),
                ));
            }
        };
        match self.kind {
            Kind::A11y => arguments["window"] = json!(format!("pid:{pid}")),
            Kind::BadAss => arguments["window_id"] = json!(pid.to_string()),
            Kind::Xa11y => arguments["pid"] = json!(pid),
            Kind::Cua => {
                let listed = mcp.call("list_windows", json!({})).result;
                let mut windows =
                    listed["structuredContent"]["windows"].as_array().into_iter().flatten();
                let window = windows
                    .find(|window| window["pid"] == pid)
                    .context("cua-driver lists no window")?;
                arguments["pid"] = json!(pid);
                arguments["window_id"] = window["window_id"].clone();
                arguments["include_screenshot"] = json!(matches!(query, Query::Screenshot(_)));
            }
        }
        Ok((tool, arguments))
    }
}
