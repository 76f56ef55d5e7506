//! A program's assertions. One that cannot be decided fails, whether or not it is negated.

use a11y_core::backend::CellFacts;
use a11y_core::outline::Options;
use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Fields, Result, State, States, Traits};

use crate::command::expect::{Condition, ExpectCommand};
use crate::command::read::{Until, WaitCommand};
use crate::command::target::Target;
use crate::query::absence::require_all_found;
use crate::query::locate::{find_live_matches, find_near_misses, locate, main_window};
use crate::query::retry::Search;
use crate::reads::expect::observation::{Observation, there_is};
use crate::reads::expect::outline::{observe_pattern, observe_whole};
use crate::reads::expect::text::{observe_name, observe_text, observe_value};
use crate::reads::probing::probe_listed;
use crate::reads::wait::wait_for;
use crate::recording::recorder::Recorder;
use crate::render::label::to_lines;
use crate::runtime::leases::Leases;
use crate::snapshot::labels::line_of;
use crate::snapshot::listing::revalidate_target;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::EXPECT_TIMEOUT;

const MAX_LISTED_MATCHES: usize = 10;

/// Waits for the assertion to hold, and returns what it has found to be true.
pub(crate) fn expect(reader: &Reader, leases: &Leases, command: &ExpectCommand) -> Result<String> {
    let timeout = reader.call.timeout_or(None, EXPECT_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let ExpectCommand { target, condition, negated } = command;
    let result = if matches!(condition, Condition::Visible) {
        let until = if *negated { Until::Gone } else { Until::Present };
        let wait =
            WaitCommand { target: target.clone(), until, text: None, timeout: Some(timeout) };
        wait_for(reader, Recorder::default(), &wait).map(drop)
    } else {
        let states = match condition {
            Condition::State(state) => States::tested_by(*state),
            _ => States::empty(),
        };
        let attempt = |snapshot: &mut Snapshot| {
            let Observation { holds, seen, details } = observe(reader, leases, snapshot, command)?;
            if holds == Some(!negated) {
                return Ok(());
            }
            Err(Error::new(Code::Timeout, seen).with_details(details))
        };
        Search { states, ..Search::new(target, timeout) }.run(reader, attempt).map(drop)
    };
    let claim = describe(command);
    result.map(|()| format!("expected {claim}")).map_err(|error| {
        let is_about_app =
            matches!(error.code(), Code::Timeout | Code::NotFound | Code::Stale | Code::Blocked);
        if !is_about_app || error.interruption().is_some() {
            return error;
        }
        let error = error.for_programs();
        let heading = match condition {
            // A wait's own message has the time.
            Condition::Visible => format!("expected {claim}, but it is"),
            _ => format!("expected {claim}, but after {} ms", timeout.as_millis()),
        };
        let join = if error.code() == Code::Timeout { " " } else { ": " };
        Error::new(Code::AssertionFailed, format!("{heading}{join}{}", error.message()))
            .with_details(error.seen())
    })
}

/// It completes "expected".
fn describe(ExpectCommand { target, condition, negated }: &ExpectCommand) -> String {
    let subject = match (&target.element, &target.window) {
        (Some(element), _) => format!("`{element}`"),
        (None, Some(window)) => format!("the window `{window}`"),
        (None, None) => "the window".to_owned(),
    };
    let predicate = match condition {
        Condition::Visible => "be visible".to_owned(),
        Condition::Name(test) => format!("have a name {test}"),
        Condition::Value(test) => format!("have a value {test}"),
        Condition::Text(test) => format!("have a text {test}"),
        Condition::State(state) => format!("be {state}"),
        Condition::Count(count) => format!("have {}", pluralize(*count, "match")),
        Condition::Outline(_) => "match the outline".to_owned(),
        Condition::ExactOutline(_) => "have the outline".to_owned(),
    };
    format!("{subject} {}to {predicate}", if *negated { "not " } else { "" })
}

fn observe(
    reader: &Reader,
    leases: &Leases,
    snapshot: &mut Snapshot,
    command: &ExpectCommand,
) -> Result<Observation> {
    let spec = &command.target;
    match &command.condition {
        Condition::Count(count) => observe_count(reader, snapshot, spec.required_target()?, *count),
        Condition::Outline(pattern) => observe_pattern(reader, snapshot, spec, pattern),
        Condition::ExactOutline(expected) => observe_whole(reader, snapshot, spec, expected),
        Condition::Text(test) => observe_text(reader, snapshot, spec, test),
        Condition::Name(test) => {
            Ok(observe_name(reader, subject(reader, snapshot, command)?, test))
        }
        Condition::Value(test) => {
            // Some drop-downs and cells tell what they show only to a probe.
            let id = subject(reader, snapshot, command)?.index();
            let options = Options { depth: Some(0), ..Options::default() };
            let unprobed = probe_listed(reader, leases, snapshot, id, &options, CellFacts::SHOWN)?;
            match unprobed {
                Some(unprobed) => {
                    Ok(Observation::new(None, format!("this was not read: {unprobed}")))
                }
                None => observe_value(reader, snapshot.node(id), test),
            }
        }
        Condition::State(state) => {
            Ok(observe_state(reader, subject(reader, snapshot, command)?, *state))
        }
        Condition::Visible => {
            Ok(observe_state(reader, subject(reader, snapshot, command)?, State::Visible))
        }
    }
}

/// The one match, or else the window.
fn subject<'s>(
    reader: &Reader,
    snapshot: &'s mut Snapshot,
    command: &ExpectCommand,
) -> Result<Node<'s>> {
    let id = match (&command.target.element, snapshot.named_window()) {
        (Some(target), _) => locate(reader, snapshot, target)?,
        (None, Some(named)) => named.index(),
        (None, None) => main_window(reader, snapshot)?.index(),
    };
    snapshot.load(&reader.call, [id], Fields::VALUE)?;
    revalidate_target(reader, snapshot.node(id))?;
    Ok(snapshot.node(id))
}

