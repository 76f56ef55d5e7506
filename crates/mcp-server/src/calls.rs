//! A tool call from its request to its result: on a thread of its own, with progress, and maybe a
//! question for the person on the way.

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

use crate::asking::{self, Way};
use crate::cancelled::{Cancelled, Untold};
use crate::handler::State;
use crate::parked::{Parked, Question, Resumed};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const MAX_AT_ONCE: usize = 100;
/// The argument by which agents that share a server keep their current apps, frames and histories apart.
pub(crate) const CALLER: &str = "caller";
const MAX_CALLER_BYTES: usize = 200;

pub(crate) struct Calls {
    /// Each call holds this for reading.
    under_way: RwLock<()>,
    room: Arc<Semaphore>,
    parked: Parked,
    cancelled: Cancelled,
}

impl Default for Calls {
    fn default() -> Self {
        let (under_way, parked, cancelled) = Default::default();
        Self { under_way, room: Semaphore::new(MAX_AT_ONCE).into(), parked, cancelled }
    }
}

impl Calls {
    pub(crate) fn wait_for_all(&self) {
        self.parked.cancel_all();
        drop(self.under_way.write());
    }
}

enum News {
    Step(String),
    Question(String, Sender<Answer>),
}

/// Dropping it cancels the call.
pub(crate) struct Running {
    work: JoinHandle<CallToolResult>,
    news: UnboundedReceiver<News>,
    cancel: Cancel,
    started: Instant,
    /// Set for an action, whose reply must be told even if the client cancels it.
    untold: Option<Untold>,
}

impl Running {
    pub(crate) fn has_ended(&self) -> bool {
        self.work.is_finished()
    }
}

fn caller(given: Option<Value>) -> Result<String> {
    match given {
        None | Some(Value::Null) => Ok(String::new()),
        Some(Value::String(name)) if name.len() <= MAX_CALLER_BYTES => Ok(name.trim().to_owned()),
        Some(_) => Err(Error::invalid(format!(
            "{CALLER} must be a name of at most {MAX_CALLER_BYTES} bytes"
        ))),
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn result(reply: Result<Reply>, structured: bool) -> CallToolResult {
    let (mut result, meta, json) = match reply {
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
    // Several clients show a model the structured content alone, so it is not the default.
    result.structured_content = json;
    if let Some(Value::Object(meta)) = meta {
        result.meta = Some(MetaObject(meta));
    }
    result
}

impl State {
    fn start(self: &Arc<Self>, request: CallToolRequestParams) -> Result<Running> {
        let room = self.calls.room.clone().try_acquire_owned();
        let room = room.map_err(|_| {
            Error::new(Code::Leased, format!("{MAX_AT_ONCE} calls are under way already"))
        })?;
        let (state, cancel, (tell, news)) = (self.clone(), Cancel::default(), unbounded_channel());
        let mut arguments = request.arguments.unwrap_or_default();
        let caller = caller(arguments.shift_remove(CALLER))?;
        let (session, earlier) = (self.session(&caller), self.calls.cancelled.take(&caller));
        let (flag, (keep, reply)) = (cancel.clone(), channel());
        let action = Tool::named(&request.name).ok().filter(|tool| tool.id.mutates());
        let untold = action.map(|tool| Untold { caller, tool: tool.name, reply });
        let work = tokio::task::spawn_blocking(move || {
            let _held =
                (room, state.calls.under_way.read().unwrap_or_else(PoisonError::into_inner));
            let progress = |line| _ = tell.send(News::Step(line));
            let ask = |question: &str| {
                let ((answer, answered), until) =
                    (channel(), Deadline::new(asking::PATIENCE, flag.clone()));
                _ = tell.send(News::Question(question.to_owned(), answer));
                loop {
                    match answered.recv_timeout(until.slice()) {
                        Err(RecvTimeoutError::Timeout) if !until.is_expired() => {}
                        answer => return answer.unwrap_or(Answer::Dismissed),
                    }
                }
            };
            let earlier: Vec<_> = earlier.into_iter().map(Untold::told).collect();
            let executor = Executor::new(&state.engine, &session.caller, flag.clone()).asking(&ask);
            let reply = session.call_tool(&executor, &progress, &request.name, arguments);
            state.engine.release_unused_ids();
            _ = keep.send(reply.as_ref().map_or_else(Error::to_string, |reply| reply.text.clone()));
            let mut result = result(reply, state.settings.structured);
            result.content.extend(earlier.into_iter().map(ContentBlock::text));
            result
        });
        Ok(Running { work, news, cancel, started: Instant::now(), untold })
    }

    pub(crate) async fn call_tool(
        self: &Arc<Self>,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let failure = |error| Ok(result(Err(error), self.settings.structured).into());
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
            let news = tokio::select! {
                biased;
                () = context.ct.cancelled(), if !running.cancel.is_cancelled() => {
                    running.cancel.cancel();
                    if let Some(untold) = running.untold.take() {
                        self.calls.cancelled.note(untold);
                    }
                    continue;
                }
                Some(news) = running.news.recv() => Some(news),
                done = &mut running.work => {
                    return done.map(Into::into).map_err(|error| ErrorData::internal_error(error.to_string(), None));
                }
                () = tokio::time::sleep(PROGRESS_EVERY) => None,
            };
            let step = match news {
                None => None,
                Some(News::Step(step)) => Some(step),
                Some(News::Question(question, asker)) => {
                    _ = asker.send(
                        match asking::way(&context, &question).filter(|_| self.settings.ask_client)
                        {
                            None => Answer::Unasked,
                            Some(Way::Request(request)) => asking::request(&context, request).await,
                            Some(Way::Return(form)) => {
                                let parked = self.calls.parked.park(Question {
                                    running,
                                    asker,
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
