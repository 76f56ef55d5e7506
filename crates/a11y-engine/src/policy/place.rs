//! The rules for the window, the app and the site that an action is in.

use a11y_core::Role;
use a11y_core::text::{quote_short, truncate};
use a11y_policy::Settings;

use crate::policy::intent::{Decision, PolicyScope};
use crate::policy::named_secret::NamedSecret;
use crate::report::concern::Concern;
use crate::report::label::AppLabel;
use crate::snapshot::errors::window_denied;
use crate::snapshot::model::Node;

const MAX_SITE_CHARS: usize = 120;

/// The pages that an action is on: those around its target, and the top-level ones of its window and
/// of that window's owner.
fn pages_of(target: Node) -> Vec<Node> {
    let windows = target.snapshot().roots().filter(|root| target.window().is_part_of(&root.handle));
    let counts = |page: &Node| {
        page.is_page()
            && (page.contains(target) || !page.ancestors().skip(1).any(|outer| outer.is_page()))
    };
    windows.flat_map(Node::subtree).filter(counts).collect()
}

fn address(page: Node<'_>) -> &str {
    page.element().value.as_deref().unwrap_or_default()
}

/// The address without its query, which may hold a token.
fn site(page: Node<'_>) -> &str {
    truncate(address(page).split(['?', '#']).next().unwrap_or_default(), MAX_SITE_CHARS)
}

fn is_in_file_dialog(target: Node) -> bool {
    let owners = target.window().owners.iter().filter_map(|owner| target.snapshot().find(owner));
    owners.chain([target.root()]).any(Node::is_file_dialog)
}

pub(crate) fn check_place(
    settings: &Settings,
    scope: PolicyScope,
    secret: Option<&NamedSecret>,
    target: Node,
) -> Decision {
    let (app, app_names) = (target.snapshot().app(), target.snapshot().app_names());
    if target.window().is_denied()
        || (target.role == Role::Tab && settings.denies_title(&target.name))
    {
        return Decision::Deny(window_denied(app));
    }
    if let Some(Err(error)) = secret.map(|secret| secret.require_allowed_at(settings, target)) {
        return Decision::Deny(error);
    }
    if settings.has_only_file_dialogs(&app_names) && !is_in_file_dialog(target) {
        return Decision::deny("that dialog asks for the person's own consent");
    }
    let pages = if matches!(scope, PolicyScope::Placing | PolicyScope::Closing) {
        Vec::new()
    } else {
        pages_of(target)
    };
    if let Some(&page) = pages.iter().find(|&&page| settings.denies_url(address(page))) {
        return Decision::deny(format!("the settings deny the site {}", quote_short(site(page))));
    }
    if matches!(scope, PolicyScope::Placing | PolicyScope::Looking) {
        return Decision::Allow;
    }
    let is_card_field = |node: Node| {
        matches!(node.role, Role::Textbox | Role::Spinbutton) && settings.confirms_field(&node.name)
    };
    let is_sensitive = |page: &Node| {
        settings.confirms_url(address(*page)) || page.descendants().any(is_card_field)
    };
    // These are checked again as the action goes on, so they name no element.
    let app = AppLabel::of(app);
    match pages.into_iter().find(is_sensitive) {
        Some(page) => Decision::Confirm(Concern::Site { site: site(page).to_owned(), app }),
        None if settings.confirms_app(&app_names) => Decision::Confirm(Concern::ListedApp { app }),
        None => Decision::Allow,
    }
}
