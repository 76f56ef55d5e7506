//! The one table of tools. MCP schemas, command-line parsing and `run` steps all come from it.
//! Programs depend on `a11y-desktop`, not on this crate.

mod actions;
mod desktop;
mod events;
mod flow;
mod gestures;
mod params;
mod placeholders;
mod reads;
mod reply;
mod run;
mod session;
mod sessions;
pub mod settings;
mod sight;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use a11y_core::text::{closest, quote_short};
use a11y_core::{Code, Error, Result};
use a11y_policy::Settings;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use params::{Kind, Param};
pub use reply::{Image, Reply};
#[doc(hidden)]
pub use run::check_flow;
pub use session::{Answer, Context, Session};
pub use sessions::Sessions;

pub type Arguments = Map<String, Value>;

/// A call whose arguments have been checked.
type Job = Box<dyn FnOnce(&Context) -> Result<Reply>>;

const SCREENSHOT: &str = "screenshot";
const CONFIRM: &str = "confirm";

/// The most that a tool can do, which a client may go by in asking the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Reads,
    /// It may scroll, or move the pointer, and destroys nothing.
    Moves,
    /// It may replace a file or the clipboard, or close a window.
    Replaces,
    /// Whatever an app or a page then does.
    Anything,
}

/// A tool's arguments. Their doc comments are what agents and `--help` show.
trait Spec: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const ABOUT: &str;
    /// In the shell these come first, without flags.
    const POSITIONAL: &[&str] = &[];
    const MUTATES: bool = false;
    const REACH: Reach = if Self::MUTATES { Reach::Anything } else { Reach::Reads };
    /// Whether it takes [`SCREENSHOT`].
    const SHOWS_RESULT: bool = Self::MUTATES;
    /// Whether `save_flow` keeps it.
    const IS_STEP: bool = Self::MUTATES;

    fn prepare(self) -> Result<Job>;
}

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub mutates: bool,
    pub reach: Reach,
    pub params: Vec<Param>,
    is_step: bool,
    prepare: fn(Arguments) -> Result<Job>,
}

impl Tool {
    fn of<S: Spec>() -> Self {
        let prepare = |arguments| {
            let spec = serde_json::from_value::<S>(Value::Object(arguments));
            spec.map_err(|error| Error::invalid(error.to_string()))?.prepare()
        };
        let mut params = params::of::<S>(S::POSITIONAL);
        params.extend(S::SHOWS_RESULT.then(|| Param::flag(SCREENSHOT, "Add a small picture")));
        params.extend(S::SHOWS_RESULT.then(|| Param::flag(CONFIRM, "The person agrees")));
        Self {
            name: S::NAME,
            about: S::ABOUT,
            mutates: S::MUTATES,
            reach: S::REACH,
            params,
            is_step: S::IS_STEP,
            prepare,
        }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        tools().iter().find(|tool| tool.name == name).ok_or_else(|| {
            let names = tools().iter().map(|tool| tool.name);
            Error::invalid(format!("there is no tool {}", quote_short(name)))
                .with_hint(advice(name, names))
        })
    }

    /// Flat, as every client accepts it: no references, unions or formats.
    pub fn schema(&self) -> Arguments {
        params::schema(&self.params)
    }

    fn takes(&self, name: &str) -> bool {
        self.params.iter().any(|param| param.name == name)
    }

    pub fn is_offered(&self, settings: &Settings) -> bool {
        settings.offers(self.name) && !(self.mutates && settings.read_only)
    }

    /// Itself, and the tools whose work these arguments would have it do.
    fn needs(&'static self, arguments: &Arguments) -> Vec<&'static str> {
        let is_asked = |name: &&str| {
            self.takes(name) && arguments.get(*name).is_some_and(|wanted| wanted != false)
        };
        [self.name].into_iter().chain([SCREENSHOT, "ocr"].into_iter().filter(is_asked)).collect()
    }

    fn job(&'static self, mut arguments: Arguments) -> Result<Job> {
        placeholders::remove(self, &mut arguments);
        let mut arguments = params::check(self, arguments)?;
        let needs = self.needs(&arguments);
        let [shows_result, is_confirmed] = [SCREENSHOT, CONFIRM]
            .map(|name| arguments.shift_remove(name) == Some(Value::Bool(true)));
        let first = (self.prepare)(arguments.clone())?;
        Ok(Box::new(move |context| {
            let verdict = |reply: &Reply| reply.verdict.map(|(verdict, _)| verdict);
            context.audited(self.name, verdict, |call| {
                needs.iter().try_for_each(|name| require_offered(name, call.settings()))?;
                let reply =
                    context.with(call.clone()).carry_out(self, arguments, first, is_confirmed)?;
                Ok(if shows_result { reply.showing(call.screenshot_of_result()) } else { reply })
            })
        }))
    }
}

fn require_offered(name: &str, settings: &Settings) -> Result<()> {
    if Tool::named(name)?.is_offered(settings) {
        return Ok(());
    }
    let why = if settings.offers(name) { "a11y is read-only" } else { "the settings hide it" };
    Err(Error::new(Code::Denied, format!("{name} is not offered: {why}")))
}

fn advice<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest(word, known.clone()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}

pub fn tools() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        vec![
            Tool::of::<reads::Apps>(),
            Tool::of::<reads::Tree>(),
            Tool::of::<reads::Find>(),
            Tool::of::<reads::Read>(),
            Tool::of::<reads::Wait>(),
            Tool::of::<events::Events>(),
            Tool::of::<sight::Screenshot>(),
            Tool::of::<sight::Ocr>(),
            Tool::of::<reads::Doctor>(),
            Tool::of::<actions::Click>(),
            Tool::of::<actions::Set>(),
            Tool::of::<actions::Type>(),
            Tool::of::<actions::Key>(),
            Tool::of::<desktop::Menu>(),
            Tool::of::<gestures::Perform>(),
            Tool::of::<gestures::Scroll>(),
            Tool::of::<gestures::Hover>(),
            Tool::of::<gestures::Drag>(),
            Tool::of::<desktop::Window>(),
            Tool::of::<desktop::Open>(),
            Tool::of::<desktop::ChooseFile>(),
            Tool::of::<desktop::Clipboard>(),
            Tool::of::<run::Run>(),
            Tool::of::<flow::SaveFlow>(),
            Tool::of::<sight::Record>(),
        ]
    });
    &TOOLS
}

/// Runs one tool, and masks the secrets in what it gives. A panic costs this call alone.
pub fn dispatch(call: &Context, name: &str, arguments: Arguments) -> Result<Reply> {
    let run = || Tool::named(name)?.job(arguments)?(call);
    let reply = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        let message = "a11y failed inside; if this was an action, it may have been sent";
        Err(Error::new(Code::Internal, message).after_sending())
    });
    let mask = call.mask();
    reply.map(|reply| reply.masked(mask.clone())).map_err(|error| mask.error(error))
}
