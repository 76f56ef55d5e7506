//! Writer gives a footnote's mark or an exponent as ordinary digits, so `5000¹` would read as 50001.
//! No attribute tells a mark apart, but it is narrower than the digits before it.

use std::ops::Range;

use a11y_core::Result;

use crate::protocol::call::{Arguments, Call, get_text_attributes, to_i32};
use crate::protocol::constants::{PARENT, TEXT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;
use crate::toolkit::office::attribute_run::AttributeRun;

/// Each is one UTF-16 unit, as a plain digit is, so no offset changes.
pub(super) const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

const SUBSCRIPTS: [char; 10] = ['₀', '₁', '₂', '₃', '₄', '₅', '₆', '₇', '₈', '₉'];

/// `text` in UTF-16, with plain digits for superscripts and subscripts.
pub(super) fn lowered(text: &str) -> Vec<u16> {
    let lower = |c| {
        SUPERSCRIPTS
            .iter()
            .chain(&SUBSCRIPTS)
            .zip(('0'..='9').cycle())
            .find(|(raised, _)| **raised == c)
            .map_or(c, |(_, plain)| plain)
    };
    text.chars().map(lower).collect::<String>().encode_utf16().collect()
}

fn is_digit(unit: u16) -> bool {
    u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_digit())
}

/// The numbers of several digits, with the separators between those.
fn numbers(text: &[u16]) -> Vec<Range<usize>> {
    let mut numbers = Vec::<Range<usize>>::new();
    for at in (0..text.len()).filter(|&at| is_digit(text[at])) {
        let is_separator = |unit: &u16| [b'.', b','].map(u16::from).contains(unit);
        match numbers.last_mut() {
            Some(last) if text[last.end..at].iter().all(is_separator) => last.end = at + 1,
            _ => numbers.push(at..at + 1),
        }
    }
    numbers.retain(|number| number.len() > 1);
    numbers
}

fn width(reply: &Reply) -> i32 {
    reply.get().map_or(0, |(_, _, width, _): (i32, i32, i32, i32)| width)
}

/// Turns the small digits at the end of each number in `texts`, which `keys` have, into superscripts or
/// subscripts.
pub(super) fn raise_digits(
    session: &mut Session,
    keys: &[Key],
    texts: &mut [String],
) -> Result<()> {
    let units: Vec<Vec<_>> = texts.iter().map(|text| text.encode_utf16().collect()).collect();
    let found = units
        .iter()
        .enumerate()
        .flat_map(|(nth, text)| numbers(text).into_iter().map(move |number| (nth, number)));
    let found: Vec<_> = found.collect();
    let extents = |key: &Key, at: usize| {
        Call::on(key, TEXT, "GetRangeExtents").with(Arguments::Point(
            to_i32(at),
            to_i32(at + 1),
            PARENT,
        ))
    };
    let ends = found.iter().flat_map(|(nth, number)| {
        [number.start, number.end - 1].map(|at| extents(&keys[*nth], at))
    });
    let ends = session.query_all(&ends.collect::<Vec<_>>())?;
    for ((nth, number), ends) in found.into_iter().zip(ends.chunks(2)) {
        let (full, last) = (width(&ends[0]), width(&ends[1]));
        if last <= 0 || last.saturating_mul(5) >= full.saturating_mul(4) {
            continue;
        }
        // In some fonts a 1 is that narrow, but it has no run of its own.
        let run = session.query_one(get_text_attributes(&keys[nth], to_i32(number.end - 1)))?;
        let Some(run) = AttributeRun::parse(&run) else { continue };
        let (start, small) = (
            usize::try_from(run.start).ok(),
            if run.is_subscript { SUBSCRIPTS } else { SUPERSCRIPTS },
        );
        let Some(start) = start.filter(|&start| start > number.start) else { continue };
        let mut offset = 0;
        let raise = |c: char| {
            let is_small = (start..number.end).contains(&offset);
            offset += c.len_utf16();
            c.to_digit(10).filter(|_| is_small).map_or(c, |digit| small[digit as usize])
        };
        texts[nth] = texts[nth].chars().map(raise).collect();
    }
    Ok(())
}
