//! `agentgatt call`

use agentgatt::{
    address::Address,
    catalog::{Catalog, Entry},
    device::Connected,
    dry_run,
    server::names::portable,
    session::Failure,
    suggest,
};
use clap::Args;
use rmcp::model::{CallToolResult, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Exit, Options, connect::Capturing, converse::Asking, output, values};

#[derive(Args)]
pub struct Call {
    device: Address,
    /// The device's name for it, or the one with underscores
    tool: String,
    /// Each value is converted by the tool's schema
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    arguments: Vec<(String, String)>,
    /// Only check the call, and show the tool's preview; its handler does not run
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    capturing: Capturing,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl Call {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let call = options.with_captured(
            self.device,
            &self.capturing,
            async |link, interrupted, capture| {
                let refused = |why: &String| {
                    let typed = self.arguments.iter().cloned();
                    let params =
                        || json!({"name": self.tool, "arguments": Value::from_iter(typed)});
                    let method = if self.dry_run {
                        dry_run::DRY_RUN
                    } else {
                        "tools/call"
                    };
                    capture.refused(method, params, why);
                };
                let tool = find(&link.catalog, &self.tool)
                    .inspect_err(refused)
                    .map_err(Exit::usage)?;
                let arguments = values::convert(&tool.item.input_schema, &self.arguments)
                    .inspect_err(refused)
                    .map_err(|why| Exit::usage(format!("{}: {why}", tool.item.name)))?;
                let params = json!({"name": tool.key, "arguments": arguments});
                if self.dry_run {
                    let tried = interrupted.run_until_cancelled(try_out(&link, params, options));
                    return tried
                        .await
                        .unwrap_or(Err(Exit::failed("the dry run was interrupted")));
                }
                let request = ("tools/call", params);
                let outcome = self
                    .asking
                    .converse(&link, request, &interrupted, options)
                    .await;
                if let Some(failure) = outcome.as_ref().err().filter(|failure| failure.is_unsent())
                {
                    refused(&failure.to_string());
                }
                match outcome.and_then(well_formed) {
                    Ok(result) => show(&result, options),
                    Err(failure) if interrupted.is_cancelled() => {
                        Err(Exit::of_call(failure).cancelled())
                    }
                    Err(failure) => Err(Exit::of_call(failure)),
                }
            },
        );
        call.await.map_err(Exit::before_call)
    }
}

async fn try_out(link: &Connected, params: Value, options: &Options) -> Result<(), Exit> {
    let outcome = match dry_run::ask(link, params, options.timeout).await {
        Ok(result) => CallToolResult::deserialize(result).map_err(Failure::malformed),
        Err(Failure::Unanswered(why)) => return Err(Exit::unreached(why)),
        Err(failure) => Err(failure),
    };
    let result = dry_run::mark(outcome.map_err(|failure| failure.to_string()));
    show(&json!(result), options)
}

fn find<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a Entry<Tool>, String> {
    let tools = || catalog.tools.iter();
    if let Some(tool) = tools().find(|tool| tool.item.name == name) {
        return Ok(tool);
    }
    let renamed: Vec<_> = tools()
        .filter(|tool| portable(&tool.item.name) == name)
        .collect();
    match renamed[..] {
        [only] => Ok(only),
        _ => {
            let unknown = suggest::unknown("tool", name, tools().map(|tool| &*tool.item.name));
            Err(format!("{unknown}; `agentgatt list` shows them all"))
        }
    }
}

fn well_formed(result: Value) -> Result<Value, Failure> {
    CallToolResult::deserialize(&result).map_err(Failure::malformed)?;
    Ok(result)
}

fn show(result: &Value, options: &Options) -> Result<(), Exit> {
    let text = match (
        output::contents(&result["content"]),
        result.get("structuredContent"),
    ) {
        (text, Some(structured)) if text.is_empty() => structured.to_string(),
        (text, _) => text,
    };
    match (result["isError"] == true, options.json) {
        (false, _) => options.show(result, &text),
        (true, true) => output::print_json(result).and(Err(Exit::SHOWN)),
        (true, false) => Err(Exit::failed(text)),
    }
}
