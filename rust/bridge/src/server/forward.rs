//! Finds the device that a client's request is for, and checks that it may go there.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        GetPromptRequestParams, GetPromptResponse, InputResponses, JsonObject,
        ReadResourceRequestParams, ReadResourceResponse, Tool,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{
    Hub,
    directory::{Directory, Listing},
    errors::{self, not_run},
    own_tools,
    relay::{Ending, Relay},
};
use crate::{device::Connected, session::Failure, suggest};

/// One request of a client's.
pub struct Forward<'a> {
    pub hub: &'a Hub,
    pub context: &'a RequestContext<RoleServer>,
}

impl<'a> Forward<'a> {
    fn relay(&self, request: Value, answers: Option<InputResponses>) -> Relay<'a> {
        Relay {
            hub: self.hub,
            context: self.context,
            request,
            answers,
        }
    }

    /// Records why the bridge refused the request, and hands the reason on.
    fn refusal(
        &self,
        method: &'static str,
        params: impl Fn() -> Value,
    ) -> impl Fn(String) -> String {
        move |why| {
            self.hub.capture.refused(method, &params, &why);
            why
        }
    }

    pub async fn call_tool(
        &self,
        call: CallToolRequestParams,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) = (&*call.name, call.arguments.unwrap_or_default());
        let relay = self.relay(json!(["tool", name, arguments]), call.input_responses);
        let refused = self.refusal(
            "tools/call",
            || json!({"name": name, "arguments": arguments}),
        );
        // A later round was admitted with its first, and must not be reported as not run.
        if let Some(state) = &call.request_state {
            return Ok(tool_response(relay.resume(state).await?, None));
        }
        if own_tools::NAMES.contains(&name) {
            let result = self.call_own_tool(name, &arguments).await;
            return Ok(result.unwrap_or_else(|why| not_run(refused(why))).into());
        }
        let has_it = |directory: &Directory| directory.tools.has_public(name);
        let directory = self.hub.current_or(has_it).await;
        let tool = match directory.tools.find(name) {
            Ok(tool) => tool,
            Err(why) => {
                return match self.unseen(&directory) {
                    Some(unseen) => Ok(not_run(refused(format!("{why}; {unseen}"))).into()),
                    None => Err(ErrorData::invalid_params(refused(why), None)),
                };
            }
        };
        if let Some(held_back) = &tool.held_back {
            let why = held_back.explain(&tool.public);
            return Ok(not_run(refused(format!("{} is held back: {why}", tool.public))).into());
        }
        let hint = argument_hint(&tool.entry.item, &arguments);
        let params = json!({"name": tool.entry.key, "arguments": arguments});
        let link = self.link_for(&directory, tool).await;
        let ending = relay.start(tool.device, link, ("tools/call", params));
        Ok(tool_response(ending.await?.unsent(refused), hint))
    }

    async fn call_own_tool(
        &self,
        name: &str,
        arguments: &JsonObject,
    ) -> Result<CallToolResult, String> {
        let directory = self.hub.directory();
        match directory.offered_tools.iter().any(|tool| tool.name == name) {
            true => Ok(own_tools::call(self.hub, name, arguments).await),
            false => Err(format!("{name} is denied by --deny")),
        }
    }

    /// The policy judged the tool as it was listed. The device may since have made it another.
    async fn link_for(
        &self,
        directory: &Directory,
        tool: &Listing<Tool>,
    ) -> Result<Connected, Failure> {
        let link = self.hub.devices[tool.device].connected().await?;
        let listed = directory.sources[tool.device].catalog.as_ref();
        let same_lists = listed.is_some_and(|catalog| Arc::ptr_eq(catalog, &link.catalog));
        if !same_lists && !link.catalog.tools.contains(&tool.entry) {
            return Err(Failure::NotSent(format!(
                "{} has changed on the device; list the tools again",
                tool.public
            )));
        }
        Ok(link)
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
                let found = self.hub.locate(&read.uri).await;
                let (device, own) =
                    found.inspect_err(|why| drop(refused(why.message.to_string())))?;
                let link = self.hub.devices[device].connected().await;
                let request = ("resources/read", json!({"uri": own}));
                relay.start(device, link, request).await?.unsent(refused)
            }
        };
        match ending {
            Ending::Done(result) => Ok(ReadResourceResponse::Complete(result)),
            Ending::Asks(questions) => Ok(questions.into()),
            Ending::Failed(failure) => Err(errors::of_resource(self.hub, &read.uri, failure)),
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
                let found = self.hub.locate_prompt(&get.name).await;
                let (device, own) =
                    found.inspect_err(|why| drop(refused(why.message.to_string())))?;
                let link = self.hub.devices[device].connected().await;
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

    /// Names a device whose tools are not known, if there is one.
    fn unseen(&self, directory: &Directory) -> Option<String> {
        let device = directory
            .sources
            .iter()
            .position(|source| source.catalog.is_none())?;
        self.hub.devices[device].hurry()
    }
}

fn tool_response(ending: Ending<CallToolResult>, hint: Option<String>) -> CallToolResponse {
    let mut result = match ending {
        Ending::Done(result) => result,
        Ending::Asks(questions) => return questions.into(),
        Ending::Failed(failure) => errors::of_call(failure),
    };
    if result.is_error == Some(true) {
        result.content.extend(hint.map(ContentBlock::text));
    }
    result.into()
}

/// A suggestion for an argument that the schema lacks. The device decides whether that matters.
fn argument_hint(tool: &Tool, arguments: &JsonObject) -> Option<String> {
    let known = tool.input_schema.get("properties")?.as_object()?;
    let names = || known.keys().map(String::as_str);
    let mut unknown = arguments.keys().filter(|name| !known.contains_key(*name));
    let mistyped = unknown.find(|name| suggest::nearest(name, names()).is_some())?;
    Some(suggest::unknown("argument", mistyped, names()))
}
