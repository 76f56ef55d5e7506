//! How an app has answered a step that failed after it was sent.

use a11y_core::selector::Selector;
use a11y_core::{Code, Error, Result, Role};

use crate::actions::plan::Aftermath;
use crate::query::locate::find_in_app;
use crate::query::retry::retry;
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::refresh;
use crate::snapshot::reader::Reader;
use crate::timing::EFFECT_TIMEOUT;
use crate::verify::fingerprint::fingerprint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AppAnswer {
    /// It has come to show one of the step's refusals, with this text.
    Refusal(String),
    OtherChange,
    None,
}

pub(crate) fn answer_to(
    reader: &Reader,
    action: &Aftermath,
    refusals: &[Selector],
) -> Result<AppAnswer> {
    let mut now = refresh(reader, &action.snapshot)?;
    Ok(match fingerprint(&reader.call, &mut now, refusals)? {
        refusal @ Some(_) if action.is_refused || refusal != action.earlier_refusal => {
            AppAnswer::Refusal(text_of_matches(reader, &mut now, refusals)?)
        }
        _ if action.has_changes => AppAnswer::OtherChange,
        _ => AppAnswer::None,
    })
}

/// The texts in what matches, without the names of its buttons.
fn text_of_matches(
    reader: &Reader,
    snapshot: &mut Snapshot,
    selectors: &[Selector],
) -> Result<String> {
    let mut texts = Vec::new();
    for selector in selectors {
        for id in find_in_app(&reader.call, snapshot, selector)? {
            let parts = snapshot
                .node(id)
                .subtree()
                .filter(|part| part.index() == id || part.role != Role::Button);
            texts
                .extend(parts.map(|part| {
                    part.value.clone().unwrap_or_else(|| part.shown_name().to_owned())
                }));
        }
    }
    texts.retain(|text| !text.is_empty());
    texts.dedup();
    Ok(texts.join(": "))
}

/// Whether `expect`, which the action waited for in vain, soon matches something new after all.
pub(crate) fn has_late_match(
    reader: &Reader,
    action: &Aftermath,
    expect: &Selector,
) -> Result<bool> {
    let (timeout, expect) = (reader.call.time(EFFECT_TIMEOUT), std::slice::from_ref(expect));
    let reader = &reader.allowing(timeout)?;
    let earlier = fingerprint(&reader.call, &mut (*action.snapshot).clone(), expect)?;
    let waited = retry(&reader.call, timeout, |app| {
        *app = Some(action.snapshot.app().id);
        match fingerprint(&reader.call, &mut refresh(reader, &action.snapshot)?, expect)? {
            now @ Some(_) if now != earlier => Ok(()),
            _ => Err(Error::new(Code::Timeout, "nothing new matches").with_cause(AppAnswer::None)),
        }
    });
    match waited {
        Err(error) if error.cause_of_type::<AppAnswer>().is_some() => Ok(false),
        waited => waited.map(|()| true),
    }
}
