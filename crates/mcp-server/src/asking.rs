//! Asking the person, through the client. A client may answer with nobody having seen the question,
//! so only a form that comes back with its box ticked is a yes.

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
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);
const KEY: &str = "confirm";
/// The form's one field.
const APPROVE: &str = "approve";

pub(crate) enum Way {
    /// The client can be sent a request.
    Request(ElicitRequest),
    /// From revision 2026-07-28, the call returns with the question, and is made again with the answer.
    Return(ElicitRequest),
}

/// None if the client cannot ask.
pub(crate) fn way(context: &RequestContext<RoleServer>, question: &str) -> Option<Way> {
    let can = context.client_capabilities()?.elicitation?;
    (can.form.is_some() || can.url.is_none()).then_some(())?;
    let version = context.protocol_version()?;
    (version >= ProtocolVersion::V_2025_06_18).then_some(())?;
    let field = json!({"type": "boolean", "title": "Allow it"});
    let schema = json!({"type": "object", "properties": {APPROVE: field}, "required": [APPROVE]});
    let form = json!({"mode": "form", "message": format!("Allow this? {question}"), "requestedSchema": schema});
    let request = ElicitRequest::new(serde_json::from_value(form).ok()?);
    let is_stateless = version >= ProtocolVersion::V_2026_07_28;
    Some(if is_stateless { Way::Return(request) } else { Way::Request(request) })
}

fn answer(result: &ElicitResult) -> Answer {
    let approves = result.content.as_ref().and_then(|form| form[APPROVE].as_bool());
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
    let Ok(mut asked) = sent.await else { return Answer::Unasked };
    tokio::select! {
        result = &mut asked.rx => return match result {
            Ok(Ok(ClientResult::ElicitResult(result))) => answer(&result),
            _ => Answer::Unasked,
        },
        () = context.ct.cancelled() => {}
        () = tokio::time::sleep(PATIENCE) => {}
    }
    // This has the client close its dialog.
    _ = asked.cancel(Some("the question is no longer open".into())).await;
    Answer::Dismissed
}

pub(crate) fn returned(request: ElicitRequest, token: String) -> InputRequiredResult {
    InputRequiredResult::new(
        Some([(KEY.to_owned(), InputRequest::Elicitation(request))].into()),
        Some(token),
    )
}

/// None if the call has come back without it.
pub(crate) fn answer_in(responses: Option<&InputResponses>) -> Option<Answer> {
    let result = serde_json::from_value(responses?.get(KEY)?.clone());
    Some(result.as_ref().map_or(Answer::Unasked, answer))
}
