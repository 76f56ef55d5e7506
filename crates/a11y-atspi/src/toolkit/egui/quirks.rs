//! The hooks for egui.
//!
//! egui does not give its own name, so these apply to every toolkit that goes by AccessKit's. Each
//! workaround therefore tests for a shape that only egui makes.

use a11y_core::backend::{Action, Delivery, Probe};
use a11y_core::{Element, Handle, InWindow, Point, Result, Traits};

use crate::session::context::{Quirks, Session, Walk};
use crate::toolkit::egui::{combo_box, containers, hit_test, scrolling};
use crate::toolkit::standard::Standard;

pub(crate) struct Egui;

impl Quirks for Egui {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        scrolling::mark_scrolled_away(walk)?;
        containers::refine(walk)?;
        combo_box::refine(walk);
        Standard.refine(walk)
    }

    fn probe(&self, session: &mut Session, elements: &mut [&mut Element], _: Probe) -> Result<()> {
        let mut unread = elements.iter_mut().filter(|element| element.has(Traits::UNREAD_VALUE));
        unread.try_for_each(|element| combo_box::probe(session, element))
    }

    fn at_point(
        &self,
        session: &mut Session,
        window: &Element,
        point: Point<InWindow>,
    ) -> Result<Vec<Handle>> {
        hit_test::at_point(session, window, point)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        match action {
            // A list or a menu closes only on a click of the pointer.
            Action::Choose | Action::Activate if element.has(Traits::NO_HIGHLIGHT) => {
                Ok(Delivery::Refused)
            }
            _ => Standard.perform(session, element, action),
        }
    }
}
