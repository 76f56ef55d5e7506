//! The checks that come before a command does anything.

use std::time::{Duration, SystemTime};

use a11y_core::backend::Timestamp;
use a11y_core::{Code, Error, Result};

use crate::command::tool::ToolId;
use crate::runtime::call::Call;
use crate::runtime::profile::{CallerKind, Profile};
use crate::timing::{MAX_RATE_DEBT, RATE_PERIOD};

/// Fails if the settings hide the tool. They do not apply to the library, whose program is trusted to
/// call only what it means to.
pub(crate) fn require_offered(profile: &Profile, tool: ToolId) -> Result<()> {
    let settings = &profile.settings;
    if tool.is_shell_only() && profile.kind == CallerKind::Client {
        let name = tool.name();
        return Err(Error::new(
            Code::Denied,
            format!("{name} is not offered: it is a shell command"),
        )
        .with_hint(format!("run `a11y {name}` in a terminal")));
    }
    if profile.kind == CallerKind::Library || tool.is_offered(settings) {
        return Ok(());
    }
    let why =
        if settings.offers(tool.name()) { "a11y is read-only" } else { "the settings hide it" };
    Err(Error::new(Code::Denied, format!("{} is not offered: {why}", tool.name())))
}

/// Every command that changes something calls this first.
pub(crate) fn admit_action(call: &Call) -> Result<()> {
    call.require_writable("act")?;
    limit_rate(call)
}

/// Slows a runaway loop. Each action costs its share of a second, and a burst's worth may be owed.
fn limit_rate(call: &Call) -> Result<()> {
    let settings = call.settings();
    let Some(cost) = RATE_PERIOD.checked_div(settings.rate) else { return Ok(()) };
    let (now, credit) = (call.wall_time(), cost.saturating_mul(settings.burst));
    let mut debt = Duration::ZERO;
    let mut spend = |paid_until: &mut SystemTime| {
        let earlier =
            paid_until.duration_since(now).ok().filter(|debt| *debt < credit + MAX_RATE_DEBT);
        debt = earlier.unwrap_or_default() + cost;
        *paid_until = now + debt;
    };
    // Each turn of a shell's loop may be a new caller or a new process, so shells share one limit.
    match call.backends.peers.as_ref().filter(|_| call.profile.is_in_shell()) {
        Some(peers) => peers.update_timestamp(Timestamp::RateLimit(settings.rate), &mut spend),
        None => spend(call.profile.paid_until.lock().get_or_insert(now)),
    }
    call.cancellable_for(debt.saturating_sub(credit)).wait();
    if call.is_cancelled() { call.deadline.check() } else { Ok(()) }
}
