//! Carries one conversation between a client and a device: progress, logs, questions, the result.

use std::pin::pin;

use futures::{FutureExt, future::Fuse};
use rmcp::{
    ErrorData, RoleServer,
    model::{
        ElicitRequestParams, InputRequest, InputRequests, InputRequiredResult, InputResponses,
        ProgressNotificationParam, ProtocolVersion,
    },
    service::RequestContext,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Hub, ask, directory::Source, errors, notify::RequestLogs, parked::Talk};
use crate::{
    access::Grant,
    conversation::{Abilities, Caller, Conversation, Step},
    device::Connected,
    dry_run::{DRY_RUN, WOULD_RUN},
    session::{Failure, Outcome, Progress},
    text::clean,
};

/// How one request of a client's ends.
pub enum Ending<T> {
    Done(T),
    /// The client is to call again.
    Asks(InputRequiredResult),
    Failed(Failure),
}

impl<T> Ending<T> {
    /// Tells `refused` why, if no device has seen the request.
    pub fn unsent(self, refused: impl FnOnce(&str)) -> Self {
        if let Self::Failed(failure) = &self
            && failure.is_unsent()
        {
            refused(&failure.to_string());
        }
        self
    }
}

/// A client's `tools/call`, `resources/read` or `prompts/get`.
pub struct Relay<'a> {
    pub hub: &'a Hub,
    pub grant: &'a Grant,
    pub context: &'a RequestContext<RoleServer>,
    /// What a later round must repeat.
    pub request: Value,
    pub answers: Option<InputResponses>,
}

impl Relay<'_> {
    fn is_stateless(&self) -> bool {
        let version = self.context.protocol_version();
        version.is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
    }

    fn offered(&self) -> Abilities {
        Abilities::of(&json!(self.context.client_capabilities()))
    }

    /// What a device may ask the client.
    fn abilities(&self) -> Abilities {
        match self.hub.policy.shares_roots {
            true => self.offered(),
            false => self.offered().without(Abilities::ROOTS),
        }
    }

    fn caller(&self) -> Caller {
        Caller {
            abilities: self.abilities(),
            progress: self.context.meta.get_progress_token().is_some(),
            cancel: self.context.ct.clone(),
        }
    }

    /// Sends the request, once.
    pub async fn start<T: DeserializeOwned>(
        mut self,
        device: usize,
        link: Result<Connected, Failure>,
        request: (&'static str, Value),
    ) -> Result<Ending<T>, ErrorData> {
        let link = match link {
            Ok(link) => link,
            Err(failure) => return Ok(Ending::Failed(failure)),
        };
        let answers = self.answers.take().filter(|_| self.is_stateless());
        let (caller, timeout) = (self.caller(), self.hub.timeout);
        self.run(device, || {
            Conversation::start(&link, request, answers, caller, timeout)
        })
        .await
    }

    /// Goes on with the call that gave out `state`.
    pub async fn resume<T: DeserializeOwned>(
        mut self,
        state: &str,
    ) -> Result<Ending<T>, ErrorData> {
        let mut talk = self.hub.parked.take(state, &self.identity())?;
        talk.conversation.hand_to(self.caller());
        let answers = self.answers.take().unwrap_or_default();
        self.run(talk.device, || {
            talk.conversation.answer(answers);
            talk.conversation
        })
        .await
    }

    /// `send` comes after the request for its logs, so that the device has the level by then.
    async fn run<T: DeserializeOwned>(
        self,
        device: usize,
        send: impl FnOnce() -> Conversation,
    ) -> Result<Ending<T>, ErrorData> {
        let directory = self.hub.directory();
        let source = &directory.sources[device];
        let mut logs = RequestLogs::new(self.hub, self.grant, self.context, source);
        let mut conversation = send();
        let mut asking = pin!(Fuse::terminated());
        let ending = loop {
            let step = tokio::select! {
                biased;
                step = conversation.next() => step,
                answers = &mut asking => {
                    conversation.answer(answers);
                    continue;
                }
                page = logs.next() => {
                    logs.send(page).await;
                    continue;
                }
            };
            match step {
                Step::Progress(progress) => self.report(progress).await,
                Step::Questions(mut questions) => {
                    name_asker(&mut questions, source);
                    if self.is_stateless() {
                        break self.park(
                            Talk {
                                device,
                                conversation,
                            },
                            questions,
                        );
                    }
                    asking.set(ask::answers(&self.context.peer, questions).fuse());
                }
                Step::Done(outcome) => {
                    let result = outcome.and_then(|result| publish(result, source));
                    break result.map(Ending::Done);
                }
            }
        };
        logs.flush().await;
        ending.or_else(|failure| match errors::of_lack(&failure) {
            Some(_) if self.is_withheld(&failure) => Ok(Ending::Failed(Failure::Unfinished(
                "the device asks for the client's folders, which takes --share-roots".into(),
            ))),
            Some(error) if self.is_stateless() => Err(error),
            _ => Ok(Ending::Failed(failure)),
        })
    }

    /// Whether the client could have answered, and the policy kept the question from it.
    fn is_withheld(&self, failure: &Failure) -> bool {
        let covers = |able: Abilities| matches!(failure, Failure::Lacking(needed) if needed.without(able) == Abilities::default());
        covers(self.offered()) && !covers(self.abilities())
    }

    /// A call is resumed only by the same request, under the same token.
    fn identity(&self) -> Value {
        json!([self.grant.id(), self.request])
    }

    fn park<T>(&self, talk: Talk, questions: InputRequests) -> Result<Ending<T>, Failure> {
        let patience = self.hub.timeout.min(self.grant.remaining());
        let state = self.hub.parked.park(talk, self.identity(), patience)?;
        let questions = Some(questions).filter(|questions| !questions.is_empty());
        Ok(Ending::Asks(InputRequiredResult::new(
            questions,
            Some(state),
        )))
    }

    async fn report(&self, progress: Progress) {
        if let Some(token) = self.context.meta.get_progress_token() {
            let mut params = ProgressNotificationParam::new(token, progress.progress);
            (params.total, params.message) = (progress.total, progress.message);
            let _ = self.context.peer.notify_progress(params).await;
        }
    }
}

