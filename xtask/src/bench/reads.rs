//! Times `tree` and `find` for one server on one window.

use std::time::{Duration, Instant};

use a11y_tests::{App, Mcp, Reply, TestDesktop};
use anyhow::Result;

use super::contender::{Contender, Kind, Query};
use super::median;
use super::windows::Window;

/// The minimum and maximum number of warm calls. Calls beyond the minimum are made only while there
/// is time.
const WARM_CALLS: (usize, usize) = (3, 21);
const WARM_TIME: Duration = Duration::from_secs(4);
/// The header of a D-Bus method call as strace prints it: little-endian, type call, any flags,
/// version 1.
const CALL_HEADERS: [&str; 3] = [r"\x6c\x01\x00\x01", r"\x6c\x01\x02\x01", r"\x6c\x01\x04\x01"];

pub(super) struct Timing {
    pub(super) first: Duration,
    pub(super) warm: Duration,
    /// The length of the reply's text.
    pub(super) bytes: usize,
    /// Whether the reply contained everything that was asked for.
    pub(super) complete: bool,
}

pub(super) struct Measured {
    pub(super) kind: Kind,
    pub(super) tree: Timing,
    pub(super) find: Timing,
    /// The warm time for a complete tree, with limits raised if necessary. `None` if the server
    /// cannot return one.
    pub(super) whole: Option<Duration>,
    /// D-Bus calls for a first and for a warm tree.
    pub(super) calls: [usize; 2],
}

struct Bench<'a> {
    desk: &'a TestDesktop,
    window: &'a Window,
    contender: &'a Contender,
}

pub(super) fn measure(
    desk: &TestDesktop,
    window: &Window,
    contender: &Contender,
    starts: usize,
) -> Result<Measured> {
    let bench = Bench { desk, window, contender };
    let find = bench.time(Query::Find(window.button), starts)?.0;
    let (tree, app, mut mcp) = bench.time(Query::Tree, starts)?;
    let whole = if tree.complete {
        Some(tree.warm)
    } else {
        let (warm, reply) = bench.warm(&mut mcp, &app, Query::WholeTree)?;
        bench.is_complete(&reply, Query::WholeTree).then_some(warm)
    };
    drop((mcp, app));
    Ok(Measured { kind: contender.kind, tree, find, whole, calls: bench.count_calls()? })
}

impl Bench<'_> {
    fn ask(&self, mcp: &mut Mcp, app: &App, query: Query) -> Result<Reply> {
        let (tool, arguments) = self.contender.call(mcp, app.pid(), query)?;
        Ok(mcp.call(tool, arguments))
    }

    fn is_complete(&self, reply: &Reply, query: Query) -> bool {
        let whole = reply.result.to_string().replace('\\', "");
        let reports_truncation = ["\"truncated\":true", "_limit\":true", "\"by_depth\":true"]
            .iter()
            .any(|flag| whole.contains(flag));
        !reply.is_error
            && match query {
                // A reply may echo the query, so require the role as well as the name.
                Query::Find(name) => {
                    let none =
                        ["\"match_count\":0", "0 matches"].iter().any(|flag| whole.contains(flag));
                    reply.text.contains(name) && reply.text.contains("button") && !none
                }
                _ => reply.text.contains(self.window.last) && !reports_truncation,
            }
    }

    fn warm(&self, mcp: &mut Mcp, app: &App, query: Query) -> Result<(Duration, Reply)> {
        let (started, mut times) = (Instant::now(), Vec::new());
        loop {
            let reply = self.ask(mcp, app, query)?;
            times.push(reply.took);
            if times.len() >= WARM_CALLS.1
                || (times.len() >= WARM_CALLS.0 && started.elapsed() > WARM_TIME)
            {
                return Ok((median(times), reply));
            }
        }
    }

    /// Times first and warm reads. A first read is a new server's first call on a new app, which
    /// nothing has read before.
    fn time(&self, query: Query, starts: usize) -> Result<(Timing, App, Mcp)> {
        let mut firsts = Vec::new();
        loop {
            let (mut mcp, app) =
                (self.contender.start(self.desk, None), self.window.open(self.desk));
            firsts.push(self.ask(&mut mcp, &app, query)?.took);
            if firsts.len() >= starts || firsts[0] > WARM_TIME {
                let (warm, reply) = self.warm(&mut mcp, &app, query)?;
                let (bytes, complete) = (reply.text.len(), self.is_complete(&reply, query));
                return Ok((Timing { first: median(firsts), warm, bytes, complete }, app, mcp));
            }
        }
    }

    /// Counts D-Bus calls with strace, which also sees the calls that go to an app's own socket.
    fn count_calls(&self) -> Result<[usize; 2]> {
        let trace = self.desk.0.home().join("trace");
        let (mut mcp, app) =
            (self.contender.start(self.desk, Some(&trace)), self.window.open(self.desk));
        let (tool, arguments) = self.contender.call(&mut mcp, app.pid(), Query::Tree)?;
        let so_far = || -> Result<usize> {
            let text = std::fs::read_to_string(&trace)?;
            Ok(CALL_HEADERS.iter().map(|header| text.matches(header).count()).sum())
        };
        let mut count = || -> Result<usize> {
            let before = so_far()?;
            mcp.call(tool, arguments.clone());
            Ok(so_far()? - before)
        };
        Ok([count()?, count()?])
    }
}
