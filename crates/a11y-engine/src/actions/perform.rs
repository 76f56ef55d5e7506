//! `perform`.

use std::time::Duration;

use a11y_core::backend::{Action, Click};
use a11y_core::keys::Key;
use a11y_core::range::Span;
use a11y_core::text::{quote_short, word};
use a11y_core::{Code, Error, Result, Role, States, Traits};

use crate::actions::set::step_key;
use crate::input::operation::{ActionOptions, Operation, Outcome};
use crate::policy::rules::PolicyScope;
use crate::verify::postcondition::Postcondition;
use crate::{Call, LONG_WAIT, TargetSpec};

const COMMON: [&str; 8] =
    ["focus", "select", "expand", "collapse", "increment", "decrement", "reveal", "select_text"];

/// What `select_text` is to select. With both, the text is looked for in the range.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub text: Option<String>,
    pub range: Option<Span>,
}

fn common_name(action: &str) -> String {
    action.trim().to_lowercase().replace(['-', ' '], "_")
}

impl Excerpt {
    pub fn check(&self, action: &str) -> Result<()> {
        if (self.text.is_some() || self.range.is_some()) != (common_name(action) == "select_text") {
            return Err(Error::invalid(
                "select_text needs text or range, and no other action takes them",
            ));
        }
        Ok(())
    }
}

impl<'a> Call<'a> {
    pub fn perform(
        &self,
        place: &TargetSpec,
        action: &str,
        excerpt: &Excerpt,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        place.required_target()?;
        let common = common_name(action);
        excerpt.check(action)?;
        // A long document may have to be gone through three times.
        let lasting = if common == "select_text" { 6 * LONG_WAIT } else { Duration::ZERO };
        let stakes = if common == "reveal" { PolicyScope::Looking } else { PolicyScope::Acting };
        let mut act = self.begin_on(place, options, (stakes, lasting), |call, snapshot| {
            call.usable(snapshot, place)
        })?;
        let delivered = match &*common {
            "focus" => act.take_focus(),
            "select" => act.select_item(),
            "expand" | "collapse" => act.expand(common == "expand"),
            "increment" | "decrement" => act.step(common == "increment"),
            "reveal" => act.bring_into_view(),
            "select_text" => act.select_text(excerpt),
            _ => act.perform_named(action.trim()),
        };
        act.finish(delivered)
    }
}

