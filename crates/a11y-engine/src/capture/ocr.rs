//! `ocr`, and the text that `tree` adds from pixels.

use a11y_core::backend::{self, Audience};
use a11y_core::text::normalise;
use a11y_core::{Element, Fields, InWindow, NodeId, Projection, Rect, Result, Role, States};

use crate::capture::frames::add_frame;
use crate::capture::subject::Subject;
use crate::command::capture::CaptureArea;
use crate::command::ids::Ref;
use crate::command::target::TargetSpec;
use crate::query::geometry::{load_positions, position_among};
use crate::report::capture::{OcrReport, TextLine};
use crate::report::element::Bounds;
use crate::runtime::ids::Series;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::OCR_ALLOWANCE;

/// The text that the tree has for an element, and where the element is.
struct KnownText {
    bounds: Rect<InWindow>,
    text: String,
    /// Whatever OCR reads in a plain label or control is its text, even if it is misread.
    is_complete: bool,
    /// A field's name may come from a label beside it that has no element of its own.
    label: Option<String>,
}

impl KnownText {
    fn of(node: Node, bounds: Rect<InWindow>) -> Self {
        let Element { role, name, value, unread, .. } = node.element();
        let is_plain = role.is_control()
            || role.is_cell()
            || role.is_item()
            || matches!(role, Role::Text | Role::Heading);
        Self {
            bounds,
            text: normalise(&format!("{name} {}", value.as_deref().unwrap_or_default())),
            is_complete: is_plain && unread.is_none() && node.is_leaf(),
            label: role.has_value().then(|| normalise(name)),
        }
    }

    fn covers(&self, text: &str, bounds: Rect<InWindow>) -> bool {
        let has_words = || format!(" {} ", self.text).contains(&format!(" {text} "));
        // Text that could not be read is taken to be that of the element that has text there.
        if text.is_empty() {
            return self.bounds.contains(bounds.centre()) && self.is_complete;
        }
        self.label.as_deref() == Some(text)
            || (self.bounds.contains(bounds.centre()) && (self.is_complete || has_words()))
    }
}

pub(crate) fn read_pixels(reader: &Reader, area: &CaptureArea) -> Result<OcrReport> {
    let reader = &reader.allowing(reader.call.time(OCR_ALLOWANCE))?;
    recognise(reader, Subject::resolve(reader, area, Audience::Model)?, None)
}

/// The text in the pixels of `spec` that none of the elements under `roots` has.
pub(crate) fn read_beyond_tree(
    reader: &Reader,
    spec: &TargetSpec,
    snapshot: &mut Snapshot,
    roots: &[NodeId],
) -> Result<OcrReport> {
    let reader =
        &reader.allowing(reader.call.time(OCR_ALLOWANCE).max(reader.call.target_timeout()))?;
    let subject = Subject::resolve(
        reader,
        &CaptureArea { target: spec.clone(), ..CaptureArea::default() },
        Audience::Model,
    )?;
    let nodes = roots.iter().flat_map(|&root| snapshot.node(root).subtree());
    let visible: Vec<_> =
        nodes.filter(|node| !node.is(States::OFFSCREEN)).map(Node::index).collect();
    snapshot.load(&reader.call, visible.iter().copied(), Fields::VALUE)?;
    load_positions(&reader.call, snapshot, &visible)?;
    let mut known = Vec::new();
    for id in visible.into_iter().filter(|id| !roots.contains(id) || spec.element.is_some()) {
        if let Ok(position) = position_among(reader, snapshot, id, &subject.stack.0) {
            known.push(KnownText::of(
                snapshot.node(id),
                subject.units.inverse().rect(position.on_screen()),
            ));
        }
    }
    recognise(reader, subject, Some(&known))
}

/// With `known`, the text that it covers is left out.
fn recognise(
    reader: &Reader,
    mut subject: Subject,
    known: Option<&[KnownText]>,
) -> Result<OcrReport> {
    let call = &reader.call;
    let shot = subject.shoot(call)?;
    let area = subject.units.inverse().rect(shot.area);
    let to_window = Projection { from: shot.pixels.bounds(), to: area };
    let mut lines = call.stage("ocr", || call.backends.ocr.read(&shot.pixels, &call.deadline))?;
    if let Some(known) = known {
        lines.retain(|line| {
            let text = normalise(&line.text);
            !known.iter().any(|known| known.covers(&text, to_window.rect(line.bounds)))
        });
    }
    let (unread, lines): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|line| line.text.is_empty());
    let refs = reader.cache.ids.take(Series::Element, lines.len());
    let describe = |(number, line): (u64, &backend::TextLine)| TextLine {
        reference: Ref { is_window: false, number }.to_string(),
        text: line.text.clone(),
        bounds: Bounds::of(to_window.rect(line.bounds)),
        confidence: line.confidence,
    };
    let picture = Rect::new(area.x, area.y, area.width.max(1), area.height.max(1));
    Ok(OcrReport {
        subject: subject.label,
        is_beyond_tree: known.is_some(),
        area,
        text: refs.clone().zip(&lines).map(describe).collect(),
        unread: unread.iter().map(|line| Bounds::of(to_window.rect(line.bounds))).collect(),
        caveats: shot.caveats(),
        frame: add_frame(reader, shot, picture, lines, refs),
    })
}
