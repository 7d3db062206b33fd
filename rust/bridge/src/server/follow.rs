//! A client's subscriptions to resources, in either era.

use std::{collections::BTreeSet, time::Duration};

use futures::future::try_join_all;
use rmcp::{
    ErrorData,
    model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification},
    service::SubscriptionSink,
};

use super::{Hub, errors};
use crate::device::Subscription;

/// For one session of the 2025 era, or one `subscriptions/listen`.
pub const MAX_FOLLOWED: usize = 64;
/// Updates of one resource that come closer than this are merged.
const PAUSE: Duration = Duration::from_millis(10);

/// One resource that a client follows.
pub struct Followed {
    /// As the client wrote it.
    uri: String,
    device: usize,
    subscription: Subscription,
}

impl Followed {
    async fn new(hub: &Hub, uri: &str) -> Result<Self, ErrorData> {
        let (device, own) = hub.locate(uri).await?;
        let subscription = hub.devices[device].follow(&own);
        Ok(Self {
            subscription: subscription.map_err(errors::of_request)?,
            uri: uri.to_owned(),
            device,
        })
    }

    /// Serves `resources/subscribe`, with the device's own answer.
    pub async fn confirmed(hub: &Hub, uri: &str) -> Result<Self, ErrorData> {
        let followed = Self::new(hub, uri).await?;
        let confirmed = async {
            let link = hub.devices[followed.device].connected().await?;
            followed.subscription.confirm(&link, hub.timeout).await
        };
        (confirmed.await).map_err(|failure| errors::of_resource(hub, uri, failure))?;
        Ok(followed)
    }

    /// Calls `send` for each update. Those that come while it waits become one.
    pub async fn relay<F: Future>(mut self, send: impl Fn(ServerNotification) -> F) {
        loop {
            self.subscription.updated().await;
            let params = ResourceUpdatedNotificationParam::new(self.uri.clone());
            send(ResourceUpdatedNotification::new(params).into()).await;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// Those of `uris` that are not known to be beyond us, for the acknowledgement of a listener.
pub fn acceptable(hub: &Hub, uris: &[String]) -> Vec<String> {
    let directory = hub.directory();
    let is_acceptable = |uri: &String| match directory.resource(uri) {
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
pub async fn listen(hub: &Hub, sink: &SubscriptionSink) -> ErrorData {
    let follow = async |uri: &String| {
        let followed = Followed::new(hub, uri).await?;
        // A device that is away is asked when it returns, and a resource that it lacks may come.
        if let Ok(link) = hub.devices[followed.device].connected().await
            && let Err(failure) = followed.subscription.confirm(&link, hub.timeout).await
            && !failure.is_unknown_resource()
            && !link.session.is_lost()
        {
            let why = format!("cannot follow {uri}: {failure}");
            return Err(ErrorData::internal_error(why, None));
        }
        followed.relay(|update| sink.send(update)).await;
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
