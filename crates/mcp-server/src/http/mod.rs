//! Serves MCP over Streamable HTTP: checks each request, and passes it to the caller that it is from.

mod caller;
mod callers;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::{Error, Result};
use a11y_http::{Request, Response, header, is_same_secret, read_body, respond};
use http_body_util::Full;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue, ORIGIN, WWW_AUTHENTICATE};
use hyper::{HeaderMap, Method, StatusCode};
use rmcp::model::{ErrorCode, ProtocolVersion};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::transport::{MAX_BYTES, describe_limits, is_within_limits};
use crate::{Served, termination_signal};
pub(crate) use caller::CallerTemplate;
use callers::{CallerKey, Callers};

const TOKEN_VARIABLE: &str = "A11Y_HTTP_TOKEN";
const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
/// With it, a client names itself by a secret of its own choice, and so needs no session.
const CALLER_HEADER: &str = "a11y-caller";
const SECRET_LENGTHS: std::ops::RangeInclusive<usize> = 16..=500;
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

/// Why a request is not served.
struct Refusal(StatusCode, String);

/// The parts of a message that decide whose it is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageHead {
    id: Value,
    method: String,
}

struct Gateway {
    token: String,
    callers: Callers,
}

pub(crate) fn take_token() -> Result<String> {
    let given = a11y_platform::take_variable(TOKEN_VARIABLE).unwrap_or_default();
    let token = given.to_string_lossy().trim().to_owned();
    if SECRET_LENGTHS.contains(&token.len()) && token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(token);
    }
    let (least, most) = SECRET_LENGTHS.into_inner();
    let message = format!(
        "--http needs a token in {TOKEN_VARIABLE}, of {least} to {most} ASCII characters with no space"
    );
    Err(Error::invalid(message).with_hint("make one with `openssl rand -hex 24`"))
}

pub(crate) async fn serve(template: CallerTemplate, token: String) -> Served {
    // Otherwise a server that can start no desktop would say that it is healthy.
    drop(template.start_desktop()?);
    let (listener, address) = a11y_http::bind(template.options.address).await?;
    let gateway = Arc::new(Gateway { token, callers: Callers::new(template) });
    let shared = gateway.clone();
    let sweep = async {
        eprintln!("a11y: serving MCP at http://{address}/mcp");
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            gateway.callers.end_expired();
        }
    };
    let signalled = tokio::select! {
        biased;
        signalled = termination_signal() => signalled,
        never = a11y_http::serve(listener, move |request| shared.clone().handle(request)) => match never {},
        never = sweep => never,
    };
    eprintln!("a11y: stopping, on a signal");
    gateway.callers.end_all().await;
    Ok(signalled?)
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    respond(status, "application/json", body.to_string())
}

impl Refusal {
    fn into_response(self, id: &Value) -> Response {
        let error = json!({"code": ErrorCode::INVALID_REQUEST, "message": self.1});
        let mut response =
            json_response(self.0, &json!({"jsonrpc": "2.0", "id": id, "error": error}));
        if self.0 == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// A client that gets this opens a session, as the earlier revisions have them.
fn ask_for_session(headers: &HeaderMap, id: &Value) -> Response {
    let versions = ProtocolVersion::KNOWN_VERSIONS.iter();
    let supported: Vec<_> = versions.filter(|&it| *it < ProtocolVersion::V_2026_07_28).collect();
    let error = json!({
        "code": ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
        "message": "each caller has its own desktop, so open a session with initialize, or send a random secret in the header A11y-Caller",
        "data": {"requested": header(headers, VERSION_HEADER).unwrap_or_default(), "supported": supported},
    });
    json_response(StatusCode::BAD_REQUEST, &json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

impl Gateway {
    async fn handle(self: Arc<Self>, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        let read = async {
            self.check_source(&parts.headers)?;
            match parts.uri.path().trim_end_matches('/') {
                "/health" => return Ok(None),
                "/mcp" => self.check_token(&parts.headers)?,
                _ => return Err(Refusal(StatusCode::NOT_FOUND, "MCP is at /mcp".into())),
            }
            let too_large = || Refusal(StatusCode::PAYLOAD_TOO_LARGE, describe_limits());
            match read_body(body, MAX_BYTES).await {
                Ok(bytes) if is_within_limits(&bytes) => Ok(Some(bytes)),
                Ok(_) | Err(StatusCode::PAYLOAD_TOO_LARGE) => Err(too_large()),
                Err(status) => Err(Refusal(status, "the message did not arrive whole".into())),
            }
        };
        let bytes = match read.await {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return json_response(StatusCode::OK, &json!({"status": "ok"})),
            Err(refusal) => return refusal.into_response(&Value::Null),
        };
        let head: MessageHead = serde_json::from_slice(&bytes).unwrap_or_default();
        let request = hyper::Request::from_parts(parts, Full::new(bytes));
        self.pass_on(request, &head).await.unwrap_or_else(|refusal| refusal.into_response(&head.id))
    }

    fn check_source(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let options = &self.callers.template.options;
        let refusal = |text: &str| Err(Refusal(StatusCode::FORBIDDEN, text.to_owned()));
        if !options.hosts.allows(header(headers, HOST).unwrap_or_default()) {
            return refusal("the server does not go by that name; --allow-hosts adds one");
        }
        let is_allowed = |origin: &str| {
            let mut allowed = options.origins.iter().map(|own| own.trim().trim_end_matches('/'));
            allowed.any(|own| own.eq_ignore_ascii_case(origin))
        };
        if !header(headers, ORIGIN).is_none_or(is_allowed) {
            return refusal("that origin is not allowed; --allow-origins adds one");
        }
        Ok(())
    }

    fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if given.is_some_and(|(_, token)| is_same_secret(token.trim(), &self.token)) {
            return Ok(());
        }
        let message =
            format!("send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`");
        Err(Refusal(StatusCode::UNAUTHORIZED, message))
    }

    async fn pass_on(
        &self,
        request: caller::Request,
        head: &MessageHead,
    ) -> Result<Response, Refusal> {
        let headers = request.headers();
        let key = match (header(headers, CALLER_HEADER), header(headers, SESSION_HEADER)) {
            (Some(secret), _) if SECRET_LENGTHS.contains(&secret.len()) => {
                CallerKey::Named(secret.to_owned())
            }
            (Some(_), _) => {
                let (least, most) = SECRET_LENGTHS.into_inner();
                let message = format!("A11y-Caller is a secret of {least} to {most} characters");
                return Err(Refusal(StatusCode::BAD_REQUEST, message));
            }
            (None, Some(session)) => CallerKey::Session(session.to_owned()),
            (None, None) if head.method == "initialize" => return self.open_session(request).await,
            (None, None) if self.callers.template.settings.headless => {
                return Ok(ask_for_session(headers, &head.id));
            }
            (None, None) => CallerKey::Anonymous,
        };
        let is_goodbye = request.method() == Method::DELETE && matches!(key, CallerKey::Session(_));
        let caller = self.callers.get(&key, header(headers, SESSION_HEADER), &head.method).await?;
        let response = caller.handle(request, &head.method).await;
        if is_goodbye {
            self.callers.end(&key, "it has closed its session");
        }
        Ok(response)
    }

    async fn open_session(&self, request: caller::Request) -> Result<Response, Refusal> {
        let caller = self.callers.start(self.callers.take_place().await?).await?;
        let response = caller.handle(request, "initialize").await;
        if let Some(session) = header(response.headers(), SESSION_HEADER) {
            self.callers.insert(CallerKey::Session(session.to_owned()), caller);
        }
        Ok(response)
    }
}
