//! Merges all that a person does in an Open or Save dialog into the path that they chose.

use std::path::{Path, PathBuf};

use a11y_core::keys::Key;
use a11y_core::{Role, States, Traits};

use crate::actions::choose::options::option_name;
use crate::actions::file_dialog::entry::name_field;
use crate::codegen::gesture::GestureKind;
use crate::codegen::scene::SceneNode;
use crate::codegen::step::Step;
use crate::codegen::subject::Subject;
use crate::codegen::timeline::Episode;
use crate::command::action::ActionKind;
use crate::command::text::TextSource;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(super) struct FileChoice {
    dialog: SceneNode,
    /// The steps in it as they were made, for when the path cannot be told.
    pub(super) steps: Vec<Step>,
}

impl FileChoice {
    pub(super) fn start(subject: &Subject) -> Option<Self> {
        let dialog = subject.element()?.window();
        dialog.node().is_file_dialog().then_some(Self { dialog, steps: Vec::new() })
    }

    /// Whether the gesture has closed the dialog, or has made it ask a question.
    pub(super) fn is_ended_by(&self, episode: &Episode) -> bool {
        let count = |dialog: SceneNode| dialog.node().snapshot().dialogs().count();
        let [before, last] =
            [&episode.before, &episode.last].map(|scene| self.dialog.in_scene(scene).map(count));
        last.is_none() || last > before
    }

    /// `subject` is that of the gesture that has ended it.
    pub(super) fn finish(
        mut self,
        reader: &Reader,
        episode: &Episode,
        subject: &Subject,
    ) -> Vec<Step> {
        let element = subject.element().map(SceneNode::node);
        let is_cancel =
            |node: Node| node.role == Role::Button && a11y_policy::is_cancel(&node.name);
        if episode.gesture.is_key(Key::Escape)
            || matches!(subject, Subject::Border(_))
            || element.is_some_and(is_cancel)
        {
            return Vec::from_iter(self.steps.pop());
        }
        // In a language whose word for Cancel is not known, any button may be that one.
        let is_accepted = element.is_some_and(|node| match node.role {
            Role::Button => node.root().subtree().any(is_cancel),
            _ => episode.gesture.is_key(Key::Enter) || node.item().is_some(),
        });
        if !is_accepted {
            return self.steps;
        }
        // The dialog may be another process's, and the step is for the app.
        let mut windows =
            episode.before.nodes().filter(|it| it.node().is_root() && it.node().window().is_main());
        let owner =
            self.dialog.node().window().owners.last().and_then(|owner| episode.before.find(owner));
        match self.path(reader, episode, element).zip(owner.or_else(|| windows.next())) {
            Some((path, window)) => vec![
                Step::new(ActionKind::ChooseFile(path.to_string_lossy().into_owned()), window)
                    .causing(episode),
            ],
            None => self.steps,
        }
    }

    fn path(&self, reader: &Reader, episode: &Episode, clicked: Option<Node>) -> Option<PathBuf> {
        let dialog = self.dialog.in_scene(&episode.before)?;
        let (dialog, folders) = (dialog.node(), reader.call.profile.folders());
        let is_double_click =
            matches!(&episode.gesture.kind, GestureKind::Click(_, click) if click.count > 1);
        let item_name = |item: Node| option_name(item.tree(), item.index()).to_owned();
        let mut names =
            Vec::from_iter(clicked.and_then(Node::item).filter(|_| is_double_click).map(item_name));
        let entered =
            self.entered_name(reader, dialog).filter(|name| names.is_empty() && !name.is_empty());
        if let Some(name) = entered {
            // Quotes mark several names.
            let path = Some(folders.expand_home(&name)).filter(|_| !name.starts_with('"'))?;
            return Some(if path.is_absolute() {
                path
            } else {
                folder_shown(dialog, folders.home.as_deref())?.join(path)
            });
        }
        if names.is_empty() {
            names.extend(
                dialog
                    .subtree()
                    .filter(|node| node.role.is_item() && node.is(States::SELECTED))
                    .map(item_name),
            );
        }
        // The list of places has a selected item too.
        let folder = folder_shown(dialog, folders.home.as_deref())?;
        let mut paths = names
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| folder.join(name))
            .filter(|path| path.is_file());
        paths.next().filter(|_| paths.next().is_none())
    }

    /// What is in the field for the name. The last read may lack the last keys, so a step that sets it tells best.
    fn entered_name(&self, reader: &Reader, dialog: Node) -> Option<String> {
        let field = name_field(dialog, &reader.call.accessibility().file_dialogs())
            .map(|id| dialog.snapshot().node(id));
        let is_for_name = |step: &Step| match field {
            Some(field) => step.target.node().subtree().any(|part| part.handle == field.handle),
            None => !dialog.window().has_tree(),
        };
        let written = self
            .steps
            .iter()
            .rev()
            .nth(1)
            .filter(|step| is_for_name(step))
            .and_then(|step| step.kind.text());
        match written {
            Some(TextSource::Literal(text)) => Some(text.clone()),
            _ => field?.value.clone(),
        }
    }
}

/// The folder that a dialog shows, as a whole path or as a button for each of its parts.
fn folder_shown(dialog: Node, home: Option<&Path>) -> Option<PathBuf> {
    let is_folder = |path: &PathBuf| path.is_absolute() && path.is_dir();
    let boxes =
        dialog.subtree().filter(|node| node.role == Role::Combobox && !node.has(Traits::FILE_NAME));
    if let Some(folder) =
        boxes.filter_map(|node| node.value.as_ref().map(PathBuf::from)).find(is_folder)
    {
        return Some(folder);
    }
    let is_part = |node: &Node| {
        node.role == Role::Button && node.is(States::CHECKABLE) && !node.has(Traits::OPENS_MENU)
    };
    let by_buttons = |current: Node| {
        let mut parts: Vec<_> = current
            .parent()?
            .children()
            .filter(is_part)
            .take_while(|part| part.index() <= current.index())
            .collect();
        // The first button stands for the root or for the home folder, and has a name of its own or none.
        let first = parts.drain(..1).next()?;
        let rest: PathBuf = parts.iter().map(|part| &part.name).collect();
        let is_home = |home: &&Path| {
            first.name == "Home" || home.file_name().is_some_and(|name| *name == *first.name)
        };
        let starts = match home.filter(is_home) {
            Some(home) => vec![home.to_owned()],
            None => vec![Path::new("/").join(&first.name), "/".into()],
        };
        starts
            .into_iter()
            .map(|start| start.join(&rest))
            .find(|folder| is_folder(folder) && folder.parent().is_some())
    };
    dialog.subtree().filter(|node| is_part(node) && node.is(States::CHECKED)).find_map(by_buttons)
}
