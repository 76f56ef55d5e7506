//! Gives lasting keys to cells, headers and items.
//!
//! Swing makes a new object each time that one of these is asked for, and the wrapper holds it only
//! weakly. After the next garbage collection it reads as empty. So our keys are paths from a real
//! object, such as `/table/c3_1`. Every call to such a key goes to the object that is there now, and
//! is made again if that object turns out to have gone.

use a11y_core::{Code, Error, Result};
use foldhash::HashMap;
use zbus::zvariant::OwnedObjectPath;

use crate::protocol::call::{Arguments, Call, get_cell};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

/// A collection takes all objects at once, so only this many are asked for before they are used.
const OBJECTS_PER_EXCHANGE: usize = 32;
const MAX_ATTEMPTS: usize = 10;
const MAX_REMEMBERED: usize = 10_000;

/// Where an object is in its owner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Child(i32),
    Cell(i32, i32),
    /// A title in a table's header component.
    Header(i32),
    /// The control that a cell is drawn as. Swing has one object for both.
    Control,
}

impl Place {
    pub(super) fn key_in(self, owner: &Key) -> Key {
        match self {
            Self::Child(index) => format!("{owner}/i{index}"),
            Self::Cell(row, column) => format!("{owner}/c{row}_{column}"),
            Self::Header(column) => format!("{owner}/h{column}"),
            Self::Control => format!("{owner}/control"),
        }
        .into()
    }

    /// The owner and the place in a key. `None` for the key of a real object.
    pub(super) fn of(key: &str) -> Option<(Key, Self)> {
        let (owner, last) = key.rsplit_once('/')?;
        let place = match last.split_at_checked(1)? {
            _ if last == "control" => Self::Control,
            ("i", index) => Self::Child(index.parse().ok()?),
            ("h", column) => Self::Header(column.parse().ok()?),
            ("c", both) => {
                let (row, column) = both.split_once('_')?;
                Self::Cell(row.parse().ok()?, column.parse().ok()?)
            }
            _ => return None,
        };
        Some((owner.into(), place))
    }
}

/// The real object that a key's path starts from.
pub(super) fn real_owner(key: &Key) -> Key {
    Place::of(key).map_or_else(|| key.clone(), |(owner, _)| real_owner(&owner))
}

/// The object that was last found for each key.
#[derive(Default)]
struct Found(HashMap<Key, Key>);

/// A cell's object stands for its position, but an item's keeps the model or the node that it was
/// made for. So each read starts with new items.
pub(super) fn forget_items(session: &mut Session) {
    let found = &mut session.app.caches.get::<Found>().0;
    let is_full = found.len() > MAX_REMEMBERED;
    found.retain(|key, _| !is_full && !matches!(Place::of(key), Some((_, Place::Child(_)))));
}

fn lookup(key: &Key) -> Option<Call> {
    let (owner, place) = Place::of(key)?;
    Some(match place {
        Place::Child(index) | Place::Header(index) => {
            Call::on(&owner, ACCESSIBLE, "GetChildAtIndex").with(Arguments::Index(index))
        }
        Place::Cell(row, column) => get_cell(&owner, row, column),
        Place::Control => lookup(&owner)?,
    })
}

/// The object that is now at each of `keys`, if there is one.
pub(super) fn find_objects(session: &mut Session, keys: &[&Key]) -> Result<Vec<Option<Key>>> {
    let lookups: Vec<_> = keys.iter().filter_map(|key| lookup(key)).collect();
    Ok(redirect(session, &lookups)?.iter().map(Reply::key).collect())
}

