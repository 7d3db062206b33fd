//! Asks a device what a call would do, by a method that leads to no handler.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::{
    device::Connected,
    session::{Failure, Outcome, Request},
};

/// The device's method, and the mark in the `_meta` of a client's request and of its result.
pub const DRY_RUN: &str = "agentgatt/dryRun";
/// In a result's `_meta`: whether every check passed.
pub const WOULD_RUN: &str = "agentgatt/wouldRun";

/// `params` are those of `tools/call`. A device that has not declared support is sent nothing.
pub async fn ask(link: &Connected, params: Value, timeout: Duration) -> Result<Value, Failure> {
    if !link.info.meta.dry_run {
        let why = "the device does not support dry runs, so its checks could not be tried";
        return Err(Failure::NotSent(why.into()));
    }
    let request = Request::new(DRY_RUN, params, timeout);
    link.session.start(request).finish().await
}

/// Makes the outcome of a dry run into a result that nobody can take for a real one.
pub fn mark(outcome: Result<CallToolResult, String>) -> CallToolResult {
    let mut result =
        outcome.unwrap_or_else(|why| CallToolResult::error(vec![ContentBlock::text(why)]));
    // Some clients show the model nothing else when there is structured content.
    let structured = result.structured_content.take();
    if let Some(structured) = structured.filter(|_| result.content.is_empty()) {
        (result.content).push(ContentBlock::text(structured.to_string()));
    }
    let would_run = result.is_error != Some(true);
    let verdict = match would_run {
        true => "Dry run: nothing was done. The call passed its checks.",
        false => "Dry run: nothing was done. The call did not pass.",
    };
    result.content.insert(0, ContentBlock::text(verdict));
    let meta = &mut result.meta.get_or_insert_default().0;
    meta.insert(DRY_RUN.into(), true.into());
    meta.insert(WOULD_RUN.into(), would_run.into());
    meta.insert(Outcome::MEMBER.into(), json!(Outcome::NotRun));
    result
}
