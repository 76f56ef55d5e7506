//! Removes the elements that a user would not perceive as separate things: wrappers, hidden parts
//! and repeated text.

use crate::text::normalise;
use crate::{Branch, Element, Role, States, Traits, Unread};

pub(super) fn root(mut window: Branch, keep_hidden: bool) -> Branch {
    tidy_children(&mut window, keep_hidden);
    if window.children.is_empty() && matches!(window.element.role, Role::Window | Role::Dialog) {
        window.element.unread.get_or_insert(Unread::Canvas);
    }
    window
}

fn tidy_children(branch: &mut Branch, keep_hidden: bool) {
    let mut children = Vec::with_capacity(branch.children.len());
    // Several toolkits set these states only on the outermost element.
    let inherited = branch.element.states & (States::DISABLED | States::HIDDEN);
    for mut child in std::mem::take(&mut branch.children) {
        child.element.states |= inherited;
        tidy(child, keep_hidden, &mut children);
    }
    branch.children = join_runs(children, branch.element.traits.contains(Traits::INLINE));
}

/// Appends the simplified form of `branch` to `out`: the branch itself, its children, or nothing.
fn tidy(mut branch: Branch, keep_hidden: bool, out: &mut Vec<Branch>) {
    // A sheet has its hidden rows only if they were asked for, and its hidden columns keep their
    // place, so that no cell seems to be in another column.
    if branch.element.is(States::HIDDEN) && !keep_hidden && !branch.element.has(Traits::SHEET) {
        return;
    }
    tidy_children(&mut branch, keep_hidden);
    let element = &mut branch.element;
    // Spaces around a cell's text are part of its data. The name is trimmed, so the value preserves
    // them.
    let is_data =
        element.role == Role::Cell && !element.has(Traits::WEB) && branch.children.is_empty();
    if is_data && element.name.trim().len() < element.name.len() {
        element.value.get_or_insert_with(|| element.name.clone());
    }
    if !element.traits.contains(Traits::INLINE) {
        trim(&mut element.name);
    }
    if element.role.is_toggle() {
        element.states.set(States::CHECKABLE, !element.has(Traits::UNREAD_CHECK));
    }
    if element.role == Role::Generic && !element.name.is_empty() {
        element.role = Role::Group;
    }
    // A grid of icons may report itself as a table, which would then appear to have no rows.
    let is_list_item = |child: &Branch| matches!(child.element.role, Role::ListItem | Role::Option);
    if element.role == Role::Table
        && !branch.children.is_empty()
        && branch.children.iter().all(is_list_item)
    {
        element.role = Role::List;
    }
    name_from_contents(&mut branch);
    drop_repeats(&mut branch);
    if is_wrapper(&branch) {
        out.append(&mut branch.children);
    } else {
        out.push(branch);
    }
}

fn trim(name: &mut String) {
    if name.trim().len() < name.len() {
        *name = name.trim().to_owned();
    }
}

fn is_text(branch: &Branch) -> bool {
    branch.element.role == Role::Text && branch.children.is_empty()
}

/// Merges the adjacent text runs that styling splits a sentence into.
fn join_runs(children: Vec<Branch>, still_inline: bool) -> Vec<Branch> {
    let is_run = |b: &Branch| is_text(b) && b.element.traits.contains(Traits::INLINE);
    let mut joined: Vec<Branch> = Vec::with_capacity(children.len());
    for child in children {
        match joined.last_mut() {
            Some(last) if is_run(last) && is_run(&child) => {
                last.element.name.push_str(&child.element.name);
            }
            _ => joined.push(child),
        }
    }
    if !still_inline {
        for run in joined.iter_mut().filter(|child| is_run(child)) {
            run.element.traits -= Traits::INLINE;
            trim(&mut run.element.name);
        }
        joined.retain(|child| !is_text(child) || !child.element.name.is_empty());
    }
    joined
}

fn name_from_contents(branch: &mut Branch) {
    let Branch { element, children } = branch;
    let role = element.role;
    if role.is_cell() && !children.is_empty() && children.iter().all(is_text) {
        let texts: Vec<_> = children.drain(..).map(|text| text.element.name).collect();
        element.name = texts.join(" ");
    }
    let takes_name = (role.is_control() && !role.has_value())
        || (role.is_item() && role != Role::Row)
        || matches!(role, Role::Heading | Role::Tooltip);
    if !takes_name || !element.name.is_empty() {
        return;
    }
    // Text that follows a link is the rest of a sentence, not a title.
    let mut leading = children.iter().take_while(|child| child.element.role != Role::Link);
    let icon = || children.iter().position(|child| child.element.role == Role::Img);
    if let Some(at) = leading.position(is_text).or_else(icon) {
        element.name = match children[at].element.unread {
            // A canvas keeps its line, which says that it was not read.
            Some(_) => children[at].element.name.clone(),
            None => children.remove(at).element.name,
        };
    }
}

/// Removes the texts and icons that only repeat what the element's own line says.
fn drop_repeats(branch: &mut Branch) {
    let Branch { element, children } = branch;
    let is_passive = |child: &Branch| is_text(child) || child.element.role == Role::Img;
    if !children.iter().any(is_passive) {
        return;
    }
    let role = element.role;
    let atomic = (role.is_control() && role != Role::Tab) || role == Role::Heading;
    let repeats = |shown_text: &str, text: &str| {
        let (shown_text, text) = (normalise(shown_text), normalise(text));
        if atomic { shown_text.contains(&text) } else { shown_text == text }
    };
    let mut repeated_once = false;
    children.retain(|child| {
        if !is_passive(child) || role.is_cell() {
            return true;
        }
        let is_its_value = role == Role::Textbox
            || (role.has_value() && child.element.name.parse::<f64>().is_ok());
        if atomic && (child.element.role == Role::Img || is_its_value) {
            return false;
        }
        if child.element.unread.is_some() {
            return true;
        }
        let shown = [Some(&element.name), element.value.as_ref()];
        let repeat = !repeated_once
            && shown.iter().flatten().any(|s| !s.is_empty() && repeats(s, &child.element.name));
        repeated_once |= repeat && !atomic;
        !repeat
    });
}

fn is_wrapper(branch: &Branch) -> bool {
    let Element { role, name, unread, size, traits, .. } = &branch.element;
    let is = |states| branch.element.is(states);
    // Removing an item that has a position would leave a gap, which would look like omitted items.
    let is_numbered =
        *role == Role::ListItem && branch.element.position.is_some() && branch.children.is_empty();
    if unread.is_some() || size.is_some() || is_numbered || traits.contains(Traits::SURFACE) {
        return false;
    }
    match role {
        Role::Separator => !is(States::FOCUSABLE),
        Role::Text => name.is_empty() || !branch.children.is_empty(),
        _ if !name.is_empty() || is(States::CLICKABLE) => false,
        Role::Generic | Role::Group | Role::Form | Role::Region | Role::Tabpanel => true,
        Role::Row => branch.children.is_empty(),
        Role::Img => !is(States::FOCUSABLE),
        Role::ListItem => branch.children.len() <= 1 && !is(States::FOCUSABLE),
        Role::Textbox | Role::Table | Role::Tree | Role::Document | Role::Listbox => false,
        _ => branch.children.is_empty() && role.is_landmark(),
    }
}
