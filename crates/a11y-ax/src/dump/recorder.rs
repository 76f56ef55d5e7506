//! Reads all that is cheap and safe of each element, whether or not the translation uses it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use a11y_core::Deadline;
use a11y_core::backend::TextFilter;
use foldhash::{HashMap, HashSet};

use crate::apps::RunningApp;
use crate::dump::format::{Key, Recording, Saved, SavedElement, SavedSurface, Tagged};
use crate::dump::redact;
use crate::element::{AxElement, AxResult};
use crate::host::{ScaleFactor, Surface};
use crate::node::Node;
use crate::panes::Pane;
use crate::table::{MAX_REQUESTED_ROWS, MAX_SMALL_TABLE_ROWS};
use crate::translate::{ATTRIBUTES, is_password_field};
use crate::value::Value;

const MAX_ELEMENTS: usize = 100_000;

/// An element may answer for these without listing them.
const ALWAYS_ASKED: [&str; 15] = [
    "AXRole",
    "AXValue",
    "AXChildren",
    "AXURL",
    "AXMain",
    "AXFullScreen",
    "AXCloseButton",
    "AXHeader",
    "AXVisibleRows",
    "AXShownMenuUIElement",
    "AXColumnHeaderUIElements",
    "AXNumberOfCharacters",
    "AXSelectedTextRange",
    "AXValueDescription",
    "AXColumns",
];
/// These would make the app build a great many elements, or repeat a long text.
const COSTLY: [&str; 9] = [
    "AXChildrenInNavigationOrder",
    "AXLinkUIElements",
    "AXCells",
    "AXVisibleCells",
    "AXSelectedCells",
    "AXSelectedRows",
    "AXDisclosedRows",
    "AXRows",
    "AXSelectedText",
];
/// Each takes a round trip, so only those that an action may write are asked about.
const MAY_BE_SETTABLE: [&str; 12] = [
    "AXValue",
    "AXFocused",
    "AXSelected",
    "AXSelectedRows",
    "AXSelectedChildren",
    "AXSelectedText",
    "AXSelectedTextRange",
    "AXExpanded",
    "AXDisclosing",
    "AXMain",
    "AXMinimized",
    "AXFullScreen",
];
const OF_APPLICATION: [&str; 11] = [
    "AXRole",
    "AXFrontmost",
    "AXHidden",
    "AXWindows",
    "AXChildren",
    "AXMainWindow",
    "AXFocusedWindow",
    "AXFocusedUIElement",
    "AXMenuBar",
    "AXEnhancedUserInterface",
    "AXManualAccessibility",
];

