//! Describing objects one by one, where no bulk read has.

use a11y_core::Result;

use crate::bulk::{Bulk, Described};
use crate::call::{ACCESSIBLE, Batch, Call, Key};
use crate::link::Session;
use crate::node::NativeStates;

bitflags::bitflags! {
    /// What to query about an object, in addition to its states.
    #[derive(Clone, Copy)]
    pub(crate) struct Facts: u8 {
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
    objects: impl Iterator<Item = (&'k Key, Facts)>,
) -> Result<Vec<Described>> {
    let (mut batch, mut answers, mut met) = (Batch::<Described>::new(), Vec::new(), Vec::new());
    for (at, (key, facts)) in objects.enumerate() {
        let known_role = session.quirks.known_role(&mut session.link.caches, key);
        answers.push(Described::with_role(known_role.unwrap_or_default()));
        batch.add(at, Call::on(key, ACCESSIBLE, "GetState"), |object, reply| {
            object.states = NativeStates::of(reply).unwrap_or(NativeStates::DEFUNCT);
        });
        if facts.contains(Facts::NAME) {
            batch.add(at, Call::get(key, ACCESSIBLE, "Name"), |object, reply| {
                object.name = reply.name();
            });
        }
        if facts.contains(Facts::ROLE) && known_role.is_none() {
            batch.add(at, Call::on(key, ACCESSIBLE, "GetRole"), |object, reply| {
                object.role = reply.get().unwrap_or_default();
            });
        }
        if facts.contains(Facts::INTERFACES) {
            if let Some(known) = session.quirks.known_interfaces(&mut session.link.caches, key) {
                answers[at].interfaces = known;
            } else {
                met.push((at, key));
                batch.add(at, Call::on(key, ACCESSIBLE, "GetInterfaces"), |object, reply| {
                    object.interfaces = reply.get().unwrap_or_default();
                });
            }
        }
        if facts.contains(Facts::CHILDREN) {
            batch.add(at, Call::on(key, ACCESSIBLE, "GetChildren"), |object, reply| {
                object.children = Some(reply.keys());
            });
        }
    }
    session.run(batch, &mut answers)?;
    for (at, key) in met {
        session.quirks.note_answers(&mut session.link.caches, key, &answers[at]);
    }
    Ok(answers)
}

/// Reads all the objects that the app offers in one call.
pub(crate) fn fetch_bulk(session: &mut Session) -> Result<Bulk> {
    let call = Call::new("/org/a11y/atspi/cache", "org.a11y.atspi.Cache", "GetItems");
    session.expect_long_answer();
    Ok(Bulk::from_reply(&session.ask_one(call)?))
}
