//! One caller over HTTP. It has an engine of its own, so no other can use its refs, frames or history.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::Result;
use a11y_engine::{EngineGroup, Settings};
use a11y_http::Response;
use a11y_platform::{PrivateDesktop, PrivateOptions};
use a11y_tools::Trace;
use http_body_util::{BodyExt, Full};
use hyper::Method;
use hyper::body::Bytes;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::OwnedSemaphorePermit;

use crate::handler::Server;
use crate::options::HttpOptions;
use crate::transport::MAX_BYTES;

pub(super) type Request = hyper::Request<Full<Bytes>>;

/// What every caller is made from.
pub(crate) struct CallerTemplate {
    pub(crate) settings: Settings,
    pub(crate) config: Option<PathBuf>,
    pub(crate) trace: Option<Arc<Trace>>,
    pub(crate) options: HttpOptions,
    pub(crate) group: EngineGroup,
}

impl CallerTemplate {
    /// None if the callers share the server's desktop.
    pub(super) fn start_desktop(&self) -> Result<Option<PrivateDesktop>> {
        let (size, config) = (self.options.size, self.config.clone());
        let options = PrivateOptions { size, config, ..PrivateOptions::default() };
        self.settings.headless.then(|| PrivateDesktop::start(&options)).transpose()
    }
}

struct Activity {
    /// The requests whose replies have not ended.
    requests: usize,
    /// The streams on which the client waits for notifications.
    streams: usize,
    last_request: Instant,
    /// When its last stream broke, if nothing has come from it since.
    stream_lost: Option<Instant>,
}

/// Counts a request or a stream for as long as its response is being sent.
struct Exchange {
    activity: Arc<Mutex<Activity>>,
    is_stream: bool,
}

impl Exchange {
    fn begin(activity: &Arc<Mutex<Activity>>, is_stream: bool) -> Self {
        let mut own = activity.lock();
        *if is_stream { &mut own.streams } else { &mut own.requests } += 1;
        own.stream_lost = None;
        Self { activity: activity.clone(), is_stream }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut activity = self.activity.lock();
        if self.is_stream {
            activity.streams -= 1;
            activity.stream_lost = (activity.streams == 0).then(Instant::now);
        } else {
            activity.requests -= 1;
            activity.last_request = Instant::now();
        }
    }
}

pub(super) struct HttpCaller {
    /// For logs. With a desktop of its own, it is that desktop's name.
    name: String,
    server: Server,
    service: StreamableHttpService<Server, LocalSessionManager>,
    activity: Arc<Mutex<Activity>>,
    /// Its desktop, and its place among the callers. It gives both up when it ends.
    resources: Mutex<Option<(Option<PrivateDesktop>, OwnedSemaphorePermit)>>,
}

impl HttpCaller {
    /// It blocks while the desktop starts.
    pub(super) fn start(
        template: &CallerTemplate,
        number: u64,
        place: OwnedSemaphorePermit,
    ) -> Result<Self> {
        let desktop = template.start_desktop()?;
        let info = desktop.as_ref().and_then(PrivateDesktop::info);
        let name = info.map_or_else(|| format!("http-{number}"), |info| info.name.clone());
        let settings = Settings { caller: Some(name.clone()), ..template.settings.clone() };
        let server =
            Server::new(settings, template.trace.clone(), desktop.as_ref(), &template.group);
        let mut sessions = LocalSessionManager::default();
        // This clears away the sessions that a named caller has left behind, so it must not come first.
        sessions.session_config.keep_alive = Some(template.options.idle_timeout * 4);
        // The gateway has checked the host already.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_BYTES);
        let shared = server.clone();
        let service =
            StreamableHttpService::new(move || Ok(shared.clone()), sessions.into(), config);
        let activity =
            Activity { requests: 0, streams: 0, last_request: Instant::now(), stream_lost: None };
        eprintln!("a11y: caller {name} has begun");
        Ok(Self {
            name,
            server,
            service,
            activity: Arc::new(activity.into()),
            resources: Some((desktop, place)).into(),
        })
    }

    /// `method` is that of the request's message, if it has one.
    pub(super) async fn handle(&self, request: Request, method: &str) -> Response {
        let is_stream = request.method() == Method::GET || method == "subscriptions/listen";
        let exchange = Exchange::begin(&self.activity, is_stream);
        let response = self.service.handle(request).await;
        let is_accepted = response.status().is_success();
        // A refused stream was never there, so it has not been lost.
        let exchange = Some(exchange).filter(|_| is_accepted);
        if !is_accepted {
            self.activity.lock().stream_lost = None;
        }
        response.map(|body| {
            let hold = move |frame| {
                let _held = &exchange;
                frame
            };
            body.map_frame(hold).boxed()
        })
    }

    pub(super) fn has_lost_desktop(&self) -> bool {
        let mut resources = self.resources.lock();
        resources.as_mut().and_then(|it| it.0.as_mut()).is_some_and(|desktop| !desktop.is_running())
    }

    /// How long it has made no request, and how long its stream has been gone.
    pub(super) fn silence(&self) -> (Duration, Duration) {
        let mut activity = self.activity.lock();
        let is_taken_over =
            matches!(&*self.resources.lock(), Some((Some(desktop), _)) if desktop.is_taken_over());
        if activity.requests > 0 || is_taken_over {
            activity.last_request = Instant::now();
        }
        let idle = activity.last_request.elapsed();
        (idle, activity.stream_lost.map_or(Duration::ZERO, |since| since.elapsed().min(idle)))
    }

    /// Cancels its calls. Its place is free once they and its desktop have ended.
    pub(super) fn end(&self, reason: &'static str) {
        self.service.config.cancellation_token.cancel();
        let (name, server) = (self.name.clone(), self.server.clone());
        let Some(resources) = self.resources.lock().take() else { return };
        tokio::task::spawn_blocking(move || {
            server.shut_down();
            drop(resources);
            eprintln!("a11y: caller {name} has ended, as {reason}");
        });
    }
}

/// A request that is dropped while its caller starts leaves nobody else to end that.
impl Drop for HttpCaller {
    fn drop(&mut self) {
        self.end("it has opened no session");
    }
}
