//! Exposes events as resources, because resources are all that MCP can push. `a11y://events/s1`
//! covers one subscription, and `a11y://events` covers all.

use std::collections::HashMap;
use std::time::Duration;

use a11y_engine::{Engine, Polled, Redact, SubscriptionId};
use rmcp::ErrorData;
use rmcp::model::{
    ListResourcesResult, ReadResourceResult, Resource, ResourceContents,
    ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification,
};
use serde_json::json;
use tokio::sync::watch;

const ALL_EVENTS_URI: &str = "a11y://events";
/// A listener checks for events at least this often. That counts as polling, so its subscriptions
/// do not expire.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(60);

fn parse_id(uri: &str) -> Option<SubscriptionId> {
    uri.strip_prefix(ALL_EVENTS_URI)?.strip_prefix('/')?.parse().ok()
}

pub(crate) fn is_known(uri: &str) -> bool {
    uri == ALL_EVENTS_URI || parse_id(uri).is_some()
}

fn matching_ids(engine: &Engine, uri: &str) -> Vec<SubscriptionId> {
    engine
        .subscription_ids()
        .into_iter()
        .filter(|&id| uri == ALL_EVENTS_URI || parse_id(uri) == Some(id))
        .collect()
}

fn peek(engine: &Engine, id: SubscriptionId, after: Option<u64>) -> Option<Polled> {
    let mut polled = engine.peek_events(id, after)?;
    polled.redact(&engine.mask());
    Some(polled)
}

pub(crate) fn list(engine: &Engine) -> ListResourcesResult {
    let all = Resource::new(ALL_EVENTS_URI, "events")
        .with_description("The events of the events tool that have not been polled");
    let each = engine
        .subscription_ids()
        .into_iter()
        .map(|id| Resource::new(format!("{ALL_EVENTS_URI}/{id}"), format!("events {id}")));
    ListResourcesResult::with_all_items([all].into_iter().chain(each).collect())
}

pub(crate) fn read(engine: &Engine, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let polls = matching_ids(engine, uri).into_iter().filter_map(|id| peek(engine, id, None));
    let texts: Vec<_> = polls.map(|polled| polled.to_string()).collect();
    if texts.is_empty() && uri != ALL_EVENTS_URI {
        return Err(ErrorData::resource_not_found("there is no such subscription", None));
    }
    Ok(ReadResourceResult::new(vec![ResourceContents::text(texts.join("\n"), uri)]))
}

/// The updates for one listener. Pushing an event does not consume it, so a poll still returns it.
pub(crate) struct Feed<'a> {
    engine: &'a Engine,
    uris: Vec<String>,
    event_signal: watch::Receiver<()>,
    /// The number of the last event that was pushed, and whether the app was alive at that time.
    pushed: HashMap<(String, SubscriptionId), (u64, bool)>,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        uris: Vec<String>,
        event_signal: watch::Receiver<()>,
    ) -> Self {
        Self { engine, uris, event_signal, pushed: HashMap::new() }
    }

    pub(crate) async fn next(&mut self) -> ServerNotification {
        loop {
            self.event_signal.mark_unchanged();
            if let Some(update) = self.pending() {
                return ResourceUpdatedNotification::new(update).into();
            }
            _ = tokio::time::timeout(KEEP_ALIVE_INTERVAL, self.event_signal.changed()).await;
        }
    }

    fn pending(&mut self) -> Option<ResourceUpdatedNotificationParam> {
        let current = self.engine.subscription_ids();
        self.pushed.retain(|(_, id), _| current.contains(id));
        let mut each = self
            .uris
            .iter()
            .flat_map(|uri| matching_ids(self.engine, uri).into_iter().map(move |id| (uri, id)));
        each.find_map(|(uri, id)| {
            let (last, was_alive) = self.pushed.entry((uri.clone(), id)).or_insert((0, true));
            let polled = peek(self.engine, id, Some(*last))?;
            if std::mem::replace(was_alive, polled.alive) == polled.alive
                && polled.events.is_empty()
            {
                return None;
            }
            *last = polled.events.last().map_or(*last, |event| event.number);
            let mut events = json!(polled);
            (events["id"], events["text"]) = (json!(id), json!(polled.to_string()));
            let mut update = ResourceUpdatedNotificationParam::new(uri);
            update.meta = serde_json::from_value(json!({"a11y/events": events})).ok();
            Some(update)
        })
    }
}
