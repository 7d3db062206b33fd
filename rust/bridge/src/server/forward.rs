//! Carries a client's request to a device, and the answer back.

use std::sync::Arc;

use agentgatt_core::code;
use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequestParams, CallToolResult, ContentBlock, GetPromptRequestParams,
        GetPromptResult, JsonObject, MetaObject, ProgressNotificationParam, ReadResourceResult,
        Tool,
    },
    service::RequestContext,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Hub,
    directory::{Directory, Listing, Source},
    notify, own_tools,
};
use crate::{
    device::Connected,
    session::{Failure, Request, Update},
    suggest,
    text::clean,
};

/// One request of a client's.
pub struct Forward<'a> {
    pub hub: &'a Hub,
    pub context: &'a RequestContext<RoleServer>,
}

impl Forward<'_> {
    pub async fn call_tool(
        &self,
        call: CallToolRequestParams,
    ) -> Result<CallToolResult, ErrorData> {
        let (name, arguments) = (&*call.name, call.arguments.unwrap_or_default());
        if own_tools::NAMES.contains(&name) {
            return match self
                .hub
                .directory()
                .offered_tools
                .iter()
                .any(|tool| tool.name == name)
            {
                true => Ok(own_tools::call(self.hub, name, &arguments).await),
                false => Ok(not_run(format!("{name} is denied by --deny"))),
            };
        }
        let directory = self
            .hub
            .settled_or(|directory| directory.tools.has_public(name))
            .await;
        let tool = match directory.tools.find(name) {
            Ok(tool) => tool,
            Err(why) => {
                return match self.unseen(&directory) {
                    Some(unseen) => Ok(not_run(format!("{why}; {unseen}"))),
                    None => Err(ErrorData::invalid_params(why, None)),
                };
            }
        };
        if let Some(held_back) = &tool.held_back {
            let why = held_back.explain(&tool.public);
            return Ok(not_run(format!("{} is held back: {why}", tool.public)));
        }
        let hint = argument_hint(&tool.entry.item, &arguments);
        let mut result = (self.run_tool(&directory, tool, arguments).await).unwrap_or_else(failed);
        if result.is_error == Some(true) {
            result.content.extend(hint.map(ContentBlock::text));
        }
        Ok(result)
    }

    async fn run_tool(
        &self,
        directory: &Directory,
        tool: &Listing<Tool>,
        arguments: JsonObject,
    ) -> Result<CallToolResult, Failure> {
        let link = self.hub.devices[tool.device].connected().await?;
        // The policy judged the tool as it was listed. The device may have come back as another.
        let source = &directory.sources[tool.device];
        let same_lists = source
            .catalog
            .as_ref()
            .is_some_and(|c| Arc::ptr_eq(c, &link.catalog));
        if !same_lists && !link.catalog.tools.contains(&tool.entry) {
            let why = format!(
                "{} has changed with the device's firmware; list the tools again",
                tool.public
            );
            return Err(Failure::NotSent(why));
        }
        let params = json!({"name": tool.entry.key, "arguments": arguments});
        self.exchange(&link, source, "tools/call", params).await
    }

    pub async fn read_resource(&self, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let directory = self
            .hub
            .settled_or(|directory| directory.resource(uri).is_some())
            .await;
        let not_found = || {
            let directory = self.hub.directory();
            let known = directory
                .offered_resources
                .iter()
                .map(|resource| resource.uri.as_str());
            let why = suggest::unknown("resource", uri, known);
            ErrorData::resource_not_found(why, Some(json!({"uri": uri})))
        };
        let (device, own) = directory.resource(uri).ok_or_else(not_found)?;
        let read = self.ask(&directory, device, "resources/read", json!({"uri": own}));
        read.await.map_err(|failure| match failure {
            // A device without resources has no such method either.
            Failure::Device {
                code: code::RESOURCE_NOT_FOUND | code::METHOD_NOT_FOUND,
                ..
            } => not_found(),
            failure => protocol_error(failure),
        })
    }

    pub async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
    ) -> Result<GetPromptResult, ErrorData> {
        let directory = self
            .hub
            .settled_or(|directory| directory.prompts.has_public(&get.name))
            .await;
        let prompt = (directory.prompts.find(&get.name))
            .map_err(|why| ErrorData::invalid_params(why, None))?;
        let params =
            json!({"name": prompt.entry.key, "arguments": get.arguments.unwrap_or_default()});
        (self
            .ask(&directory, prompt.device, "prompts/get", params)
            .await)
            .map_err(protocol_error)
    }

    /// Names a device whose tools are not known, if there is one.
    fn unseen(&self, directory: &Directory) -> Option<String> {
        let device = directory
            .sources
            .iter()
            .position(|source| source.catalog.is_none())?;
        self.hub.devices[device].hurry()
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        directory: &Directory,
        device: usize,
        method: &'static str,
        params: Value,
    ) -> Result<T, Failure> {
        let link = self.hub.devices[device].connected().await?;
        self.exchange(&link, &directory.sources[device], method, params)
            .await
    }

    /// Sends the request once, and relays its progress until it ends.
    async fn exchange<T: DeserializeOwned>(
        &self,
        link: &Connected,
        source: &Source,
        method: &'static str,
        params: Value,
    ) -> Result<T, Failure> {
        let RequestContext { peer, meta, ct, .. } = self.context;
        let token = meta.get_progress_token();
        let mut logs = notify::RequestLogs::new(self.hub, self.context, source);
        let mut call = link.session.start(Request {
            progress: token.is_some(),
            cancel: ct.clone(),
            ..Request::new(method, params, self.hub.timeout)
        });
        let outcome = loop {
            let update = tokio::select! {
                biased;
                update = call.next() => update,
                page = logs.next() => {
                    logs.send(page).await;
                    continue;
                }
            };
            match (update, &token) {
                (Update::Done(outcome), _) => break outcome,
                (Update::Progress(progress), Some(token)) => {
                    let mut params =
                        ProgressNotificationParam::new(token.clone(), progress.progress);
                    (params.total, params.message) = (progress.total, progress.message);
                    let _ = peer.notify_progress(params).await;
                }
                (Update::Progress(_), None) => {}
            }
        };
        logs.flush().await;
        let mut result = outcome?;
        publish_uris(&mut result, source);
        T::deserialize(result).map_err(Failure::malformed)
    }
}

