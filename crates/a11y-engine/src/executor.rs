//! [`Executor::execute`] is the one entry to the engine. The tools, flows and the library all use it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::Launcher;
use a11y_core::{CallId, Cancel, Error, Result};
use parking_lot::Mutex;

use crate::actions::clipboard::{read_clipboard, write_clipboard};
use crate::actions::dispatch::run_action;
use crate::actions::launches::Launches;
use crate::actions::open::{OpenResult, open};
use crate::actions::plan::{ActionContext, ActionResult};
use crate::batch::journal::Batch;
use crate::caller::Caller;
use crate::capture::ocr::read_pixels;
use crate::capture::screenshot::{screenshot_of_result, take_screenshot};
use crate::capture::trace::TraceSlot;
use crate::command::action::{ActionCommand, OpenCommand};
use crate::command::any::Command;
use crate::command::capture::OutputFile;
use crate::command::events::EventsCommand;
use crate::command::read::WaitCommand;
use crate::command::tool::ToolId;
use crate::engine::Engine;
use crate::policy::admission::require_offered;
use crate::policy::audit::AuditedTool;
use crate::policy::consent::{Answer, Consent};
use crate::policy::guard::Guard;
use crate::policy::named_secret::declare_configured_secrets;
use crate::reads::apps::list_apps;
use crate::reads::assert::assert_outline;
use crate::reads::content::{export, read_whole_text};
use crate::reads::doctor::diagnose;
use crate::reads::dump::save_dump;
use crate::reads::element::read_element;
use crate::reads::elements::read_elements;
use crate::reads::expect::check::expect;
use crate::reads::find::find_elements;
use crate::reads::pick::{find_at, pick};
use crate::reads::table::read_table;
use crate::reads::tree::read_tree;
use crate::reads::wait::{WaitResult, wait_for};
use crate::recording::recorder::Recorder;
use crate::render::desktop::{Diagnosis, render_doctor};
use crate::render::reply::Reply;
use crate::report::action::ActionReport;
use crate::report::any::{Output, Report};
use crate::report::capture::ScreenshotReport;
use crate::report::recording::{Recording, Secrecy};
use crate::runtime::call::{AuditFacts, Call, check_wait_limit};
use crate::runtime::files::{PendingFile, write_temporary};
use crate::runtime::log::{LogSink, stderr_sink, with_log};
use crate::snapshot::cache::RequestMemory;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::snapshot::window::Scope;
use crate::verify::background::remember_snapshot;

/// Runs the commands of one request: a single command, or all the steps of a run.
#[derive(Clone)]
pub struct Executor<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    cancel: Cancel,
    request: Arc<RequestMemory>,
    /// If it is set, it replaces the engine's launcher, and what it starts is forgotten with the request.
    launcher: Option<(&'a dyn Launcher, Arc<Launches>)>,
    ask: &'a dyn Fn(&str) -> Answer,
    log: LogSink,
    batch: Option<&'a Batch>,
    recorder: Recorder,
    trace: Option<Arc<TraceSlot>>,
    call_id: CallId,
    is_confirmed: bool,
    adds_screenshot: bool,
    is_internal: bool,
    timeout: Option<Duration>,
    /// The audit record of the composite tool that is under way. Whatever has no line of its own adds to it.
    composite_audit: Option<Arc<Mutex<AuditFacts>>>,
    /// The window that this request last acted on or opened.
    last_window: Arc<Mutex<Option<Scope>>>,
}

/// What came of running a command once.
struct Attempt {
    result: Result<Output>,
    recording: Recording,
    /// The window that was acted on or opened.
    window: Option<Scope>,
}

impl From<Result<Output>> for Attempt {
    fn from(result: Result<Output>) -> Self {
        Self { result, recording: Recording::default(), window: None }
    }
}

impl<'a> Executor<'a> {
    pub fn new(engine: &'a Engine, caller: &'a Caller, cancel: Cancel) -> Self {
        declare_configured_secrets(caller.settings(), &engine.cache.secrets);
        Self {
            engine,
            caller,
            cancel,
            request: Arc::default(),
            launcher: None,
            ask: &|_| Answer::Unasked,
            log: stderr_sink(),
            batch: None,
            recorder: Recorder::default(),
            trace: None,
            call_id: CallId::random(),
            is_confirmed: false,
            adds_screenshot: false,
            is_internal: false,
            timeout: None,
            composite_audit: None,
            last_window: Arc::default(),
        }
    }

