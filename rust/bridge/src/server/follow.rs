//! A client's subscriptions to resources, in either era.

use std::{collections::BTreeSet, time::Duration};

use futures::future::try_join_all;
use rmcp::{
    ErrorData,
    model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification},
    service::SubscriptionSink,
};
use serde_json::json;

use super::{Hub, errors};
use crate::{access::Grant, device::Subscription};

/// For one session of the 2025 era, or one `subscriptions/listen`.
pub const MAX_FOLLOWED: usize = 64;
/// Updates of one resource that come closer than this are merged.
const PAUSE: Duration = Duration::from_millis(10);

/// One resource that a client follows.
pub struct Followed {
    /// As the client wrote it.
    uri: String,
    device: usize,
    /// As its device writes it.
    own: String,
    subscription: Subscription,
}

/// Whether `grant` covers a resource as its device now lists it. One that has never been seen sends
/// no updates, so it can be judged later.
fn judge(hub: &Hub, grant: &Grant, device: usize, own: &str, uri: &str) -> Result<(), String> {
    let status = hub.status(device);
    (status.catalog.iter()).try_for_each(|catalog| grant.require_uri(catalog, own, uri))
}

fn admit(hub: &Hub, grant: &Grant, device: usize, own: &str, uri: &str) -> Result<(), ErrorData> {
    judge(hub, grant, device, own, uri).map_err(|why| {
        hub.capture
            .refused("resources/subscribe", || json!({"uri": uri}), &why);
        errors::forbidden(why)
    })
}

impl Followed {
    async fn new(hub: &Hub, grant: &Grant, uri: &str) -> Result<Self, ErrorData> {
        let (device, own) = hub.locate(grant, uri).await?;
        admit(hub, grant, device, &own, uri)?;
        let subscription = hub.devices[device].follow(&own);
        Ok(Self {
            subscription: subscription.map_err(errors::of_request)?,
            uri: uri.to_owned(),
            device,
            own,
        })
    }

    /// Serves `resources/subscribe`, with the device's own answer.
    pub async fn confirmed(hub: &Hub, grant: &Grant, uri: &str) -> Result<Self, ErrorData> {
        let followed = Self::new(hub, grant, uri).await?;
        let link = hub.devices[followed.device].connected().await;
        admit(hub, grant, followed.device, &followed.own, uri)?;
        let confirmed = async { followed.subscription.confirm(&link?, hub.timeout).await };
        (confirmed.await).map_err(|failure| errors::of_resource(hub, grant, uri, failure))?;
        Ok(followed)
    }

    /// Calls `send` for each update that `grant` allows. Those that come while it waits become one.
    pub async fn relay<F: Future>(
        mut self,
        hub: &Hub,
        grant: &Grant,
        send: impl Fn(ServerNotification) -> F,
    ) {
        loop {
            self.subscription.updated().await;
            if judge(hub, grant, self.device, &self.own, &self.uri).is_ok() {
                let params = ResourceUpdatedNotificationParam::new(self.uri.clone());
                send(ResourceUpdatedNotification::new(params).into()).await;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// Those of `uris` that are not known to be beyond us, for the acknowledgement of a listener.
pub fn acceptable(hub: &Hub, grant: &Grant, uris: &[String]) -> Vec<String> {
    let directory = hub.directory();
    let is_acceptable = |uri: &String| match directory.resource(uri) {
        Some((device, own)) if judge(hub, grant, device, &own, uri).is_err() => false,
        Some((device, _)) => match &hub.status(device).link {
            Some(Ok(link)) => link.info.has_subscriptions(),
            _ => true,
        },
        None => (directory.sources.iter()).any(|source| source.catalog.is_none()),
    };
    let mut accepted = Vec::new();
    for uri in uris {
        if accepted.len() < MAX_FOLLOWED && !accepted.contains(uri) && is_acceptable(uri) {
            accepted.push(uri.clone());
        }
    }
    accepted
}

/// Serves a listener's resources, and returns only if a device refuses one. The listener has been
/// acknowledged, so ending it is the only way left to say so.
pub async fn listen(hub: &Hub, grant: &Grant, sink: &SubscriptionSink) -> ErrorData {
    let follow = async |uri: &String| {
        let followed = Followed::new(hub, grant, uri).await?;
        // A device that is away is asked when it returns, and a resource that it lacks may come.
        if let Ok(link) = hub.devices[followed.device].connected().await
            && let Err(failure) = followed.subscription.confirm(&link, hub.timeout).await
            && !failure.is_unknown_resource()
            && !link.session.is_lost()
        {
            let why = format!("cannot follow {uri}: {failure}");
            return Err(ErrorData::internal_error(why, None));
        }
        followed.relay(hub, grant, |update| sink.send(update)).await;
        Ok(())
    };
    // rmcp's acknowledgement keeps the repeats of the request.
    let uris = sink.accepted().resource_subscriptions.iter().flatten();
    let followers: Vec<_> = BTreeSet::from_iter(uris).into_iter().map(follow).collect();
    match try_join_all(followers).await {
        Err(refusal) => refusal,
        Ok(_) => std::future::pending().await,
    }
}
