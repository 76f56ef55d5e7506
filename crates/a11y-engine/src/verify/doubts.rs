//! Watches whether doubtful changes come again, which shows that they are the app's own.

use std::time::Instant;

use foldhash::HashSet;

use crate::verify::observation::{Doubt, Signature};

#[derive(Default)]
pub(crate) struct DoubtWatch {
    watched: Vec<Watched>,
    /// The locations that have changed since the first read after the action.
    pub(crate) changed_locations: HashSet<u64>,
}

struct Watched {
    signature: Signature,
    doubt: Doubt,
    since: Instant,
}

impl DoubtWatch {
    pub(crate) fn add(&mut self, doubtful: &[(Signature, Doubt)], now: Instant) {
        let known: HashSet<_> = self.watched.iter().map(|each| each.signature.wording).collect();
        let new = doubtful.iter().filter(|(signature, _)| !known.contains(&signature.wording));
        self.watched.extend(new.map(|&(signature, doubt)| Watched {
            signature,
            doubt,
            since: now,
        }));
    }

    /// Whether a later change repeats a watched one, which is then no longer watched.
    pub(crate) fn take_repeat(&mut self, later: Signature) -> bool {
        // In a longer watch the wording must match too, as an effect may be followed by another at the same
        // location, such as a toast that fades.
        let is_repeat = self.watched.iter().any(|each| match each.doubt {
            Doubt::MayTick => each.signature.location == later.location,
            Doubt::Suspect | Doubt::Recurring => each.signature.wording == later.wording,
        });
        if is_repeat {
            self.watched.retain(|each| each.signature.location != later.location);
        }
        is_repeat
    }

    /// When the watch ends, counted from the first doubtful change. None if nothing is watched.
    pub(crate) fn end(&self) -> Option<Instant> {
        let start = self.watched.first()?.since;
        self.watched.iter().map(|each| start + each.doubt.watch_time()).max()
    }

    /// Whether a change has not come again, and is not known to come by itself.
    pub(crate) fn has_effect(&self) -> bool {
        self.watched.iter().any(|each| each.doubt != Doubt::Recurring)
    }

    /// The suspect changes that have been watched for their whole time, and did not come again.
    pub(crate) fn cleared(&self, now: Instant) -> impl Iterator<Item = Signature> {
        let is_cleared = move |each: &&Watched| {
            each.doubt == Doubt::Suspect && now >= each.since + each.doubt.watch_time()
        };
        self.watched.iter().filter(is_cleared).map(|each| each.signature)
    }
}
