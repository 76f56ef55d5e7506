//! Events as resources, which is the one thing that MCP can push: `a11y://events/s1` for one
//! subscription, and `a11y://events` for all.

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

const ALL: &str = "a11y://events";
/// Listening counts as polling, so a subscription does not expire.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

fn id_in(uri: &str) -> Option<SubscriptionId> {
    uri.strip_prefix(ALL)?.strip_prefix('/')?.parse().ok()
}

pub(crate) fn is_known(uri: &str) -> bool {
    uri == ALL || id_in(uri).is_some()
}

fn ids(engine: &Engine, uri: &str) -> Vec<SubscriptionId> {
    engine
        .subscription_ids()
        .into_iter()
        .filter(|&id| uri == ALL || id_in(uri) == Some(id))
        .collect()
}

fn peek(engine: &Engine, id: SubscriptionId, after: Option<u64>) -> Option<Polled> {
    let mut polled = engine.peek_events(id, after)?;
    polled.redact(&engine.mask());
    Some(polled)
}

pub(crate) fn list(engine: &Engine) -> ListResourcesResult {
    let all = Resource::new(ALL, "events")
        .with_description("The events of the events tool that have not been polled");
    let each = engine
        .subscription_ids()
        .into_iter()
        .map(|id| Resource::new(format!("{ALL}/{id}"), format!("events {id}")));
    ListResourcesResult::with_all_items([all].into_iter().chain(each).collect())
}

pub(crate) fn read(engine: &Engine, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let polls = ids(engine, uri).into_iter().filter_map(|id| peek(engine, id, None));
    let texts: Vec<_> = polls.map(|polled| polled.to_string()).collect();
    if texts.is_empty() && uri != ALL {
        return Err(ErrorData::resource_not_found("there is no such subscription", None));
    }
    Ok(ReadResourceResult::new(vec![ResourceContents::text(texts.join("\n"), uri)]))
}

/// The updates for one listener. They leave the events for a poll too.
pub(crate) struct Feed<'a> {
    engine: &'a Engine,
    uris: Vec<String>,
    news: watch::Receiver<()>,
    /// The last event that was pushed, and whether the app was then alive.
    pushed: HashMap<(String, SubscriptionId), (u64, bool)>,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(engine: &'a Engine, uris: Vec<String>, news: watch::Receiver<()>) -> Self {
        Self { engine, uris, news, pushed: HashMap::new() }
    }

    pub(crate) async fn next(&mut self) -> ServerNotification {
        loop {
            self.news.mark_unchanged();
            if let Some(update) = self.pending() {
                return ResourceUpdatedNotification::new(update).into();
            }
            _ = tokio::time::timeout(KEEP_ALIVE, self.news.changed()).await;
        }
    }

    fn pending(&mut self) -> Option<ResourceUpdatedNotificationParam> {
        let current = self.engine.subscription_ids();
        self.pushed.retain(|(_, id), _| current.contains(id));
        let mut each = self
            .uris
            .iter()
            .flat_map(|uri| ids(self.engine, uri).into_iter().map(move |id| (uri, id)));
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
