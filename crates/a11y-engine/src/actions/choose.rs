//! `set` on a control whose value is one of several: a combo box, a list, tabs or radio buttons.

use std::time::Duration;

use a11y_core::backend::{Action, Click, NativeId};
use a11y_core::keys::{Chord, Key};
use a11y_core::text::{named, normalise, quote_short};
use a11y_core::{Code, Element, Error, Handle, NodeId, Result, Role, States, Traits, Tree};

use crate::input::operation::Operation;
use crate::verify::postcondition::Postcondition;

const MAX_LISTED: usize = 30;
/// Separators and disabled options make the arrow keys skip, so the way may need correcting.
const MAX_CORRECTIONS: usize = 5;

fn options(tree: &Tree) -> Vec<NodeId> {
    let is_option = |role: Role| {
        matches!(role, Role::Option | Role::ListItem | Role::Row) || role.is_menu_item()
    };
    tree.ids().skip(1).filter(|&id| is_option(tree[id].role)).collect()
}

/// A row goes by its first cell that has text.
fn title(tree: &Tree, id: NodeId) -> &str {
    tree.subtree(id).map(|part| &*tree[part].name).find(|name| !name.is_empty()).unwrap_or_default()
}

/// The one of `choices` that `value` names.
fn pick(tree: &Tree, choices: &[NodeId], value: &str, within: &str) -> Result<NodeId> {
    let wanted = quote_short(value);
    match named(value, choices, |id| title(tree, id))[..] {
        [only] if tree[only].is(States::DISABLED) => {
            Err(Error::new(Code::Disabled, format!("{wanted} is disabled in {within}")))
        }
        [only] => Ok(only),
        [] => {
            let (mut likeliest, part) =
                (choices.to_vec(), normalise(a11y_core::text::clip(value, 3)));
            if likeliest.len() > MAX_LISTED {
                likeliest.sort_by_key(|&id| !normalise(title(tree, id)).starts_with(&part));
            }
            let names: Vec<_> =
                likeliest.iter().take(MAX_LISTED).map(|&id| quote_short(title(tree, id))).collect();
            let more = if choices.len() > MAX_LISTED {
                format!(", … of {}", choices.len())
            } else {
                String::new()
            };
            let cut = choices
                .first()
                .and_then(|&id| tree.parent(id))
                .filter(|&list| tree.is_truncated(list));
            Err(Error::new(Code::NotFound, format!("{within} has no choice {wanted}"))
                .with_details([format!("choices: {}{more}", names.join(", "))])
                .with_details(cut.map(|list| {
                    format!("not all searched: it has {} rows", tree.item_count(list))
                })))
        }
        ref several => Err(Error::new(
            Code::Ambiguous,
            format!("{within} has {} choices named {wanted}", several.len()),
        )
        .with_hint("click the one that you mean")),
    }
}

