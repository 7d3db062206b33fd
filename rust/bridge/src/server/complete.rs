//! Completion of a prompt's or a template's arguments.

use rmcp::{
    ErrorData,
    model::{CompleteRequestParams, CompleteResult, Reference},
};
use serde::Deserialize;
use serde_json::json;

use super::{Hub, errors};
use crate::{
    access::Grant,
    catalog::MAX_KEY,
    session::{Failure, Request},
    text::clean,
};

/// MCP's limit.
const MAX_VALUES: usize = 100;

pub async fn complete(
    hub: &Hub,
    grant: &Grant,
    asked: CompleteRequestParams,
) -> Result<CompleteResult, ErrorData> {
    let (link, reference) = match &asked.r#ref {
        Reference::Prompt(prompt) => {
            let found = hub.reach_prompt(grant, &prompt.name).await?;
            (found.link, json!({"type": "ref/prompt", "name": found.own}))
        }
        Reference::Resource(template) => {
            let found = hub.reach(grant, &template.uri).await?;
            (
                found.link,
                json!({"type": "ref/resource", "uri": found.own}),
            )
        }
        _ => return Err(ErrorData::invalid_params("unknown kind of ref", None)),
    };
    let mut params = json!({"ref": reference, "argument": asked.argument});
    if let Some(context) = asked.context {
        params["context"] = json!(context);
    }
    let suggested = async {
        let link = link?;
        // We declare completion for all devices, so one that lacks it has nothing to suggest.
        if !link.info.has("completions") {
            return Ok(CompleteResult::default());
        }
        let request = Request::new("completion/complete", params, hub.timeout);
        let result = link.session.start(request).finish().await?;
        CompleteResult::deserialize(json!({"completion": result["completion"]}))
            .map_err(Failure::malformed)
    };
    let mut result = suggested.await.map_err(errors::of_request)?;
    let completion = &mut result.completion;
    // A value that had to be cleaned or cut would be another value.
    (completion.values).retain(|value| clean(value, MAX_KEY) == *value);
    if completion.values.len() > MAX_VALUES {
        completion.values.truncate(MAX_VALUES);
        completion.has_more = Some(true);
    }
    Ok(result)
}