fn observe_state(reader: &Reader, node: Node, state: State) -> Observation {
    let seen = there_is(reader, node);
    let holds = match state {
        State::Checked | State::Unchecked | State::Mixed => {
            let may_be_mixed = node.has(Traits::MAY_BE_MIXED) && state != State::Checked;
            if node.has(Traits::UNREAD_CHECK) || may_be_mixed {
                return Observation::new(None, format!("{seen}, and the app does not tell which"));
            }
            let is_toggle = node.is(States::CHECKABLE | States::CHECKED | States::MIXED);
            if !is_toggle && !node.has(Traits::HIDES_CHECK_BOX) {
                return Observation::new(None, format!("{seen}, which cannot be checked"));
            }
            node.states.holds(state)
        }
        State::Focused if node.is_root() => node.window().has_focus(),
        State::Focused => node.focused().is_some(),
        _ => node.states.holds(state),
    };
    Observation::new(Some(holds), seen)
}

fn observe_count(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: &Target,
    count: usize,
) -> Result<Observation> {
    let found = find_live_matches(reader, snapshot, target)?;
    require_all_found(reader, snapshot, target)?;
    let listed = &found[..found.len().min(MAX_LISTED_MATCHES)];
    snapshot.load(&reader.call, listed.iter().copied(), Fields::VALUE)?;
    let details = match target {
        Target::Selector(selector) if found.is_empty() => {
            to_lines(find_near_misses(reader, snapshot, selector))
        }
        _ => listed
            .iter()
            .map(|&id| format!("match: {}", line_of(reader, snapshot.node(id))))
            .collect(),
    };
    let seen = format!("it has {}", pluralize(found.len(), "match"));
    Ok(Observation { holds: Some(found.len() == count), seen, details })
}
