//! Completes what a trace shows of a command, once that has ended.

use std::time::Duration;

use a11y_core::Result;

use crate::capture::trace::TraceSlot;
use crate::command::target::TargetSpec;
use crate::executor::Executor;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::report::trace::{Photo, TraceFacts};
use crate::snapshot::cache::CallerMemory;
use crate::snapshot::read::Breadth;
use crate::snapshot::reader::Reader;

/// `target` is what the command was about. An action that has worked needs no second picture.
pub fn take_trace_facts(
    executor: &Executor,
    slot: &TraceSlot,
    target: Option<&TargetSpec>,
    result: Result<(), ()>,
) -> TraceFacts {
    let wants_picture =
        (result.is_err() || slot.0.lock().before.is_none()) && !executor.is_cancelled();
    let after = target.filter(|_| wants_picture).map(|target| photograph(executor, slot, target));
    TraceFacts {
        after,
        output: executor.launches().take_new_output(),
        ..std::mem::take(&mut *slot.0.lock())
    }
}

fn photograph(executor: &Executor, slot: &TraceSlot, spec: &TargetSpec) -> Photo {
    // A memory of its own keeps this read from changing what the caller's next command means.
    let reader = executor.reader(&executor.call());
    let memory = CallerMemory {
        last_used: reader.memory.last_used.lock().clone().into(),
        ..CallerMemory::default()
    };
    let reader = &Reader { memory: &memory, ..reader };
    let read = |spec| {
        Search { breadth: Breadth::App, ..Search::new(spec, Duration::ZERO) }
            .read(reader, &mut None)
    };
    // The window may be the very thing that is missing.
    let last_app = TargetSpec::default();
    let mut snapshot = read(spec)
        .or_else(|error| read(&last_app).map_err(|_| error))
        .map_err(|error| error.message().to_owned())?;
    let target =
        spec.element.as_ref().and_then(|target| locate(reader, &mut snapshot, target).ok());
    slot.photograph(reader, &mut snapshot, target)
}
