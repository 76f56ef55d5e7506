//! LibreOffice, with its GTK 3 front end. Its dialogs and menus are GTK's. The rest is its own.

pub(crate) mod formula_bar;
pub(crate) mod pages;
pub(crate) mod sheet;
mod writer;

use a11y_core::{Element, Fields, Point, Rect, Result, Role, States, Traits};
use atspi::{Role as Native, State};

pub(crate) use writer::link_of;

use super::{WINDOW, gtk3};
use crate::call::{Arguments, Batch, COMPONENT, Call, Key};
use crate::fields::{attribute, attributes};
use crate::hypertext;
use crate::walk::Walk;

/// What is known of it from earlier calls.
#[derive(Default)]
pub(crate) struct Memory {
    cells: sheet::Lately,
    /// The sheet that was last written, and its bar.
    formula_bar: Option<(Key, formula_bar::FormulaBar)>,
    /// How many of those in view in Writer were found to be truly empty.
    empty_paragraphs: usize,
    pub(crate) selected: Option<crate::passage::Selected>,
    /// Of each Writer document, when it was last read.
    view_sizes: foldhash::HashMap<Key, Option<(i32, i32)>>,
}

pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut widgets = Vec::new();
    for &at in level {
        // A document has only what is in view, whatever its paragraphs say.
        if walk.above(at).any(|outer| outer.element.role == Role::Document) {
            walk.nodes[at].element.states -= States::OFFSCREEN;
        } else {
            widgets.push(at);
        }
        if walk.nodes[at].native() == Native::DocumentText {
            let key = walk.nodes[at].key().clone();
            pages::prepare(walk.session, &key, walk.extra.is_still)?;
        }
        // Its own menu bar, which GTK's stands in for, can claim to be showing.
        let is_in_pane = walk.parent(at).is_some_and(|parent| parent.native() == Native::RootPane);
        walk.nodes[at].dropped |= is_in_pane && walk.nodes[at].native() == Native::MenuBar;
        if let Some(frame) =
            walk.nodes[at].parent.filter(|_| walk.nodes[at].native() == Native::RootPane)
        {
            shift_below_menus(walk, at, frame)?;
        }
    }
    gtk3::judge(walk, &widgets)
}

/// Its own objects give their places as if the window had no menu bar.
fn shift_below_menus(walk: &mut Walk, pane: usize, frame: usize) -> Result<()> {
    walk.measure([pane, frame])?;
    let real = walk.nodes[frame].element.bounds;
    let element = &mut walk.nodes[pane].element;
    if let (Some(own), Some(real), Some(origin)) = (element.bounds, real, element.origin) {
        element.origin = Some(Point::new(origin.x + own.x - real.x, origin.y + own.y - real.y));
        element.bounds = Some(real);
    }
    Ok(())
}

/// Adds the calls that put right the bounds of a GTK widget among its own objects, which is not shifted.
pub(crate) fn unshift(batch: &mut Batch<&mut Element>, at: usize, key: &Key) {
    batch.add(at, attributes(key), |element, reply| {
        element.bounds.take_if(|_| attribute(reply, &["toolkit"]) == "gtk");
    });
    batch.add(
        at,
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(WINDOW)),
        |element, reply| {
            let own = reply.get().filter(|&(x, ..): &(i32, i32, i32, i32)| x != i32::MIN);
            element.bounds =
                element.bounds.or(own.map(|(x, y, width, height)| Rect::new(x, y, width, height)));
        },
    );
}

/// Its own one, which it shows where the system's are turned off, is known only by its labels.
fn is_file_dialog(walk: &Walk, window: usize) -> bool {
    ["File name:", "File type:"]
        .iter()
        .all(|label| walk.first(window, &|part| part.element.name == *label).is_some())
}

/// A drop-down is a button beside a hidden combo box, and a field if it can be typed into. Without a
/// field it does not say what is chosen.
fn drop_down(walk: &mut Walk, hidden: usize) {
    let parts = walk.parent(hidden).map(|holder| holder.children.clone()).unwrap_or_default();
    let mut shown = parts.into_iter().filter(|&part| !walk.nodes[part].element.is(States::HIDDEN));
    if let (Some(only), None) = (shown.next(), shown.next())
        && walk.nodes[only].native() == Native::ToggleButton
    {
        let element = &mut walk.nodes[only].element;
        element.states.set(States::EXPANDED, element.is(States::CHECKED));
        (element.role, element.states) =
            (Role::Combobox, element.states - States::CHECKABLE - States::CHECKED);
        element.known |= Fields::VALUE;
    }
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    gtk3::refine(walk)?;
    for at in 0..walk.nodes.len() {
        let is_file_dialog = walk.nodes[at].parent.is_none() && is_file_dialog(walk, at);
        let node = &mut walk.nodes[at];
        match node.native() {
            Native::RootPane => node.element.name.clear(),
            // Its number counts hundredths of some unit, and only typing puts its text into effect.
            Native::SpinButton => node.element.traits -= Traits::NUMBER | Traits::SET_TEXT,
            Native::ComboBox if node.element.is(States::HIDDEN) => drop_down(walk, at),
            Native::Table if !node.has(State::ManagesDescendants) => writer::make_rows(walk, at)?,
            Native::Dialog if is_file_dialog => node.element.traits |= Traits::FILE_DIALOG,
            Native::Separator => node.dropped = true,
            // Its name is a URL, and the sheet in it says all.
            Native::DocumentSpreadsheet => {
                (node.element.role, node.element.name) = (Role::Generic, String::new())
            }
            _ => {}
        }
    }
    let holds_text = |&at: &usize| {
        matches!(walk.nodes[at].native(), Native::Paragraph | Native::Heading | Native::Label)
    };
    let texts: Vec<_> = (0..walk.nodes.len()).filter(holds_text).collect();
    hypertext::add_runs(walk, texts.iter().copied())?;
    writer::refine(walk, &texts)
}
