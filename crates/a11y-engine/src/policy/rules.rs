//! What an action may touch, and what of it needs confirmation.

use a11y_core::text::{clip, quote_short};
use a11y_core::{
    Code, Element, Error, NodeId, OnScreen, Point, Result, Role, States, Traits, Tree,
};
use a11y_policy::{Settings, is_about_text, is_edit_menu, is_yes, names_part_of_text};

use crate::Call;
use crate::input::operation::Operation;
use crate::policy::consent::{Concern, denied_window};
use crate::policy::record::record_of;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::app_label;

/// Of the destructive controls inside a target, those that are checked for lying under the pointer.
const MAX_PLACED: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PolicyScope {
    /// Moving a window, whatever it shows.
    Placing,
    /// The one way out of a denied page.
    Closing,
    /// Scrolling and hovering.
    Looking,
    Acting,
    /// Going through a menu whose path has been judged.
    Judged,
}

pub(crate) fn is_text(element: &Element) -> bool {
    let is_prose =
        element.role == Role::Document && element.has(Traits::TEXT) && !element.has(Traits::WEB);
    element.role == Role::Textbox
        || element.is(States::EDITABLE)
        || element.has(Traits::SHEET)
        || is_prose
}

fn is_in_menu(tree: &Tree, id: NodeId) -> bool {
    tree.ancestors(id).any(|outer| {
        tree[outer].role.is_menu_item() || matches!(tree[outer].role, Role::Menu | Role::Menubar)
    })
}

pub(crate) fn dialog_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    tree.ancestors(id).find(|&outer| tree[outer].role == Role::Dialog)
}

/// Nothing says what such an entry does.
fn is_nameless_entry(tree: &Tree, id: NodeId) -> bool {
    let in_combo = || tree.ancestors(id).any(|outer| tree[outer].role == Role::Combobox);
    tree[id].role == Role::MenuItem && tree.text_of(id).trim().is_empty() && !in_combo()
}

/// An icon with no name in a row, a list's item or a toolbar is as likely to delete as to edit.
pub(crate) fn is_nameless_icon(tree: &Tree, id: NodeId) -> bool {
    let has_icons = |outer: NodeId| tree[outer].role.is_item() || tree[outer].role == Role::Toolbar;
    let button = &tree[id];
    button.role == Role::Button
        && tree.text_of(id).trim().is_empty()
        && !button.is(States::CHECKABLE | States::EXPANDED | States::COLLAPSED)
        && !button.has(Traits::OPENS_MENU)
        && tree.ancestors(id).any(has_icons)
}

/// By its own name, or as the Yes to a question that has such a word.
pub(crate) fn is_destructive(settings: &Settings, tree: &Tree, id: NodeId) -> bool {
    let element = &tree[id];
    let does_something = match element.role {
        Role::Button | Role::Link => true,
        Role::MenuItem => !element.has(Traits::OPENS_MENU),
        _ => false,
    };
    let asks = |dialog: NodeId| {
        let is_said = |inner: &NodeId| {
            *inner == dialog || matches!(tree[*inner].role, Role::Text | Role::Heading)
        };
        tree.subtree(dialog)
            .filter(is_said)
            .take(20)
            .any(|inner| settings.asks_to_destroy(&tree[inner].name))
    };
    does_something
        && !element.is(States::DISABLED)
        && (settings.is_destructive(&element.name)
            || is_nameless_entry(tree, id)
            || is_nameless_icon(tree, id)
            || (is_yes(&element.name) && dialog_of(tree, id).is_some_and(asks)))
}

/// The pages that an action at `id` is on: those around it, and those that its window or the window's owner shows.
fn pages(snapshot: &Snapshot, id: NodeId) -> impl Iterator<Item = NodeId> {
    let (tree, own) = (&snapshot.view.tree, snapshot.window_of(id));
    let is_page = |id: NodeId| tree[id].is_page();
    let hosts = tree.roots().filter(|&root| own.is_covered_by(&tree[root].handle));
    let counts = move |&page: &NodeId| {
        is_page(page)
            && (tree.subtree(page).contains(&id) || !tree.ancestors(page).skip(1).any(is_page))
    };
    hosts.flat_map(|root| tree.subtree(root)).filter(counts)
}

