//! One request of a client's, on its way to a device.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer,
    model::{
        GetPromptRequestParams, GetPromptResponse, InputResponses, JsonObject,
        ReadResourceRequestParams, ReadResourceResponse,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{
    Hub, errors,
    locate::Reached,
    relay::{Ending, Relay},
};
use crate::access::Grant;

pub struct Forward<'a> {
    pub hub: &'a Hub,
    pub grant: &'a Grant,
    /// If the transport compared headers with a call's arguments: the schema that it had for that.
    pub compared: Option<&'a Option<Arc<JsonObject>>>,
    pub context: &'a RequestContext<RoleServer>,
}

impl<'a> Forward<'a> {
    pub(super) fn relay(&self, request: Value, answers: Option<InputResponses>) -> Relay<'a> {
        Relay {
            hub: self.hub,
            grant: self.grant,
            context: self.context,
            request,
            answers,
        }
    }

    /// Records why the bridge refused the request.
    fn refusal(&self, method: &'static str, params: impl Fn() -> Value) -> impl Fn(&str) {
        move |why| self.hub.capture.refused(method, &params, why)
    }

    pub async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let relay = self.relay(json!(["resource", read.uri]), read.input_responses);
        let ending = match &read.request_state {
            Some(state) => relay.resume(state).await?,
            None => {
                let refused = self.refusal("resources/read", || json!({"uri": read.uri}));
                let found = self.hub.reach(self.grant, &read.uri).await;
                let Reached { device, own, link } =
                    found.inspect_err(|why| refused(&why.message))?;
                let request = ("resources/read", json!({"uri": own}));
                relay.start(device, link, request).await?.unsent(refused)
            }
        };
        match ending {
            Ending::Done(result) => Ok(ReadResourceResponse::Complete(result)),
            Ending::Asks(questions) => Ok(questions.into()),
            Ending::Failed(failure) => Err(errors::of_resource(
                self.hub, self.grant, &read.uri, failure,
            )),
        }
    }

    pub async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = get.arguments.unwrap_or_default();
        let relay = self.relay(json!(["prompt", get.name, arguments]), get.input_responses);
        let ending = match &get.request_state {
            Some(state) => relay.resume(state).await?,
            None => {
                let params = || json!({"name": get.name, "arguments": arguments});
                let refused = self.refusal("prompts/get", params);
                let found = self.hub.reach_prompt(self.grant, &get.name).await;
                let Reached { device, own, link } =
                    found.inspect_err(|why| refused(&why.message))?;
                let request = ("prompts/get", json!({"name": own, "arguments": arguments}));
                relay.start(device, link, request).await?.unsent(refused)
            }
        };
        match ending {
            Ending::Done(result) => Ok(GetPromptResponse::Complete(result)),
            Ending::Asks(questions) => Ok(questions.into()),
            Ending::Failed(failure) => Err(errors::of_request(failure)),
        }
    }
}
