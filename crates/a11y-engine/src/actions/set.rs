//! `set`: makes any control hold a value, and reads it back.

use std::time::Duration;

use a11y_core::backend::{Action, Click};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::range::Span;
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, Result, Role, States, Traits};

use crate::actions::cells::{PER_CELL, parse_block};
use crate::actions::click::is_selected;
use crate::actions::typing::{tidy_text, typing_time};
use crate::input::operation::{ActionOptions, Operation, Outcome};
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::canonical_number;
use crate::{Call, TargetSpec};

const MAX_CORRECTIONS: usize = 4;
const MAX_STEPS: f64 = 500.0;

impl<'a> Call<'a> {
    pub fn set(
        &self,
        place: &TargetSpec,
        value: &str,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        place.required_target()?;
        let value = tidy_text(value, "value")?;
        let begin = || self.begin(place, options, typing_time(&value, Duration::ZERO));
        Operation::while_list_moves(begin, |act| act.set(&value))
    }

    /// Writes lines of cells that are separated by tabs.
    pub fn set_cells(
        &self,
        place: &TargetSpec,
        range: &Span,
        value: &str,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        place.required_target()?;
        let block = parse_block(&tidy_text(value, "value")?)?;
        let count = block.iter().map(Vec::len).sum::<usize>() as u32;
        let mut act = self.begin(place, options, PER_CELL * count)?;
        let goal = act.set_cells(&block, Some(range));
        act.finish(goal)
    }
}

fn parse_flag(value: &str) -> Result<bool> {
    match &*value.trim().to_lowercase() {
        "true" | "on" | "yes" | "1" | "checked" | "selected" => Ok(true),
        "false" | "off" | "no" | "0" | "unchecked" => Ok(false),
        _ => Err(Error::invalid(format!(
            "this control takes true or false, not {}",
            quote_short(value)
        ))),
    }
}

fn holds_number(element: &Element, wanted: f64) -> bool {
    // Browsers keep a slider in single precision, and toolkits add up their steps.
    let is_single = |number: f64| {
        element.role != Role::Spinbutton && number == f64::from(wanted as f32) && wanted.abs() < 1e4
    };
    let is_wanted =
        |number: f64| (number - wanted).abs() <= wanted.abs() * 1e-14 || is_single(number);
    // With no number to go by, that before the unit counts.
    let is_unit = |c: char| element.number.is_none() && !c.is_ascii_digit();
    let text = element.value.as_deref().map(|text| text.trim_end_matches(is_unit));
    let shown = text.and_then(canonical_number).and_then(|n| n.parse::<f64>().ok());
    // A field may round what it shows and keep the rest. `1.000` may also be a thousand.
    let shown_right = shown.is_none_or(|shown| is_wanted(shown) || is_wanted(shown * 1000.0))
        || element.role != Role::Spinbutton;
    element.number.or(shown).is_some_and(is_wanted) && shown_right
}

/// The arrow that makes its value more, or less.
pub(crate) fn step_key(element: &Element, more: bool) -> Chord {
    Chord::from(if more == element.has(Traits::DOWN_IS_MORE) { Key::Down } else { Key::Up })
}