impl Operation<'_> {
    pub(crate) fn choose_inside(&mut self, value: &str) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        let is_choice = |element: &Element| match element.role {
            Role::Tab | Role::Radio => true,
            role => role.is_item() && element.is(States::SELECTABLE),
        };
        let holds_choices =
            !matches!(self.element().role, Role::Window | Role::Dialog | Role::Document);
        let mut choices = Vec::new();
        // A tab's page may hold choices of its own.
        let mut inside = tree.descendants(self.target).filter(|_| holds_choices).peekable();
        while let Some(id) = inside.next() {
            if is_choice(&tree[id]) {
                choices.push(id);
                while tree[id].role == Role::Tab
                    && inside.next_if(|inner| tree.subtree(id).contains(inner)).is_some()
                {
                }
            }
        }
        if choices.is_empty() {
            return Err(Error::new(
                Code::Unsupported,
                format!("{} holds no value that can be set", self.brief()),
            )
            .with_hint("click it, or set a control inside it"));
        }
        self.narrow_to(pick(tree, &choices, value, &self.brief())?)?;
        if self.element().role == Role::Radio { self.set_checked(true) } else { self.select_goal() }
    }

    pub(crate) fn choose_in_combobox(&mut self, value: &str) -> Result<Postcondition> {
        let (tree, brief) = (&self.snapshot.view.tree, self.brief());
        let field = tree.subtree(self.target).find(|&id| tree[id].is(States::EDITABLE));
        let closed = self.call.read_subtree(self.element(), true)?.tree;
        let choices = options(&closed);
        let is_mute = choices.is_empty()
            && field.is_none()
            && self.element().value.is_none()
            && !self.element().has(Traits::WEB);
        // A page's option that is chosen already is taken out by its own action.
        let may_be_chosen = self.element().has(Traits::WEB) && self.element().value.is_none();
        let picked = (!choices.is_empty()).then(|| pick(&closed, &choices, value, &brief));
        let chosen = match (picked, field) {
            _ if self.element().value.as_deref() == Some(value) => value.to_owned(),
            (Some(Ok(option)), _)
                if self.element().value.as_deref() == Some(title(&closed, option)) =>
            {
                title(&closed, option).to_owned()
            }
            (Some(Ok(option)), _)
                if !may_be_chosen && self.deliver_to(&closed[option], &Action::Choose)? =>
            {
                title(&closed, option).to_owned()
            }
            (_, Some(field)) => {
                self.narrow_to(field)?;
                return self.type_in_combobox(value);
            }
            (Some(Err(error)), None) => return Err(error),
            (_, None) if self.element().unread.is_some() => {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("the toolkit does not expose the choices of {brief}"),
                )
                .with_hint("click it, then choose with the arrow keys and Enter"));
            }
            (_, None) => self.choose_in_popup(value)?,
        };
        let wanted = quote_short(&chosen);
        if is_mute {
            return Ok(Postcondition::blind(format!("chose {wanted} in {brief}")));
        }
        let shows = move |tree: &Tree, id| {
            tree.subtree(id).any(|part| tree[part].value.as_ref() == Some(&chosen))
        };
        Ok(Postcondition::state(format!("set {brief}"), wanted, shows))
    }

    /// The target is the field of a combo box. A page's offers its options only as it is typed into,
    /// and may take nothing but one of those.
    fn type_in_combobox(&mut self, value: &str) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        // There, choosing a suggestion would start the search.
        let is_search = tree.ancestors(self.target).any(|outer| tree[outer].role == Role::Search);
        if !self.element().has(Traits::WEB) || is_search || value.is_empty() {
            return self.set_text(value);
        }
        self.check_lines(value)?;
        let access = self.enter_field()?;
        self.write_text(&access, value)?;
        let offered = self.poll_until(|act| {
            let Some(open) = act.opened()? else { return Ok(None) };
            let option = pick(&open, &options(&open), value, "").ok();
            Ok(option.map(|option| (open[option].handle.clone(), title(&open, option).to_owned())))
        })?;
        let Some((option, name)) = offered else {
            self.commit(access)?;
            return Ok(self.text_goal(value));
        };
        self.click_option(&option)?;
        Ok(self.text_goal(&name))
    }

    fn click_option(&mut self, option: &Handle) -> Result<()> {
        let (combo, before) = (self.target, self.snapshot.clone());
        self.waiter.catch_up();
        // A page may hide its combo box while the list is open.
        self.snapshot = self.read_when_free()?;
        let why = Some("the option has no action of its own");
        let clicked = match self.snapshot.view.tree.find_handle(option) {
            Some(option) => {
                self.target = option;
                self.pointer(&Click::default(), why)
            }
            None => Err(Error::new(Code::Stale, "the option went before it could be used")),
        };
        (self.target, self.snapshot) = (combo, before);
        clicked
    }

    /// The options, once they are showing. They may be anywhere in the app.
    fn opened(&mut self) -> Result<Option<Tree>> {
        let any_in_view =
            |tree: &Tree| options(tree).iter().any(|&id| !tree[id].is(States::OFFSCREEN));
        match self.call.read_subtree(self.element(), false) {
            Ok(own) if any_in_view(&own.tree) => return Ok(Some(own.tree)),
            // A page may hide its combo box while the list is open.
            Err(error) if error.code() != Code::Stale => return Err(error),
            _ => {}
        }
        let now = self.call.refresh(&self.snapshot)?.view.tree;
        let is_new_list = |&id: &NodeId| {
            matches!(now[id].role, Role::Listbox | Role::Table)
                && self.snapshot.view.tree.find_handle(&now[id].handle).is_none()
        };
        let list = now
            .ids()
            .find(is_new_list)
            .and_then(|list| self.call.read_subtree(&now[list], false).ok());
        Ok(list.map(|list| list.tree).filter(|list| !options(list).is_empty()))
    }

    /// Opens the list and chooses as a person would. It is closed again whatever happens.
    fn choose_in_popup(&mut self, value: &str) -> Result<String> {
        let window = self.bring_forward(false)?;
        if self.opened()?.is_none() {
            self.activate()?;
        }
        let Some(open) = self.poll_until(Self::opened)? else {
            let message = format!("opened {}, but it showed no choices", self.brief());
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("read the window, and click the choice")
                .after_sending());
        };
        let chosen = self.choose_shown(window, open, value);
        if chosen.is_err() && self.opened().is_ok_and(|open| open.is_some()) {
            self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
            self.poll_until(|act| Ok(act.opened()?.is_none().then_some(())))?;
        }
        chosen
    }

    fn choose_shown(&mut self, window: NativeId, mut open: Tree, value: &str) -> Result<String> {
        let option = pick(&open, &options(&open), value, &self.brief())?;
        let name = title(&open, option).to_owned();
        if self.deliver_to(&open[option], &Action::Choose)? {
            return Ok(name);
        }
        // Neither says which option the arrow keys have highlighted.
        if open[option].traits.intersects(Traits::WEB | Traits::NO_HIGHLIGHT) {
            return self.click_option(&open[option].handle).map(|()| name);
        }
        self.notes.push("used the keyboard, as the app has no other way to choose".to_owned());
        // How many options down from the highlighted one the wanted one is.
        let distance = |tree: &Tree| {
            let choices = options(tree);
            let at = |states| choices.iter().position(|&id| tree[id].is(states));
            let wanted = choices.iter().position(|&id| title(tree, id) == name)?;
            Some(
                wanted as isize
                    - at(States::SELECTED).or(at(States::FOCUSED)).map_or(-1, |at| at as isize),
            )
        };
        for _ in 0..MAX_CORRECTIONS {
            let Some(steps) = distance(&open) else { break };
            if steps == 0 {
                self.press(window, &[Key::Enter.into()], Duration::ZERO)?;
                return Ok(name);
            }
            let arrow = Chord::from(if steps > 0 { Key::Down } else { Key::Up });
            self.press(window, &vec![arrow; steps.unsigned_abs()], Duration::ZERO)?;
            let moved = self
                .poll_until(|act| Ok(act.opened()?.filter(|now| distance(now) != Some(steps))))?;
            // GTK 4 starts from its first option, so the first key may only reach the selected one.
            open = moved.unwrap_or(open);
        }
        Err(Error::new(
            Code::Unsupported,
            format!("the arrow keys did not reach {} in {}", quote_short(&name), self.brief()),
        )
        .with_hint("click it to open it, then click the choice"))
    }
}
