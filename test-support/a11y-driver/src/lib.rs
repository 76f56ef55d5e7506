//! A shorthand for tests: one method for each kind of command, which builds it, executes it and
//! renders its report.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_core::range::Span;
use a11y_core::{Cancel, Result};
use a11y_engine::*;

pub struct Driver<'a>(Executor<'a>);

impl<'a> Driver<'a> {
    /// Every command is confirmed.
    pub fn new(engine: &'a Engine, caller: &'a Caller) -> Self {
        Self(Executor::new(engine, caller, Cancel::default()).confirmed())
    }

    pub fn on(executor: Executor<'a>) -> Self {
        Self(executor)
    }

    pub fn execute<T: FromOutput>(&self, command: Command) -> Result<T> {
        self.0.execute(&command).render()
    }

    pub fn act(
        &self,
        kind: ActionKind,
        target: &TargetSpec,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.execute(Command::Action(ActionCommand {
            kind,
            target: target.clone(),
            options: options.clone(),
        }))
    }

    pub fn apps(&self) -> Result<Apps> {
        self.execute(Command::Apps)
    }

    pub fn doctor(&self) -> Diagnosis {
        self.0.diagnose()
    }

    pub fn tree(&self, target: &TargetSpec, command: &TreeCommand) -> Result<Listing> {
        self.execute(Command::Tree(TreeCommand { target: target.clone(), ..command.clone() }))
    }

    pub fn find(&self, target: &TargetSpec, limit: Option<usize>) -> Result<Matches> {
        self.execute(Command::Find(FindCommand {
            target: target.clone(),
            limit,
            ..FindCommand::default()
        }))
    }

    pub fn read(&self, target: &TargetSpec, command: &ReadCommand) -> Result<Reading> {
        self.execute(Command::Read(ReadCommand { target: target.clone(), ..command.clone() }))
    }

    pub fn wait(&self, target: &TargetSpec, command: &WaitCommand) -> Result<Waited> {
        self.execute(Command::Wait(WaitCommand { target: target.clone(), ..command.clone() }))
    }

    pub fn start_events(&self, target: &TargetSpec, kinds: &[EventKind]) -> Result<Watching> {
        self.execute(Command::Events(EventsCommand::Start {
            target: target.clone(),
            kinds: kinds.to_vec(),
            timeout: None,
        }))
    }

    pub fn poll_events(
        &self,
        id: Option<SubscriptionId>,
        timeout: Option<Duration>,
    ) -> Result<Polled> {
        self.execute(Command::Events(EventsCommand::Poll { id, timeout }))
    }

    pub fn screenshot(
        &self,
        area: &CaptureArea,
        command: &ScreenshotCommand,
    ) -> Result<Screenshot> {
        self.execute(Command::Screenshot(ScreenshotCommand {
            area: area.clone(),
            ..command.clone()
        }))
    }

    pub fn ocr(&self, area: &CaptureArea) -> Result<Recognition> {
        self.execute(Command::Ocr(area.clone()))
    }

    pub fn open(&self, what: &str, command: &OpenCommand) -> Result<Opened> {
        self.execute(Command::Open(OpenCommand { what: what.to_owned(), ..command.clone() }))
    }

    pub fn read_clipboard(&self, range: Range<usize>) -> Result<ClipboardText> {
        self.execute(Command::ReadClipboard(range))
    }

    pub fn write_clipboard(&self, text: &str) -> Result<Outcome> {
        self.execute(Command::WriteClipboard(text.to_owned()))
    }

    pub fn click(
        &self,
        target: &TargetSpec,
        pointer: Option<&Click>,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Click(pointer.cloned()), target, options)
    }

    pub fn hover(&self, target: &TargetSpec, options: &ActionOptions) -> Result<Outcome> {
        self.act(ActionKind::Hover, target, options)
    }

    pub fn set(
        &self,
        target: &TargetSpec,
        value: &str,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(
            ActionKind::Set { value: TextSource::Literal(value.to_owned()), range: None },
            target,
            options,
        )
    }

    pub fn set_cells(
        &self,
        target: &TargetSpec,
        range: &Span,
        block: &str,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(
            ActionKind::Set {
                value: TextSource::Literal(block.to_owned()),
                range: Some(range.clone()),
            },
            target,
            options,
        )
    }

    pub fn type_text(
        &self,
        target: &TargetSpec,
        text: &str,
        method: Typing,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(
            ActionKind::Type { text: TextSource::Literal(text.to_owned()), method },
            target,
            options,
        )
    }

    pub fn key(
        &self,
        target: &TargetSpec,
        keys: &str,
        hold: Duration,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Key { keys: keys.to_owned(), hold }, target, options)
    }

    pub fn menu(
        &self,
        target: &TargetSpec,
        path: &[String],
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Menu(path.to_vec()), target, options)
    }

    pub fn perform(
        &self,
        target: &TargetSpec,
        action: &str,
        excerpt: &Excerpt,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(
            ActionKind::Perform { action: NamedAction::parse(action), excerpt: excerpt.clone() },
            target,
            options,
        )
    }

    pub fn scroll(
        &self,
        target: &TargetSpec,
        scroll: &Scroll,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Scroll(scroll.clone()), target, options)
    }

    pub fn drag(
        &self,
        from: &TargetSpec,
        to: &Destination,
        button: Button,
        duration: Duration,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Drag { to: to.clone(), button, duration }, from, options)
    }

    pub fn window(
        &self,
        target: &TargetSpec,
        action: WindowAction,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::Window(action), target, options)
    }

    pub fn choose_file(
        &self,
        target: &TargetSpec,
        path: &str,
        options: &ActionOptions,
    ) -> Result<Outcome> {
        self.act(ActionKind::ChooseFile(path.to_owned()), target, options)
    }
}