impl Operation<'_> {
    fn set(&mut self, value: &str) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        let controls: Vec<_> =
            tree.descendants(self.target).filter(|&id| tree[id].role.is_control()).collect();
        if let (Role::Cell, &[only]) = (self.element().role, &controls[..]) {
            self.narrow_to(only)?;
        }
        self.check_writable()?;
        self.check_password(self.target)?;
        self.written = Some(value.to_owned());
        if self.element().is(States::PASSWORD) {
            self.call.engine.secrets.note_password(value, &self.snapshot);
        }
        let element = self.element();
        match element.role {
            _ if element.has(Traits::UNREAD_CHECK) => Err(Error::new(
                Code::Unsupported,
                format!("the app does not say whether {} is checked", self.brief()),
            )
            .with_hint("take a screenshot to see, and click it if it must change")),
            _ if element.has(Traits::DATE) => self.set_date(value),
            Role::Cell if !element.is(States::CHECKABLE) => {
                parse_block(value).and_then(|block| self.set_cells(&block, None))
            }
            Role::Table if element.has(Traits::SHEET) => {
                Err(Error::invalid("a sheet is set with range, as in B2 or A1:D20"))
            }
            Role::Combobox => self.choose_in_combobox(value),
            Role::Textbox => self.set_text(value),
            Role::Spinbutton | Role::Slider | Role::Scrollbar => self.set_number(value),
            Role::Progressbar | Role::Meter => {
                Err(Error::new(Code::ReadOnly, format!("{} only shows a value", self.brief())))
            }
            Role::Row if self.has_checkable_cell() => Err(Error::new(
                Code::Ambiguous,
                format!("{} can be selected, and a cell in it can be checked", self.brief()),
            )
            .with_hint("set that cell, or click the row")),
            _ if element.has(Traits::HIDES_CHECK_BOX) => self.set_item_that_may_check(value),
            role if role.is_item() && element.is(States::CHECKABLE) => {
                parse_flag(value).and_then(|wanted| self.set_checked(wanted))
            }
            role if role == Role::Tab || (role.is_item() && element.is(States::SELECTABLE)) => {
                self.set_selected(value)
            }
            _ if element.is(States::CHECKABLE) => {
                parse_flag(value).and_then(|wanted| self.set_checked(wanted))
            }
            _ => self.choose_inside(value),
        }
    }

    fn set_number(&mut self, value: &str) -> Result<Postcondition> {
        let (element, brief) = (self.element().clone(), self.brief());
        let is_typed_into =
            element.role == Role::Spinbutton && element.traits.contains(Traits::TEXT);
        // A date or a time is a spin button too.
        let takes_only_numbers = element.number.is_some_and(|n| {
            holds_number(&element, n)
                && canonical_number(element.value.as_deref().unwrap_or_default()).is_some()
        });
        let Some(number) = canonical_number(value).and_then(|n| n.parse::<f64>().ok()) else {
            if is_typed_into && !takes_only_numbers {
                return self.set_text(value);
            }
            return Err(Error::invalid(format!(
                "{brief} takes a number, not {}",
                quote_short(value)
            ))
            .with_hint("write it as in -1234.5, with no unit and no thousands separator"));
        };
        let limits = self.call.accessibility().details(&element, &self.call.deadline)?.limits;
        if let Some(limits) = limits.filter(|limits| !limits.contains(&number)) {
            let (least, most) = limits.into_inner();
            return Err(Error::invalid(format!("{brief} takes {least} to {most}, not {number}")));
        }
        if !holds_number(&element, number) {
            let is_field = element.role == Role::Spinbutton;
            let access = if is_field { Some(self.enter_field()?) } else { None };
            match self.own_action(&Action::SetNumber(number))? {
                true => {}
                false if is_typed_into => self.retype(&number.to_string())?,
                false => self.step_to(number)?,
            }
            if let Some(access) = access {
                self.commit(access)?;
            }
        }
        Ok(Postcondition::state(format!("set {brief}"), number.to_string(), move |tree, id| {
            holds_number(&tree[id], number)
        }))
    }

    /// Presses the arrow keys: one to learn the step, and then as many as it takes.
    fn step_to(&mut self, wanted: f64) -> Result<()> {
        if self.element().role == Role::Scrollbar {
            return Err(Error::new(
                Code::Unsupported,
                format!("the app offers no way to set {}", self.brief()),
            )
            .with_hint("use scroll"));
        }
        let window = self.focus_for(&[])?;
        self.notes.push("used the keyboard, as the app has no other way to set it".to_owned());
        let (mut now, mut step) = (self.element().number.unwrap_or_default(), None::<f64>);
        for _ in 0..MAX_CORRECTIONS {
            let presses =
                step.map_or(1.0, |step| ((wanted - now).abs() / step).round().min(MAX_STEPS));
            let arrow = step_key(self.element(), wanted > now);
            if presses < 1.0 {
                break;
            }
            self.press(window, &vec![arrow; presses as usize], Duration::ZERO)?;
            let (mut read, goal) =
                (now, step.map(|step| now + (step * presses).copysign(wanted - now)));
            // A page reports its value late, so one on the way must not be taken for the end.
            self.poll_until(|act| {
                let mut tree = act.call.read_subtree(act.element(), false)?.tree;
                tree.load([0], Fields::VALUE, &act.call)?;
                read = tree[0].number.unwrap_or(now);
                Ok(goal
                    .zip(step)
                    .map_or(read != now, |(goal, step)| (read - goal).abs() < step / 2.0)
                    .then_some(()))
            })?;
            if read == now {
                break;
            }
            (step, now) = (step.or(Some((read - now).abs())), read);
        }
        Ok(())
    }

    pub(crate) fn set_checked(&mut self, wanted: bool) -> Result<Postcondition> {
        let holds = move |element: &Element| {
            element.is(States::CHECKED) == wanted && !element.is(States::MIXED)
        };
        if !holds(self.element()) {
            if !wanted && matches!(self.element().role, Role::Radio | Role::MenuItemRadio) {
                return Err(Error::invalid(format!("{} cannot be unchecked", self.brief()))
                    .with_hint("set another of its group"));
            }
            let role = self.element().role;
            if (role.is_cell() || role.is_item()) && !self.element().has(Traits::WEB) {
                self.toggle_item(holds)?;
            } else {
                self.activate()?;
            }
        }
        let word = if wanted { "checked" } else { "unchecked" };
        Ok(Postcondition::state(
            format!("set {}", self.brief()),
            word.to_owned(),
            move |tree, id| holds(&tree[id]),
        ))
    }

    fn has_checkable_cell(&self) -> bool {
        let tree = &self.snapshot.view.tree;
        tree.children(self.target)
            .any(|id| tree[id].role == Role::Cell && tree[id].is(States::CHECKABLE))
    }

    /// The box of an item is no element, and the item's own action only selects it. A click makes it
    /// the current one, and Space then toggles it, unless the click has.
    fn toggle_item(&mut self, holds: impl Fn(&Element) -> bool) -> Result<()> {
        self.pointer(&Click::default(), Some("its box has no action of its own"))?;
        let now = self.poll_until(|act| {
            let now = act.call.read_subtree(act.element(), false)?.tree[0].clone();
            Ok((holds(&now) || now.is(States::FOCUSED | States::SELECTED)).then_some(now))
        })?;
        if now.is_some_and(|now| !holds(&now)) {
            let window = self.bring_forward(false)?;
            self.press(window, &[Key::Char(' ').into()], Duration::ZERO)?;
        }
        Ok(())
    }

    /// Only the caller can know whether it has a check box.
    fn set_item_that_may_check(&mut self, value: &str) -> Result<Postcondition> {
        match &*value.trim().to_lowercase() {
            "selected" => self.set_selected(value),
            "checked" => self.set_checked(true),
            _ if !parse_flag(value)? && !self.element().is(States::SELECTED) => {
                self.set_checked(false)
            }
            _ => {
                let goal = self.set_selected(value)?;
                self.notes.push("the app does not say whether it has a check box: to check one, set it to checked".to_owned());
                Ok(Postcondition::effect(goal.did))
            }
        }
    }

    fn set_selected(&mut self, value: &str) -> Result<Postcondition> {
        let (tree, wanted) = (&self.snapshot.view.tree, parse_flag(value)?);
        let list = tree.ancestors(self.target).skip(1).find(|&outer| !tree[outer].role.is_item());
        let is_multiple = list.is_some_and(|list| tree[list].has(Traits::MULTI_SELECT));
        if !wanted && !is_multiple {
            return Err(Error::invalid(format!("{} can only be selected", self.brief()))
                .with_hint("select another"));
        }
        let (did, word) =
            (format!("set {}", self.brief()), if wanted { "selected" } else { "not selected" });
        let has_selection =
            list.is_some_and(|list| tree.descendants(list).any(|id| is_selected(tree, id)));
        if is_selected(tree, self.target) != wanted {
            let can_add = is_multiple && !(wanted && self.call.settings().background_only);
            if !can_add || !has_selection {
                return self.select_goal();
            }
            let toggle = Click { modifiers: vec![Modifier::Cmd], ..Click::default() };
            self.pointer(&toggle, Some("the rest of the selection must stay"))?;
        }
        Ok(Postcondition::state(did, word.to_owned(), move |tree, id| {
            is_selected(tree, id) == wanted
        }))
    }

    pub(crate) fn select_goal(&mut self) -> Result<Postcondition> {
        self.select()?;
        Ok(Postcondition::state(
            format!("selected {}", self.brief()),
            "selected".to_owned(),
            is_selected,
        ))
    }
}