/// Saves `windows` and the menu bar. Of the app's other windows, which the settings may deny,
/// nothing is saved.
pub(crate) fn record(
    app: &RunningApp,
    windows: &[AxElement],
    panes: &[Pane],
    surfaces: &[&Surface],
    scale: ScaleFactor,
    filter: &TextFilter,
    deadline: &Deadline,
) -> AxResult<Recording> {
    let mut recorder =
        Recorder { keys: HashMap::default(), elements: BTreeMap::new(), filter, deadline };
    let application = AxElement::application(app.pid)?.read(&OF_APPLICATION[1..], deadline)?;
    let key = recorder.key(&application.ax);
    let mut save =
        |name: &str| (name.to_owned(), recorder.convert(&application, name, application.get(name)));
    let attributes = OF_APPLICATION.map(&mut save).into();
    recorder.elements.insert(key, SavedElement { attributes, ..SavedElement::default() });
    // A sheet is found through its window.
    let owner_of = |ax: &AxElement| panes.iter().find(|pane| pane.node.ax == *ax)?.owner.clone();
    let with_owners =
        |ax: &AxElement| std::iter::successors(Some(ax.clone()), owner_of).take(panes.len());
    let saved_panes: Vec<_> = windows.iter().flat_map(with_owners).collect();
    for owner in saved_panes.iter().filter(|pane| !windows.contains(pane)) {
        recorder.save(owner, Place::Native)?;
    }
    let others = panes.iter().filter(|pane| !saved_panes.contains(&pane.node.ax));
    let roots = windows
        .iter()
        .cloned()
        .chain(application.element("AXMenuBar"))
        .map(|root| (root, Place::Native));
    recorder.save_trees(roots.collect(), others.map(|pane| pane.node.ax.clone()).collect())?;
    let is_saved =
        |surface: &&&Surface| match panes.iter().find(|pane| pane.surface == Some(surface.id)) {
            Some(pane) => saved_panes.contains(&pane.node.ax),
            None => surface.is_shown,
        };
    let save_surface = |surface: &&Surface| SavedSurface {
        id: surface.id,
        level: surface.layer,
        bounds: surface.bounds,
        is_shown: surface.is_shown,
        is_of_service: surface.pid != app.pid,
    };
    Ok(Recording {
        bundle: app.process.bundle.clone(),
        scale: scale.0,
        application: key,
        windows: windows.iter().map(|window| recorder.key(window)).collect(),
        surfaces: surfaces.iter().filter(is_saved).map(save_surface).collect(),
        elements: recorder.elements,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Native,
    InPage,
}

struct Recorder<'a> {
    keys: HashMap<AxElement, Key>,
    elements: BTreeMap<Key, SavedElement>,
    filter: &'a TextFilter,
    deadline: &'a Deadline,
}

impl Recorder<'_> {
    fn key(&mut self, ax: &AxElement) -> Key {
        let next = self.keys.len() as Key;
        *self.keys.entry(ax.clone()).or_insert(next)
    }

    /// Saves the elements under `roots`, but for those in `seen`.
    fn save_trees(
        &mut self,
        mut roots: VecDeque<(AxElement, Place)>,
        mut seen: HashSet<AxElement>,
    ) -> AxResult<()> {
        while let Some((ax, place)) =
            roots.pop_front().filter(|_| self.elements.len() < MAX_ELEMENTS)
        {
            if seen.insert(ax.clone()) {
                roots.extend(self.save(&ax, place).or_else(|error| error.unless_gone(Vec::new()))?);
            }
        }
        Ok(())
    }

    /// Saves one element, and returns those of its children that are to be saved.
    fn save(&mut self, ax: &AxElement, place: Place) -> AxResult<Vec<(AxElement, Place)>> {
        let node = ax.read(&["AXSubrole", "AXPosition", "AXSize", "AXParent"], self.deadline)?;
        let listed = ax.attribute_names(self.deadline)?;
        let is_table = matches!(node.role(), "AXTable" | "AXOutline");
        let is_password = is_password_field(&node);
        let is_skipped = |name: &&str| match *name {
            "AXRole" => false,
            name if is_password => !ATTRIBUTES.contains(&name),
            name => COSTLY.contains(&name) || (is_table && name == "AXChildren"),
        };
        let known = ATTRIBUTES.iter().chain(&ALWAYS_ASKED).copied();
        // The role comes first, as it shows whether the element still exists.
        let mut names: Vec<_> = listed.iter().map(String::as_str).chain(known).collect();
        names.sort_unstable_by_key(|&name| (name != "AXRole", name));
        names.dedup();
        let is_listed = |name: &str| listed.iter().any(|listed| listed == name);
        let (skipped, names): (Vec<_>, Vec<_>) = names.into_iter().partition(is_skipped);
        let (mut saved, mut children) = (SavedElement::default(), Vec::new());
        for (name, value) in names.iter().zip(ax.attributes(&names, self.deadline)?) {
            if is_listed(name) || !matches!(value, Value::None | Value::Failed(_)) {
                let converted = self.convert(&node, name, &value);
                saved.attributes.insert(redact::name(name, self.filter), converted);
            }
            match *name {
                "AXChildren" | "AXVisibleRows" => children.extend(value.elements()),
                "AXHeader" | "AXShownMenuUIElement" => children.extend(value.element()),
                _ => {}
            }
        }
        if is_table {
            children.extend(self.save_rows(&node, place, &mut saved)?);
        }
        let skipped = skipped
            .into_iter()
            .filter(|name| is_listed(name) && !saved.attributes.contains_key(*name));
        saved.skipped = skipped.map(|name| redact::name(name, self.filter)).collect();
        for name in MAY_BE_SETTABLE {
            if (name == "AXValue" || is_listed(name)) && ax.is_settable(name, self.deadline)? {
                saved.settable.push(name.to_owned());
            }
        }
        let actions = ax.actions(self.deadline)?;
        saved.actions = actions.iter().map(|action| redact::name(action, self.filter)).collect();
        if node.role() == "AXWindow" {
            saved.window_id = ax.window_id(self.deadline)?;
        }
        let key = self.key(ax);
        self.elements.insert(key, saved);
        if self.is_private_menu(&node)? {
            children.clear();
        }
        let place = if node.role() == "AXWebArea" { Place::InPage } else { place };
        Ok(children.into_iter().map(|child| (child, place)).collect())
    }

    /// Closed menus list the user's recent files, their history and the titles of other windows. A
    /// menu may keep its frame when it closes, so its title must also be selected.
    fn is_private_menu(&self, node: &Node) -> AxResult<bool> {
        let Some(parent) = node.element("AXParent").filter(|_| node.role() == "AXMenu") else {
            return Ok(node.is_closed_menu());
        };
        let parent = parent.read(&["AXSelected"], self.deadline)?;
        Ok(node.is_closed_menu()
            || (parent.role() == "AXMenuBarItem" && parent.flag("AXSelected") == Some(false)))
    }

    /// Saves a table's lists, and returns the elements in them. AppKit builds each row that is asked
    /// for, so of a long native table only the first rows are.
    fn save_rows(
        &mut self,
        table: &Node,
        place: Place,
        saved: &mut SavedElement,
    ) -> AxResult<Vec<AxElement>> {
        let ax = &table.ax;
        let (rows, children) =
            (ax.count("AXRows", self.deadline)?, ax.count("AXChildren", self.deadline)?);
        let wanted_children = match rows {
            _ if place == Place::InPage => 0..children,
            0..=MAX_SMALL_TABLE_ROWS => 0..children.min(MAX_REQUESTED_ROWS),
            _ => children.saturating_sub(1)..children,
        };
        let mut found = Vec::new();
        let lists = [
            ("AXRows", rows, 0..rows.min(MAX_SMALL_TABLE_ROWS)),
            ("AXChildren", children, wanted_children),
        ];
        for (name, count, part) in lists {
            let (list, items) = self.read_part(ax, name, count, part)?;
            saved.attributes.insert(name.to_owned(), list);
            found.extend(items);
        }
        Ok(found)
    }

    fn read_part(
        &mut self,
        ax: &AxElement,
        name: &str,
        count: usize,
        part: Range<usize>,
    ) -> AxResult<(Saved, Vec<AxElement>)> {
        let found = ax.slice(name, part.clone(), self.deadline)?.elements();
        let items = part.zip(&found).map(|(index, item)| (index as u32, self.key(item))).collect();
        Ok((Saved::Tagged(Tagged::Partial { count: count as u32, items }), found))
    }

    fn convert(&mut self, node: &Node, name: &str, value: &Value) -> Saved {
        Saved::Tagged(match value {
            Value::None => return Saved::Null,
            Value::Flag(flag) => return Saved::Flag(*flag),
            Value::Number(number) => {
                return Saved::Number(redact::number(node, name, *number, self.filter));
            }
            Value::Text(text) => return Saved::Text(redact::text(node, name, text, self.filter)),
            Value::List(items) => {
                return Saved::List(
                    items.iter().map(|item| self.convert(node, name, item)).collect(),
                );
            }
            // JSON has no number for these.
            Value::Point(pair) | Value::Size(pair) if !pair.iter().all(|n| n.is_finite()) => {
                Tagged::Other {}
            }
            Value::Element(element) => Tagged::Element(self.key(element)),
            Value::Point(pair) => Tagged::Point(*pair),
            Value::Size(pair) => Tagged::Size(*pair),
            Value::Range(range) => {
                Tagged::Range([range.start, range.len()].map(|n| n.try_into().unwrap_or(u32::MAX)))
            }
            Value::Failed(code) => Tagged::Error(*code),
            Value::Other => Tagged::Other {},
        })
    }
}
