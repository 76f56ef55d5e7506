//! Recovers a text that has a character outside the Basic Multilingual Plane, such as an emoji. The
//! wrapper encodes that wrongly, and the whole text then reads as empty.

use std::ops::Range;

use a11y_core::Result;

use crate::protocol::call::{Arguments, Call, get_text, to_i32};
use crate::protocol::constants::TEXT;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

/// Replaces the reply to `call` if it is an empty text that should not be one.
pub(super) fn repair(session: &mut Session, call: &Call, reply: &mut Reply) -> Result<()> {
    let ("GetText", &Arguments::Pair(start, end)) = (call.member(), call.arguments()) else {
        return Ok(());
    };
    if reply.get::<String>().is_none_or(|text| !text.is_empty()) {
        return Ok(());
    }
    let count = session.query_one(Call::get(call.key(), TEXT, "CharacterCount"))?.count();
    let length = to_i32(count.unwrap_or(0));
    let range = start.max(0)..if end < 0 { length } else { end.min(length) };
    if !range.is_empty() {
        let text = String::from_utf16_lossy(&units(session, call.key(), range)?);
        *reply = Reply::from_us(call, session.bus_name(), &text);
    }
    Ok(())
}

/// Halves the range until each part can be read, or is one half of such a character.
fn units(session: &mut Session, key: &Key, range: Range<i32>) -> Result<Vec<u16>> {
    if range.len() == 1 {
        let unit = Call::on(key, TEXT, "GetCharacterAtOffset").with(Arguments::Index(range.start));
        return Ok(session
            .query_one(unit)?
            .get::<i32>()
            .map(|unit| unit as u16)
            .into_iter()
            .collect());
    }
    let middle = range.start.midpoint(range.end);
    let halves = [range.start..middle, middle..range.end];
    let replies =
        session.exchange(&halves.clone().map(|half| get_text(key, half.start, half.end)))?;
    let mut all = Vec::new();
    for (half, reply) in halves.into_iter().zip(replies) {
        match reply.get::<String>().filter(|text| !text.is_empty()) {
            Some(text) => all.extend(text.encode_utf16()),
            None => all.extend(units(session, key, half)?),
        }
    }
    Ok(all)
}
