//! The callers of one HTTP server: who they are, how many there may be, and when one has gone.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hyper::StatusCode;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Refusal;
use super::caller::{CallerTemplate, HttpCaller};

/// A client opens its stream again within seconds, unless it has been killed.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// A caller that has just said goodbye frees its place within this time.
const PLACE_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REMEMBERED: usize = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum CallerKey {
    Session(String),
    /// By a secret of its own, which outlives its connections.
    Named(String),
    /// All clients that have neither.
    Anonymous,
}

pub(super) struct Callers {
    pub(super) template: Arc<CallerTemplate>,
    places: Arc<Semaphore>,
    started: AtomicU64,
    current: Mutex<HashMap<CallerKey, Arc<HttpCaller>>>,
    /// The callers that have ended, with the reasons. The latest is last.
    ended: Mutex<VecDeque<(CallerKey, &'static str)>>,
    /// Keeps two first requests with one name from starting two desktops.
    naming: tokio::sync::Mutex<()>,
}

fn unavailable(message: String) -> Refusal {
    Refusal(StatusCode::SERVICE_UNAVAILABLE, message)
}

impl Callers {
    pub(super) fn new(template: CallerTemplate) -> Self {
        Self {
            places: Semaphore::new(template.options.max_callers).into(),
            template: template.into(),
            started: AtomicU64::new(0),
            current: Mutex::default(),
            ended: Mutex::default(),
            naming: tokio::sync::Mutex::default(),
        }
    }

    pub(super) async fn take_place(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let place = tokio::time::timeout(PLACE_TIMEOUT, self.places.clone().acquire_owned()).await;
        if self.places.is_closed() {
            return Err(unavailable("the server is stopping".to_owned()));
        }
        let Ok(Ok(place)) = place else {
            let limit = self.template.options.max_callers;
            return Err(unavailable(format!(
                "the server has as many callers as --max-callers allows ({limit}); try again later"
            )));
        };
        Ok(place)
    }

    pub(super) async fn start(
        &self,
        place: OwnedSemaphorePermit,
    ) -> Result<Arc<HttpCaller>, Refusal> {
        let (template, number) =
            (self.template.clone(), self.started.fetch_add(1, Ordering::Relaxed));
        match tokio::task::spawn_blocking(move || HttpCaller::start(&template, number + 1, place))
            .await
        {
            Ok(Ok(caller)) => Ok(caller.into()),
            Ok(Err(error)) => Err(unavailable(error.message().to_owned())),
            Err(error) => Err(unavailable(error.to_string())),
        }
    }

    pub(super) fn insert(&self, key: CallerKey, caller: Arc<HttpCaller>) {
        self.current.lock().insert(key, caller);
    }

    /// Starts a caller for a name that is new, unless the request is part of an earlier `session`.
    pub(super) async fn get(
        &self,
        key: &CallerKey,
        session: Option<&str>,
        method: &str,
    ) -> Result<Arc<HttpCaller>, Refusal> {
        self.end_if_expired(key);
        if let Some(caller) = self.find(key, method)? {
            return Ok(caller);
        }
        if session.is_some() {
            return Err(Refusal(StatusCode::NOT_FOUND, "there is no such session".to_owned()));
        }
        let place = self.take_place().await;
        let _naming = self.naming.lock().await;
        if let Some(caller) = self.find(key, method)? {
            return Ok(caller);
        }
        let caller = self.start(place?).await?;
        self.insert(key.clone(), caller.clone());
        Ok(caller)
    }

    fn find(&self, key: &CallerKey, method: &str) -> Result<Option<Arc<HttpCaller>>, Refusal> {
        if let Some(caller) = self.current.lock().get(key) {
            return Ok(Some(caller.clone()));
        }
        let mut ended = self.ended.lock();
        let at = ended.iter().rposition(|(own, _)| own == key);
        let message = match (key, at.map(|at| ended[at].1)) {
            (CallerKey::Session(_), Some(reason)) => format!("the session has ended, as {reason}"),
            // It must not go on as if its apps were still there.
            (_, Some(reason)) if self.template.settings.headless => {
                let connects = matches!(method, "initialize" | "server/discover");
                // Only the answer to a tool call reaches the agent.
                if connects || method == "tools/call" {
                    ended.retain(|(own, _)| own != key);
                }
                if connects {
                    return Ok(None);
                }
                format!("this caller has ended, as {reason}; connect again for a new desktop")
            }
            _ => return Ok(None),
        };
        Err(Refusal(StatusCode::NOT_FOUND, message))
    }

    pub(super) fn end(&self, key: &CallerKey, reason: &'static str) {
        let Some(caller) = self.current.lock().remove(key) else { return };
        caller.end(reason);
        let mut ended = self.ended.lock();
        if ended.len() == MAX_REMEMBERED {
            ended.pop_front();
        }
        ended.push_back((key.clone(), reason));
    }

    fn keys(&self) -> Vec<CallerKey> {
        self.current.lock().keys().cloned().collect()
    }

    pub(super) fn end_expired(&self) {
        self.keys().iter().for_each(|key| self.end_if_expired(key));
    }

    fn end_if_expired(&self, key: &CallerKey) {
        let Some(caller) = self.current.lock().get(key).cloned() else { return };
        let (idle, disconnected) = caller.silence();
        if caller.has_lost_desktop() {
            self.end(key, "its desktop was stopped or has died");
        } else if idle > self.template.options.idle_timeout {
            self.end(key, "it made no request for too long");
        } else if matches!(key, CallerKey::Session(_)) && disconnected > RECONNECT_TIMEOUT {
            self.end(key, "its client has gone");
        }
    }

    /// Returns once their calls and their desktops have ended.
    pub(super) async fn end_all(&self) {
        self.places.close();
        // A caller may be starting just now, so this goes on until every place is free.
        while self.places.available_permits() < self.template.options.max_callers {
            self.keys().iter().for_each(|key| self.end(key, "the server is stopping"));
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
