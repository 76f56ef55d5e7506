//! Joins a page's WebSocket to a VNC server.

use std::sync::Arc;
use std::time::Duration;

use a11y_platform::{Takeover, vnc};
use futures_util::{SinkExt, StreamExt};
use hyper::StatusCode;
use hyper::header::{self, HeaderValue};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};

use super::vnc_server::{Access, VncServer};
use super::{Viewer, ViewerEvent};
use crate::{Request, Response, header, text};

const MAX_MESSAGE_BYTES: usize = 1 << 20;
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// A page behind a broken tunnel must not keep the desktop from its agent.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(40);
/// A page that is reloaded is back within this time, and the agent must not get in between.
const RELOAD_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Socket = WebSocketStream<TokioIo<Upgraded>>;

#[derive(PartialEq, Eq)]
enum Ending {
    Closed,
    /// The page was closed or reloaded, or its connection has broken.
    PageLeft,
}

/// The request's query is the page's token.
pub(super) fn accept(viewer: Arc<Viewer>, request: Request, access: Access) -> Response {
    let token = request.uri().query().unwrap_or_default().to_owned();
    if !viewer.logins.has_token(&token) {
        return text(StatusCode::FORBIDDEN, "open the link that the viewer has printed");
    }
    let key = header(request.headers(), header::SEC_WEBSOCKET_KEY);
    let Some(answer) = key.and_then(|key| derive_accept_key(key.as_bytes()).parse().ok()) else {
        return text(StatusCode::UPGRADE_REQUIRED, "this is a WebSocket");
    };
    let Ok(permit) = viewer.connections.clone().try_acquire_owned() else {
        return text(StatusCode::SERVICE_UNAVAILABLE, "too many pages are open");
    };
    tokio::spawn(async move {
        let Ok(upgraded) = hyper::upgrade::on(request).await else { return };
        let config = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES));
        let mut socket =
            Socket::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config)).await;
        let reason = run(&viewer, &mut socket, access, token).await.err().unwrap_or_default();
        let frame = CloseFrame { code: CloseCode::Normal, reason: reason.into() };
        _ = timeout(CLOSE_TIMEOUT, socket.close(Some(frame))).await;
        drop(permit);
    });
    let mut response = text(StatusCode::SWITCHING_PROTOCOLS, "");
    response.headers_mut().extend([
        (header::CONNECTION, HeaderValue::from_static("upgrade")),
        (header::UPGRADE, HeaderValue::from_static("websocket")),
        (header::SEC_WEBSOCKET_ACCEPT, answer),
    ]);
    response
}

fn take_over(viewer: &Viewer, token: String) -> Result<Arc<Takeover>, String> {
    let mut current = viewer.takeover.lock();
    if let Some(takeover) = current.1.upgrade().filter(|_| current.0 == token) {
        return Ok(takeover);
    }
    let takeover = Takeover::begin(&viewer.environment)
        .map_err(|error| format!("Cannot take over: {error}."))?
        .map(Arc::new)
        .ok_or("Someone else has taken over.")?;
    *current = (token, Arc::downgrade(&takeover));
    (viewer.report)(ViewerEvent::TakenOver);
    Ok(takeover)
}

/// The error is shown on the page.
async fn run(
    viewer: &Viewer,
    socket: &mut Socket,
    access: Access,
    token: String,
) -> Result<(), String> {
    let takeover = (access == Access::Control).then(|| take_over(viewer, token)).transpose()?;
    let shown = show(viewer, socket, access).await;
    if takeover.is_some() && shown == Ok(Ending::PageLeft) {
        _ = timeout(RELOAD_TIMEOUT, viewer.is_ending.subscribe().wait_for(|is| *is)).await;
    }
    if takeover.and_then(Arc::into_inner).is_some() {
        (viewer.report)(ViewerEvent::HandedBack);
    }
    shown.map(drop)
}

async fn show(viewer: &Viewer, socket: &mut Socket, access: Access) -> Result<Ending, String> {
    let program = vnc::server_for(viewer.is_wayland);
    let server = VncServer::start(&viewer.environment, viewer.is_wayland, access).await;
    let mut server = server.map_err(|error| format!("{program} did not start: {error}."))?;
    let mut is_ending = viewer.is_ending.subscribe();
    let ending = tokio::select! {
        ending = relay(socket, &mut server.stream) => ending,
        _ = is_ending.wait_for(|is_ending| *is_ending) => Ending::Closed,
    };
    server.end().await;
    Ok(ending)
}

/// Returns when either side has gone.
async fn relay(socket: &mut Socket, server: &mut UnixStream) -> Ending {
    let ((mut to_page, mut from_page), (mut from_server, mut to_server)) =
        (socket.split(), server.split());
    let input = async {
        while let Ok(Some(Ok(message))) = timeout(SILENCE_TIMEOUT, from_page.next()).await {
            match message {
                Message::Binary(bytes) if to_server.write_all(&bytes).await.is_err() => break,
                Message::Close(Some(CloseFrame { code: CloseCode::Away, .. })) => break,
                Message::Close(_) => return Ending::Closed,
                _ => {}
            }
        }
        Ending::PageLeft
    };
    let pictures = async {
        let (mut buffer, mut pings) = (vec![0; 1 << 16], tokio::time::interval(PING_INTERVAL));
        loop {
            let message = tokio::select! {
                read = from_server.read(&mut buffer) => match read {
                    Ok(length @ 1..) => Message::binary(buffer[..length].to_vec()),
                    _ => break,
                },
                _ = pings.tick() => Message::Ping(Default::default()),
            };
            if to_page.send(message).await.is_err() {
                break;
            }
        }
    };
    tokio::select! {
        biased;
        ending = input => ending,
        () = pictures => Ending::PageLeft,
    }
}
