//! Reads a tree level by level, with all of a level's calls in flight at once.

use a11y_core::backend::Extra;
use a11y_core::{Branch, Element, Fields, Point, Result, Role, Size, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use crate::bulk::Bulk;
use crate::call::{ACCESSIBLE, Arguments, Batch, COMPONENT, Call, Key, ROOT, address, int};
use crate::link::Session;
use crate::node::{Interfaces, Node, bounds};
use crate::questions::{self, Facts};
use crate::toolkit::{SCREEN, Toolkit, WINDOW, chromium, gtk3, gtk4, office, qt};
use crate::{grid, kept, loose};

const MAX_NODES: usize = 100_000;
const MAX_WINDOWS: usize = 500;
/// A container that makes its children on demand is read whole only up to this many.
pub(crate) const MAX_MANAGED: usize = 1000;

pub(crate) struct Walk<'a, 's> {
    pub(crate) session: &'a mut Session<'s>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) bulk: Bulk,
    pub(crate) extra: &'a Extra,
    /// An app may list an object twice, or inside itself.
    seen: HashSet<Key>,
    /// How many nodes the bulk read left out.
    asked: usize,
    listening: bool,
}

pub(crate) fn windows(session: &mut Session) -> Result<Vec<Element>> {
    session.expect_prompt_answer();
    let mut keys = session.ask_one(Call::new(ROOT, ACCESSIBLE, "GetChildren"))?.keys();
    keys.extend(loose::menus(session)?);
    let extra = Extra::default();
    let mut walk = Walk::new(session, &extra);
    let level: Vec<_> =
        keys.into_iter().take(MAX_WINDOWS).filter_map(|key| walk.add(key, None)).collect();
    walk.fill_in(&level)?;
    let mut batch = Batch::<Node>::new();
    let toolkit = walk.session.toolkit;
    for &at in &level {
        let extents = Call::on(walk.nodes[at].key(), COMPONENT, "GetExtents");
        if toolkit != Toolkit::Gtk4 {
            batch.add(at, extents.clone().with(Arguments::Unsigned(SCREEN)), |node, reply| {
                let on_screen = bounds(&node.element, reply);
                node.element.origin = on_screen.map(|corner| Point::new(corner.x, corner.y));
                node.element.bounds = bounds(&node.element, reply);
            });
        }
        // Qt answers this with screen coordinates for most windows.
        if toolkit != Toolkit::Qt {
            batch.add(at, extents.with(Arguments::Unsigned(WINDOW)), |node, reply| {
                // GTK 3 counts the window manager's border, which then starts above and left of 0,0.
                let corner = node.element.origin.take();
                node.element.bounds = bounds(&node.element, reply);
                let inside = corner.zip(node.element.bounds);
                node.element.origin =
                    inside.map(|(at, own)| Point::new(at.x - own.x, at.y - own.y));
            });
        }
    }
    walk.session.run(batch, &mut walk.nodes)?;
    let on_wayland = crate::bus::variable("WAYLAND_DISPLAY").is_some();
    if toolkit.is_gtk3() && on_wayland {
        gtk3::trim_shadows(&mut walk)?;
    } else if toolkit == Toolkit::Chromium && on_wayland {
        chromium::trim_shadows(&mut walk)?;
    }
    let shown = |node: &Node| {
        // The menus of an embedded process are the app's, but not its other windows.
        let is_own = !node.is_foreign() || matches!(node.native(), Native::Window | Native::Menu);
        is_own && !node.dropped && (node.has(State::Visible) || node.has(State::Showing))
    };
    let finish = |mut node: Node| {
        node.translate(None);
        node.element.known |= Fields::BOUNDS;
        node.element.states.set(States::FOCUSED, node.states.has(State::Active));
        node.element.traits.set(Traits::INSIDE_OWN_BORDER, toolkit == Toolkit::Qt && on_wayland);
        if toolkit == Toolkit::Gtk4 {
            gtk4::untitle(&mut node.element);
        }
        node.element
    };
    Ok(walk.nodes.into_iter().filter(shown).map(finish).collect())
}