impl Operation<'_> {
    pub(crate) fn cannot(&self, what: &str) -> Error {
        Error::new(Code::Unsupported, format!("{} cannot be {what}", self.brief()))
            .with_hint("read it to see what it offers")
    }

    /// For what was done before the last read, and would otherwise pass for having been so already.
    fn note_if(&mut self, was_needed: bool) {
        if was_needed && self.via == crate::input::operation::Via::Nothing {
            self.via = crate::input::operation::Via::Action;
        }
    }

    fn take_focus(&mut self) -> Result<Postcondition> {
        let had_it = self.element().is(States::FOCUSED);
        self.focus()?;
        self.note_if(!had_it);
        let is_window = self.snapshot.view.tree.parent(self.target).is_none();
        Ok(Postcondition::state(
            format!("focused {}", self.brief()),
            "focused".to_owned(),
            move |tree, id| is_window || tree.focused(tree.subtree(id)).is_some(),
        ))
    }

    fn select_item(&mut self) -> Result<Postcondition> {
        if self.element().has(Traits::SHEET) && self.own_action(&Action::Select)? {
            return Ok(Postcondition::effect(format!("went to {}", self.brief())));
        }
        if !self.element().is(States::SELECTABLE) && self.element().role != Role::Tab {
            return Err(self.cannot("selected"));
        }
        self.select_goal()
    }

    fn bring_into_view(&mut self) -> Result<Postcondition> {
        let was_away = self.element().is(States::OFFSCREEN);
        self.reveal()?;
        if self.element().is(States::OFFSCREEN) {
            return Err(self
                .cannot("scrolled to by the app")
                .with_hint("use scroll, with it as to"));
        }
        self.note_if(was_away);
        Ok(Postcondition::state(
            format!("revealed {}", self.brief()),
            "in view".to_owned(),
            |tree, id| !tree[id].is(States::OFFSCREEN),
        ))
    }

    fn expand(&mut self, open: bool) -> Result<Postcondition> {
        let (tree, state) = (&self.snapshot.view.tree, if open { "expanded" } else { "collapsed" });
        // A row may have a button for it.
        let own = tree
            .subtree(self.target)
            .take_while(|&id| id == self.target || !tree[id].role.is_item());
        let part = own.clone().find(|&id| tree[id].is(States::EXPANDED | States::COLLAPSED));
        let part = part.filter(|&id| id == self.target || self.element().role.is_item());
        // What does not say that it is open cannot be seen to close.
        let opens = open
            && (self.element().role == Role::Combobox || self.element().has(Traits::OPENS_MENU));
        self.narrow_to(part.or(opens.then_some(self.target)).ok_or_else(|| self.cannot(state))?)?;
        if self.element().is(States::EXPANDED) != open && !self.own_action(&Action::Expand(open))? {
            if self.element().role.is_item() {
                // Only a click both selects it and gives its tree the keys.
                self.pointer(&Click::default(), Some("the row has no action for it"))?;
                let window = self.bring_forward(false)?;
                self.press(
                    window,
                    &[if open { Key::Right } else { Key::Left }.into()],
                    Duration::ZERO,
                )?;
            } else {
                self.activate()?;
            }
        }
        let (did, test) =
            (format!("{state} {}", self.brief()), move |tree: &a11y_core::Tree, id| {
                tree[id].is(States::EXPANDED) == open
            });
        // Not every toolkit says that a menu is open.
        Ok(if part.is_some() {
            Postcondition::state(did, state.to_owned(), test)
        } else {
            Postcondition::optional(did, test)
        })
    }

    fn step(&mut self, up: bool) -> Result<Postcondition> {
        let (element, way) = (self.element().clone(), if up { "more" } else { "less" });
        self.check_writable()?;
        let number = |element: &a11y_core::Element| {
            element.number.or_else(|| element.value.as_ref()?.trim().parse().ok())
        };
        let before = number(&element)
            .filter(|_| matches!(element.role, Role::Slider | Role::Spinbutton | Role::Scrollbar));
        let before = before.ok_or_else(|| self.cannot("stepped"))?;
        let details = self.call.accessibility().details(&element, &self.call.deadline)?;
        if details
            .limits
            .as_ref()
            .is_some_and(|limits| before == *if up { limits.end() } else { limits.start() })
        {
            return Err(Error::invalid(format!(
                "{} is at {before}, and takes no {way}",
                self.brief()
            )));
        }
        let next = details.step.map(|step| if up { before + step } else { before - step });
        let next = next.map(|next| {
            details.limits.map_or(next, |limits| next.clamp(*limits.start(), *limits.end()))
        });
        let access =
            if element.role == Role::Spinbutton { Some(self.enter_field()?) } else { None };
        if !next.map_or(Ok(false), |next| self.own_action(&Action::SetNumber(next)))? {
            let window = self.focus_for(&[])?;
            self.notes.push("used the keyboard, as the app has no other way to step it".to_owned());
            self.press(window, &[step_key(&element, up)], Duration::ZERO)?;
        }
        if let Some(access) = access {
            self.commit(access)?;
        }
        let has_moved = move |now: f64| if up { now > before } else { now < before };
        Ok(Postcondition::state(
            format!("stepped {}", self.brief()),
            format!("{way} than {before}"),
            move |tree, id| number(&tree[id]).is_some_and(has_moved),
        ))
    }

    fn perform_named(&mut self, name: &str) -> Result<Postcondition> {
        let has_tree = self.snapshot.window_of(self.target).has_tree();
        let details = has_tree
            .then(|| self.call.accessibility().details(self.element(), &self.call.deadline))
            .transpose()?;
        let actions = details.map(|details| details.actions).unwrap_or_default();
        let Some(own) =
            actions.iter().find(|own| !own.is_empty() && own.eq_ignore_ascii_case(name))
        else {
            let all: Vec<_> =
                COMMON.into_iter().chain(actions.iter().map(String::as_str)).map(word).collect();
            return Err(Error::invalid(format!(
                "{} has no action {}",
                self.brief(),
                quote_short(name)
            ))
            .with_hint(format!("use one of: {}", all.join(", "))));
        };
        if !self.own_action(&Action::Named(own.clone()))? {
            return Err(Error::new(
                Code::Unsupported,
                format!("the app refused {} on {}", word(own), self.brief()),
            )
            .with_hint("use click or key"));
        }
        Ok(Postcondition::effect(format!("performed {} on {}", word(own), self.brief())))
    }
}
