//! The stages that every action goes through: resolve, deliver, settle and conclude.

use std::time::Duration;

use a11y_core::{Code, Error, Fields, Result, States};

use crate::actions::conclude::{Conclusion, in_doubt, requirement_of};
use crate::actions::plan::{ActionContext, ActionResult, Plan};
use crate::command::action::ActionOptions;
use crate::command::target::TargetSpec;
use crate::input::operation::{DeliveryLog, Devices, DryRunStop, Operation, WrittenText};
use crate::input::paste::resume_paste;
use crate::input::pixel_lookup::{context_in_frame, locate_pixel};
use crate::input::pixel_target::PixelTarget;
use crate::input::record_guard::{ListMoved, learn_earlier_moves};
use crate::input::target::LiveTarget;
use crate::policy::admission::admit_action;
use crate::policy::destructive::track_text_focus;
use crate::policy::guard::Guard;
use crate::policy::intent::{Intent, PolicyScope};
use crate::query::locate::require_as_shown;
use crate::query::retry::Search;
use crate::query::waiter::EventWaiter;
use crate::report::action::{ActionReport, DryRun, Via};
use crate::report::note::Note;
use crate::runtime::call::check_wait_limit;
use crate::runtime::user::require_user_idle;
use crate::snapshot::listing::revalidate_target;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::Breadth;
use crate::snapshot::window::Window;
use crate::timing::{TARGET_TIMEOUT, WAIT_TIMEOUT};
use crate::verify::fingerprint::fingerprint;
use crate::verify::observer::{Baseline, Observer, find_expected};
use crate::verify::postcondition::Postcondition;
use crate::verify::settle::{Delivered, settle};

/// How often an action is begun if its target's list keeps moving.
const MAX_ATTEMPTS: usize = 6;

pub(crate) fn run_plan(
    context: &ActionContext,
    spec: &TargetSpec,
    options: &ActionOptions,
    plan: &Plan,
) -> ActionResult {
    let call = &context.reader.call;
    let mut attempt = 1;
    loop {
        let (mut op, baseline) = match call.stage("resolve", || begin(context, spec, options, plan))
        {
            Ok(begun) => begun,
            Err(error) => return error.into(),
        };
        let before = context.is_in_batch.then(|| op.snapshot().clone());
        if let Some(trace) = &context.trace {
            trace.photograph_target(&op.reader, op.node());
        }
        let delivered =
            call.stage("deliver", || resume_paste(&mut op).and_then(|()| (plan.deliver)(&mut op)));
        let has_list_moved =
            delivered.as_ref().is_err_and(|error| error.cause_of_type::<ListMoved>().is_some());
        if has_list_moved
            && plan.retries_moving_list
            && op.log.via.is_none()
            && attempt < MAX_ATTEMPTS
        {
            attempt += 1;
            continue;
        }
        op.devices.real_input = None;
        let (report, aftermath) = match delivered
            .map(|postcondition| verify(context, &mut op, baseline, postcondition))
        {
            Ok(Ok(conclusion)) => {
                let aftermath = conclusion.aftermath(&op);
                (conclusion.into_report(&op).map_err(Error::after_sending), Some(aftermath))
            }
            Ok(Err(unverified)) => (Err(unverified), None),
            Err(undelivered) => (report_undelivered(&op, undelivered), None),
        };
        let recording = op.recorder.finish();
        if let Some((trace, text)) = context.trace.as_ref().zip(op.text.given) {
            trace.add_written(&text, recording.secrecy);
        }
        return ActionResult { report, recording, before, aftermath };
    }
}

