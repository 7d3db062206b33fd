//! Finds the device that has a resource or a prompt, and checks that the client may use it.

use rmcp::ErrorData;

use super::{Hub, errors};
use crate::{access::Grant, device::Connected, session::Failure};

/// Where a request that is allowed goes.
pub struct Reached {
    pub device: usize,
    /// The device's own name or URI.
    pub own: String,
    /// The token was judged by this link's catalogue, which is that of the firmware that will answer.
    pub link: Result<Connected, Failure>,
}

impl Hub {
    /// The device that has the resource or template `uri`, and its own form of it. The caller must
    /// still check the scope.
    pub(super) async fn locate(
        &self,
        grant: &Grant,
        uri: &str,
    ) -> Result<(usize, String), ErrorData> {
        let directory = self.current_or(|d| d.resource(uri).is_some()).await;
        (directory.resource(uri)).ok_or_else(|| errors::unknown_resource(self, grant, uri))
    }

    pub(super) async fn reach(&self, grant: &Grant, uri: &str) -> Result<Reached, ErrorData> {
        let (device, own) = self.locate(grant, uri).await?;
        let link = self.devices[device].connected().await;
        if let Ok(link) = &link {
            (grant.require_uri(&link.catalog, &own, uri)).map_err(errors::forbidden)?;
        }
        Ok(Reached { device, own, link })
    }

    pub(super) async fn reach_prompt(
        &self,
        grant: &Grant,
        name: &str,
    ) -> Result<Reached, ErrorData> {
        let directory = self.current_or(|d| d.prompts.has_public(name)).await;
        let prompt = directory.prompts.find(name, grant);
        let prompt = prompt.map_err(|why| ErrorData::invalid_params(why, None))?;
        let (device, own) = (prompt.device, prompt.entry.key.clone());
        let link = self.devices[device].connected().await;
        if let Ok(link) = &link {
            (grant.require_prompt(&link.catalog, &own, name)).map_err(errors::forbidden)?;
        }
        Ok(Reached { device, own, link })
    }
}