pub(crate) fn fetch(
    session: &mut Session,
    roots: &[&Element],
    extra: &Extra,
) -> Result<Vec<Branch>> {
    let toolkit = session.toolkit;
    let mut walk = Walk::new(session, extra);
    let is_window = |root: &&Element| matches!(root.role, Role::Window | Role::Dialog);
    let whole_windows = roots.iter().any(is_window);
    let is_kept = whole_windows && toolkit == Toolkit::Chromium && !extra.hidden;
    walk.bulk = match toolkit {
        _ if is_kept => kept::bulk(walk.session)?,
        _ if !whole_windows => Bulk::default(),
        // Its list holds every menu, and every cell that was read in the last 15 s.
        Toolkit::Office => Bulk::default(),
        Toolkit::Qt => qt::ask_ahead(walk.session, roots)?,
        _ => Bulk::fetch(walk.session)?,
    };
    let mut level = Vec::new();
    for root in roots {
        let Some(at) = walk.add(address(root).clone(), None) else { continue };
        let element = &mut walk.nodes[at].element;
        (element.role, element.origin, element.used) = (root.role, root.origin, root.used);
        element.traits = root.traits & (Traits::WEB | Traits::SHEET);
        if is_window(root) {
            (element.bounds, element.known) = (root.bounds, root.known & Fields::BOUNDS);
        }
        level.push(at);
    }
    let tops = level.clone();
    let read = walk.descend(level);
    if walk.listening {
        walk.session.ask_one(gtk4::announcements("RemoveMatch", walk.session.name()))?;
        walk.session.signals();
    }
    read?;
    if is_kept && !kept::keep(walk.session, &walk.nodes, walk.asked)? {
        return fetch(session, roots, extra);
    }
    if whole_windows && toolkit == Toolkit::Qt {
        walk.session.link.qt.note_read(&walk.nodes);
    }
    toolkit.refine(&mut walk)?;
    let mut nodes: Vec<_> = walk.nodes.into_iter().map(Some).collect();
    let mut branches: Vec<_> =
        tops.into_iter().filter_map(|top| assemble(&mut nodes, top)).collect();
    if toolkit == Toolkit::Gtk4 {
        branches.iter_mut().try_for_each(|branch| gtk4::list::complete(session, branch, extra))?;
    }
    Ok(branches)
}

fn assemble(nodes: &mut [Option<Node>], at: usize) -> Option<Branch> {
    let Node { element, children, .. } = nodes[at].take().filter(|node| !node.dropped)?;
    let children = children.into_iter().filter_map(|child| assemble(nodes, child)).collect();
    Some(Branch { element, children })
}

impl<'a, 's> Walk<'a, 's> {
    fn new(session: &'a mut Session<'s>, extra: &'a Extra) -> Self {
        let (nodes, bulk, seen) = Default::default();
        Self { session, nodes, bulk, extra, seen, asked: 0, listening: false }
    }