/// Gives the resources named in a result their public URIs.
fn publish_uris(result: &mut Value, source: &Source) {
    let lists = [
        ("contents", ["/uri"].as_slice()),
        ("content", &["/uri", "/resource/uri"]),
        ("messages", &["/content/uri", "/content/resource/uri"]),
    ];
    for (list, pointers) in lists {
        for item in result
            .get_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            for pointer in pointers {
                if let Some(Value::String(uri)) = item.pointer_mut(pointer) {
                    *uri = source.public_uri(&clean(uri, usize::MAX));
                }
            }
        }
    }
}

/// A suggestion for an argument that the schema lacks. The device decides whether that matters.
fn argument_hint(tool: &Tool, arguments: &JsonObject) -> Option<String> {
    let known = tool.input_schema.get("properties")?.as_object()?;
    let names = || known.keys().map(String::as_str);
    let mut unknown = arguments.keys().filter(|name| !known.contains_key(*name));
    let mistyped = unknown.find(|name| suggest::nearest(name, names()).is_some())?;
    Some(suggest::unknown("argument", mistyped, names()))
}

fn not_run(why: String) -> CallToolResult {
    failed(Failure::NotSent(why))
}

/// A result rather than an error, so that the model sees it and no client retries it.
fn failed(failure: Failure) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(failure.explain())]);
    let outcome = ("agentgatt/outcome".to_owned(), json!(failure.outcome()));
    result.meta = Some(MetaObject(JsonObject::from_iter([outcome])));
    result
}

/// A device's own codes do not pass: clients give some of them other meanings.
fn protocol_error(failure: Failure) -> ErrorData {
    match failure {
        Failure::Device {
            code: code::INVALID_PARAMS,
            message,
        } => ErrorData::invalid_params(message, None),
        other => ErrorData::internal_error(other.to_string(), None),
    }
}
