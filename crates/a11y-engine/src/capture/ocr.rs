//! `ocr`, and the text that `tree` adds from pixels.

use std::time::Duration;

use a11y_core::backend::{self, Audience};
use a11y_core::outline::DEFAULT_BUDGET;
use a11y_core::text::{normalise, pluralize, quote};
use a11y_core::{Element, Fields, InWindow, NodeId, Projection, Rect, Result, Role, States, Tree};
use serde::Serialize;

use crate::capture::exports::CaptureArea;
use crate::capture::subject::Subject;
use crate::command::target::Ref;
use crate::runtime::ids::Series;
use crate::snapshot::read::Snapshot;
use crate::{Bounds, Call, TargetSpec};

/// On top of the usual time for work. A large display full of text takes a while.
const READING: Duration = Duration::from_secs(40);

/// The text in a picture. It prints as `a11y ocr` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recognition {
    /// The id of the picture, whose pixels are counted as the bounds are.
    pub frame: String,
    /// In reading order.
    pub text: Vec<TextLine>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

/// Words that were read from pixels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TextLine {
    /// Its ref, which can be clicked for 30 seconds while its pixels stay the same.
    #[serde(rename = "ref")]
    pub reference: String,
    /// What it says.
    pub text: String,
    /// Where it is.
    pub bounds: Bounds,
    /// From 0 to 100.
    pub confidence: u8,
}

/// What an element says, and where.
struct Told {
    bounds: Rect<InWindow>,
    text: String,
    /// Whatever is read in a label or a control is its text, even if it is misread.
    is_all: bool,
    /// A field's name may be that of a label beside it, which has no element of its own.
    label: Option<String>,
}

impl Told {
    fn of(tree: &Tree, id: NodeId, bounds: Rect<InWindow>) -> Self {
        let Element { role, name, value, unread, .. } = &tree[id];
        let text = normalise(&format!("{name} {}", value.as_deref().unwrap_or_default()));
        let is_plain = role.is_control()
            || role.is_cell()
            || role.is_item()
            || matches!(role, Role::Text | Role::Heading);
        let is_all = is_plain && unread.is_none() && tree.descendants(id).is_empty();
        Self { bounds, text, is_all, label: role.has_value().then(|| normalise(name)) }
    }

    fn has(&self, text: &str, bounds: Rect<InWindow>) -> bool {
        let says_it = || format!(" {} ", self.text).contains(&format!(" {text} "));
        self.label.as_deref() == Some(text)
            || (self.bounds.contains(bounds.centre()) && (self.is_all || says_it()))
    }
}

impl Call<'_> {
    pub fn ocr(&self, extent: &CaptureArea) -> Result<Recognition> {
        let call = self.allowing(READING)?;
        call.recognise(call.subject(extent, Audience::Model)?, DEFAULT_BUDGET, "", |_, _| true)
    }

    /// Lines for the text in the pixels of `place` that none of the elements under `roots` has.
    pub(crate) fn text_beyond_tree(
        &self,
        place: &TargetSpec,
        snapshot: &mut Snapshot,
        roots: &[NodeId],
        budget: usize,
    ) -> Result<Recognition> {
        let call = self.allowing(READING)?;
        let subject = call.subject(
            &CaptureArea { place: place.clone(), ..CaptureArea::default() },
            Audience::Model,
        )?;
        let tree = &mut snapshot.view.tree;
        let shown = roots
            .iter()
            .flat_map(|&root| tree.subtree(root))
            .filter(|&id| !tree[id].is(States::OFFSCREEN));
        let shown: Vec<_> = shown.collect();
        tree.load(shown.iter().copied(), Fields::VALUE, &call)?;
        call.load_places(snapshot, &shown)?;
        let mut told = Vec::new();
        for id in shown.into_iter().filter(|id| !roots.contains(id) || place.target.is_some()) {
            if let Ok(placed) = call.place(snapshot, id, &subject.stack.0) {
                told.push(Told::of(
                    &snapshot.view.tree,
                    id,
                    subject.units.back().rect(placed.on_screen()),
                ));
            }
        }
        call.recognise(subject, budget, " that the tree lacks", |text, bounds| {
            let text = normalise(text);
            !told.iter().any(|told| told.has(&text, bounds))
        })
    }

    fn recognise(
        &self,
        mut subject: Subject,
        budget: usize,
        which: &str,
        is_wanted: impl Fn(&str, Rect<InWindow>) -> bool,
    ) -> Result<Recognition> {
        let shot = subject.shoot(self)?;
        let area = subject.units.back().rect(shot.area);
        let in_window = Projection { from: shot.pixels.bounds(), to: area };
        let mut found = self.engine.backends.ocr.read(&shot.pixels, &self.deadline)?;
        found.retain(|line| is_wanted(&line.text, in_window.rect(line.bounds)));
        let refs = self.engine.numbers.take(Series::Element, found.len());
        let told = |(number, line): (u64, &backend::TextLine)| TextLine {
            reference: Ref { is_window: false, number }.to_string(),
            text: line.text.clone(),
            bounds: Bounds::of(in_window.rect(line.bounds)),
            confidence: line.confidence,
        };
        let (text, mut lines): (Vec<_>, _) =
            (refs.clone().zip(&found).map(told).collect(), shot.caveats());
        let picture = Rect::new(area.x, area.y, area.width.max(1), area.height.max(1));
        let frame = self.add_frame(shot, picture, found, refs);
        lines.insert(
            0,
            format!("ocr [{frame}] of {}: {}{which}", subject.label, pluralize(text.len(), "line")),
        );
        let mut bytes = 0;
        for (at, TextLine { reference, text: words, bounds, confidence }) in text.iter().enumerate()
        {
            if bytes > budget {
                let rest = Rect::<InWindow>::new(
                    area.x,
                    bounds.y - 2,
                    area.width,
                    area.bottom() - bounds.y + 2,
                );
                lines.push(format!(
                    "… {}: ocr of region {rest}",
                    pluralize(text.len() - at, "more line")
                ));
                break;
            }
            let Bounds { x, y, width, height } = bounds;
            let line = format!(
                "text {} at={x},{y},{width},{height} {confidence}% [{reference}]",
                quote(words)
            );
            bytes += line.len() + 1;
            lines.push(line);
        }
        Ok(Recognition { frame: frame.to_string(), text, lines })
    }
}
