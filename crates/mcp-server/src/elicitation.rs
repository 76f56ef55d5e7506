//! Asks the user for confirmation through the client. A client may answer without showing the
//! question to anyone, so only a form that comes back with its box ticked counts as a yes.

use std::time::Duration;

use a11y_engine::Answer;

use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, InputResponses, ProtocolVersion,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use serde_json::json;

/// How long a question stays open.
pub(crate) const ANSWER_TIMEOUT: Duration = Duration::from_secs(300);
const REQUEST_KEY: &str = "confirm";
/// The name of the form's only field.
const APPROVE_FIELD: &str = "approve";

pub(crate) enum Method {
    /// The server sends the client a request.
    Request(ElicitRequest),
    /// From revision 2026-07-28, the call returns the question, and the client repeats the call
    /// with the answer.
    Return(ElicitRequest),
}

/// Returns `None` if the client cannot show a form.
pub(crate) fn method(context: &RequestContext<RoleServer>, question: &str) -> Option<Method> {
    let capability = context.client_capabilities()?.elicitation?;
    if capability.form.is_none() && capability.url.is_some() {
        return None;
    }
    let version = context.protocol_version()?;
    if version < ProtocolVersion::V_2025_06_18 {
        return None;
    }
    let field = json!({"type": "boolean", "title": "Allow it"});
    let schema = json!({"type": "object", "properties": {APPROVE_FIELD: field}, "required": [APPROVE_FIELD]});
    let form = json!({"mode": "form", "message": format!("Allow this? {question}"), "requestedSchema": schema});
    let request = ElicitRequest::new(serde_json::from_value(form).ok()?);
    let is_stateless = version >= ProtocolVersion::V_2026_07_28;
    Some(if is_stateless { Method::Return(request) } else { Method::Request(request) })
}

fn to_answer(result: &ElicitResult) -> Answer {
    let approves = result.content.as_ref().and_then(|form| form[APPROVE_FIELD].as_bool());
    match (&result.action, approves) {
        (ElicitationAction::Accept, Some(true)) => Answer::Yes,
        (ElicitationAction::Accept, Some(false)) => Answer::No,
        (ElicitationAction::Accept, None) => Answer::Unasked,
        (ElicitationAction::Decline, _) => Answer::Declined,
        _ => Answer::Dismissed,
    }
}

pub(crate) async fn request(
    context: &RequestContext<RoleServer>,
    request: ElicitRequest,
) -> Answer {
    let sent =
        context.peer.send_cancellable_request(request.into(), PeerRequestOptions::no_options());
    let Ok(mut pending) = sent.await else { return Answer::Unasked };
    tokio::select! {
        result = &mut pending.rx => return match result {
            Ok(Ok(ClientResult::ElicitResult(result))) => to_answer(&result),
            _ => Answer::Unasked,
        },
        () = context.ct.cancelled() => {}
        () = tokio::time::sleep(ANSWER_TIMEOUT) => {}
    }
    // Cancelling the request makes the client close its dialog.
    _ = pending.cancel(Some("the question is no longer open".into())).await;
    Answer::Dismissed
}

pub(crate) fn input_required(request: ElicitRequest, token: String) -> InputRequiredResult {
    InputRequiredResult::new(
        Some([(REQUEST_KEY.to_owned(), InputRequest::Elicitation(request))].into()),
        Some(token),
    )
}

/// Returns `None` if the client repeated the call without an answer.
pub(crate) fn find_answer(responses: Option<&InputResponses>) -> Option<Answer> {
    let result = serde_json::from_value(responses?.get(REQUEST_KEY)?.clone());
    Some(result.as_ref().map_or(Answer::Unasked, to_answer))
}
