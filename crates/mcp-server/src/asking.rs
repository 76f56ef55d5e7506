//! Asking the person, through the client.

use std::time::Duration;

use a11y_tools::Answer;
use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, InputResponses, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde_json::json;

/// How long a question stays open.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);
const KEY: &str = "confirm";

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
    let form = json!({"mode": "form", "message": format!("Allow this? {question}"), "requestedSchema": {"type": "object", "properties": {}}});
    let request = ElicitRequest::new(serde_json::from_value(form).ok()?);
    let is_stateless =
        context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
    Some(if is_stateless { Way::Return(request) } else { Way::Request(request) })
}

fn answer(result: &ElicitResult) -> Answer {
    match result.action {
        ElicitationAction::Accept => Answer::Yes,
        ElicitationAction::Decline => Answer::No,
        _ => Answer::Dismissed,
    }
}

pub(crate) async fn request(
    context: &RequestContext<RoleServer>,
    request: ElicitRequest,
) -> Answer {
    tokio::select! {
        result = context.peer.send_request(request.into()) => match result {
            Ok(ClientResult::ElicitResult(result)) => answer(&result),
            _ => Answer::Dismissed,
        },
        () = context.ct.cancelled() => Answer::Dismissed,
        () = tokio::time::sleep(PATIENCE) => Answer::Dismissed,
    }
}

pub(crate) fn returned(request: ElicitRequest, token: String) -> InputRequiredResult {
    InputRequiredResult::new(
        Some([(KEY.to_owned(), InputRequest::Elicitation(request))].into()),
        Some(token),
    )
}

pub(crate) fn answer_in(responses: Option<InputResponses>) -> Answer {
    let result = responses.and_then(|mut all| serde_json::from_value(all.remove(KEY)?).ok());
    result.as_ref().map_or(Answer::Dismissed, answer)
}
