//! Reads a tree one level at a time, with one round trip for most elements.

use a11y_core::backend::FetchOptions;
use a11y_core::{Branch, Code, Deadline, Element, Error, Result, Role, States, Unread};
use foldhash::HashSet;

use crate::app_tree::AppTree;
use crate::context::Context;
use crate::element::{AxElement, AxError, AxResult};
use crate::node::Node;
use crate::parallel::parallel_map;
use crate::translate::{self, ATTRIBUTES, is_decoration};
use crate::{layers, menu_items, table, value_text};

const MAX_NODES: usize = 100_000;
/// An app responds on one thread, so more threads would only queue there.
const THREADS: usize = 4;
const MIN_NODES_PER_THREAD: usize = 8;

/// An element that has not been read yet.
pub(crate) struct PendingNode {
    pub(crate) ax: AxElement,
    pub(crate) context: Context,
    /// Whether the element's value or children may be very large. If so, its role is checked before
    /// they are requested.
    pub(crate) may_be_large: bool,
    pub(crate) position: Option<usize>,
}

impl PendingNode {
    pub(crate) fn new(ax: AxElement, context: Context) -> Self {
        Self { ax, context, may_be_large: true, position: None }
    }
}

struct ReadNode {
    element: Element,
    node: Node,
    children: Vec<PendingNode>,
}

pub(crate) struct Walk<'a> {
    pub(crate) app: AppTree<'a>,
    pub(crate) options: &'a FetchOptions,
    pub(crate) deadline: &'a Deadline,
    /// The app's focused element. Unlike an element's own flag, this is valid while the app is in
    /// the background.
    pub(crate) focused: Option<AxElement>,
}

