//! Describing objects one by one, where no bulk read has.

use a11y_core::Result;
use foldhash::HashMap;

use crate::bulk::Described;
use crate::call::{ACCESSIBLE, Batch, Call, Key};
use crate::link::Session;
use crate::node::{Interfaces, NativeStates};
use crate::toolkit::Toolkit;

bitflags::bitflags! {
    /// What to ask about an object, beside its states.
    #[derive(Clone, Copy)]
    pub(crate) struct Facts: u8 {
        const NAME = 1;
        const ROLE = 1 << 1;
        const INTERFACES = 1 << 2;
        const CHILDREN = 1 << 3;
        /// What a walk needs before it opens an object.
        const OWN = Self::NAME.bits() | Self::ROLE.bits() | Self::INTERFACES.bits();
    }
}

/// The interfaces of Chromium's objects. They are those of an object's class, and its path is never used again.
#[derive(Default)]
pub(crate) struct Classes(HashMap<Key, Interfaces>);

impl Classes {
    const MOST: usize = 20_000;

    fn learn(&mut self, key: &Key, interfaces: Interfaces) {
        if self.0.len() >= Self::MOST {
            self.0.clear();
        }
        self.0.insert(key.clone(), interfaces);
    }
}

/// Asks about all of `objects` in one stream. One that has gone comes back defunct.
pub(crate) fn describe<'k>(
    session: &mut Session,
    objects: impl Iterator<Item = (&'k Key, Facts)>,
) -> Result<Vec<Described>> {
    let (mut batch, mut answers, mut met) = (Batch::<Described>::new(), Vec::new(), Vec::new());
    for (at, (key, facts)) in objects.enumerate() {
        let known_role = session.link.qt.role(key);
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
        // Qt's follow from the role.
        if facts.contains(Facts::INTERFACES) && session.toolkit != Toolkit::Qt {
            if let Some(&known) = session.link.classes.0.get(key) {
                answers[at].interfaces = known;
            } else {
                met.extend((session.toolkit == Toolkit::Chromium).then_some((at, key)));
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
    for (at, key) in met.into_iter().filter(|&(at, _)| !answers[at].interfaces.is_empty()) {
        session.link.classes.learn(key, answers[at].interfaces);
    }
    Ok(answers)
}
