//! The positions that stay in a dump whose text is masked: those of scroll bars, and those that
//! LibreOffice tells only in names, which are where a cell is and which page a table is on.

use a11y_core::Result;
use a11y_core::range::parse_cell;
use atspi::Role as Native;

use crate::dump::names::question;
use crate::protocol::call::{Call, get_attributes};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::protocol::reply::{Reply, find_attribute};
use crate::session::context::Session;

/// In GTK 4, the object that has a bar's numbers may be the bar's child.
pub(super) fn is_scroll_bar(live: &mut Session, key: &Key) -> Result<bool> {
    let parent = live.query_one(Call::get(key, ACCESSIBLE, "Parent"))?.key();
    let roles =
        live.query_each(parent.iter().chain([key]), |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
    Ok(roles.iter().any(|role| role.role() == Native::ScrollBar))
}

/// Such as `B7`, or `B7.1.2` for a part of a divided cell.
fn is_address(word: &str) -> bool {
    let mut parts = word.split('.');
    parts.next().and_then(parse_cell).is_some() && parts.all(|part| part.parse::<u8>().is_ok())
}

/// Puts the position that the name in `reply` has back into `masked`.
pub(super) fn restore(
    live: &mut Session,
    call: &Call,
    reply: &Reply,
    masked: &mut String,
) -> Result<()> {
    if live.app.name != "soffice" || question(call) != "Accessible.Name" {
        return Ok(());
    }
    let name = reply.name();
    let page = name.rfind('-').filter(|&at| name[at + 1..].parse::<u16>().is_ok());
    if page.is_none() && !name.split(' ').any(is_address) {
        return Ok(());
    }
    let [role, attributes] =
        live.query([Call::on(call.key(), ACCESSIBLE, "GetRole"), get_attributes(call.key())])?;
    match (role.role(), page) {
        // The cells of a dialog's list are widgets, and are named after their text.
        _ if find_attribute(&attributes, &["toolkit"]) == "gtk" => {}
        (Native::TableCell, _) => {
            let words = name.split(' ').zip(masked.split(' '));
            let words = words.map(|(word, masked)| if is_address(word) { word } else { masked });
            *masked = words.collect::<Vec<_>>().join(" ");
        }
        (Native::Table, Some(at)) => {
            *masked =
                masked.chars().take(name[..at].chars().count()).collect::<String>() + &name[at..];
        }
        _ => {}
    }
    Ok(())
}