impl Walk<'_> {
    /// Reads a subtree. Returns `None` if its root no longer exists.
    pub(crate) fn read(&self, root: PendingNode) -> Result<Option<Branch>> {
        // Each node that has been read, with the index of its parent.
        let mut all = Vec::<(Branch, Node, usize)>::new();
        let mut seen = HashSet::default();
        seen.insert(root.ax.clone());
        let (mut level, mut depth) = (vec![(root, 0)], 0);
        while !level.is_empty() {
            let threads = THREADS.min(level.len() / MIN_NODES_PER_THREAD);
            // One timeout ends the read, because each remaining element would wait just as long.
            let unresponsive = a11y_core::Cancel::default();
            let found =
                parallel_map(&level, threads, |(pending, _)| match unresponsive.is_cancelled() {
                    true => Err(AxError::NoResponse),
                    false => self.read_node(pending, depth == 0).inspect_err(|&error| {
                        if error == AxError::NoResponse {
                            unresponsive.cancel()
                        }
                    }),
                });
            let mut next = Vec::new();
            for (found, (_, parent)) in found.into_iter().zip(level) {
                let ReadNode { mut element, node, mut children } = match found {
                    Ok(Some(found)) => found,
                    Ok(None) | Err(AxError::InvalidElement) => continue,
                    Err(AxError::NotRecorded) if depth > 0 => {
                        all[parent].0.element.unread = Some(Unread::NotDumped);
                        continue;
                    }
                    Err(AxError::DeadlineExpired) if !self.deadline.is_cancelled() => {
                        return Err(Error::new(
                            Code::NotResponding,
                            "the app answers too slowly to be read",
                        ));
                    }
                    Err(error) => return Err(error.into()),
                };
                children.retain(|pending| seen.insert(pending.ax.clone()));
                if !children.is_empty()
                    && (seen.len() > MAX_NODES || depth + 2 >= Branch::MAX_DEPTH)
                {
                    element.unread = Some(Unread::TooLarge);
                    children.clear();
                }
                next.extend(children.into_iter().map(|pending| (pending, all.len())));
                all.push((element.into(), node, parent));
            }
            (level, depth) = (next, depth + 1);
        }
        // Each node comes after its parent, so a node popped from the end already has all its
        // children.
        while let Some((mut branch, node, parent)) = all.pop() {
            branch.children.reverse();
            value_text::add(&mut branch, &node);
            table::normalize(&mut branch, &node);
            menu_items::normalize(&mut branch);
            match all.get_mut(parent) {
                Some((parent_branch, ..)) => parent_branch.children.push(branch),
                None => return Ok(Some(branch)),
            }
        }
        Ok(None)
    }

    fn read_node(&self, pending: &PendingNode, is_root: bool) -> AxResult<Option<ReadNode>> {
        let PendingNode { ax, context, .. } = pending;
        let rest = ["AXValue", "AXChildren"];
        let mut node = ax.read(
            &[ATTRIBUTES, if pending.may_be_large { &[] } else { &rest }].concat(),
            self.deadline,
        )?;
        if context.is_parent_unselected && !context.in_web_page && self.has_stale_frame(&node) {
            node.forget("AXSize");
        }
        let is_closed = node.is_closed_menu() && !self.options.hidden;
        if !is_root && (is_decoration(&node) || is_closed) {
            return Ok(None);
        }
        let is_table = matches!(node.role(), "AXTable" | "AXOutline") && !context.in_web_page;
        if node.role() == "AXWebArea" {
            node.merge(ax.read(&["AXURL", "AXChildren"], self.deadline)?);
        } else if pending.may_be_large && !is_table {
            let is_text = node.role() == "AXTextArea" || translate::is_password_field(&node);
            node.merge(ax.read(&rest[usize::from(is_text)..], self.deadline)?);
        }
        let in_page: &[_] = match node.role() {
            "AXSlider" | "AXIncrementor" => &["AXNumberOfCharacters", "AXValueDescription"],
            "AXTable" => &["AXColumnHeaderUIElements"],
            _ => &[],
        };
        if context.in_web_page && !in_page.is_empty() {
            node.merge(ax.read(in_page, self.deadline)?);
        }
        let has_focus = self.focused.as_ref() == Some(ax);
        let role = translate::role(&node, context, self.focused.as_ref());
        let handle = self.app.cache_element(ax, context);
        let mut element = translate::element(&node, role, handle, context);
        element.states.set(States::FOCUSED, has_focus);
        element.position = pending.position;
        let label = node.element("AXTitleUIElement");
        element.labelled_by = label.map(|label| self.app.handle_of(&label));
        if element.is(States::EDITABLE)
            && !element.is(States::DISABLED)
            && !self.can_be_edited(&node)?
        {
            element.states = (element.states - States::EDITABLE) | States::READONLY;
        }
        if is_table {
            let children = table::rows(self, &node, &mut element, context)?;
            return Ok(Some(ReadNode { element, node, children }));
        }
        let is_leaf = matches!(
            role,
            Role::Slider | Role::Scrollbar | Role::Spinbutton | Role::Text | Role::Progressbar
        );
        let child_context = context.for_child(&node, role);
        let pending = |ax| PendingNode {
            may_be_large: node.role() == "AXScrollArea",
            ..PendingNode::new(ax, child_context.clone())
        };
        let children =
            node.elements("AXChildren").into_iter().filter(|_| !is_leaf).map(pending).collect();
        Ok(Some(ReadNode { element, node, children }))
    }

    /// Whether this is a menu that has closed, but reports the frame that it had while it was open.
    fn has_stale_frame(&self, node: &Node) -> bool {
        let frame = node.frame().filter(|frame| node.role() == "AXMenu" && !frame.is_empty());
        frame.is_some_and(|frame| {
            let surfaces = (self.app.surfaces)();
            surfaces
                .is_some_and(|all| !all.iter().any(|surface| layers::shows_menu(surface, frame)))
        })
    }

    fn can_be_edited(&self, node: &Node) -> AxResult<bool> {
        // A terminal accepts keys even though its value cannot be set.
        Ok(node.ax.is_settable("AXValue", self.deadline)?
            || (node.role() == "AXTextArea" && self.focused.as_ref() == Some(&node.ax)))
    }
}
