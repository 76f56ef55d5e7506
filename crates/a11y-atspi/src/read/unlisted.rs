//! Finds the objects that no parent lists, starting from the events that they have sent.

use a11y_core::Result;
use atspi::Role as Native;

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

fn get_role(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetRole")
}

/// Classifies the event `sources` that have one of `roles`. An object whose parent's role satisfies
/// `is_unlisted_under` is recorded as unlisted. The others are returned with their roles.
pub(crate) fn classify_sources(
    session: &mut Session,
    mut sources: Vec<Key>,
    roles: &[Native],
    is_unlisted_under: impl Fn(Native) -> bool,
) -> Result<Vec<(Key, Native)>> {
    let history = session.app.peer.history.clone();
    let mut listed = Vec::new();
    sources.retain(|key| !history.lock().is_unlisted(key));
    let replies = session.query_each(&sources, get_role)?;
    for (key, role) in sources.into_iter().zip(replies.iter().map(Reply::role)) {
        if !roles.contains(&role) {
            continue;
        }
        let parent =
            session.query_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
        if is_unlisted_under(session.query_one(get_role(&parent))?.role()) {
            history.lock().add_unlisted(key, role);
        } else {
            listed.push((key, role));
        }
    }
    Ok(listed)
}

/// The windows of the processes that the app embeds.
pub(super) fn embedded_windows(session: &mut Session) -> Result<Vec<Key>> {
    let embedded = session.app.peer.history.lock().embedded.clone();
    let windows =
        session.query_each(&embedded, |root| Call::on(root, ACCESSIBLE, "GetChildren"))?;
    Ok(windows.iter().flat_map(Reply::keys).collect())
}
