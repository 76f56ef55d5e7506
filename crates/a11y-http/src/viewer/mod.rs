//! Shows a private desktop in a browser on this machine.
//!
//! The page draws it with noVNC. Each of its connections gets a VNC server of its own, which has no port
//! and takes input only if the person has taken over. So nothing depends on the page behaving well.

mod bridge;
mod logins;
mod vnc_server;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use a11y_core::backend::Environment;
use a11y_core::{Cancel, Code, Error, Result};
use a11y_platform::{PrivateDesktop, Takeover, vnc};
use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use crate::{AllowedHosts, Request, Response, bind, header, read_body, respond, serve, text};
use logins::Logins;
use vnc_server::Access;

const MAX_CONNECTIONS: u32 = 8;
const MAX_LOGIN_BYTES: usize = 200;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const SCRIPT_TYPE: &str = "text/javascript";
const HEADERS: [(&str, &str); 4] = [
    ("content-security-policy", "default-src 'self'; img-src data: blob:; frame-ancestors 'none'"),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub enum ViewerEvent {
    /// A link that works once. Another follows when it has been used.
    Link(String),
    TakenOver,
    HandedBack,
}

struct Viewer {
    name: String,
    environment: Environment,
    is_wayland: bool,
    novnc: PathBuf,
    address: SocketAddr,
    logins: Logins,
    /// The token of the page that has taken over, which keeps that over a reload.
    takeover: Mutex<(String, Weak<Takeover>)>,
    connections: Arc<Semaphore>,
    is_ending: watch::Sender<bool>,
    report: Box<dyn Fn(ViewerEvent) + Send + Sync>,
}

/// Serves until `stop` is set or the desktop ends. With port 0, the system chooses one.
pub fn view(
    name: &str,
    port: u16,
    stop: &Cancel,
    report: impl Fn(ViewerEvent) + Send + Sync + 'static,
) -> Result<()> {
    let mut desktop = PrivateDesktop::named(name)?;
    let is_wayland = desktop.info().is_some_and(|info| info.wayland);
    let novnc = vnc::require_installed(is_wayland)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    runtime.block_on(async {
        let (listener, address) = bind((Ipv4Addr::LOCALHOST, port).into()).await?;
        let viewer = Arc::new(Viewer {
            name: name.to_owned(),
            environment: desktop.environment().clone(),
            is_wayland,
            novnc,
            address,
            logins: Logins::default(),
            takeover: Mutex::default(),
            connections: Semaphore::new(MAX_CONNECTIONS as usize).into(),
            is_ending: watch::Sender::new(false),
            report: Box::new(report),
        });
        viewer.offer_link()?;
        let shared = viewer.clone();
        let server = tokio::spawn(serve(listener, move |request| shared.clone().handle(request)));
        while !stop.is_cancelled() && desktop.is_running() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        server.abort();
        // The VNC servers must have time to release the person's keys.
        viewer.is_ending.send_replace(true);
        drop(viewer.connections.acquire_many(MAX_CONNECTIONS).await);
        Ok(())
    })
}

impl Viewer {
    fn offer_link(&self) -> Result<()> {
        // A browser keeps what follows the `#` out of its requests.
        let link = format!("http://{}/#{}", self.address, self.logins.new_password()?);
        (self.report)(ViewerEvent::Link(link));
        Ok(())
    }

    async fn handle(self: Arc<Self>, request: Request) -> Response {
        let mut response = self.route(request).await;
        for (name, value) in HEADERS {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }

    async fn route(self: Arc<Self>, request: Request) -> Response {
        let host = header(request.headers(), header::HOST).unwrap_or_default();
        let origin = header(request.headers(), header::ORIGIN);
        let is_foreign = origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host));
        if is_foreign || !AllowedHosts::default().allows(host) {
            return text(
                StatusCode::FORBIDDEN,
                "the viewer answers only its own page, on localhost",
            );
        }
        let own = |mime_type, body: &'static str| respond(StatusCode::OK, mime_type, body);
        match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => own("text/html", include_str!("../../page/index.html")),
            (&Method::GET, "/viewer.css") => own("text/css", include_str!("../../page/viewer.css")),
            (&Method::GET, "/viewer.js") => own(SCRIPT_TYPE, include_str!("../../page/viewer.js")),
            (&Method::POST, "/login") => self.log_in(request).await,
            (&Method::GET, "/watch") => bridge::accept(self, request, Access::Watch),
            (&Method::GET, "/control") => bridge::accept(self, request, Access::Control),
            (_, path) => match read_script(&self.novnc, path).await {
                Some(script) => respond(StatusCode::OK, SCRIPT_TYPE, script),
                None => text(StatusCode::NOT_FOUND, "there is no such page"),
            },
        }
    }

    /// Answers a password with a token, the desktop's name and its kind.
    async fn log_in(&self, request: Request) -> Response {
        let password = read_body(request.into_body(), MAX_LOGIN_BYTES).await.unwrap_or_default();
        match self.logins.redeem(&String::from_utf8_lossy(&password)) {
            Ok(Some(token)) if self.offer_link().is_ok() => text(
                StatusCode::OK,
                format!(
                    "{token} {} {}",
                    self.name,
                    if self.is_wayland { "wayland" } else { "x11" }
                ),
            ),
            _ => text(StatusCode::FORBIDDEN, "that password is wrong, or has been used"),
        }
    }
}

async fn read_script(novnc: &Path, path: &str) -> Option<Vec<u8>> {
    let path = path.strip_prefix("/novnc/").filter(|path| path.ends_with(".js"))?;
    let is_inside = path.split('/').all(|part| !part.is_empty() && !part.starts_with('.'));
    tokio::fs::read(is_inside.then(|| novnc.join(path))?).await.ok()
}
