//! Chromium, and the apps that are built on it.

mod snapshot;

use a11y_core::backend::{Action, Delivery, FetchOptions};
use a11y_core::{Branch, Element, Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use super::{Caches, web};
use crate::bulk::Described;
use crate::call::{ACCESSIBLE, Call, Key, ROOT, address};
use crate::fields::{LABELLED_BY, Request, attribute, attributes};
use crate::link::Session;
use crate::node::Interfaces;
use crate::quirks::Quirks;
use crate::toolkit::Standard;
use crate::walk::{self, Walk};
use crate::{act, windows};

const MAX_CACHED_INTERFACES: usize = 20_000;

pub(super) struct Chromium;

/// An object's interfaces depend only on its class, and its path is never reused, so they can be
/// cached indefinitely.
#[derive(Default)]
struct InterfaceCache(HashMap<Key, Interfaces>);

impl Quirks for Chromium {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    /// Chromium builds its tree only after a query that only an assistive tool would make.
    fn connect(&self, session: &mut Session) -> Result<()> {
        let root = Key::from(ROOT);
        session.ask([attributes(&root), Call::on(&root, ACCESSIBLE, "GetRelationSet")]).map(drop)
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if windows::are_on_wayland() { trim_shadows(walk) } else { Ok(()) }
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        extra: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        if !walk::has_window(roots) || extra.hidden {
            return walk::fetch(session, roots, extra);
        }
        if extra.bypass_cache {
            session.link.caches.get::<snapshot::Keeper>().discard();
        }
        let bulk = snapshot::bulk(session)?;
        let walk = Walk::read(session, roots, extra, bulk)?;
        if snapshot::keep(walk.session, &walk.nodes, walk.asked)? {
            return walk.finish();
        }
        self.fetch(session, roots, extra)
    }

    fn confirm(&self, session: &mut Session, elements: &[&Element]) -> Result<bool> {
        snapshot::confirm(session, elements)
    }

    fn known_interfaces(&self, caches: &mut Caches, key: &Key) -> Option<Interfaces> {
        caches.get::<InterfaceCache>().0.get(key).copied()
    }

    fn note_answers(&self, caches: &mut Caches, key: &Key, answers: &Described) {
        let cache = &mut caches.get::<InterfaceCache>().0;
        if cache.len() >= MAX_CACHED_INTERFACES {
            cache.clear();
        }
        if !answers.interfaces.is_empty() {
            cache.insert(key.clone(), answers.interfaces);
        }
    }

    /// The browser's own drop-downs behave like a page's `<select>`.
    fn reads_hidden(&self, walk: &Walk, at: usize) -> bool {
        walk.is_child_of(at, Role::Combobox)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        rename_by_legends(walk)?;
        refine(walk);
        web::refine(walk, web::Engine::Chromium)?;
        read_choices_by_place(walk)
    }

    fn request_field(&self, request: &mut Request, field: Fields) {
        let element = request.element;
        if field == Fields::ID {
            return request.id_from_attributes();
        }
        request.standard(field);
        // The text of a number field can lag one key press behind.
        if field == Fields::VALUE
            && element.role == Role::Spinbutton
            && element.is(States::EDITABLE)
        {
            request.add(attributes(address(element)), |element, reply| {
                element.value = Some(attribute(reply, &["valuetext"]))
                    .filter(|text| !text.is_empty())
                    .or(element.value.take());
            });
        }
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        match action {
            Action::Select if act::selects_only_by_pointer(element) => Ok(Delivery::Refused),
            // Chromium also accepts the choice of an option that is not showing.
            Action::Choose => act::do_action(session, address(element), act::CLICKS),
            _ => act::standard(session, element, action),
        }
    }
}

/// Renames each `<fieldset>` or table after its legend or caption. Chromium keeps the original name
/// when that text is replaced.
fn rename_by_legends(walk: &mut Walk) -> Result<()> {
    let with_other_title = |at: usize| {
        let node = &walk.nodes[at];
        let first =
            &walk.nodes[*node.children.first().filter(|_| node.element.has(Traits::WEB))?];
        if node.element.name.is_empty()
            || !matches!(first.native(), Native::Label | Native::Caption)
        {
            return None;
        }
        let mut title = String::new();
        for &part in &first.children {
            title += &Some(&walk.nodes[part])
                .filter(|part| part.native() == Native::Static)?
                .element
                .name;
        }
        let differs = !title.split_whitespace().eq(node.element.name.split_whitespace());
        (differs && !title.trim().is_empty()).then(|| (at, first.key().clone(), title))
    };
    for (at, first, title) in (0..walk.nodes.len()).filter_map(with_other_title).collect::<Vec<_>>()
    {
        let relations = Call::on(walk.nodes[at].key(), ACCESSIBLE, "GetRelationSet");
        let [relations, own] = walk.session.ask([relations, attributes(&first)])?;
        if relations.related(LABELLED_BY) == Some(first)
            && matches!(&*attribute(&own, &["tag"]), "legend" | "caption")
        {
            walk.nodes[at].element.name = title;
        }
    }
    Ok(())
}

/// Reads the value of a `<select>` from the position of its choice. If a script changes a
/// `<select>` after an option was chosen in it, no option reports being selected, but the
/// `<select>` still has the position in its attributes.
fn read_choices_by_place(walk: &mut Walk) -> Result<()> {
    let lacks_value = |&at: &usize| {
        let element = &walk.nodes[at].element;
        element.role == Role::Combobox
            && element.has(Traits::WEB)
            && !element.is(States::EDITABLE)
            && element.value.is_none()
    };
    let selects: Vec<_> = (0..walk.nodes.len()).filter(lacks_value).collect();
    let replies = walk.session.ask_each(&selects, |&at| attributes(walk.nodes[at].key()))?;
    for (at, reply) in selects.into_iter().zip(replies) {
        let number = |name| attribute(&reply, &[name]).parse::<usize>().ok();
        let Some(&list) = walk.nodes[at].children.first() else { continue };
        let options = &walk.nodes[list].children;
        let is_flat = number("setsize") == Some(options.len())
            && options.iter().all(|&option| walk.nodes[option].element.role == Role::Option);
        let chosen = number("posinset")
            .filter(|_| is_flat)
            .and_then(|place| options.get(place.checked_sub(1)?));
        walk.nodes[at].element.value =
            chosen.map(|&option| walk.nodes[option].element.name.trim().to_owned());
    }
    Ok(())
}

fn refine(walk: &mut Walk) {
    for at in 0..walk.nodes.len() {
        let node = &mut walk.nodes[at];
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        match node.element.role {
            // An empty document or window is a placeholder for one that Chromium has yet to
            // describe.
            Role::Document if is_leaf && !node.has(State::Focusable) => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Window if is_leaf && !node.element.name.is_empty() => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Combobox if !node.has(State::Editable) && !node.element.has(Traits::WEB) => {
                web::select_value(walk, at)
            }
            // A label with children is only a container for its text and, often, its field.
            Role::Text if !is_leaf && node.native() != Native::Static => {
                node.element.role = Role::Generic;
                node.element.name.clear();
            }

            role if role.is_menu_item() && !node.element.has(Traits::WEB) => {
                let name = without_shortcut(&node.element.name).len();
                node.element.description = node.element.name.split_off(name).trim().to_owned();
            }
            Role::Tab if !node.element.has(Traits::WEB) => {
                let title = without_memory_use(&node.element.name).len();
                node.element.name.truncate(title);
            }
            _ => {}
        }
    }
}

fn without_shortcut(name: &str) -> &str {
    let is_shortcut = |word: &str| {
        let is_function = word.strip_prefix('F').is_some_and(|number| number.parse::<u8>().is_ok());
        is_function
            || ["Ctrl+", "Alt+", "Shift+", "Strg+"].iter().any(|start| word.starts_with(start))
    };
    name.match_indices(' ')
        .find(|(at, _)| name[at + 1..].split(' ').next().is_some_and(is_shortcut))
        .map_or(name, |(at, _)| &name[..at])
}

/// Removes the constantly changing figure from a tab's name, as in `Inbox - Memory usage - 23.8
/// MB`.
fn without_memory_use(name: &str) -> &str {
    let is_size = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit())
            && [" KB", " MB", " GB"].iter().any(|unit| text.ends_with(unit))
    };
    match name.rsplitn(3, " - ").collect::<Vec<_>>()[..] {
        [size, _, title] if is_size(size) => title,
        _ => name,
    }
}

