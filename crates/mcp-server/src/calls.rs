//! Runs each tool call on its own thread, and relays its progress and any confirmation question to
//! the client.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Deadline, Error, Result};
use a11y_engine::{Answer, Executor, Reply};
use a11y_tools::Tool;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, MetaObject,
    ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinHandle;

use crate::cancelled::{Cancelled, UnreportedAction};
use crate::elicitation::{self, Method};
use crate::handler::State;
use crate::parked::{Parked, ParkedCall, Resumed};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const MAX_CONCURRENT_CALLS: usize = 100;
/// The argument that identifies an agent, so that agents that share a server have separate current
/// apps, frames and histories.
pub(crate) const CALLER_ARGUMENT: &str = "caller";
const MAX_CALLER_BYTES: usize = 200;

pub(crate) struct Calls {
    /// Each running call holds a read lock, so taking the write lock waits for them all.
    running_lock: RwLock<()>,
    permits: Arc<Semaphore>,
    parked: Parked,
    cancelled: Cancelled,
}

impl Default for Calls {
    fn default() -> Self {
        let (running_lock, parked, cancelled) = Default::default();
        Self {
            running_lock,
            permits: Semaphore::new(MAX_CONCURRENT_CALLS).into(),
            parked,
            cancelled,
        }
    }
}

impl Calls {
    pub(crate) fn wait_for_all(&self) {
        self.parked.cancel_all();
        drop(self.running_lock.write());
    }
}

enum Update {
    Progress(String),
    Confirm(String, Sender<Answer>),
}

/// A call in progress. Dropping this cancels the call.
pub(crate) struct Running {
    task: JoinHandle<CallToolResult>,
    updates: UnboundedReceiver<Update>,
    cancel: Cancel,
    started: Instant,
    /// Set for an action, whose result must be reported even if the client cancels the call.
    unreported: Option<UnreportedAction>,
}

impl Running {
    pub(crate) fn is_finished(&self) -> bool {
        self.task.is_finished()
    }
}

