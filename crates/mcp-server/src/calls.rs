//! A tool call from its request to its result: on a thread of its own, with progress, and maybe a
//! question for the person on the way.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use a11y_core::{Cancel, Code, Deadline, Error, Result};
use a11y_tools::{Answer, Reply, dispatch};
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
use crate::handler::State;

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const MOST_AT_ONCE: usize = 100;

pub(crate) struct Calls {
    /// Each call holds this for reading.
    under_way: RwLock<()>,
    room: Arc<Semaphore>,
    /// Those that have returned with a question, by the token that will come back with its answer.
    parked: Mutex<HashMap<String, (Running, Sender<Answer>)>>,
    last_token: AtomicU64,
}

impl Default for Calls {
    fn default() -> Self {
        let (under_way, parked, last_token) = Default::default();
        Self { under_way, room: Semaphore::new(MOST_AT_ONCE).into(), parked, last_token }
    }
}

impl Calls {
    pub(crate) fn wait_for_all(&self) {
        self.parked().clear();
        drop(self.under_way.write());
    }

    fn parked(&self) -> MutexGuard<'_, HashMap<String, (Running, Sender<Answer>)>> {
        self.parked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum News {
    Step(String),
    Question(String, Sender<Answer>),
}

/// Dropping it cancels the call.
struct Running {
    work: JoinHandle<CallToolResult>,
    news: UnboundedReceiver<News>,
    cancel: Cancel,
    started: Instant,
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
            Error::new(Code::Leased, format!("{MOST_AT_ONCE} calls are under way already"))
        })?;
        let (state, cancel, (tell, news)) = (self.clone(), Cancel::default(), unbounded_channel());
        let flag = cancel.clone();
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
                        Err(RecvTimeoutError::Timeout) if !until.is_over() => {}
                        answer => return answer.unwrap_or(Answer::Dismissed),
                    }
                }
            };
            let State { engine, session, .. } = &*state;
            let context =
                session.context(engine.call(&session.caller, flag.clone()), &progress).asking(&ask);
            let reply = dispatch(&context, &request.name, request.arguments.unwrap_or_default());
            engine.return_numbers();
            result(reply, session.caller.settings().structured)
        });
        Ok(Running { work, news, cancel, started: Instant::now() })
    }

    /// To make it again would repeat the steps of a run that came before the question.
    fn resume(&self, token: &str, answer: Answer) -> Result<Running> {
        let lapsed = || Error::new(Code::Denied, "that question is no longer open");
        let (running, asker) = self.calls.parked().remove(token).ok_or_else(lapsed)?;
        _ = asker.send(answer);
        Ok(running)
    }

    pub(crate) async fn call_tool(
        self: &Arc<Self>,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let running = match &request.request_state {
            Some(token) => self.resume(token, asking::answer_in(request.input_responses)),
            None => self.start(request),
        };
        let mut running = match running {
            Ok(running) => running,
            Err(error) => {
                return Ok(result(Err(error), self.session.caller.settings().structured).into());
            }
        };
        loop {
            let news = tokio::select! {
                biased;
                () = context.ct.cancelled(), if !running.cancel.is_cancelled() => {
                    running.cancel.cancel();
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
                    _ = asker.send(match asking::way(&context, &question) {
                        None => Answer::Unasked,
                        Some(Way::Request(request)) => asking::request(&context, request).await,
                        Some(Way::Return(request)) => return Ok(self.park(running, asker, request)),
                    });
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

    fn park(
        &self,
        running: Running,
        asker: Sender<Answer>,
        request: rmcp::model::ElicitRequest,
    ) -> CallToolResponse {
        // With the process id, so that an answer to an earlier server's question fits none of ours.
        let token = format!(
            "{}-{}",
            std::process::id(),
            self.calls.last_token.fetch_add(1, Ordering::Relaxed)
        );
        let mut parked = self.calls.parked();
        parked.retain(|_, (earlier, _)| !earlier.work.is_finished());
        parked.insert(token.clone(), (running, asker));
        CallToolResponse::InputRequired(asking::returned(request, token))
    }
}
