//! What only a call on one element needs to know of it.

use a11y_core::backend::Details;
use a11y_core::{Element, Result, Role, Traits};

use crate::act::action_names;
use crate::call::{Arguments, Call, HYPERLINK, VALUE, address};
use crate::link::Session;
use crate::toolkit::{Toolkit, office};

pub(crate) fn read(session: &mut Session, element: &Element) -> Result<Details> {
    let key = address(element);
    let mut details = Details { notch: notch(session.toolkit, element), ..Details::default() };
    if element.has(Traits::ACTIONS) {
        details.actions = action_names(session, key)?;
    }
    details.opens_menu = details.actions.iter().any(|action| action == "ShowMenu");
    if element.has(Traits::NUMBER) {
        let names = ["MinimumValue", "MaximumValue", "MinimumIncrement"];
        let [least, most, step] = session
            .ask(names.map(|name| Call::get(key, VALUE, name)))?
            .map(|reply| reply.property::<f64>());
        details.limits = least.zip(most).filter(|(least, most)| least < most).map(|(a, b)| a..=b);
        details.step = step.filter(|&step| step > 0.0);
    }
    if element.role == Role::Link
        && (element.has(Traits::WEB) || session.toolkit == Toolkit::Office)
    {
        let link = office::link_of(session, key)?.unwrap_or_else(|| key.clone());
        details.url = session
            .ask_one(Call::on(&link, HYPERLINK, "GetURI").with(Arguments::Index(0)))?
            .get()
            .unwrap_or_default();
    }
    if element.has(Traits::SHEET) {
        details.entry = office::formula_bar::entry(session, element)?;
    }
    Ok(details)
}

fn notch(toolkit: Toolkit, element: &Element) -> Option<i32> {
    match toolkit {
        _ if element.has(Traits::WEB) => Some(120),
        // GTK goes by the size of the view, and the rest by about three lines.
        Toolkit::Gtk3 | Toolkit::Gtk4 => {
            Some(f64::from(element.bounds?.height.min(1000)).powf(2.0 / 3.0) as i32)
        }

        Toolkit::Qt if element.size.is_some() => Some(90),
        _ => Some(54),
    }
}