    /// `ask` puts a question to the person. No lease is held meanwhile, and nothing has been sent.
    #[must_use]
    pub fn asking(self, ask: &'a dyn Fn(&str) -> Answer) -> Self {
        Self { ask, ..self }
    }

    #[must_use]
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    #[must_use]
    pub fn launching_by(self, launcher: &'a dyn Launcher) -> Self {
        Self { launcher: Some((launcher, Arc::default())), ..self }
    }

    /// With the `log` setting on, the log goes to `log` and not to stderr.
    #[must_use]
    pub fn logging_to(self, log: LogSink) -> Self {
        Self { log, ..self }
    }

    #[must_use]
    pub fn in_batch(self, batch: &'a Batch) -> Self {
        Self { batch: Some(batch), ..self }
    }

    /// Fills in [`Report::recording`].
    #[must_use]
    pub fn recording(self) -> Self {
        Self { recorder: Recorder::on(), ..self }
    }

    /// Puts a picture of an action's target, and its changes, into `slot`.
    #[must_use]
    pub fn tracing(self, slot: Arc<TraceSlot>) -> Self {
        Self { trace: Some(slot), ..self }
    }

    /// For commands that must not go by the apps that earlier ones have opened.
    #[must_use]
    pub fn for_new_request(self) -> Self {
        Self { request: Arc::default(), ..self }
    }

    /// The caller says that the person agrees to whatever its commands come to.
    #[must_use]
    pub fn confirmed(self) -> Self {
        Self { is_confirmed: true, ..self }
    }

    /// With a `timeout`, its commands wait that long wherever they have no timeout of their own.
    #[must_use]
    pub fn with_timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    /// Fills in [`Report::screenshot`].
    #[must_use]
    pub fn with_screenshot(self) -> Self {
        Self { adds_screenshot: true, ..self }
    }