    /// Adds a node that is still to be described, unless it is there already.
    pub(crate) fn add(&mut self, key: Key, parent: Option<usize>) -> Option<usize> {
        if let Some(parent) = parent.filter(|_| self.nodes.len() >= MAX_NODES) {
            self.nodes[parent].element.unread = Some(Unread::TooLarge);
            return None;
        }
        if !self.seen.insert(key.clone()) {
            return None;
        }
        let at = self.nodes.len();
        let mut element = Element::new(self.session.handle(key), Role::Generic, "");
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            element.origin = parent.element.origin;
            element.traits = parent.element.traits & Traits::WEB;
            parent.children.push(at);
        }
        self.nodes.push(Node::new(element, parent));
        Some(at)
    }

    pub(crate) fn parent(&self, at: usize) -> Option<&Node> {
        self.nodes[at].parent.map(|parent| &self.nodes[parent])
    }

    /// The nodes above `at`, nearest first.
    pub(crate) fn above(&self, at: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.parent(at), |node| Some(&self.nodes[node.parent?]))
    }

    /// The first node at or under `at` that is shown and passes `test`.
    pub(crate) fn first(&self, at: usize, test: &impl Fn(&Node) -> bool) -> Option<usize> {
        let node = Some(&self.nodes[at])
            .filter(|node| !node.dropped && !node.element.is(States::HIDDEN))?;
        let inside = || node.children.iter().find_map(|&child| self.first(child, test));
        test(node).then_some(at).or_else(inside)
    }

    pub(crate) fn measure(&mut self, nodes: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut batch = Batch::<Node>::new();
        for at in nodes {
            let element = &mut self.nodes[at].element;
            if !element.known.contains(Fields::BOUNDS) {
                element.known |= Fields::BOUNDS;
                batch.add(at, self.session.toolkit.extents(&element.handle.key), |node, reply| {
                    node.element.bounds = bounds(&node.element, reply);
                });
            }
        }
        self.session.run(batch, &mut self.nodes)
    }

    fn descend(&mut self, mut level: Vec<usize>) -> Result<()> {
        for depth in 1..=Branch::DEPTH_LIMIT {
            self.describe(&level)?;
            level.retain(|&at| !self.nodes[at].dropped);
            let toolkit = self.session.toolkit;
            toolkit.judge(self, &level)?;
            level.retain(|&at| !self.nodes[at].dropped);
            level.retain(|&at| {
                self.extra.hidden
                    || !self.nodes[at].element.is(States::HIDDEN)
                    || toolkit.reads_hidden(self, at)
            });
            if level.is_empty() {
                break;
            }
            if depth == Branch::DEPTH_LIMIT {
                level.iter().for_each(|&at| self.nodes[at].element.unread = Some(Unread::TooLarge));
                break;
            }
            level = self.expand(level)?;
        }
        Ok(())
    }

    /// Describes each node from the bulk read, or else by asking.
    fn fill_in(&mut self, level: &[usize]) -> Result<()> {
        let mut missing = level.to_vec();
        missing.retain(|&at| !self.bulk.describe(&mut self.nodes[at]));
        self.asked += missing.len();
        let objects = missing.iter().map(|&at| (self.nodes[at].key(), Facts::OWN));
        for (mut answer, at) in questions::describe(self.session, objects)?.into_iter().zip(missing)
        {
            answer.move_to(&mut self.nodes[at]);
        }
        Ok(())
    }

    fn describe(&mut self, level: &[usize]) -> Result<()> {
        if let Some(slack) = self.bulk.slack {
            let missing = level.iter().filter(|&&at| self.bulk.get(self.nodes[at].key()).is_none());
            match slack.checked_sub(missing.count()) {
                None => self.bulk = Bulk::fetch(self.session)?,
                left => self.bulk.slack = left,
            }
        }
        self.fill_in(level)?;
        for &at in level {
            if self.session.toolkit == Toolkit::Qt {
                qt::learn(&mut self.nodes[at], &mut self.session.link.qt);
            }
            let role = self.nodes[at].element.role;
            let is_top = matches!(role, Role::Window | Role::Dialog | Role::Tooltip);
            let above = self.parent(at).map(|parent| parent.element.role);
            self.nodes[at].translate(above.or((!is_top).then_some(Role::Generic)));
        }
        Ok(())
    }

    /// Finds the children of a level, and returns them as the next.
    fn expand(&mut self, level: Vec<usize>) -> Result<Vec<usize>> {
        let toolkit = self.session.toolkit;
        let (mut next, mut grids, mut asked) = (Vec::new(), Vec::new(), Vec::new());
        for at in level {
            let node = &self.nodes[at];
            let managed = node.has(State::ManagesDescendants);
            if managed && node.interfaces.contains(Interfaces::TABLE) {
                grids.push(at);
            } else if toolkit.is_gtk3() && gtk3::is_socket(self, at) {
                next.extend(gtk3::plug(self, at)?);
            } else if managed && self.read_part(at, &mut next)? {
            } else if let Some(keys) = self.bulk.children(self.nodes[at].key(), toolkit) {
                self.nodes[at].is_opened = true;
                next.extend(keys.into_iter().filter_map(|key| self.add(key, Some(at))));
            } else if toolkit != Toolkit::Qt || qt::may_have_children(&self.nodes[at]) {
                asked.push(at);
            }
        }
        if toolkit == Toolkit::Gtk4 && !asked.is_empty() && !self.listening {
            self.session.ask_one(gtk4::announcements("AddMatch", self.session.name()))?;
            self.listening = true;
        }
        let call = |&at: &usize| Call::on(self.nodes[at].key(), ACCESSIBLE, "GetChildren");
        for (reply, at) in self.session.ask_each(&asked, call)?.iter().zip(asked) {
            self.nodes[at].is_opened = true;
            next.extend(reply.keys().into_iter().filter_map(|key| self.add(key, Some(at))));
        }
        let signals = self.session.signals();
        self.bulk.hear(self.session.name(), &signals);
        for at in grids {
            match toolkit == Toolkit::Office && office::sheet::is_sheet(self, at) {
                true => office::sheet::expand(self, at)?,
                false => next.extend(grid::expand(self, at)?),
            }
        }
        Ok(next)
    }

    /// Reads part of a container that claims too many children to ask for. False if it does not.
    fn read_part(&mut self, at: usize, next: &mut Vec<usize>) -> Result<bool> {
        let key = self.nodes[at].key().clone();
        let count = self.session.ask_one(Call::get(&key, ACCESSIBLE, "ChildCount"))?.count();
        let Some(rows) = count.filter(|&count| count > MAX_MANAGED) else { return Ok(false) };
        self.nodes[at].element.size = Some(Size { rows, columns: 1 });
        let wanted = grid::wanted_rows(self, at, 0..grid::SCREENFUL, rows);
        let child = Call::on(&key, ACCESSIBLE, "GetChildAtIndex");
        let nth = |&n: &usize| child.clone().with(Arguments::Index(int(n)));
        for (reply, position) in self.session.ask_each(&wanted, nth)?.iter().zip(wanted) {
            if let Some(child) = reply.key().and_then(|key| self.add(key, Some(at))) {
                self.nodes[child].element.position = Some(position);
                next.push(child);
            }
        }
        Ok(true)
    }
}