/// Removes the shadow from the bounds of each window. Not every compositor reports the shadow's
/// size, so it is inferred from the view that fills the rest, which lies inside a few wrappers as
/// large as the window.
fn trim_shadows(walk: &mut Walk) -> Result<()> {
    const WRAPPERS: usize = 4;
    let quirks = walk.session.quirks;
    for at in 0..walk.nodes.len() {
        let (mut wrappers, window) =
            (vec![walk.nodes[at].key().clone()], &mut walk.nodes[at].element);
        let Some(whole) = window.bounds.filter(|_| !window.name.is_empty()) else { continue };
        for _ in 0..WRAPPERS {
            let children =
                walk.session.ask_each(&wrappers, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
            let keys: Vec<_> = children.iter().flat_map(|reply| reply.keys()).take(20).collect();
            let replies = walk.session.ask_each(&keys, |key| quirks.extents(key))?;
            let sizes: Vec<_> =
                replies.iter().map(|reply| crate::node::bounds(window, reply)).collect();
            let fills = |part: &Rect<_>| {
                let (side, above, below) =
                    (part.x - whole.x, part.y - whole.y, whole.bottom() - part.bottom());
                side > 0
                    && side == whole.right() - part.right()
                    && above <= side
                    && below <= 2 * side
            };
            if let Some(inner) = sizes.iter().flatten().copied().find(fills) {
                window.bounds = Some(inner);
                break;
            }
            wrappers = keys
                .into_iter()
                .zip(sizes)
                .filter(|(_, size)| *size == Some(whole))
                .map(|(key, _)| key)
                .collect();
        }
    }
    Ok(())
}