fn parse_caller(given: Option<Value>) -> Result<String> {
    match given {
        None | Some(Value::Null) => Ok(String::new()),
        Some(Value::String(name)) if name.len() <= MAX_CALLER_BYTES => Ok(name.trim().to_owned()),
        Some(_) => Err(Error::invalid(format!(
            "{CALLER_ARGUMENT} must be a name of at most {MAX_CALLER_BYTES} bytes"
        ))),
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn to_tool_result(reply: Result<Reply>, structured: bool) -> CallToolResult {
    let call_id = reply.as_ref().map_or_else(Error::call_id, |reply| reply.call_id);
    let (mut result, mut meta, json) = match reply {
        Ok(reply) => {
            let Reply { text, verdict, images, .. } = &reply;
            let meta = verdict.map(|(verdict, via)| json!({"verdict": verdict, "via": via}));
            let images = images
                .iter()
                .map(|image| ContentBlock::image(STANDARD.encode(&image.bytes), image.mime_type));
            let result = CallToolResult::success(
                [ContentBlock::text(text)].into_iter().chain(images).collect(),
            );
            (result, meta, structured.then(|| reply.into_json()))
        }
        Err(error) => {
            let meta = json!({"code": error.code().as_str(), "retryable": error.is_retryable()});
            let result = CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
            (result, Some(meta), structured.then(|| json!(error)))
        }
    };
    // Structured content is off by default, because several clients show the model nothing else
    // when it is present.
    result.structured_content = json;
    if let Some(id) = call_id {
        meta.get_or_insert_default()["call_id"] = json!(id);
    }
    if let Some(Value::Object(meta)) = meta {
        result.meta = Some(MetaObject(meta));
    }
    result
}

impl State {
    fn start(self: &Arc<Self>, request: CallToolRequestParams) -> Result<Running> {
        let permit = self.calls.permits.clone().try_acquire_owned();
        let permit = permit.map_err(|_| {
            Error::new(Code::Leased, format!("{MAX_CONCURRENT_CALLS} calls are under way already"))
        })?;
        let (state, cancel, (update_sender, updates)) =
            (self.clone(), Cancel::default(), unbounded_channel());
        let mut arguments = request.arguments.unwrap_or_default();
        let caller = parse_caller(arguments.shift_remove(CALLER_ARGUMENT))?;
        let (session, earlier) = (self.session(&caller), self.calls.cancelled.take(&caller));
        let (task_cancel, (reply_sender, reply)) = (cancel.clone(), channel());
        let action = Tool::named(&request.name).ok().filter(|tool| tool.id.mutates());
        let unreported = action.map(|tool| UnreportedAction { caller, tool: tool.name, reply });
        let task = tokio::task::spawn_blocking(move || {
            let _guards =
                (permit, state.calls.running_lock.read().unwrap_or_else(PoisonError::into_inner));
            let progress = |line| _ = update_sender.send(Update::Progress(line));
            let ask = |question: &str| {
                let ((answer, answered), until) =
                    (channel(), Deadline::new(elicitation::ANSWER_TIMEOUT, task_cancel.clone()));
                _ = update_sender.send(Update::Confirm(question.to_owned(), answer));
                loop {
                    match answered.recv_timeout(until.slice()) {
                        Err(RecvTimeoutError::Timeout) if !until.is_expired() => {}
                        answer => return answer.unwrap_or(Answer::Dismissed),
                    }
                }
            };
            let earlier: Vec<_> = earlier.into_iter().map(UnreportedAction::describe).collect();
            let executor =
                Executor::new(&state.engine, &session.caller, task_cancel.clone()).asking(&ask);
            let reply = session.call_tool(&executor, &progress, &request.name, arguments);
            state.engine.release_unused_ids();
            _ = reply_sender
                .send(reply.as_ref().map_or_else(Error::to_string, |reply| reply.text.clone()));
            let mut result = to_tool_result(reply, state.settings.structured);
            result.content.extend(earlier.into_iter().map(ContentBlock::text));
            result
        });
        Ok(Running { task, updates, cancel, started: Instant::now(), unreported })
    }

    pub(crate) async fn call_tool(
        self: &Arc<Self>,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let failure = |error| Ok(to_tool_result(Err(error), self.settings.structured).into());
        let running = match &request.request_state {
            Some(token) => self.calls.parked.resume(token, &request),
            None => self.start(request.clone()).map(Resumed::Running),
        };
        let mut running = match running {
            Ok(Resumed::Running(running)) => running,
            Ok(Resumed::Asking(question)) => return Ok(CallToolResponse::InputRequired(question)),
            Err(error) => return failure(error),
        };
        loop {
            let update = tokio::select! {
                biased;
                () = context.ct.cancelled(), if !running.cancel.is_cancelled() => {
                    running.cancel.cancel();
                    if let Some(unreported) = running.unreported.take() {
                        self.calls.cancelled.add(unreported);
                    }
                    continue;
                }
                Some(update) = running.updates.recv() => Some(update),
                done = &mut running.task => {
                    return done.map(Into::into).map_err(|error| ErrorData::internal_error(error.to_string(), None));
                }
                () = tokio::time::sleep(PROGRESS_INTERVAL) => None,
            };
            let step = match update {
                None => None,
                Some(Update::Progress(step)) => Some(step),
                Some(Update::Confirm(question, answer_sender)) => {
                    _ = answer_sender.send(
                        match elicitation::method(&context, &question)
                            .filter(|_| self.settings.ask_client)
                        {
                            None => Answer::Unasked,
                            Some(Method::Request(request)) => {
                                elicitation::request(&context, request).await
                            }
                            Some(Method::Return(form)) => {
                                let parked = self.calls.parked.park(ParkedCall {
                                    running,
                                    answer_sender,
                                    form,
                                    call: request,
                                });
                                return parked.map_or_else(failure, |question| {
                                    Ok(CallToolResponse::InputRequired(question))
                                });
                            }
                        },
                    );
                    continue;
                }
            };
            if let Some(token) = context.meta.get_progress_token() {
                let mut progress =
                    ProgressNotificationParam::new(token, running.started.elapsed().as_secs_f64());
                progress.message = step;
                _ = context.peer.notify_progress(progress).await;
            }
        }
    }
}