impl Call<'_> {
    /// Whether an action may begin at `id` now.
    pub(crate) fn check_site(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        stakes: PolicyScope,
    ) -> Result<()> {
        self.touched.lock().role = Some(snapshot.view.tree[id].role);
        self.check_place(snapshot, id, stakes)?;
        let own = snapshot.window_of(id);
        let has_focus = |root: NodeId| {
            let window = snapshot.window_of(root);
            let is_related = own.is_covered_by(&window.element.handle)
                || window.is_covered_by(&own.element.handle);
            is_related && window.native.as_ref().is_some_and(|native| native.focused)
        };
        if snapshot.view.tree.roots().any(has_focus) && !self.settings().dry_run {
            self.require_hands_off("that window")?;
        }
        Ok(())
    }

    pub(crate) fn check_place(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        stakes: PolicyScope,
    ) -> Result<()> {
        let (settings, tree) = (self.settings(), &snapshot.view.tree);
        if snapshot.window_of(id).is_denied()
            || (tree[id].role == Role::Tab && settings.denies_title(&tree[id].name))
        {
            return Err(denied_window(&snapshot.scope.app));
        }
        self.check_secret_place(snapshot, id)?;
        let is_portal = settings.has_only_file_dialogs(&snapshot.app_names());
        if is_portal
            && !snapshot.is_file_dialog(tree.root_of(id))
            && !snapshot
                .window_of(id)
                .owners
                .iter()
                .filter_map(|owner| tree.find_handle(owner))
                .any(|owner| snapshot.is_file_dialog(owner))
        {
            return Err(Error::new(Code::Denied, "that dialog asks for the person's own consent"));
        }
        let pages: Vec<_> = pages(snapshot, id)
            .filter(|_| !matches!(stakes, PolicyScope::Placing | PolicyScope::Closing))
            .collect();
        let address = |page: NodeId| tree[page].value.as_deref().unwrap_or_default();
        // The rest of an address may hold a token.
        let site = |page: NodeId| {
            quote_short(clip(address(page).split(['?', '#']).next().unwrap_or_default(), 120))
        };
        if let Some(&page) = pages.iter().find(|&&page| settings.denies_url(address(page))) {
            return Err(Error::new(
                Code::Denied,
                format!("the settings deny the site {}", site(page)),
            ));
        }
        if matches!(stakes, PolicyScope::Placing | PolicyScope::Looking) {
            return Ok(());
        }
        let is_payment = |&&page: &&NodeId| {
            let is_card = |inner: NodeId| {
                matches!(tree[inner].role, Role::Textbox | Role::Spinbutton)
                    && settings.confirms_field(&tree[inner].name)
            };
            settings.confirms_url(address(page)) || tree.descendants(page).any(is_card)
        };
        let why = match pages.iter().find(is_payment) {
            Some(&page) => {
                format!("{} is a payment page, or a site that the settings list", site(page))
            }
            None if settings.confirms_app(&snapshot.app_names()) => {
                "the settings list that app".to_owned()
            }
            None => return Ok(()),
        };
        // It is asked again as the action goes on, so it names no element.
        self.require_consent(format!(
            "acting in {} needs confirmation: {why}",
            app_label(&snapshot.scope.app)
        ))
    }

    /// Once a menu is open it has the focus, and what it is the menu of can no longer be read.
    pub(crate) fn note_focus(&self, snapshot: &Snapshot, target: NodeId) {
        let tree = &snapshot.view.tree;
        let has_focus = |&id: &NodeId| tree[id].is(States::FOCUSED) && tree.parent(id).is_some();
        let acted_on = Some(target)
            .filter(|&id| tree.parent(id).is_some() && !tree[id].has(Traits::OPENS_MENU));
        let holder = acted_on
            .into_iter()
            .chain(tree.ids().rev().filter(has_focus))
            .find(|&id| !is_in_menu(tree, id));
        if let Some(holder) = holder {
            // In a file manager's location bar, Edit > Delete is still about the selected file.
            let is_one_line =
                tree[holder].role == Role::Textbox && !tree[holder].is(States::MULTILINE);
            let is_chosen = |id: NodeId| {
                tree[id].role.is_item() && tree[id].is(States::SELECTED) && !is_in_menu(tree, id)
            };
            let is_beside_item = is_one_line
                && acted_on.is_none()
                && tree.subtree(tree.root_of(holder)).any(is_chosen);
            self.engine.memory.lock().of(snapshot.scope.app.id).is_in_text =
                Some(is_text(&tree[holder]) && !is_beside_item);
        }
    }
}

