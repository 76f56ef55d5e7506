//! Chromium, and the apps that are built on it.

mod snapshot;

use a11y_core::backend::{Action, Delivery, FetchOptions};
use a11y_core::{Branch, Element, Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::act;
use crate::bulk::ObjectInfo;
use crate::call::{ACCESSIBLE, Call, Key, ROOT, address};
use crate::fields::{FieldRequest, LABELLED_BY, find_attribute, get_attributes};
use crate::link::Session;
use crate::node::{Interfaces, parse_bounds};
use crate::quirks::Quirks;
use crate::toolkit::chromium::snapshot::PageCache;
use crate::toolkit::web::{self, Engine};
use crate::toolkit::{Caches, Standard};
use crate::walk::{self, Walk};
use crate::windows;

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
    fn on_connect(&self, session: &mut Session) -> Result<()> {
        let root = Key::from(ROOT);
        session
            .query([get_attributes(&root), Call::on(&root, ACCESSIBLE, "GetRelationSet")])
            .map(drop)
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if windows::is_wayland() { trim_shadows(walk) } else { Ok(()) }
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        if !walk::has_window(roots) || options.hidden {
            return walk::fetch(session, roots, options);
        }
        if options.bypass_cache {
            session.app.caches.get::<PageCache>().discard();
        }
        let bulk = snapshot::load(session)?;
        let walk = Walk::read(session, roots, options, bulk)?;
        if snapshot::store(walk.session, &walk.nodes, walk.queried_count)? {
            return walk.finish();
        }
        self.fetch(session, roots, options)
    }

    fn revalidate(&self, session: &mut Session, elements: &[&Element]) -> Result<bool> {
        snapshot::revalidate(session, elements)
    }

    fn known_interfaces(&self, caches: &mut Caches, key: &Key) -> Option<Interfaces> {
        caches.get::<InterfaceCache>().0.get(key).copied()
    }

    fn cache_object_info(&self, caches: &mut Caches, key: &Key, info: &ObjectInfo) {
        let cache = &mut caches.get::<InterfaceCache>().0;
        if cache.len() >= MAX_CACHED_INTERFACES {
            cache.clear();
        }
        if !info.interfaces.is_empty() {
            cache.insert(key.clone(), info.interfaces);
        }
    }

    /// The browser's own drop-downs behave like a page's `<select>`.
    fn reads_hidden_children(&self, walk: &Walk, index: usize) -> bool {
        walk.is_child_of(index, Role::Combobox)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        rename_by_legends(walk)?;
        refine_nodes(walk);
        web::refine(walk, Engine::Chromium)?;
        read_choices_by_position(walk)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        let element = request.element;
        if field == Fields::ID {
            return request.add_id_from_attributes();
        }
        request.add_standard(field);
        // The text of a number field can lag one key press behind.
        if field == Fields::VALUE
            && element.role == Role::Spinbutton
            && element.is(States::EDITABLE)
        {
            request.add(get_attributes(address(element)), |element, reply| {
                element.value = Some(find_attribute(reply, &["valuetext"]))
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
            Action::Select if act::is_option(element) => Ok(Delivery::Refused),
            // Chromium also accepts the choice of an option that is not showing.
            Action::Choose => act::do_action(session, address(element), act::CLICK_ACTIONS),
            _ => act::standard(session, element, action),
        }
    }
}

/// Renames each `<fieldset>` or table after its legend or caption. Chromium keeps the original name
/// when that text is replaced.
fn rename_by_legends(walk: &mut Walk) -> Result<()> {
    let with_other_title = |index: usize| {
        let node = &walk.nodes[index];
        let first =
            &walk.nodes[*node.children.first().filter(|_| node.element.has(Traits::WEB))?];
        if node.element.name.is_empty()
            || !matches!(first.native_role(), Native::Label | Native::Caption)
        {
            return None;
        }
        let mut title = String::new();
        for &part in &first.children {
            title += &Some(&walk.nodes[part])
                .filter(|part| part.native_role() == Native::Static)?
                .element
                .name;
        }
        let differs = !title.split_whitespace().eq(node.element.name.split_whitespace());
        (differs && !title.trim().is_empty()).then(|| (index, first.key().clone(), title))
    };
    for (index, first, title) in
        (0..walk.nodes.len()).filter_map(with_other_title).collect::<Vec<_>>()
    {
        let relations = Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetRelationSet");
        let [relations, attributes] = walk.session.query([relations, get_attributes(&first)])?;
        if relations.relation_target(LABELLED_BY) == Some(first)
            && matches!(&*find_attribute(&attributes, &["tag"]), "legend" | "caption")
        {
            walk.nodes[index].element.name = title;
        }
    }
    Ok(())
}

/// Reads the value of a `<select>` from the position of its choice. If a script changes a
/// `<select>` after an option was chosen in it, no option reports being selected, but the
/// `<select>` still has the position in its attributes.
fn read_choices_by_position(walk: &mut Walk) -> Result<()> {
    let lacks_value = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Combobox
            && element.has(Traits::WEB)
            && !element.is(States::EDITABLE)
            && element.value.is_none()
    };
    let selects: Vec<_> = (0..walk.nodes.len()).filter(lacks_value).collect();
    let replies =
        walk.session.query_each(&selects, |&index| get_attributes(walk.nodes[index].key()))?;
    for (index, reply) in selects.into_iter().zip(replies) {
        let number = |name| find_attribute(&reply, &[name]).parse::<usize>().ok();
        let Some(&list) = walk.nodes[index].children.first() else { continue };
        let options = &walk.nodes[list].children;
        let is_flat = number("setsize") == Some(options.len())
            && options.iter().all(|&option| walk.nodes[option].element.role == Role::Option);
        let chosen = number("posinset")
            .filter(|_| is_flat)
            .and_then(|position| options.get(position.checked_sub(1)?));
        walk.nodes[index].element.value =
            chosen.map(|&option| walk.nodes[option].element.name.trim().to_owned());
    }
    Ok(())
}

fn refine_nodes(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let node = &mut walk.nodes[index];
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
                web::set_select_value(walk, index)
            }
            // A label with children is only a container for its text and, often, its field.
            Role::Text if !is_leaf && node.native_role() != Native::Static => {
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
        .find(|(offset, _)| name[offset + 1..].split(' ').next().is_some_and(is_shortcut))
        .map_or(name, |(offset, _)| &name[..offset])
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
    for index in 0..walk.nodes.len() {
        let mut wrappers = vec![walk.nodes[index].key().clone()];
        let window = &mut walk.nodes[index].element;
        let Some(whole) = window.bounds.filter(|_| !window.name.is_empty()) else { continue };
        for _ in 0..WRAPPERS {
            let children = walk
                .session
                .query_each(&wrappers, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
            let keys: Vec<_> = children.iter().flat_map(|reply| reply.keys()).take(20).collect();
            let replies = walk.session.query_each(&keys, |key| quirks.extents(key))?;
            let sizes: Vec<_> = replies.iter().map(|reply| parse_bounds(window, reply)).collect();
            let fills = |part: &Rect<_>| {
                let side = part.x - whole.x;
                let above = part.y - whole.y;
                let below = whole.bottom() - part.bottom();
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
