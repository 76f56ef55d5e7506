//! Which elements get a box in a screenshot, and why the others do not.

use a11y_core::outline::Naming;
use a11y_core::selector::Selector;
use a11y_core::text::counted;
use a11y_core::{InPicture, NodeId, OnScreen, Projection, Rect, Result};
use a11y_vision::{COLOURS, Mark};

use super::subject::Subject;
use super::{Shot, Stack};
use crate::look::Look;
use crate::waiting::Search;
use crate::{Call, Place, USUAL_WAIT};

const MOST_BOXES: usize = 200;
const MOST_EXPLAINED: usize = 20;
/// Matches whose place is asked for.
const MOST_PLACED: usize = 2000;

impl Call<'_> {
    /// The boxes, and the lines of their legend.
    pub(super) fn marks(
        &self,
        subject: Subject,
        shot: &Shot,
        projection: Projection<OnScreen, InPicture>,
        selector: &Selector,
    ) -> Result<(Vec<Mark>, Vec<String>)> {
        let whole_app = Place::default();
        let search = Search { pinned: subject.scope, ..Search::new(&whole_app, USUAL_WAIT) };
        let mut look = subject
            .look
            .map_or_else(|| self.search(&search, |_| Ok(())).map(|found| found.look), Ok)?;
        let groups =
            selector.matches_apart(&mut look.view, self)?.into_iter().zip(COLOURS.iter().cycle());
        let mut matches: Vec<_> =
            groups.flat_map(|(ids, colour)| ids.into_iter().map(move |id| (id, colour))).collect();
        let mut seen = foldhash::HashSet::default();
        matches.retain(|(id, _)| seen.insert(*id));
        if matches.is_empty() {
            let none =
                format!("no boxes: nothing matches `{selector}` in {}", self.whereabouts(&look));
            return Ok((
                Vec::new(),
                [vec![none], self.misses(&mut look, selector), self.unsearched(&look)].concat(),
            ));
        }
        matches.sort_by_key(|&(id, _)| look.view.tree[id].is(a11y_core::States::OFFSCREEN));
        let placed: Vec<_> = matches.iter().map(|(id, _)| *id).take(MOST_PLACED).collect();
        self.load_places(&mut look, &placed)?;

        let (mut marks, mut legend, mut undrawn) = (Vec::new(), Vec::new(), Vec::new());
        for &(id, &(name, colour)) in matches.iter().take(MOST_PLACED) {
            if marks.len() == MOST_BOXES
                || (undrawn.len() >= MOST_EXPLAINED
                    && look.view.tree[id].is(a11y_core::States::OFFSCREEN))
            {
                break;
            }
            match self.box_of(&mut look, id, shot, &subject.stack) {
                Ok(bounds) => {
                    let cut = if shot.area.encloses(bounds) {
                        ""
                    } else {
                        " (partly outside the picture)"
                    };
                    legend.push(format!("{name} {}{cut}", self.brief(&look, id)));
                    let tag = self.namer(&look).reference(id);
                    marks.push(Mark { bounds: projection.rect(bounds), tag, colour });
                }
                Err(why) => undrawn.push(format!("not drawn: {why}")),
            }
        }
        undrawn.truncate(MOST_EXPLAINED);
        let untold = matches.len() - marks.len() - undrawn.len();
        legend.extend(undrawn);
        legend.extend((untold > 0).then(|| {
            format!("… {} not drawn: narrow annotate, or use find", counted(untold, "more match"))
        }));
        legend.extend(self.unsearched(&look));
        Ok((marks, legend))
    }

    fn box_of(
        &self,
        look: &mut Look,
        id: NodeId,
        shot: &Shot,
        stack: &Stack,
    ) -> Result<Rect<OnScreen>, String> {
        let placed = self.place(look, id, &stack.0).map_err(|error| error.message().to_owned())?;
        let brief = || self.brief(look, id);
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
