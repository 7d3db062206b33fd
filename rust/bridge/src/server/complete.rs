//! Completion of a prompt's or a template's arguments.

use rmcp::{
    ErrorData,
    model::{CompleteRequestParams, CompleteResult, Reference},
};
use serde::Deserialize;
use serde_json::json;

use super::{Hub, errors};
use crate::{
    catalog::MAX_KEY,
    session::{Failure, Request},
    text::clean,
};

/// MCP's limit.
const MAX_VALUES: usize = 100;

pub async fn complete(
    hub: &Hub,
    asked: CompleteRequestParams,
) -> Result<CompleteResult, ErrorData> {
    let (device, reference) = match &asked.r#ref {
        Reference::Prompt(prompt) => {
            let (device, name) = hub.locate_prompt(&prompt.name).await?;
            (device, json!({"type": "ref/prompt", "name": name}))
        }
        Reference::Resource(template) => {
            let (device, uri) = hub.locate(&template.uri).await?;
            (device, json!({"type": "ref/resource", "uri": uri}))
        }
        _ => return Err(ErrorData::invalid_params("unknown kind of ref", None)),
    };
    let mut params = json!({"ref": reference, "argument": asked.argument});
    if let Some(context) = asked.context {
        params["context"] = json!(context);
    }
    let suggested = async {
        let link = hub.devices[device].connected().await?;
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