/// A client shows only that the bridge is asking. With several devices, its user must know which.
fn name_asker(questions: &mut InputRequests, source: &Source) {
    for question in questions.values_mut() {
        if let (Some(prefix), InputRequest::Elicitation(form)) = (&source.prefix, question)
            && let ElicitRequestParams::FormElicitationParams { message, .. } = &mut form.params
        {
            *message = format!("{prefix}: {message}");
        }
    }
}

/// Gives the resources named in a result their public URIs.
pub fn publish<T: DeserializeOwned>(mut result: Value, source: &Source) -> Result<T, Failure> {
    let lists = [
        ("contents", ["/uri"].as_slice()),
        ("content", &["/uri", "/resource/uri"]),
        ("messages", &["/content/uri", "/content/resource/uri"]),
    ];
    for (list, pointers) in lists {
        let items = result.get_mut(list).and_then(Value::as_array_mut);
        for item in items.into_iter().flatten() {
            for pointer in pointers {
                if let Some(Value::String(uri)) = item.pointer_mut(pointer) {
                    *uri = source.public_uri(&clean(uri, usize::MAX));
                }
            }
        }
    }
    let is_error = result["isError"] == true;
    if let Some(Value::Object(meta)) = result.get_mut("_meta") {
        meta.retain(|key, _| ![Outcome::MEMBER, DRY_RUN, WOULD_RUN].contains(&key.as_str()));
        if is_error && meta.contains_key("agentgatt/retryAfterMs") {
            meta.insert(Outcome::MEMBER.into(), json!(Outcome::NotRun));
        }
    }
    T::deserialize(result).map_err(Failure::malformed)
}
