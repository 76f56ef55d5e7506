//! `clipboard`.

use std::ops::Range;

use a11y_core::backend::ClipboardContent;
use a11y_core::text::{slice_chars, truncate};
use a11y_core::{Code, Error, Result};

use crate::command::text::MAX_TEXT_BYTES;
use crate::policy::admission::admit_action;
use crate::report::action::{ActionReport, DryRun, Performed, Summary, Verdict, Via};
use crate::report::desktop::ClipboardReport;
use crate::runtime::leases::Leases;
use crate::snapshot::reader::Reader;

const MAX_READ_CHARS: usize = 1_000_000;

/// `range` counts characters from 0.
pub(crate) fn read_clipboard(
    reader: &Reader,
    leases: &Leases,
    range: Range<usize>,
) -> Result<ClipboardReport> {
    let call = &reader.call;
    call.require_writable("use the clipboard")?;
    // A paste that is under way has borrowed it.
    let _lease = leases.clipboard(call, call.target_timeout())?;
    Ok(match call.backends.clipboard.read(&call.deadline)? {
        ClipboardContent::Empty => ClipboardReport::Empty,
        ClipboardContent::Secret => ClipboardReport::Password,
        ClipboardContent::Other(formats) => ClipboardReport::Other(formats),
        ClipboardContent::Text(unmasked) => {
            // It is masked before it is cut, as the part of a secret at the edge of the range could be too short to find.
            let whole = reader.cache.secrets.mask().text(&unmasked);
            ClipboardReport::Text {
                start: range.start,
                text: truncate(slice_chars(&whole, range), MAX_READ_CHARS).to_owned(),
                length: whole.chars().count(),
                was_masked: whole != unmasked,
            }
        }
    })
}

pub(crate) fn write_clipboard(
    reader: &Reader,
    leases: &Leases,
    text: &str,
) -> Result<ActionReport> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!("text is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let call = &reader.call;
    admit_action(call)?;
    if call.settings().dry_run {
        return Ok(ActionReport::dry_run(DryRun::WriteClipboard));
    }
    let _lease = leases.clipboard(call, call.target_timeout())?;
    let clipboard = &call.backends.clipboard;
    clipboard.write(text, &call.deadline)?;
    reader.cache.secrets.set_copied(text);
    if clipboard.read(&call.deadline).map_err(Error::after_sending)?
        != ClipboardContent::Text(text.to_owned())
    {
        return Err(Error::new(
            Code::Mismatch,
            "the clipboard holds something else: another app has changed it",
        ));
    }
    let performed = Performed::WroteClipboard { characters: text.chars().count() };
    Ok(ActionReport::new(Verdict::Verified, Summary::Done(performed), Via::Action))
}