/// Makes `calls`. Those that ask a table for a cell are answered with our key for it.
pub(super) fn query(session: &mut Session, calls: &[Call]) -> Result<Vec<Reply>> {
    let place_asked = |call: &Call| match (call.member(), call.arguments()) {
        ("GetAccessibleAt", &Arguments::Pair(row, column)) => Some(Place::Cell(row, column)),
        _ => None,
    };
    let others: Vec<_> = calls.iter().filter(|call| place_asked(call).is_none()).cloned().collect();
    let mut replies = redirect(session, &others)?.into_iter();
    let reply = |call: &Call| match place_asked(call) {
        Some(place) => {
            let path = OwnedObjectPath::try_from(&*place.key_in(call.key())).unwrap_or_default();
            Some(Reply::from_us(call, session.bus_name(), &("", path)))
        }
        None => replies.next(),
    };
    Ok(calls.iter().filter_map(reply).collect())
}

fn asks_for_states(call: &Call) -> bool {
    call.member() == "GetState"
}

fn redirect(session: &mut Session, calls: &[Call]) -> Result<Vec<Reply>> {
    let unanswered = Reply { message: None, app: session.bus_name().clone() };
    let mut replies = vec![unanswered; calls.len()];
    let (mut indirect, direct): (Vec<_>, Vec<_>) =
        (0..calls.len()).partition(|&index| Place::of(calls[index].key()).is_some());
    let direct_calls: Vec<_> = direct.iter().map(|&index| calls[index].clone()).collect();
    for (index, reply) in direct.into_iter().zip(session.exchange(&direct_calls)?) {
        replies[index] = reply;
    }
    indirect.sort_by_key(|&index| (calls[index].key(), asks_for_states(&calls[index])));
    let by_key: Vec<_> = indirect.chunk_by(|&a, &b| calls[a].key() == calls[b].key()).collect();
    for chunk in by_key.chunks(OBJECTS_PER_EXCHANGE) {
        let mut pending = chunk.to_vec();
        for _ in 0..MAX_ATTEMPTS {
            pending = attempt(session, calls, pending, &mut replies)?;
        }
        if !pending.is_empty() {
            return Err(Error::new(
                Code::NotResponding,
                "the app drops its items as they are read",
            ));
        }
    }
    Ok(replies)
}

/// Each of `groups` has the indices of the calls to one key. Returns the groups whose object went.
fn attempt<'g>(
    session: &mut Session,
    calls: &[Call],
    groups: Vec<&'g [usize]>,
    replies: &mut [Reply],
) -> Result<Vec<&'g [usize]>> {
    let key_of = |group: &[usize]| calls[group[0]].key();
    let ends_with_states =
        |group: &[usize]| group.last().is_some_and(|&last| asks_for_states(&calls[last]));
    let found = &session.app.caches.get::<Found>().0;
    let unknown: Vec<_> =
        groups.iter().map(|group| key_of(group)).filter(|key| !found.contains_key(*key)).collect();
    let objects = find_objects(session, &unknown)?;
    let found = &mut session.app.caches.get::<Found>().0;
    found.extend(unknown.into_iter().zip(objects).filter_map(|(key, at)| Some((key.clone(), at?))));

    let (mut sent, mut redirected) = (Vec::new(), Vec::new());
    for group in groups {
        let Some(object) = found.get(key_of(group)) else { continue };
        redirected.extend(group.iter().map(|&index| calls[index].to(object)));
        // An object that still has states afterwards was there for all of its calls.
        if !ends_with_states(group) {
            redirected.push(Call::on(object, ACCESSIBLE, "GetState"));
        }
        sent.push(group);
    }
    let mut received = session.exchange(&redirected)?.into_iter();
    sent.retain(|group| {
        let own: Vec<_> = received.by_ref().take(group.len()).collect();
        let last = if ends_with_states(group) { own.last().cloned() } else { received.next() };
        let states = last.as_ref().and_then(NativeStates::of);
        let has_gone = states.is_none_or(NativeStates::is_empty);
        if has_gone {
            session.app.caches.get::<Found>().0.remove(key_of(group));
        } else {
            group.iter().zip(own).for_each(|(&index, reply)| replies[index] = reply);
        }
        has_gone
    });
    Ok(sent)
}
