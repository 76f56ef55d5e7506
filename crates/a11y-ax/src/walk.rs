//! Reading a tree, a level at a time, with one trip for most elements.

use a11y_core::backend::FetchOptions;
use a11y_core::{Branch, Code, Deadline, Element, Error, Handle, Result, Role, States, Unread};
use foldhash::HashSet;

use crate::apps::Running;
use crate::ffi::{Answer, Ax, Fault};
use crate::node::{Node, spread};
use crate::table;
use crate::translate::{self, ATTRIBUTES, Setting, is_trim};

const MAX_NODES: usize = 100_000;
/// An app answers on one thread, so more would only queue there.
const THREADS: usize = 4;
const LEAST_FOR_A_THREAD: usize = 8;

/// An element that is yet to be read.
pub(crate) struct Lead {
    pub(crate) ax: Ax,
    pub(crate) setting: Setting,
    /// Whether its value or its children may be vast, and so must not be asked for unseen.
    pub(crate) may_be_vast: bool,
    pub(crate) position: Option<usize>,
}

impl Lead {
    pub(crate) fn new(ax: Ax, setting: Setting) -> Self {
        Self { ax, setting, may_be_vast: true, position: None }
    }
}

struct Found {
    element: Element,
    node: Node,
    below: Vec<Lead>,
}

pub(crate) struct Walk<'a> {
    pub(crate) app: &'a Running,
    pub(crate) extra: &'a FetchOptions,
    pub(crate) deadline: &'a Deadline,
    /// Unlike an element's own flag, this holds while the app is in the background.
    pub(crate) focused: Option<Ax>,
}

impl Walk<'_> {
    /// None if it has gone.
    pub(crate) fn read(&self, root: Lead) -> Result<Option<Branch>> {
        let (mut all, mut seen) = (Vec::<(Branch, Node, usize)>::new(), HashSet::default());
        seen.insert(root.ax.clone());
        let (mut level, mut depth) = (vec![(root, 0)], 0);
        while !level.is_empty() {
            let threads = THREADS.min(level.len() / LEAST_FOR_A_THREAD);
            // One silence is enough: each further element would wait as long again.
            let silence = a11y_core::Cancel::default();
            let found = spread(&level, threads, |(lead, _)| match silence.is_cancelled() {
                true => Err(Fault::Silent),
                false => self.one(lead, depth == 0).inspect_err(|&fault| {
                    if fault == Fault::Silent {
                        silence.cancel()
                    }
                }),
            });
            let mut next = Vec::new();
            for (found, (_, parent)) in found.into_iter().zip(level) {
                let Found { mut element, node, mut below } = match found {
                    Ok(Some(found)) => found,
                    Ok(None) | Err(Fault::Gone) => continue,
                    Err(Fault::Late) if !self.deadline.is_cancelled() => {
                        return Err(Error::new(
                            Code::NotResponding,
                            "the app answers too slowly to be read",
                        ));
                    }
                    Err(fault) => return Err(fault.into()),
                };
                below.retain(|lead| seen.insert(lead.ax.clone()));
                if !below.is_empty() && (seen.len() > MAX_NODES || depth + 2 >= Branch::DEPTH_LIMIT)
                {
                    element.unread = Some(Unread::TooLarge);
                    below.clear();
                }
                next.extend(below.into_iter().map(|lead| (lead, all.len())));
                all.push((element.into(), node, parent));
            }
            (level, depth) = (next, depth + 1);
        }
        // Each comes after its parent, so it is whole when it is taken from the end.
        while let Some((mut branch, node, parent)) = all.pop() {
            branch.children.reverse();
            table::shape(&mut branch, &node);
            match all.get_mut(parent) {
                Some((outer, ..)) => outer.children.push(branch),
                None => return Ok(Some(branch)),
            }
        }
        Ok(None)
    }

    fn one(&self, lead: &Lead, is_root: bool) -> Answer<Option<Found>> {
        let Lead { ax, setting, .. } = lead;
        let rest = ["AXValue", "AXChildren"];
        let mut node = ax.read(
            &[ATTRIBUTES, if lead.may_be_vast { &[] } else { &rest }].concat(),
            self.deadline,
        )?;
        let is_shut = node.is_closed_menu() && !self.extra.hidden;
        if !is_root && (is_trim(&node) || is_shut) {
            return Ok(None);
        }
        let is_table = matches!(node.role(), "AXTable" | "AXOutline") && !setting.in_page;
        if node.role() == "AXWebArea" {
            node.add(ax.read(&["AXURL", "AXChildren"], self.deadline)?);
        } else if lead.may_be_vast && !is_table {
            let is_text = node.role() == "AXTextArea" || translate::is_secret(&node);
            node.add(ax.read(&rest[usize::from(is_text)..], self.deadline)?);
        }
        let has_focus = self.focused.as_ref() == Some(ax);
        let role = translate::role(&node, setting, has_focus);
        let handle = self.app.note(ax, setting);
        let mut element = translate::element(&node, role, handle, setting);
        element.states.set(States::FOCUSED, has_focus);
        element.position = lead.position;
        let label = node.element("AXTitleUIElement");
        element.labelled_by = label
            .map(|label| Handle { app: self.app.id, key: self.app.known.lock().key(&label, None) });
        if element.is(States::EDITABLE)
            && !element.is(States::DISABLED)
            && !self.can_be_edited(&node)?
        {
            element.states = (element.states - States::EDITABLE) | States::READONLY;
        }
        if is_table {
            let below = table::rows(self, &node, &mut element, setting)?;
            return Ok(Some(Found { element, node, below }));
        }
        let is_leaf = matches!(
            role,
            Role::Slider | Role::Scrollbar | Role::Spinbutton | Role::Text | Role::Progressbar
        );
        let inside = setting.inside(&node, role);
        let lead = |ax| Lead {
            may_be_vast: node.role() == "AXScrollArea",
            ..Lead::new(ax, inside.clone())
        };
        let below =
            node.elements("AXChildren").into_iter().filter(|_| !is_leaf).map(lead).collect();
        Ok(Some(Found { element, node, below }))
    }

    fn can_be_edited(&self, node: &Node) -> Answer<bool> {
        // A terminal takes keys, though its value cannot be set.
        Ok(node.ax.is_settable("AXValue", self.deadline)?
            || (node.role() == "AXTextArea" && self.focused.as_ref() == Some(&node.ax)))
    }
}
