//! One of several equal parts of a job, each of which another machine runs.

use std::fmt;
use std::str::FromStr;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};

const MAX_SHARDS: usize = 10_000;

/// Items are dealt out in turn, so that neighbours, which are often alike in length, are spread evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { number: 1, count: 1 };

    pub(crate) fn pick<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.number - 1).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            let (number, count) = (number.trim().parse().ok()?, count.trim().parse().ok()?);
            ((1..=count).contains(&number) && count <= MAX_SHARDS).then_some(Self { number, count })
        };
        parse().ok_or_else(|| {
            Error::invalid(format!("{} is no shard", quote_short(text)))
                .with_hint(format!("give K/N, with K from 1 to N, and N at most {MAX_SHARDS}"))
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_shards_together_have_each_item_once() {
        for (items, count) in (0..12).flat_map(|items| (1..15).map(move |count| (items, count))) {
            let shards = (1..=count).map(|number| format!("{number}/{count}").parse::<Shard>());
            let mut all: Vec<_> = shards.flat_map(|shard| shard.unwrap().pick(0..items)).collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..items));
        }
    }

    #[test]
    fn a_count_from_zero_is_refused() {
        for text in ["0/3", "4/3", "1/0", "3", "-1/3", "1/99999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
