//! Gathers the pictures and the changes of one command for a trace.

use a11y_core::backend::Audience;
use a11y_core::diff::Change;
use a11y_core::{
    Code, Colour, Fields, InPicture, NodeId, Pixels, Projection, Rect, Result, Role, States, Unread,
};
use a11y_vision::{ImageFormat, encode, fit_size, resized};
use parking_lot::Mutex;

use crate::capture::subject::{Subject, WindowChoice};
use crate::command::tool::ToolId;
use crate::policy::admission::require_offered;
use crate::query::geometry::position_among;
use crate::render::change::change_lines;
use crate::report::recording::Secrecy;
use crate::report::trace::{Photo, TraceFacts, TracePicture};
use crate::snapshot::cache::CallerMemory;
use crate::snapshot::changes::{CHANGES_BUDGET, describe_changes};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;

const MAX_SIDE: usize = 1000;
const MAX_PNG_BYTES: usize = 150_000;
const BLANK: Colour = [0x60; 3];

/// Give one to an [`Executor`](crate::Executor) for each command of a trace.
#[derive(Default)]
pub struct TraceSlot(pub(crate) Mutex<TraceFacts>);

impl TraceSlot {
    pub(crate) fn photograph_target(&self, reader: &Reader, target: Node) {
        let photo = self.photograph(reader, &mut target.snapshot().clone(), Some(target.index()));
        self.0.lock().before = Some(photo);
    }

    pub(crate) fn add_changes(
        &self,
        reader: &Reader,
        before: &Snapshot,
        after: &Snapshot,
        changes: &[Change],
    ) {
        // The caller does not see these lines, so they must not change what its refs stand for.
        let reader = &Reader { memory: &CallerMemory::default(), ..reader.clone() };
        let described =
            describe_changes(reader, before, &mut after.clone(), changes, CHANGES_BUDGET);
        self.0.lock().changes = match described {
            Ok(changes) => change_lines(&changes),
            Err(error) => vec![format!("the changes could not be read: {}", error.message())],
        };
    }

    /// Takes a text that an action has written.
    pub(crate) fn add_written(&self, text: &str, secrecy: Secrecy) {
        let leaves_field = text.trim_end().contains(['\t', '\n']);
        if secrecy >= Secrecy::Unknown || (secrecy == Secrecy::Near && leaves_field) {
            self.0.lock().secrets.extend(text.split(['\t', '\n']).map(str::to_owned));
        }
    }

    /// The window of `target`, or else the app's frontmost one.
    pub(crate) fn photograph(
        &self,
        reader: &Reader,
        snapshot: &mut Snapshot,
        target: Option<NodeId>,
    ) -> Photo {
        let mut take = || {
            snapshot.load_for_diff(&reader.call)?;
            let fields: Vec<_> =
                snapshot.nodes().filter(|&node| holds_secret(node)).map(Node::index).collect();
            snapshot.load(&reader.call, fields.iter().copied(), Fields::VALUE)?;
            let values = fields.iter().filter_map(|&id| snapshot.node(id).element().value.clone());
            self.0.lock().secrets.extend(values);
            require_offered(reader.call.profile, ToolId::Screenshot)?;
            take_picture(reader, snapshot, target, &fields)
        };
        take().map_err(|error| error.message().to_owned())
    }
}

/// A password field may have been told to show its text, so it counts too.
fn holds_secret(node: Node) -> bool {
    node.is(States::PASSWORD)
        || (node.role == Role::Textbox && a11y_policy::names_secret(&node.name))
}

fn take_picture(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: Option<NodeId>,
    secret_fields: &[NodeId],
) -> Result<TracePicture> {
    let window = target.map(|id| snapshot.node(id).root()).filter(|root| !root.window().is_popup());
    let (scope, choice) = match window {
        Some(window) => (Scope::of_window(snapshot.app(), &window.handle), WindowChoice::Named),
        None => (snapshot.scope.clone(), WindowChoice::Frontmost),
    };
    let mut subject =
        Subject::of_window(reader, &scope, &DesktopState::read(reader)?, choice, Audience::Model)?;
    let shot = subject.shoot(&reader.call)?;
    let size = fit_size(&shot.pixels, MAX_SIDE, MAX_SIDE, usize::MAX);
    let mut picture = resized(&shot.pixels, size)?;
    let projection = Projection { from: shot.area, to: picture.bounds::<InPicture>() };
    let mut area_of = |id| -> Result<_> {
        let position = position_among(reader, snapshot, id, &subject.stack.0)?;
        let area = position.on_screen().intersection(shot.area);
        Ok(area
            .filter(|_| shot.layers.find(position.window).is_some())
            .map(|area| projection.rect(area)))
    };
    for &field in secret_fields {
        match area_of(field) {
            Ok(area) => area.into_iter().for_each(|area| blank(picture.to_mut(), area)),
            Err(error) if error.code() == Code::Occluded => {}
            Err(error) => {
                return Err(
                    error.map_message(|why| format!("a secret could not be blanked, as {why}"))
                );
            }
        }
    }
    let boxed = target.and_then(|id| area_of(id).ok().flatten());
    let (mut format, mut bytes) = (ImageFormat::Png, encode(&picture, ImageFormat::Png)?);
    if bytes.len() > MAX_PNG_BYTES {
        (format, bytes) = (ImageFormat::Jpeg, encode(&picture, ImageFormat::Jpeg)?);
    }
    let others = snapshot.nodes().filter(|&node| !holds_secret(node));
    let texts = others.flat_map(|node| {
        [&*node.element().name, node.element().value.as_deref().unwrap_or_default()]
    });
    let is_covered = !shot.is_whole && !shot.covers.is_empty();
    Ok(TracePicture {
        format,
        bytes: bytes.into(),
        size,
        target: boxed.filter(|_| target.is_some_and(|id| !snapshot.node(id).is_root())),
        texts: texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n").into(),
        has_unread_text: is_covered || snapshot.nodes().any(may_show_unread_text),
    })
}

fn may_show_unread_text(node: Node) -> bool {
    node.length.is_some()
        || !node.window().has_tree()
        || node.unread.is_some_and(|why| !matches!(why, Unread::OutOfView | Unread::Denied))
}

fn blank(picture: &mut Pixels, area: Rect<InPicture>) {
    let Some(area) = area.intersection(picture.bounds()) else { return };
    picture.paste(
        &Pixels::filled(area.width as usize, area.height as usize, BLANK),
        area.x,
        area.y,
    );
}
