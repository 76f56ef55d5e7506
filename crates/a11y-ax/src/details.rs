//! An element's actions, limits and link.

use a11y_core::backend::Details;
use a11y_core::{Deadline, Element, Result, Role};

use crate::element::AxElement;

/// Converts an action's name: `AXShowMenu` becomes `show_menu`. A custom action is `Name:Delete`
/// followed by more lines, and becomes `Delete`.
pub(crate) fn display_name(action: &str) -> String {
    if let Some(custom) = action.strip_prefix("Name:") {
        return custom.lines().next().unwrap_or_default().to_owned();
    }
    let letters = action.trim_start_matches("AX").char_indices();
    letters
        .flat_map(|(at, letter)| {
            (at > 0 && letter.is_uppercase())
                .then_some('_')
                .into_iter()
                .chain(letter.to_lowercase())
        })
        .collect()
}

pub(crate) fn details(ax: &AxElement, element: &Element, deadline: &Deadline) -> Result<Details> {
    let node = ax.read(&["AXMinValue", "AXMaxValue", "AXValueIncrement", "AXURL"], deadline)?;
    let limits = match element.role {
        Role::Scrollbar => Some((0.0, 1.0)),
        _ => node.number("AXMinValue").zip(node.number("AXMaxValue")),
    };
    Ok(Details {
        actions: ax.actions(deadline)?.iter().map(|action| display_name(action)).collect(),
        limits: limits.filter(|(min, max)| min < max).map(|(min, max)| min..=max),
        step: node.number("AXValueIncrement").filter(|&step| step > 0.0),
        url: if element.role == Role::Link { node.text("AXURL").to_owned() } else { String::new() },
        ..Details::default()
    })
}
