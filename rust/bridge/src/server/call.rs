//! `tools/call`: admits a call, and then runs it or only tries it.

use std::sync::Arc;

use rmcp::{
    ErrorData,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, Tool,
    },
};
use serde_json::json;

use super::{
    directory::{Directory, Listing},
    errors,
    forward::Forward,
    own_tools, rehearsal,
    relay::{Ending, publish},
};
use crate::{
    access::scope::Scoped,
    device::Connected,
    dry_run::{self, DRY_RUN},
    session::Failure,
    suggest,
};

/// How many of a call's unknown arguments are tried for a suggestion.
const MAX_HINTED: usize = 8;

/// Why a call goes to no device.
enum Refusal {
    /// A result, for the model to read.
    Told(String),
    /// An error, as MCP asks.
    Error(ErrorData),
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Told(why)
    }
}

impl Refusal {
    fn reason(&self) -> &str {
        match self {
            Self::Told(why) => why,
            Self::Error(error) => &error.message,
        }
    }
}

impl Forward<'_> {
    pub async fn call_tool(
        &self,
        mut call: CallToolRequestParams,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = call.arguments.take().unwrap_or_default();
        let name = call.name.clone();
        let params = || json!({"name": name, "arguments": arguments});
        let outcome = match rehearsal::is_marked(&self.context.meta) {
            Ok(is_marked) if is_marked || name == own_tools::DRY_RUN => {
                return Ok(self.dry_run(&name, &arguments).await.into());
            }
            Ok(_) => self.run(call, &arguments).await,
            Err(why) => Err(why.into()),
        };
        outcome.unwrap_or_else(|refusal| {
            self.hub
                .capture
                .refused("tools/call", params, refusal.reason());
            match refusal {
                Refusal::Told(why) => Ok(errors::not_run(why).into()),
                Refusal::Error(error) => Err(error),
            }
        })
    }

    async fn run(
        &self,
        call: CallToolRequestParams,
        arguments: &JsonObject,
    ) -> Result<Result<CallToolResponse, ErrorData>, Refusal> {
        let name = &*call.name;
        let relay = self.relay(json!(["tool", name, arguments]), call.input_responses);
        // A later round was admitted with its first, and must not be reported as not run.
        if let Some(state) = &call.request_state {
            return Ok((relay.resume(state).await).map(|ending| respond(ending, None)));
        }
        if own_tools::NAMES.contains(&name) {
            self.admit_own(name)?;
            let result = own_tools::call(self.hub, self.grant, name, arguments).await;
            return Ok(Ok(result.into()));
        }
        let directory = self.directory_with(name).await;
        let tool = self.admit(&directory, name)?;
        self.check_headers(&tool.entry.item)?;
        let hint = argument_hint(&tool.entry.item, arguments);
        let params = json!({"name": tool.entry.key, "arguments": arguments});
        let link = self.link_for(&directory, tool).await;
        match relay.start(tool.device, link, ("tools/call", params)).await {
            Ok(Ending::Failed(failure)) if failure.is_unsent() => Err(failure.to_string().into()),
            ending => Ok(ending.map(|ending| respond(ending, hint))),
        }
    }

    /// Nothing here leads to `tools/call`, or to a call that waits for answers.
    async fn dry_run(&self, name: &str, arguments: &JsonObject) -> CallToolResult {
        let outcome = async {
            if name != own_tools::DRY_RUN {
                return self.preview(name, arguments).await;
            }
            self.admit_own(name)?;
            let (name, arguments) = rehearsal::inner_call(arguments.clone())?;
            self.preview(&name, &arguments).await
        };
        let mut result = dry_run::mark(outcome.await.map_err(|refusal| {
            let params = || json!({"name": name, "arguments": arguments});
            self.hub.capture.refused(DRY_RUN, params, refusal.reason());
            refusal.reason().to_owned()
        }));
        // MCP lets such a tool leave its structured result out only with an error.
        let directory = self.hub.directory();
        if (directory.tools.named(name)).is_some_and(|tool| tool.entry.item.output_schema.is_some())
        {
            result.is_error = Some(true);
        }
        result
    }

    async fn preview(&self, name: &str, arguments: &JsonObject) -> Result<CallToolResult, Refusal> {
        if own_tools::NAMES.contains(&name) {
            return Err(format!("{name} only reads, and has no dry run").into());
        }
        let directory = self.directory_with(name).await;
        let tool = self.admit(&directory, name)?;
        let params = json!({"name": tool.entry.key, "arguments": arguments});
        let ask = async {
            let link = self.link_for(&directory, tool).await?;
            let result = dry_run::ask(&link, params, self.hub.timeout).await?;
            publish(result, &directory.sources[tool.device])
        };
        let result = ask.await.map_err(|failure| failure.to_string())?;
        Ok(with_hint(
            result,
            argument_hint(&tool.entry.item, arguments),
        ))
    }

    async fn directory_with(&self, name: &str) -> Arc<Directory> {
        let has_it = |directory: &Directory| directory.tools.has_public(name);
        self.hub.current_or(has_it).await
    }

    fn admit_own(&self, name: &str) -> Result<(), String> {
        let is_offered = self.hub.directory().own_names.contains(&name);
        is_offered.ok_or_else(|| format!("{name} is denied by --deny"))
    }

    /// The tool, if the token and the policy both allow it.
    fn admit<'d>(
        &self,
        directory: &'d Directory,
        name: &str,
    ) -> Result<&'d Listing<Tool>, Refusal> {
        let tool = directory.tools.find(name, self.grant);
        let tool = tool.map_err(|why| match self.unseen(directory) {
            Some(unseen) => Refusal::Told(format!("{why}; {unseen}")),
            None => Refusal::Error(ErrorData::invalid_params(why, None)),
        })?;
        self.grant.require(tool.entry.item.scope(), &tool.public)?;
        match &tool.held_back {
            Some(held_back) => {
                let why = held_back.explain(&tool.public);
                Err(format!("{} is held back: {why}", tool.public).into())
            }
            None => Ok(tool),
        }
    }

    /// The transport compares `Mcp-Param` headers with the arguments before the call waits for the
    /// device's lists, so it may have had no schema, or an old one.
    fn check_headers(&self, tool: &Tool) -> Result<(), Refusal> {
        let schema = &tool.input_schema;
        match self.compared {
            Some(compared)
                if compared.as_ref() != Some(schema)
                    && json!(schema).to_string().contains("\"x-mcp-header\"") =>
            {
                let why = "the tool's schema came too late to check the headers; nothing was run";
                Err(Refusal::Error(ErrorData::header_mismatch(why, None)))
            }
            _ => Ok(()),
        }
    }

    /// The tool was judged as it was listed. The device may since have made it another.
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

    /// Names a device whose tools are not known, if there is one.
    fn unseen(&self, directory: &Directory) -> Option<String> {
        let device = directory
            .sources
            .iter()
            .position(|source| source.catalog.is_none())?;
        self.hub.devices[device].hurry()
    }
}

fn respond(ending: Ending<CallToolResult>, hint: Option<String>) -> CallToolResponse {
    match ending {
        Ending::Done(result) => with_hint(result, hint).into(),
        Ending::Asks(questions) => questions.into(),
        Ending::Failed(failure) => with_hint(errors::of_call(failure), hint).into(),
    }
}

fn with_hint(mut result: CallToolResult, hint: Option<String>) -> CallToolResult {
    if result.is_error == Some(true) {
        result.content.extend(hint.map(ContentBlock::text));
    }
    result
}

/// A suggestion for an argument that the schema lacks. The device decides whether that matters.
fn argument_hint(tool: &Tool, arguments: &JsonObject) -> Option<String> {
    let known = tool.input_schema.get("properties")?.as_object()?;
    let names = || known.keys().map(String::as_str);
    let unknown = arguments.keys().filter(|name| !known.contains_key(*name));
    let mistyped =
        (unknown.take(MAX_HINTED)).find(|name| suggest::nearest(name, names()).is_some())?;
    Some(suggest::unknown("argument", mistyped, names()))
}