/// Waits for the target to be there and usable, and takes the snapshot that the action starts from.
fn begin<'a>(
    context: &ActionContext<'a>,
    spec: &TargetSpec,
    options: &'a ActionOptions,
    plan: &Plan,
) -> Result<(Operation<'a>, Baseline)> {
    let call = &context.reader.call;
    let pixel =
        if plan.accepts_point { PixelTarget::resolve(&context.reader, spec)? } else { None };
    if let Some(pixel) = &pixel {
        pixel.require_allowed(&context.reader)?;
        pixel.require_in_place(call)?;
    }
    let spec = &pixel.as_ref().map_or_else(|| spec.clone(), |pixel| pixel.element_spec(spec));
    let timeout = call.timeout_or(options.timeout, TARGET_TIMEOUT);
    check_wait_limit(timeout.max(plan.duration))?;
    admit_action(call)?;

    // It may wait once for the target and once for the real input, and then for `expect`.
    let expect_timeout = options
        .expect
        .as_ref()
        .map_or(Duration::ZERO, |_| call.timeout_or(options.timeout, WAIT_TIMEOUT));
    let call = call
        .stoppable(2 * timeout + expect_timeout + call.settings().time_scale.apply(plan.duration));
    let context = ActionContext {
        reader: context.reader.with_call(call),
        guard: Guard { scope: plan.scope, ..context.guard },
        ..context.clone()
    };
    let reader = &context.reader;
    let search = Search { breadth: Breadth::App, ..Search::new(spec, timeout) };
    let found = search.run_locked(
        reader,
        |app| context.lock_app(app, timeout),
        |snapshot| {
            reader.call.require_unlocked()?;
            let id = match &pixel {
                Some(pixel) => locate_pixel(reader, snapshot, pixel, spec)?,
                None => (plan.choose)(reader, snapshot, spec)?,
            };
            check_target(&context, snapshot.node(id))?;
            snapshot.load_for_diff(&reader.call)?;
            snapshot.load(&reader.call, [id], Fields::VALUE)?;
            Ok(id)
        },
    );
    reader.cache.secrets.begin_action();
    let (snapshot, id, lease) = found.map_err(|error| reader.call.explain_stop(error))?;
    // Scrolling or moving the wrong record does no harm.
    let is_checked = !matches!(plan.scope, PolicyScope::Looking | PolicyScope::Placing);
    let reference = spec.origin().filter(|_| is_checked);
    require_as_shown(reader, reference, &snapshot)?;
    track_text_focus(reader, snapshot.node(id));

    let mut op = Operation {
        waiter: EventWaiter::new(&reader.call, Some(snapshot.app().id)),
        reader: context.reader,
        guard: context.guard,
        state: context.input,
        options,
        reference,
        pixel: None,
        target: LiveTarget::new(snapshot, id),
        devices: Devices { apps: vec![lease], ..Devices::default() },
        log: DeliveryLog::default(),
        text: WrittenText::default(),
        recorder: context.recorder,
    };
    context.background.with(op.snapshot().app().id, |background| {
        learn_earlier_moves(&op, background);
        background.begin_action(op.snapshot(), op.call().now());
    });
    let (snapshot, id) = op.target.parts_mut();
    op.recorder.add_target(&op.reader, snapshot, id, spec);
    let baseline = Baseline {
        was_expected: !find_expected(&op.reader.call, snapshot, options)?.is_empty(),
        popup_count: snapshot.popups.len(),
        refusal: fingerprint(&op.reader.call, snapshot, &options.refusals)?,
    };
    if let Some(pixel) = pixel {
        attach_pixel(&mut op, pixel);
    }
    Ok((op, baseline))
}

fn check_target(context: &ActionContext, target: Node) -> Result<()> {
    let reader = &context.reader;
    revalidate_target(reader, target)?;
    reader.call.audit.lock().role = Some(target.role);
    context.guard.enforce(reader, Intent::ActAt(target))?;
    let own = target.window();
    let is_related = |other: &Window| {
        own.is_part_of(&other.element.handle) || other.is_part_of(&own.element.handle)
    };
    let mut windows = target.snapshot().roots().map(Node::window);
    if windows.any(|window| window.has_focus() && is_related(window)) && !reader.settings().dry_run
    {
        require_user_idle(&reader.call, "that window")?;
    }
    Ok(())
}

fn attach_pixel(op: &mut Operation, mut pixel: PixelTarget) {
    if let Some(frame) = pixel.frame() {
        let (snapshot, id) = op.target.parts_mut();
        pixel.context = context_in_frame(&op.reader, snapshot, id, frame);
    }
    op.recorder.mark_as_point(pixel.text.as_deref(), Some(op.target.node().element()));
    // That is no reason to refuse, as pixels are for where the tree may be wrong.
    if op.element().is(States::DISABLED) {
        op.note(Note::PixelTargetDisabled);
    }
    if op.options.live && pixel.frame().is_some() {
        op.note(Note::PixelsNotCompared);
    }
    op.pixel = Some(pixel.into());
}

fn verify(
    context: &ActionContext,
    op: &mut Operation,
    baseline: Baseline,
    postcondition: Postcondition,
) -> Result<Conclusion> {
    let call = op.call().clone();
    let started = call.now() + postcondition.report_lag;
    let delivered = Delivered {
        via: op.log.via.unwrap_or(Via::Nothing),
        requirement: requirement_of(context, op, &postcondition),
        watches_pixels: op.log.pixel_watch.is_some(),
    };
    tracing::debug!(via = ?delivered.via, "delivered");
    let mut observer = Observer {
        reader: &op.reader,
        background: context.background,
        target: op.target.node(),
        postcondition: &postcondition,
        options: op.options,
        baseline,
    };
    let on_read = |snapshot: &Snapshot, read_at| {
        op.log.sent_record.iter_mut().for_each(|sent| sent.observe(snapshot, read_at))
    };
    let seen = call.stage("settle", || settle(&mut observer, &mut op.waiter, delivered, on_read));
    let seen =
        seen.map_err(|error| in_doubt(&postcondition.performed, &call.explain_stop(error)))?;
    Conclusion::gather(context, op, baseline, postcondition, seen, call.since(started))
}

/// For a delivery that ended with an error. That is also how a dry run ends.
fn report_undelivered(op: &Operation, error: Error) -> Result<ActionReport> {
    if let Some(DryRunStop(step)) = error.cause_of_type() {
        return Ok(ActionReport::dry_run(DryRun::Send(*step, op.label())));
    }
    let error = op.call().explain_stop(error);
    Err(match error.code() {
        _ if op.log.via.is_none() => error,
        Code::NotResponding => in_doubt(format_args!("began on {}", op.label()), &error),
        _ => error.after_sending(),
    })
}
