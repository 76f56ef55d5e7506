//! Makes steps of gestures, one after the other.

use crate::codegen::editing::Edit;
use crate::codegen::file_dialog::FileChoice;
use crate::codegen::literal::literal_steps;
use crate::codegen::menus::{MenuProgress, OpenMenu};
use crate::codegen::step::Step;
use crate::codegen::subject::Subject;
use crate::codegen::timeline::Episode;
use crate::snapshot::reader::Reader;

/// It holds what the person is in the middle of, which becomes a step only once they have finished it.
#[derive(Default)]
pub(super) struct Transcriber {
    edit: Option<Edit>,
    menu: Option<OpenMenu>,
    file_choice: Option<FileChoice>,
}

impl Transcriber {
    /// Returns the steps that are complete with this gesture.
    pub(super) fn add(&mut self, reader: &Reader, episode: &Episode) -> Vec<Step> {
        let subject =
            Subject::of(reader, episode, self.edit.as_ref().and_then(Edit::focused_control));
        let mut steps = Vec::new();
        if self.edit.as_mut().is_some_and(|edit| edit.continue_with(reader, episode, &subject)) {
            return steps;
        }
        let mut edited =
            self.edit.take().map(|edit| edit.finish(Some(episode))).unwrap_or_default();
        if self.file_choice.is_none() {
            steps.append(&mut edited);
            self.file_choice = FileChoice::start(&subject);
        }
        edited.extend(self.steps_of(reader, episode, &subject));
        let Some(choice) = &mut self.file_choice else { return [steps, edited].concat() };
        choice.steps.append(&mut edited);
        if let Some(choice) =
            self.file_choice.take_if(|choice| self.edit.is_none() && choice.is_ended_by(episode))
        {
            steps.extend(choice.finish(reader, episode, &subject));
        }
        steps
    }

    fn steps_of(&mut self, reader: &Reader, episode: &Episode, subject: &Subject) -> Vec<Step> {
        let mut steps = Vec::new();
        if let Some(mut menu) = self.menu.take() {
            match menu.continue_with(reader, episode, subject) {
                MenuProgress::StillOpen => {
                    self.menu = Some(menu);
                    return steps;
                }
                MenuProgress::Closed(steps) => return steps,
                MenuProgress::Left => steps = menu.abandon(subject),
            }
        }
        self.edit = Edit::start(reader, episode, subject);
        if self.edit.is_none() {
            match OpenMenu::start(reader, episode, subject) {
                Some((_, MenuProgress::Closed(chosen))) => steps.extend(chosen),
                Some((menu, _)) => self.menu = Some(menu),
                None => steps.extend(literal_steps(reader, episode, subject)),
            }
        }
        steps
    }

    /// The steps of whatever was not finished when the recording ended.
    pub(super) fn finish(self) -> Vec<Step> {
        let in_dialog = self.file_choice.into_iter().flat_map(|choice| choice.steps);
        in_dialog.chain(self.edit.into_iter().flat_map(|edit| edit.finish(None))).collect()
    }
}
