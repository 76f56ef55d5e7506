//! Asks an app to describe its objects, either all at once or one by one.

use a11y_core::{Handle, Result};

use crate::model::bulk::{Bulk, ObjectInfo};
use crate::protocol::batch::Batch;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::session::context::Session;

bitflags::bitflags! {
    /// What to query about an object, in addition to its states.
    #[derive(Clone, Copy)]
    pub(crate) struct Properties: u8 {
        const NAME = 1;
        const ROLE = 1 << 1;
        const INTERFACES = 1 << 2;
        const CHILDREN = 1 << 3;
        /// What a walk needs to know before it lists an object's children.
        const OWN = Self::NAME.bits() | Self::ROLE.bits() | Self::INTERFACES.bits();
    }
}

/// Queries all of `objects` in one pipelined exchange. An object that no longer exists is returned
/// with the defunct state.
pub(crate) fn describe<'k>(
    session: &mut Session,
    objects: impl Iterator<Item = (&'k Key, Properties)>,
) -> Result<Vec<ObjectInfo>> {
    let mut batch = Batch::<ObjectInfo>::new();
    let mut infos = Vec::new();
    let mut newly_queried = Vec::new();
    for (index, (key, properties)) in objects.enumerate() {
        let known_role = session.quirks.known_role(&mut session.app.caches, key);
        infos.push(ObjectInfo::with_role(known_role.unwrap_or_default()));
        batch.add(index, Call::on(key, ACCESSIBLE, "GetState"), |object, reply| {
            object.states = NativeStates::of(reply).unwrap_or(NativeStates::DEFUNCT);
        });
        if properties.contains(Properties::NAME) {
            batch.add(index, Call::get(key, ACCESSIBLE, "Name"), |object, reply| {
                object.name = reply.name();
            });
        }
        if properties.contains(Properties::ROLE) && known_role.is_none() {
            batch.add(index, Call::on(key, ACCESSIBLE, "GetRole"), |object, reply| {
                object.role = reply.get().unwrap_or_default();
            });
        }
        if properties.contains(Properties::INTERFACES) {
            if let Some(known) = session.quirks.known_interfaces(&mut session.app.caches, key) {
                infos[index].interfaces = known;
            } else {
                newly_queried.push((index, key));
                batch.add(index, Call::on(key, ACCESSIBLE, "GetInterfaces"), |object, reply| {
                    object.interfaces = reply.get().unwrap_or_default();
                });
            }
        }
        if properties.contains(Properties::CHILDREN) {
            batch.add(index, Call::on(key, ACCESSIBLE, "GetChildren"), |object, reply| {
                object.children = Some(reply.keys());
            });
        }
    }
    session.run_batch(batch, &mut infos)?;
    for (index, key) in newly_queried {
        session.quirks.cache_object_info(&mut session.app.caches, key, &infos[index]);
    }
    Ok(infos)
}

/// Reads all the objects that the app offers in one call.
pub(crate) fn fetch_bulk(session: &mut Session) -> Result<Bulk> {
    let call = Call::new("/org/a11y/atspi/cache", "org.a11y.atspi.Cache", "GetItems");
    session.use_long_timeout();
    Ok(Bulk::from_reply(&session.query_one(call)?))
}

pub(crate) fn exist(session: &mut Session, handles: &[&Handle]) -> Result<Vec<bool>> {
    let state = |handle: &&Handle| Call::on(&handle.key, ACCESSIBLE, "GetState");
    let replies = session.query_each(handles, state)?;
    Ok(replies.iter().map(|reply| NativeStates::of(reply).is_some()).collect())
}
