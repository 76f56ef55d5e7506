//! The entry to the recording of a person.

use a11y_core::{Cancel, Result};

use crate::codegen::session::record;
use crate::command::target::TargetSpec;
use crate::command::window_spec::WindowSpec;
use crate::executor::Executor;
use crate::report::recording::CodegenEvent;

/// Reports what the person does in one app, until `stop` is set or the app ends. `choose_app` is called
/// once recording is known to be possible. The executor must not be cancelled by `stop`, as the last
/// steps are worked out after it.
pub fn record_person(
    executor: &Executor,
    choose_app: impl FnOnce() -> Result<WindowSpec>,
    stop: &Cancel,
    report: &mut dyn FnMut(CodegenEvent),
) -> Result<()> {
    let call = executor.call();
    call.require_enabled()?;
    call.require_unlocked()?;
    let tap = call.backends.input.tap()?;
    record(&executor.reader(&call), tap, &TargetSpec::of_window(Some(choose_app()?)), stop, report)
}
