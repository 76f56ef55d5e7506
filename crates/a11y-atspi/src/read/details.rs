//! Reads the details that are needed only when one element is inspected or acted on.

use a11y_core::backend::Details;
use a11y_core::{Element, Result, Role, States, Traits};

use crate::protocol::call::{Arguments, Call, get_attributes, to_i32};
use crate::protocol::constants::{ACCESSIBLE, ACTION, HYPERLINK, TEXT, VALUE};
use crate::protocol::key::{Key, address};
use crate::protocol::reply::find_attribute;
use crate::session::context::Session;

/// How many pixels one notch of the wheel scrolls: about three lines, or more in a web page.
const PIXELS_PER_NOTCH: i32 = 54;
const PIXELS_PER_NOTCH_IN_PAGE: i32 = 120;
const MAX_ACTIONS: usize = 200;
/// The relation that `aria-controls` becomes.
const CONTROLLER_FOR: u32 = 3;

pub(crate) fn read(session: &mut Session, element: &Element) -> Result<Details> {
    let key = address(element);
    let notch = if element.has(Traits::WEB) { PIXELS_PER_NOTCH_IN_PAGE } else { PIXELS_PER_NOTCH };
    let mut details = Details { notch: Some(notch), ..Details::default() };
    if element.has(Traits::ACTIONS) {
        details.actions = action_names(session, key)?;
    }
    details.opens_menu = details.actions.iter().any(|action| action == "ShowMenu");
    if element.has(Traits::NUMBER) {
        let names = ["MinimumValue", "MaximumValue", "MinimumIncrement"];
        let [min, max, step] = session
            .query(names.map(|name| Call::get(key, VALUE, name)))?
            .map(|reply| reply.property::<f64>());
        details.limits = min.zip(max).filter(|(min, max)| min < max).map(|(a, b)| a..=b);
        details.step = step.filter(|&step| step > 0.0);
    }
    if element.is(States::PASSWORD) {
        details.password_length =
            session.query_one(Call::get(key, TEXT, "CharacterCount"))?.count();
    }
    if element.has(Traits::WEB)
        && (element.role == Role::Combobox || element.has(Traits::OPENS_MENU))
    {
        let [attributes, relations] =
            session.query([get_attributes(key), Call::on(key, ACCESSIBLE, "GetRelationSet")])?;
        details.opens_list = find_attribute(&attributes, &["haspopup"]) == "listbox";
        details.list = relations.relation_target(CONTROLLER_FOR).map(|list| session.handle(list));
    }
    if element.role == Role::Link && element.has(Traits::WEB) {
        details.url = url(session, key)?;
    }
    Ok(details)
}

pub(crate) fn url(session: &mut Session, link: &Key) -> Result<String> {
    let call = Call::on(link, HYPERLINK, "GetURI").with(Arguments::Index(0));
    Ok(session.query_one(call)?.get().unwrap_or_default())
}

/// Reads the names of an object's actions one by one. `GetActions` would take a single call, but it
/// returns localized names.
pub(crate) fn action_names(session: &mut Session, key: &Key) -> Result<Vec<String>> {
    let count = session.query_one(Call::get(key, ACTION, "NActions"))?.count().unwrap_or(0);
    let name = |index| Call::on(key, ACTION, "GetName").with(Arguments::Index(to_i32(index)));
    let replies = session.query_each(0..count.min(MAX_ACTIONS), name)?;
    Ok(replies.iter().map(|reply| reply.get().unwrap_or_default()).collect())
}
