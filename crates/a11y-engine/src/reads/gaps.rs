//! What a read of a whole table or text could not reach.

use a11y_core::{Code, Error};

const MAX_LISTED: usize = 20;

#[derive(Default)]
pub(crate) struct Gaps {
    listed: Vec<String>,
    count: usize,
}

impl Gaps {
    pub(crate) fn add(&mut self, why: String) {
        if !self.listed.contains(&why) {
            self.count += 1;
            self.listed.extend((self.listed.len() < MAX_LISTED).then_some(why));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let more = self.count - self.listed.len();
        let listed = self.listed.iter().map(|why| format!("not read: {why}"));
        listed.chain((more > 0).then(|| format!("… and {more} more"))).collect()
    }

    /// For a caller that can use only the whole.
    pub(crate) fn require_none(&self, element: &str) -> Result<(), Error> {
        let Some(why) = self.listed.first() else { return Ok(()) };
        Err(Error::new(Code::Unsupported, format!("{element} cannot be read whole: {why}"))
            .with_hint("read it, which gives a part and says what is left out"))
    }
}
