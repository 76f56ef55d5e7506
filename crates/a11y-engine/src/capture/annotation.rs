//! Decides which elements get a box in a screenshot, and why the others do not.

use a11y_core::selector::Selector;
use a11y_core::{InPicture, NodeId, OnScreen, Projection, Rect, Result, States};
use a11y_vision::{COLOURS, Mark};
use foldhash::HashSet;

use crate::capture::subject::Subject;
use crate::command::target::TargetSpec;
use crate::query::geometry::{load_positions, position_among};
use crate::query::locate::find_near_misses;
use crate::query::retry::Search;
use crate::report::capture::{LegendEntry, NoBox};
use crate::screen::camera::Shot;
use crate::screen::stack::WindowStack;
use crate::snapshot::labels::{label_of, ref_of, scope_label, unsearched_parts};
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;

const MAX_BOXES: usize = 200;
const MAX_EXPLAINED: usize = 20;
/// How many matches have their position read.
const MAX_MEASURED: usize = 2000;

/// The boxes for the matches of `selector`, and their legend.
pub(crate) fn find_boxes(
    reader: &Reader,
    subject: Subject,
    shot: &Shot,
    projection: Projection<OnScreen, InPicture>,
    selector: &Selector,
) -> Result<(Vec<Mark>, Vec<LegendEntry>)> {
    let (call, whole_app) = (&reader.call, TargetSpec::default());
    let search = Search { scope: subject.scope, ..Search::new(&whole_app, call.target_timeout()) };
    let mut snapshot = match subject.snapshot {
        Some(snapshot) => snapshot,
        None => search.run(reader, |_| Ok(()))?.0,
    };
    // Each alternative of the selector has its own colour.
    let groups = selector
        .matches_per_alternative(&mut snapshot.view, call)?
        .into_iter()
        .zip(COLOURS.iter().cycle());
    let mut matches: Vec<_> =
        groups.flat_map(|(ids, colour)| ids.into_iter().map(move |id| (id, colour))).collect();
    let mut seen = HashSet::default();
    matches.retain(|(id, _)| seen.insert(*id));
    let (mut marks, mut legend, mut undrawn) = (Vec::new(), Vec::new(), Vec::new());
    if matches.is_empty() {
        legend.push(LegendEntry::NoMatches {
            selector: selector.to_string(),
            scope: scope_label(reader, &snapshot),
        });
        legend.extend(
            find_near_misses(reader, &mut snapshot, selector).into_iter().map(LegendEntry::Near),
        );
    }
    matches.sort_by_key(|&(id, _)| snapshot.node(id).is(States::OFFSCREEN));
    let measured: Vec<_> = matches.iter().map(|(id, _)| *id).take(MAX_MEASURED).collect();
    load_positions(call, &mut snapshot, &measured)?;
    for &(id, &(name, colour)) in matches.iter().take(MAX_MEASURED) {
        if marks.len() == MAX_BOXES
            || (undrawn.len() >= MAX_EXPLAINED && snapshot.node(id).is(States::OFFSCREEN))
        {
            break;
        }
        match box_of(reader, &mut snapshot, id, shot, &subject.stack) {
            Ok(bounds) => {
                let node = snapshot.node(id);
                legend.push(LegendEntry::Drawn {
                    colour: name,
                    element: label_of(reader, node),
                    is_cropped: !shot.area.encloses(bounds),
                });
                marks.push(Mark {
                    bounds: projection.rect(bounds),
                    tag: ref_of(reader, node).to_string(),
                    colour,
                });
            }
            Err(why) => undrawn.push(LegendEntry::NotDrawn(why)),
        }
    }
    undrawn.truncate(MAX_EXPLAINED);
    let unlisted = matches.len() - marks.len() - undrawn.len();
    legend.extend(undrawn);
    if unlisted > 0 {
        legend.push(LegendEntry::MoreNotDrawn(unlisted));
    }
    legend.extend(unsearched_parts(reader, &snapshot).into_iter().map(LegendEntry::Unsearched));
    Ok((marks, legend))
}

fn box_of(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    shot: &Shot,
    stack: &WindowStack,
) -> Result<Rect<OnScreen>, NoBox> {
    let position = position_among(reader, snapshot, id, &stack.0)
        .map_err(|error| NoBox::Unplaced(error.into()))?;
    let label = || label_of(reader, snapshot.node(id));
    let visible = position
        .on_screen()
        .intersection(shot.area)
        .ok_or_else(|| NoBox::OutsidePicture(label()))?;
    match shot.layers.top_at(visible.centre(), |_| true) {
        Some(top) if top.id == position.window => Ok(position.placement.rect(position.whole)),
        Some(top) if shot.layers.find(position.window).is_some() => {
            Err(NoBox::Behind(label(), top.clone().into()))
        }
        _ => Err(NoBox::InOtherWindow(label())),
    }
}
