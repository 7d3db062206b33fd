//! Puts a device's questions to a client of the 2025 era, as requests.

use futures::future::join_all;
use rmcp::{
    Peer, RoleServer,
    model::{InputRequest, InputRequests, InputResponses, ServerRequest},
    service::{PeerRequestOptions, RequestHandle},
};
use serde_json::{Value, json};

use crate::conversation::dismissal;

/// A request that is cancelled unless it is answered, so that no dead form stays on the screen.
struct Open(Option<RequestHandle<RoleServer>>);

impl Drop for Open {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(request.cancel(Some("the call has ended".into())));
        }
    }
}

/// A question that the client meets with an error counts as dismissed.
pub async fn answers(peer: &Peer<RoleServer>, questions: InputRequests) -> InputResponses {
    let ask = |(key, question)| async move {
        (key, answer(peer, question).await.unwrap_or_else(dismissal))
    };
    let answers = join_all(questions.into_iter().map(ask)).await;
    answers.into_iter().collect()
}

async fn answer(peer: &Peer<RoleServer>, question: InputRequest) -> Option<Value> {
    let request: ServerRequest = match question {
        InputRequest::Elicitation(request) => request.into(),
        InputRequest::CreateMessage(request) => request.into(),
        InputRequest::ListRoots(request) => request.into(),
        _ => return None,
    };
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let mut open = Open(Some(sent.await.ok()?));
    let response = (&mut open.0.as_mut()?.rx).await;
    open.0 = None;
    Some(json!(response.ok()?.ok()?))
}
