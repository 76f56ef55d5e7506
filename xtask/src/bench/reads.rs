//! Times `tree` and `find` for one server on one window.

use std::time::{Duration, Instant};

use a11y_tests::{App, Desk, Mcp, Reply};
use anyhow::Result;

use super::contender::{Contender, Kind, Question};
use super::median;
use super::windows::Window;

/// Warm calls: at least the first number, and up to the second while there is time.
const WARM_CALLS: (usize, usize) = (3, 21);
const WARM_TIME: Duration = Duration::from_secs(4);
/// How a D-Bus method call starts, as strace prints it: little-endian, a call, any flags, version 1.
const CALL_HEADERS: [&str; 3] = [r"\x6c\x01\x00\x01", r"\x6c\x01\x02\x01", r"\x6c\x01\x04\x01"];

pub(super) struct Timing {
    pub(super) first: Duration,
    pub(super) warm: Duration,
    /// Of the reply's text.
    pub(super) bytes: usize,
    /// Whether the reply held all that was asked for.
    pub(super) complete: bool,
}

pub(super) struct Measured {
    pub(super) kind: Kind,
    pub(super) tree: Timing,
    pub(super) find: Timing,
    /// The warm time for a complete tree, with limits raised if need be. None if it cannot give one.
    pub(super) whole: Option<Duration>,
    /// D-Bus calls for a first and for a warm tree.
    pub(super) calls: [usize; 2],
}

struct Bench<'a> {
    desk: &'a Desk,
    window: &'a Window,
    contender: &'a Contender,
}

pub(super) fn measure(
    desk: &Desk,
    window: &Window,
    contender: &Contender,
    starts: usize,
) -> Result<Measured> {
    let bench = Bench { desk, window, contender };
    let find = bench.time(Question::Find(window.button), starts)?.0;
    let (tree, app, mut mcp) = bench.time(Question::Tree, starts)?;
    let whole = if tree.complete {
        Some(tree.warm)
    } else {
        let (warm, reply) = bench.warm(&mut mcp, &app, Question::WholeTree)?;
        bench.is_complete(&reply, Question::WholeTree).then_some(warm)
    };
    drop((mcp, app));
    Ok(Measured { kind: contender.kind, tree, find, whole, calls: bench.count_calls()? })
}

impl Bench<'_> {
    fn ask(&self, mcp: &mut Mcp, app: &App, question: Question) -> Result<Reply> {
        let (tool, arguments) = self.contender.call(mcp, app.pid(), question)?;
        Ok(mcp.call(tool, arguments))
    }

    fn is_complete(&self, reply: &Reply, question: Question) -> bool {
        let whole = reply.result.to_string().replace('\\', "");
        let admits_cut = ["\"truncated\":true", "_limit\":true", "\"by_depth\":true"]
            .iter()
            .any(|flag| whole.contains(flag));
        !reply.is_error
            && match question {
                // A reply may quote the question, so this asks for the role as well.
                Question::Find(name) => {
                    let none =
                        ["\"match_count\":0", "0 matches"].iter().any(|flag| whole.contains(flag));
                    reply.text.contains(name) && reply.text.contains("button") && !none
                }
                _ => reply.text.contains(self.window.last) && !admits_cut,
            }
    }

    fn warm(&self, mcp: &mut Mcp, app: &App, question: Question) -> Result<(Duration, Reply)> {
        let (started, mut times) = (Instant::now(), Vec::new());
        loop {
            let reply = self.ask(mcp, app, question)?;
            times.push(reply.took);
            if times.len() >= WARM_CALLS.1
                || (times.len() >= WARM_CALLS.0 && started.elapsed() > WARM_TIME)
            {
                return Ok((median(times), reply));
            }
        }
    }

    /// A first read is the first call of a new server on a new app, which nothing has read before.
    fn time(&self, question: Question, starts: usize) -> Result<(Timing, App, Mcp)> {
        let mut firsts = Vec::new();
        loop {
            let (mut mcp, app) =
                (self.contender.start(self.desk, None), self.window.open(self.desk));
            firsts.push(self.ask(&mut mcp, &app, question)?.took);
            if firsts.len() >= starts || firsts[0] > WARM_TIME {
                let (warm, reply) = self.warm(&mut mcp, &app, question)?;
                let (bytes, complete) = (reply.text.len(), self.is_complete(&reply, question));
                return Ok((Timing { first: median(firsts), warm, bytes, complete }, app, mcp));
            }
        }
    }

    /// Under strace, which also sees the calls that go to an app's own socket.
    fn count_calls(&self) -> Result<[usize; 2]> {
        let trace = self.desk.0.home().join("trace");
        let (mut mcp, app) =
            (self.contender.start(self.desk, Some(&trace)), self.window.open(self.desk));
        let (tool, arguments) = self.contender.call(&mut mcp, app.pid(), Question::Tree)?;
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
