//! Which elements get a box in a screenshot, and why the others do not.

use a11y_core::outline::RefNamer;
use a11y_core::selector::Selector;
use a11y_core::text::pluralize;
use a11y_core::{InPicture, NodeId, OnScreen, Projection, Rect, Result};
use a11y_vision::{COLOURS, Mark};

use crate::capture::exports::{Shot, WindowStack};
use crate::capture::subject::Subject;
use crate::query::retry::Search;
use crate::snapshot::read::Snapshot;
use crate::{Call, DEFAULT_WAIT, TargetSpec};

const MAX_BOXES: usize = 200;
const MAX_EXPLAINED: usize = 20;
/// Matches whose place is asked for.
const MAX_PLACED: usize = 2000;

impl Call<'_> {
    /// The boxes, and the lines of their legend.
    pub(crate) fn marks(
        &self,
        subject: Subject,
        shot: &Shot,
        projection: Projection<OnScreen, InPicture>,
        selector: &Selector,
    ) -> Result<(Vec<Mark>, Vec<String>)> {
        let whole_app = TargetSpec::default();
        let search = Search { pinned: subject.scope, ..Search::new(&whole_app, DEFAULT_WAIT) };
        let mut snapshot = subject
            .snapshot
            .map_or_else(|| self.search(&search, |_| Ok(())).map(|found| found.snapshot), Ok)?;
        let groups = selector
            .matches_apart(&mut snapshot.view, self)?
            .into_iter()
            .zip(COLOURS.iter().cycle());
        let mut matches: Vec<_> =
            groups.flat_map(|(ids, colour)| ids.into_iter().map(move |id| (id, colour))).collect();
        let mut seen = foldhash::HashSet::default();
        matches.retain(|(id, _)| seen.insert(*id));
        if matches.is_empty() {
            let none = format!(
                "no boxes: nothing matches `{selector}` in {}",
                self.whereabouts(&snapshot)
            );
            return Ok((
                Vec::new(),
                [vec![none], self.misses(&mut snapshot, selector), self.unsearched(&snapshot)]
                    .concat(),
            ));
        }
        matches.sort_by_key(|&(id, _)| snapshot.view.tree[id].is(a11y_core::States::OFFSCREEN));
        let placed: Vec<_> = matches.iter().map(|(id, _)| *id).take(MAX_PLACED).collect();
        self.load_places(&mut snapshot, &placed)?;

        let (mut marks, mut legend, mut undrawn) = (Vec::new(), Vec::new(), Vec::new());
        for &(id, &(name, colour)) in matches.iter().take(MAX_PLACED) {
            if marks.len() == MAX_BOXES
                || (undrawn.len() >= MAX_EXPLAINED
                    && snapshot.view.tree[id].is(a11y_core::States::OFFSCREEN))
            {
                break;
            }
            match self.box_of(&mut snapshot, id, shot, &subject.stack) {
                Ok(bounds) => {
                    let cut = if shot.area.encloses(bounds) {
                        ""
                    } else {
                        " (partly outside the picture)"
                    };
                    legend.push(format!("{name} {}{cut}", self.brief(&snapshot, id)));
                    let tag = self.namer(&snapshot).reference(id);
                    marks.push(Mark { bounds: projection.rect(bounds), tag, colour });
                }
                Err(why) => undrawn.push(format!("not drawn: {why}")),
            }
        }
        undrawn.truncate(MAX_EXPLAINED);
        let untold = matches.len() - marks.len() - undrawn.len();
        legend.extend(undrawn);
        legend.extend((untold > 0).then(|| {
            format!("… {} not drawn: narrow annotate, or use find", pluralize(untold, "more match"))
        }));
        legend.extend(self.unsearched(&snapshot));
        Ok((marks, legend))
    }

    fn box_of(
        &self,
        snapshot: &mut Snapshot,
        id: NodeId,
        shot: &Shot,
        stack: &WindowStack,
    ) -> Result<Rect<OnScreen>, String> {
        let placed =
            self.place(snapshot, id, &stack.0).map_err(|error| error.message().to_owned())?;
        let brief = || self.brief(snapshot, id);
        let shown = placed.on_screen().intersection(shot.area);
        let shown = shown.ok_or_else(|| format!("{} is outside the picture", brief()))?;
        match shot.layers.top_at(shown.centre(), |_| true) {
            Some(top) if top.id == placed.window => Ok(placed.placement.rect(placed.whole)),
            Some(top) if shot.layers.find(placed.window).is_some() => {
                Err(format!("{} is behind {top}", brief()))
            }
            _ => Err(format!("{} is in another window", brief())),
        }
    }
}