impl Operation<'_> {
    fn is_in_text(&self) -> Option<bool> {
        self.call.engine.memory.lock().of(self.snapshot.scope.app.id).is_in_text
    }

    /// `control` is `what` without any ref, which an app that makes it anew would change.
    pub(crate) fn confirm_destruction(
        &self,
        what: &str,
        control: &str,
        record: String,
    ) -> Result<()> {
        let app = app_label(&self.snapshot.scope.app);
        let about = if record.is_empty() { String::new() } else { format!(", {record},") };
        let message =
            format!("{what} in {app}{about} needs confirmation: it may destroy something");
        self.call
            .require_consent_for(Concern { control: format!("{control} {app}"), record }, message)
    }

    fn record(&self) -> String {
        record_of(&self.snapshot.view.tree, self.target)
    }

    pub(crate) fn check_control(&self, id: NodeId) -> Result<()> {
        self.check_control_in(&self.snapshot, id)
    }

    pub(crate) fn check_control_in(&self, snapshot: &Snapshot, id: NodeId) -> Result<()> {
        let tree = &snapshot.view.tree;
        if self.stakes != PolicyScope::Acting || !is_destructive(self.call.settings(), tree, id) {
            return Ok(());
        }
        // With no entry above it, it is in a context menu.
        let opener = tree.ancestors(id).skip(1).find(|&outer| tree[outer].role.is_menu_item());
        let is_of_text = tree[id].role == Role::MenuItem
            && (opener.is_none_or(|opener| is_edit_menu(&tree[opener].name))
                || names_part_of_text(&tree[id].name));
        if is_of_text && is_about_text(&tree[id].name) && self.is_in_text() == Some(true) {
            return Ok(());
        }
        self.confirm_destruction(
            &self.call.brief(snapshot, id),
            &tree[id].name,
            record_of(tree, id),
        )
    }

    /// Before a press of the pointer on the target, at `at` once that is known.
    pub(crate) fn check_press(&mut self, at: Option<Point<OnScreen>>) -> Result<()> {
        if self.stakes != PolicyScope::Acting {
            return Ok(());
        }
        let (settings, tree) = (self.call.settings(), &self.snapshot.view.tree);
        tree.ancestors(self.target).try_for_each(|id| self.check_control(id))?;
        let mut inner: Vec<_> = tree
            .descendants(self.target)
            .filter(|&id| {
                at.is_some()
                    && !tree[id].is(States::OFFSCREEN)
                    && is_destructive(settings, tree, id)
            })
            .take(MAX_PLACED)
            .collect();
        if let Some(at) = at.filter(|_| !inner.is_empty()) {
            self.call.load_places(&mut self.snapshot, &inner)?;
            let natives = self.call.natives()?;
            inner.retain(|&id| {
                self.call
                    .place(&mut self.snapshot, id, &natives)
                    .is_ok_and(|placed| placed.on_screen().contains(at))
            });
        }
        inner.iter().try_for_each(|&id| self.check_control(id))?;
        // The tree's word is better than that of the pixels.
        let is_mute = !self.element().role.is_control()
            && !self.element().role.is_item()
            && self.element().role != Role::Text;
        let text = self
            .pin
            .as_ref()
            .and_then(|pin| pin.text.as_ref())
            .filter(|_| is_mute && inner.is_empty());
        match text.filter(|text| self.call.settings().is_destructive(text)) {
            Some(text) => self.confirm_destruction(
                &format!("text {}", quote_short(text)),
                text,
                self.record(),
            ),
            None => Ok(()),
        }
    }

    /// By its words, so that nothing is opened before the person has been asked.
    pub(crate) fn check_menu_path(&mut self, is_context: bool, path: &[String]) -> Result<()> {
        if is_context && !path.is_empty() {
            self.check_password(self.target)?;
        }
        self.stakes = PolicyScope::Judged;
        let Some(last) = path.last().filter(|last| self.call.settings().is_destructive(last))
        else {
            return Ok(());
        };
        if (is_context || is_edit_menu(&path[0]) || names_part_of_text(last)) && is_about_text(last)
        {
            let has_focus = self
                .snapshot
                .window_of(self.target)
                .native
                .as_ref()
                .is_none_or(|native| native.focused);
            // A window in the background does not say what has its focus.
            if !is_context && !has_focus {
                self.bring_forward(false)?;
                self.call.note_focus(&self.snapshot, self.target);
            }
            if self.is_in_text() == Some(true) {
                return Ok(());
            }
        }
        let path = path.iter().map(|name| quote_short(name)).collect::<Vec<_>>().join(" > ");
        let what = if is_context { format!("{path} for {}", self.brief()) } else { path.clone() };
        self.confirm_destruction(&what, &path, self.record())
    }

    pub(crate) fn check_password(&self, id: NodeId) -> Result<()> {
        self.check_password_in(&self.snapshot, id)
    }

    pub(crate) fn check_password_in(&self, snapshot: &Snapshot, id: NodeId) -> Result<()> {
        // To name a place for a secret in the config file is to approve of it being written there.
        let needs_consent = self.call.settings().confirm_passwords && self.call.secret.is_none();
        if !(snapshot.view.tree[id].is(States::PASSWORD) && needs_consent) {
            return Ok(());
        }
        self.call.require_consent(format!(
            "writing into {} in {} needs confirmation: it is a password",
            self.call.brief(snapshot, id),
            app_label(&snapshot.scope.app)
        ))
    }
}
