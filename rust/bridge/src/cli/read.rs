//! `agentgatt read`

use agentgatt::{address::Address, catalog::Catalog, session::Failure, suggest};
use clap::Args;
use rmcp::model::ReadResourceResult;
use serde::Deserialize;
use serde_json::json;

use super::{Exit, Options, converse::Asking, output};

#[derive(Args)]
pub struct Read {
    device: Address,
    /// A resource's URI, or a template with its variables filled in
    uri: String,
    #[command(flatten)]
    asking: Asking,
}

impl Read {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        let uri = self.uri.as_str();
        let read = options.with_device(self.device, async |link, interrupted| {
            if uri.contains('{') && templates(&link.catalog).any(|template| template == uri) {
                return Err(Exit::usage(format!(
                    "{uri} is a template; write a value in place of each {{variable}}"
                )));
            }
            let params = json!({"uri": link.catalog.key_of(uri).unwrap_or(uri)});
            let request = ("resources/read", params);
            match self
                .asking
                .converse(&link, request, &interrupted, options)
                .await
            {
                Err(failure) if failure.is_unknown_resource() => {
                    let listed = link.catalog.resources.iter().map(|e| e.item.uri.as_str());
                    let known = listed.chain(templates(&link.catalog));
                    Err(Exit::usage(suggest::unknown("resource", uri, known)))
                }
                outcome => Ok(outcome?),
            }
        });
        let mut result = read.await?;
        ReadResourceResult::deserialize(&result).map_err(Failure::malformed)?;
        // Hints for a cache, which only some devices give.
        if let Some(members) = result.as_object_mut() {
            members.retain(|key, _| key != "ttlMs" && key != "cacheScope");
        }
        options.show(&result, &output::contents(&result["contents"]))
    }
}

fn templates(catalog: &Catalog) -> impl Iterator<Item = &str> {
    (catalog.templates.iter()).map(|entry| entry.item.uri_template.as_str())
}
