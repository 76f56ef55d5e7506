//! A ref or a point, as a window and a selector that outlast it.

use a11y_core::NodeId;
use a11y_core::backend::Shell;
use a11y_core::selector::stable_selector;

use crate::command::window_spec::unmarked;
use crate::recording::effect::secrecy;
use crate::snapshot::read::Snapshot;
use crate::{Call, Target, TargetSpec, Title, WindowDescription};

#[derive(Clone, Debug)]
pub struct RecordedTarget {
    pub pid: u32,
    pub window: WindowDescription,
    /// If it is set, it stands for the window.
    pub shell: Option<Shell>,
    pub aimed: Aimed,
    /// The large table that must first be scrolled, and to which row, counted from 1.
    pub row: Option<(String, usize)>,
    /// The element under a point, if it was found.
    under: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aimed {
    /// At no element, or at one that the tool finds by itself.
    Window,
    /// By a selector that holds in the site's window too.
    AsGiven,
    Selector(String),
    /// At these words, read from pixels.
    Text(String),
    /// Why there is nothing lasting to go by.
    Lost(&'static str),
}

impl Call<'_> {
    pub(crate) fn trace_site(&self, snapshot: &mut Snapshot, id: NodeId, place: &TargetSpec) {
        self.trace(|trace| {
            trace.secrecy = secrecy(snapshot, id);
            trace.sites.push(self.site(snapshot, id, place));
        });
    }

    /// Says that the last site was a point. `is_element` if any point of its element would have done.
    pub(crate) fn trace_point(&self, text: Option<&str>, is_element: bool) {
        self.trace(|trace| {
            let Some(site) = trace.sites.last_mut() else { return };
            site.aimed = match (site.under.take().filter(|_| is_element), text) {
                (Some(selector), _) => Aimed::Selector(selector),
                (None, Some(text)) => Aimed::Text(text.to_owned()),
                (None, None) => Aimed::Lost("it was aimed at a point of a screenshot"),
            };
        });
    }

    /// For a wait, which may be for something in any window.
    pub(crate) fn trace_wait(
        &self,
        snapshot: &mut Snapshot,
        subject: Option<NodeId>,
        place: &TargetSpec,
    ) {
        self.trace(|trace| {
            let by_ref = place.target.as_ref().and_then(Target::reference).is_some();
            let named = snapshot
                .scope
                .window
                .as_ref()
                .and_then(|window| snapshot.view.tree.find_handle(window));
            let site = match (by_ref, subject, named) {
                _ if !trace.sites.is_empty() => None,
                (true, subject, _) => subject.map(|id| self.site(snapshot, id, place)),
                (false, _, window) => {
                    let site = self.whole_site(snapshot, window);
                    Some(RecordedTarget { aimed: Aimed::AsGiven, ..site })
                }
            };
            trace.sites.extend(site);
        });
    }

    /// None unless it is a field, and can be told by more than its position.
    pub(crate) fn field(&self, snapshot: &mut Snapshot, id: NodeId) -> Option<String> {
        let is_field = snapshot.view.tree[id].role.has_value();
        is_field
            .then(|| self.site(snapshot, id, &TargetSpec::default()).under)?
            .filter(|selector| !selector.contains(":nth("))
    }

    /// A window, or with none, the app.
    fn whole_site(&self, snapshot: &Snapshot, root: Option<NodeId>) -> RecordedTarget {
        let app = &snapshot.scope.app;
        let title = root
            .map(|root| unmarked(&snapshot.view.tree[root].name))
            .filter(|title| !title.is_empty());
        // A home folder differs from one machine to the next.
        let home = self.folders().home.map(|home| home.to_string_lossy().into_owned());
        let title =
            title.map(|title| match home.as_ref().and_then(|home| title.split_once(home)) {
                Some((_, rest)) if rest.starts_with(std::path::is_separator) => {
                    Title::Part(rest.to_owned())
                }
                _ => Title::Whole(title),
            });
        let mut natives =
            snapshot.view.scope.iter().map(|&root| snapshot.window_of(root).native.as_ref());
        RecordedTarget {
            pid: app.pid,
            window: WindowDescription {
                app: Some(app.name.clone()).filter(|name| !name.is_empty()),
                pid: None,
                title,
            },
            shell: app.shell.or_else(|| natives.find_map(|native| native?.shell)),
            aimed: Aimed::Window,
            row: None,
            under: None,
        }
    }

    fn site(&self, snapshot: &mut Snapshot, id: NodeId, place: &TargetSpec) -> RecordedTarget {
        let (tree, own) = (&snapshot.view.tree, snapshot.window_of(id));
        let root = tree.root_of(id);
        let mut site = self.whole_site(snapshot, (!own.is_popup()).then_some(root));
        let is_titled = site.window.title.is_some() && site.shell.is_none();
        let is_covered = |&other: &NodeId| {
            !is_titled || snapshot.window_of(other).is_covered_by(&own.element.handle)
        };
        let covered: Vec<_> = tree.roots().filter(is_covered).collect();
        if id == root {
            if !is_titled
                && !own.is_popup()
                && covered.len() > 1
                && snapshot.view.modal() != Some(root)
            {
                site.aimed = Aimed::Lost("its window has no title");
            }
            return site;
        }
        let in_cut_table = |row: NodeId| {
            let table = tree.parent(row).filter(|&table| tree.is_truncated(table))?;
            Some((table, tree[row].position?))
        };
        let row = tree.ancestors(id).find_map(in_cut_table);
        snapshot.in_windows(covered, |snapshot| {
            let holds = |snapshot: &mut Snapshot, target| {
                self.locate(snapshot, target).is_ok_and(|found| found == id)
            };
            site.aimed = match &place.target {
                Some(given @ Target::Selector(_)) if holds(snapshot, given) => Aimed::AsGiven,
                given => {
                    site.under = stable_selector(id, &mut snapshot.view, self);
                    match (given, &site.under) {
                        (None, _) => Aimed::Window,
                        (_, Some(selector)) => Aimed::Selector(selector.clone()),
                        (_, None) => Aimed::Lost("no selector sets its target apart"),
                    }
                }
            };
            let row = row.filter(|_| matches!(site.aimed, Aimed::Selector(_)));
            site.row = row.and_then(|(table, row)| {
                Some((stable_selector(table, &mut snapshot.view, self)?, row + 1))
            });
        });
        site
    }
}