    /// For reads that a tool makes for its own purposes. They get no line of their own in the audit log,
    /// and the settings that hide tools do not apply to them.
    #[must_use]
    pub fn internal(self) -> Self {
        Self { is_internal: true, ..self }
    }

    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    pub fn caller(&self) -> &'a Caller {
        self.caller
    }

    /// The id of this request's lines in the audit log. None if there is no such log.
    pub fn call_id(&self) -> Option<CallId> {
        self.caller.settings().audit_log.as_ref().map(|_| self.call_id)
    }

    fn audited(&self, tool: ToolId) -> AuditedTool {
        AuditedTool { tool, id: self.call_id, is_step: self.composite_audit.is_some() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn now(&self) -> Instant {
        self.engine.backends.clock.now()
    }

    /// Audits, admits, confirms, runs and records one command.
    pub fn execute(&self, command: &Command) -> Report {
        self.engine.collect_garbage();
        let (tool, audited) = (command.tool(), command.tool().filter(|_| !self.is_internal));
        let call = if audited.is_some() { self.audited_call() } else { self.call() };
        let (mut recording, mut screenshot) = (Recording::default(), None);
        let mut work = || {
            command.validate()?;
            self.timeout.map_or(Ok(()), check_wait_limit)?;
            self.admit(command.required_tools())?;
            let attempt = self.run_with_consent(&call, command);
            recording =
                Recording { was_confirmed: call.audit.lock().was_confirmed, ..attempt.recording };
            if let Some(window) = attempt.window {
                *self.last_window.lock() = Some(window);
            }
            let output = attempt.result?;
            screenshot = self.screenshot_if_asked(&call);
            Ok(output)
        };
        let result = with_log(call.settings().log, &self.log, || {
            let _span = tracing::debug_span!("command", tool = tool.map_or("assert", ToolId::name))
                .entered();
            let verdict = |output: &Output| output.verdict().map(|(verdict, _)| verdict);
            call.stage("total", || match audited {
                Some(tool) => {
                    self.engine.audit_log.record(&call, self.audited(tool), verdict, work)
                }
                None => work(),
            })
        });
        Report { result, screenshot, recording }
    }

    /// Audits and admits a tool that is made of other commands. `work` gets the executor for those.
    pub fn execute_composite(
        &self,
        tool: ToolId,
        work: impl FnOnce(&Self) -> Result<Reply>,
    ) -> Result<Reply> {
        let (call, verdict) =
            (self.audited_call(), |reply: &Reply| reply.verdict.map(|(verdict, _)| verdict));
        self.engine.audit_log.record(&call, self.audited(tool), verdict, || {
            self.admit(vec![tool])?;
            let reply = work(&Self {
                adds_screenshot: false,
                composite_audit: Some(call.audit.clone()),
                ..self.clone()
            })?;
            Ok(reply.with_screenshot(self.screenshot_if_asked(&call)))
        })
    }

    fn screenshot_if_asked(&self, call: &Call) -> Option<Result<ScreenshotReport>> {
        self.adds_screenshot.then(|| {
            let window = self.last_window.lock().clone().ok_or_else(no_window_acted_on)?;
            screenshot_of_result(&self.reader(call), &window)
        })
    }

    /// What [`Command::Doctor`] gives, for when that fails because the audit log or the settings are broken.
    pub fn diagnose(&self) -> Diagnosis {
        render_doctor(diagnose(&self.call()))
    }

    pub fn require_offered(&self, tool: ToolId) -> Result<()> {
        require_offered(&self.caller.profile, tool)
    }

    fn admit(&self, tools: Vec<ToolId>) -> Result<()> {
        let mut tools = tools.into_iter().chain(self.adds_screenshot.then_some(ToolId::Screenshot));
        if self.is_internal {
            Ok(())
        } else {
            tools.try_for_each(|tool| self.require_offered(tool))
        }
    }

    /// If the command needs confirmation, the person is asked, and it is then run again from its start.
    fn run_with_consent(&self, call: &Call, command: &Command) -> Attempt {
        let mut consent = Consent::new(&self.caller.consent, self.is_confirmed);
        let tool = command.tool().map_or("", ToolId::name);
        let ask =
            |concern: &str| (self.ask)(&self.engine.mask().reply(&format!("{tool}: {concern}")));
        let mut secrecy = Secrecy::Open;
        loop {
            let mut attempt = self.run(&self.action_context(call, &consent), command);
            // Text that was aimed at a password field stays a secret, even if a later attempt finds no field.
            secrecy = secrecy.max(attempt.recording.secrecy);
            attempt.recording.secrecy = secrecy;
            let Err(error) = attempt.result else { return attempt };
            if let Err(error) = consent.ask(error, ask) {
                return Attempt { result: Err(error), ..attempt };
            }
        }
    }

    fn run(&self, context: &ActionContext, command: &Command) -> Attempt {
        let (engine, reader) = (self.engine, &context.reader);
        let result = match command {
            Command::Apps => list_apps(reader).map(Output::Apps),
            Command::Doctor => Ok(Output::Doctor(diagnose(&reader.call))),
            Command::Tree(tree) => read_tree(reader, tree).map(|(snapshot, report)| {
                self.remember_tree(reader, snapshot);
                Output::Tree(report)
            }),
            Command::Elements(elements) => read_elements(reader, elements).map(Output::Elements),
            Command::Expect(command) => {
                expect(reader, &engine.input.leases, command).map(Output::Expected)
            }
            Command::Find(find) => find_elements(reader, find).map(Output::Find),
            Command::FindAt(spec, point) => find_at(reader, spec, *point).map(Output::Picked),
            Command::Pick => pick(reader).map(Output::Picked),
            Command::Read(read) => {
                read_element(reader, &engine.input.leases, read).map(Output::Read)
            }
            Command::Table(spec) => {
                read_table(reader, &engine.input.leases, spec).map(Output::Table)
            }
            Command::Text(content) => {
                read_whole_text(reader, &engine.input.leases, content).map(Output::Text)
            }
            Command::Export(content, output) => {
                export(reader, &engine.input.leases, content, output).map(Output::Exported)
            }
            Command::Wait(wait) => return self.run_wait(reader, wait),
            Command::Assert(assert) => assert_outline(reader, assert).map(Output::Asserted),
            Command::Events(EventsCommand::Start { target, kinds, timeout }) => {
                engine.subscriptions.start(reader, target, kinds, *timeout).map(Output::Watching)
            }
            Command::Events(EventsCommand::Poll { id, timeout }) => {
                engine.subscriptions.poll(reader, *id, *timeout).map(Output::Polled)
            }
            Command::Events(EventsCommand::Stop { id }) => {
                engine.subscriptions.stop(reader, *id).map(Output::Polled)
            }
            Command::Screenshot(screenshot) => {
                take_screenshot(reader, screenshot).map(Output::Screenshot)
            }
            Command::Ocr(area) => read_pixels(reader, area).map(Output::Ocr),
            Command::Dump(dump) => save_dump(reader, dump).map(Output::Dumped),
            Command::StartVideo(video) => engine.video.start(reader, video).map(Output::Action),
            Command::StopVideo => engine.video.stop().map(Output::Action),
            Command::Action(action) => return self.run_action(context, action),
            Command::Open(open) => return self.run_open(context, open),
            Command::AppOutput(pid) => {
                self.launches().output_of(reader, *pid).map(Output::AppOutput)
            }
            Command::ReadClipboard(range) => {
                read_clipboard(reader, &engine.input.leases, range.clone()).map(Output::Clipboard)
            }
            Command::WriteClipboard(text) => {
                write_clipboard(reader, &engine.input.leases, text).map(Output::Action)
            }
        };
        result.into()
    }

    fn run_wait(&self, reader: &Reader, command: &WaitCommand) -> Attempt {
        match wait_for(reader, self.recorder.clone(), command) {
            Ok(WaitResult { report, snapshot, recording }) => {
                if let Some(snapshot) = snapshot {
                    remember_snapshot(reader, &self.engine.background, snapshot);
                }
                Attempt { result: Ok(Output::Wait(report)), recording, window: None }
            }
            Err(error) => Err(error).into(),
        }
    }

    fn run_action(&self, context: &ActionContext, command: &ActionCommand) -> Attempt {
        let ActionResult { report, recording, before, aftermath } =
            run_action(context, self.launches(), command);
        let window = aftermath.as_ref().map(|aftermath| aftermath.window.clone());
        if let Some((batch, before)) = self.batch.zip(before) {
            batch.add_action(before, aftermath);
        }
        if let Some(batch) = self.batch.filter(|_| command.kind.is_quit()) {
            batch.forget_last_action();
        }
        Attempt { result: report.map(Output::Action), recording, window }
    }

    fn run_open(&self, context: &ActionContext, command: &OpenCommand) -> Attempt {
        let launcher = self
            .launcher
            .as_ref()
            .map_or(&*self.engine.backends.launcher, |(launcher, _)| *launcher);
        match open(&context.reader, context.guard, launcher, self.launches(), command) {
            Ok(OpenResult::Opened(opened)) => {
                let (report, snapshot) = *opened;
                let window = Some(snapshot.scope.clone());
                self.remember_tree(&context.reader, snapshot);
                Attempt { window, ..Ok(Output::Opened(report)).into() }
            }
            Ok(OpenResult::DryRun(plan)) => Ok(Output::Action(ActionReport::dry_run(plan))).into(),
            Err(error) => Err(error).into(),
        }
    }

    fn remember_tree(&self, reader: &Reader, snapshot: Snapshot) {
        *reader.memory.last_tree.lock() =
            Some(remember_snapshot(reader, &self.engine.background, snapshot));
    }

    pub(crate) fn batch(&self) -> Option<&'a Batch> {
        self.batch
    }

    pub(crate) fn launches(&self) -> &Launches {
        self.launcher.as_ref().map_or(&self.engine.launches, |(_, launches)| launches)
    }

    pub(crate) fn call(&self) -> Call<'a> {
        let mut call = self.audited_call();
        if let Some(audit) = &self.composite_audit {
            call.audit = audit.clone();
        }
        call
    }

    /// A call with an audit record of its own.
    fn audited_call(&self) -> Call<'a> {
        let mut call = Call::new(&self.engine.backends, &self.caller.profile, self.cancel.clone());
        call.timeout = self.timeout;
        call
    }

    pub(crate) fn reader<'r>(&'r self, call: &Call<'r>) -> Reader<'r> {
        Reader::new(call.clone(), &self.engine.cache, &self.caller.memory, &self.request)
    }

    pub(crate) fn action_context<'r>(
        &'r self,
        call: &Call<'r>,
        consent: &'r Consent,
    ) -> ActionContext<'r> {
        ActionContext {
            reader: self.reader(call),
            guard: Guard::new(consent),
            input: &self.engine.input,
            background: &self.engine.background,
            subscriptions: &self.engine.subscriptions,
            recorder: self.recorder.clone(),
            is_in_batch: self.batch.is_some(),
            trace: self.trace.clone(),
        }
    }

    /// Starts a file that the caller has asked for. It fails if a11y is read-only.
    pub fn create_file(&self, output: &OutputFile) -> Result<PendingFile> {
        PendingFile::create(&self.call(), output)
    }

    /// Writes a new temporary file that only this user can read. It fails if a11y is read-only.
    pub fn write_temporary(&self, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        write_temporary(&self.call(), extension, bytes)
    }
}

pub(crate) fn no_window_acted_on() -> Error {
    Error::invalid("no window was acted on")
}
