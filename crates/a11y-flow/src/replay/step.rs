//! One step of a run: a tool's arguments and the keys that only steps have, checked.

use std::time::Duration;

use a11y_core::outline::Pattern;
use a11y_core::selector::Selector;
use a11y_core::text::{clip, one_line, quote_short};
use a11y_core::{Error, Result};
use a11y_engine::{
    Demand, Ending, MAX_WAIT, Target, TargetSpec, Title, Verdict, WindowDescription,
};
use serde::Serialize;
use serde_json::Value;

use crate::flow::{Parameters, Written, key};
use crate::{Arguments, Job, Param, Reply, SCREENSHOT, Tool, advice, params};

const ASSERT: &str = "assert";
const OUTLINE: &str = "outline";
const ASSERT_KEYS: [&str; 4] = ["window", "target", OUTLINE, "timeout_ms"];
/// What says most about a step. None of them is what was typed.
const TELLING: [&str; 8] =
    ["what", "target", "selector", key::OCR_TEXT, "from", "path", "action", "keys"];

/// A step that ends in one of these plainly means to end the app.
const QUITTING: [&str; 8] =
    ["quit", "exit", "close", "ctrl+q", "cmd+q", "ctrl+w", "cmd+w", "alt+f4"];

pub(super) struct Defaults<'a> {
    pub(super) window: Option<Value>,
    /// Set for a flow file.
    pub(super) timeout_ms: Option<u64>,
    pub(super) parameters: Option<&'a Parameters>,
}

/// What is said of a step. It is as the step was written, so it holds no parameter's value.
#[derive(Clone)]
pub(super) struct About {
    pub(super) tool: &'static str,
    pub(super) mutates: bool,
    pub(super) line: Option<usize>,
    /// As in `click button "Save"`.
    pub(super) label: String,
    pub(super) expects: Option<String>,
    pub(super) window: Option<String>,
    pub(super) target: Option<String>,
    pub(super) ending: Ending,
    /// Whether it deals with a dialog that it does not name as its target or its window.
    pub(super) takes_dialog: bool,
}

pub(super) struct Step {
    pub(super) about: About,
    pub(super) shows_picture: bool,
    /// The tools whose work it does.
    pub(super) needs: Vec<&'static str>,
    pub(super) job: Job,
}

/// With the line that it is about.
type Checked<T> = Result<T, (Option<usize>, Error)>;

/// The `window` argument for `{app: …, title: …}`.
fn described(window: Value) -> Result<Value> {
    let Value::Object(pairs) = window else { return Ok(window) };
    let mut described = WindowDescription::default();
    for (name, value) in pairs {
        let text = value
            .as_str()
            .ok_or_else(|| Error::invalid(format!("a window's {} must be text", one_line(&name))))?
            .to_owned();
        match (&*name, &described.title) {
            _ if text.trim().is_empty() => {
                return Err(Error::invalid(format!("a window's {} is empty", one_line(&name))));
            }
            ("app", _) => described.app = Some(text),
            ("title", None) => described.title = Some(Title::Whole(text)),
            ("title_has", None) => described.title = Some(Title::Part(text)),
            _ => return Err(Error::invalid("a window has an app, and a title or title_has")),
        }
    }
    if described == WindowDescription::default() {
        return Err(Error::invalid("a window needs an app or a title"));
    }
    Ok(described.to_string().into())
}

fn text<'a>(arguments: &'a Arguments, name: &str) -> Option<&'a str> {
    arguments.get(name)?.as_str()
}

struct Checker<'a> {
    written: &'a Written,
    defaults: &'a Defaults<'a>,
    name: &'static str,
    /// None for an assertion.
    tool: Option<&'static Tool>,
}

impl Step {
    pub(super) fn new(written: Written, defaults: &Defaults) -> Checked<Self> {
        let at = |name: &str| written.lines.get(name).copied().or(written.line);
        if let Some(why) = text(&written.arguments, key::UNSAVED) {
            let error = Error::invalid(format!("it could not be saved, as {}", one_line(why)));
            return Err((
                at(key::UNSAVED),
                error.with_hint("give it a target and remove `unsaved`, or remove the step"),
            ));
        }
        let tool = match text(&written.arguments, key::TOOL) {
            None => Err(Error::invalid("it needs a tool")),
            Some(ASSERT) => Ok(None),
            Some("run") => Err(Error::invalid("a step cannot be a run")),
            Some(name) => Tool::named(name).map(Some),
        };
        let tool = tool.map_err(|error| (at(key::TOOL), error))?;
        let checker = Checker {
            written: &written,
            defaults,
            name: tool.map_or(ASSERT, |tool| tool.name),
            tool,
        };
        let mut given = written.arguments.clone();
        given.retain(|name, value| name != key::TOOL && !value.is_null());
        // A model may fill in every property that a step is declared to have.
        if written.line.is_none() {
            given.retain(|name, value| value != "" || (checker.takes(name) && name != "window"));
        }
        // It would read the clipboard, and a later step would paste whatever that held.
        if checker.name == "clipboard"
            && written.line.is_some()
            && written.arguments.contains_key("text")
            && !given.contains_key("text")
        {
            return Err((at("text"), Error::invalid("text is empty")));
        }
        if let Some(window) = defaults.window.as_ref().filter(|_| checker.takes("window")) {
            given.entry("window").or_insert(window.clone());
        }
        if let Some(time) =
            defaults.timeout_ms.filter(|_| checker.takes("timeout_ms") && checker.name != "open")
        {
            given.entry("timeout_ms").or_insert(time.into());
        }
        let check = |(name, value): (String, Value)| match checker.argument(&name, value) {
            Ok(value) => Ok((name, value)),
            Err(error) => Err((at(&name), error)),
        };
        let arguments = given.into_iter().map(check).collect::<Checked<Arguments>>()?;
        let is_inline = checker.name == SCREENSHOT && !arguments.contains_key("path");
        let shows_picture =
            is_inline || arguments.get(SCREENSHOT).is_some_and(|wanted| wanted != false);
        let about = checker.about(&arguments);
        let mut needs = tool.map_or_else(|| vec!["tree"], |tool| tool.needs(&arguments));
        needs.extend(arguments.contains_key(key::OCR_TEXT).then_some("ocr"));
        let job = match tool {
            Some(tool) => action(tool, arguments, written.line.is_some())
                .map_err(|error| (written.line, error))?,
            None => checker.assertion(&arguments)?,
        };
        Ok(Self { about, shows_picture, needs, job })
    }
}

impl Checker<'_> {
    fn takes(&self, name: &str) -> bool {
        self.tool.map_or(ASSERT_KEYS.contains(&name), |tool| tool.takes(name))
    }

    /// With its parameters filled in, and of the type that it is to have.
    fn argument(&self, name: &str, mut value: Value) -> Result<Value> {
        if let Some(parameters) = self.defaults.parameters.filter(|_| name != OUTLINE) {
            value = parameters.in_argument(self.name, name, value)?;
        }
        if name.ends_with("window") {
            value = described(value)?;
        }
        let like = |tool, own| {
            Ok::<_, Error>(Param {
                name: name.into(),
                ..params::named(Tool::named(tool)?, own)?.clone()
            })
        };
        let param = match (self.tool, name) {
            (_, key::EXPECT_GONE) if self.takes("expect") => like("click", "expect")?,
            (_, key::EXPECT_CHANGE | key::MAY_EXIT) if self.takes("expect") => {
                Param::flag(name, "")
            }
            (_, key::OCR_TEXT) if self.takes("frame") && self.takes("target") => {
                like("click", "target")?
            }
            (Some(tool), _) => params::named(tool, name)?.clone(),
            (None, OUTLINE) => like("wait", "text")?,
            (None, _) if self.takes(name) => like("wait", name)?,
            (None, _) => {
                let error =
                    Error::invalid(format!("{ASSERT} has no argument {}", quote_short(name)));
                return Err(error.with_hint(advice(name, ASSERT_KEYS.into_iter())));
            }
        };
        if value.as_str().is_some_and(|text| text.trim().is_empty()) {
            return Ok(value);
        }
        let value = params::coerce(&param, value)?;
        let parsed = value.as_str().map(str::parse::<Target>);
        match (name, parsed) {
            ("timeout_ms", _) if value.as_u64().map(Duration::from_millis) > Some(MAX_WAIT) => {
                Err(Error::invalid(format!("timeout_ms must be at most {}", MAX_WAIT.as_millis())))
            }
            (
                "target" | "selector" | "from" | "to" | "window" | "to_window",
                Some(Ok(Target::Ref(_))),
            ) if self.written.line.is_some() => {
                Err(Error::invalid(format!("{name} is a ref, and refs do not outlast a restart"))
                    .with_hint("use a selector, or a name"))
            }
            ("target" | "selector" | "expect" | key::EXPECT_GONE, Some(Err(error))) => Err(error),
            _ => Ok(value),
        }
    }

    fn about(&self, arguments: &Arguments) -> About {
        let written =
            |name: &str| text(&self.written.arguments, name).map(|text| one_line(clip(text, 200)));
        let words = TELLING.into_iter().filter_map(written);
        let expects = (written("expect").map(|selector| format!("then {selector}")))
            .or_else(|| written(key::EXPECT_GONE).map(|selector| format!("then no {selector}")))
            .or_else(|| {
                arguments.contains_key(key::EXPECT_CHANGE).then(|| "then a change".to_owned())
            });
        About {
            tool: self.name,
            mutates: self.tool.is_some_and(|tool| tool.mutates),
            line: self.written.line,
            label: words.fold(self.name.to_owned(), |label, word| format!("{label} {word}")),
            expects,
            window: text(arguments, "window").map(str::to_owned),
            target: ["target", "selector", "from"]
                .iter()
                .find_map(|name| text(arguments, name))
                .map(str::to_owned),
            ending: self.ending(arguments),
            takes_dialog: self.name == "choose_file"
                || text(arguments, OUTLINE).is_some_and(|outline| outline.contains("dialog")),
        }
    }

    fn ending(&self, arguments: &Arguments) -> Ending {
        let is_given =
            |name| arguments.get(name).is_some_and(|value| value != "" && value != false);
        let last_word = |name| {
            let words = text(arguments, name)?.to_lowercase();
            let mut words = words.split(|c: char| !c.is_alphanumeric() && c != '+');
            words.rfind(|word| !word.is_empty()).map(str::to_owned)
        };
        let asks_to_quit = ["action", "path", "keys", "target"]
            .into_iter()
            .filter_map(last_word)
            .any(|word| QUITTING.contains(&&*word));
        if is_given(key::MAY_EXIT) {
            Ending::Allowed
        } else if is_given(key::EXPECT_GONE) || is_given(key::EXPECT_CHANGE) {
            Ending::Forbidden
        } else if asks_to_quit {
            Ending::Allowed
        } else {
            Ending::IfClean
        }
    }

    fn assertion(&self, arguments: &Arguments) -> Checked<Job> {
        let at_step = |error| (self.written.line, error);
        let outline = text(arguments, OUTLINE).ok_or_else(|| {
            at_step(Error::invalid("assert needs outline: lines as tree prints them"))
        })?;
        let fill = |text: &str| {
            self.defaults
                .parameters
                .map_or_else(|| Ok(text.to_owned()), |parameters| parameters.in_text(text))
        };
        let pattern = Pattern::parse(outline, &fill).map_err(|(number, error)| {
            // A block starts on the line after its key.
            let line = self
                .written
                .lines
                .get(OUTLINE)
                .map(|line| line + if outline.contains('\n') { number } else { 0 });
            let message = format!("line {number} of the outline: {}", error.message());
            (line, error.with_message(message))
        })?;
        let place = TargetSpec::new(text(arguments, "target"), text(arguments, "window"))
            .map_err(at_step)?;
        let timeout = timeout(arguments);
        Ok(Box::new(move |call| {
            let summary =
                format!("{} shows the outline", call.assert_outline(&place, &pattern, timeout)?);
            Ok(Reply::of(Asserted { verdict: Verdict::Verified, summary }))
        }))
    }
}

#[derive(Serialize)]
struct Asserted {
    verdict: Verdict,
    summary: String,
}

impl std::fmt::Display for Asserted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.verdict, self.summary)
    }
}

fn timeout(arguments: &Arguments) -> Option<Duration> {
    arguments.get("timeout_ms")?.as_u64().map(Duration::from_millis)
}

fn action(tool: &'static Tool, mut arguments: Arguments, is_in_file: bool) -> Result<Job> {
    let mut take =
        |name| arguments.shift_remove(name).filter(|value| value != "" && value != false);
    let (gone, words) = (take(key::EXPECT_GONE), take(key::OCR_TEXT));
    let expects_change = take(key::EXPECT_CHANGE).is_some();
    take(key::MAY_EXIT);
    let gone: Option<Selector> =
        gone.as_ref().and_then(Value::as_str).map(str::parse).transpose()?;
    // What matched already would let a dead button pass, or an error dialog.
    let demand = match text(&arguments, "expect") {
        Some(own) if (is_in_file || expects_change) && !own.trim().is_empty() => Demand::FreshMatch,
        _ if expects_change && gone.is_none() => Demand::Change,
        _ => Demand::Nothing,
    };
    let place = TargetSpec::new(text(&arguments, "target"), text(&arguments, "window"))?;
    let timeout = timeout(&arguments);
    if tool.takes("quiet") {
        arguments.insert("quiet".into(), true.into());
    }
    let job = match words {
        Some(words) => at_text(tool, arguments, words.as_str().unwrap_or_default().to_owned())?,
        None => tool.job(arguments)?,
    };
    Ok(Box::new(move |call| {
        let seen = match &gone {
            Some(selector) => Some((selector, call.await_in_app(&place, selector, timeout)?)),
            None => None,
        };
        let reply = job(&call.with(call.demanding(demand)))?;
        if let Some((selector, seen)) = seen.filter(|_| !reply.is_dry_run()) {
            call.await_gone(selector, &seen, timeout).map_err(Error::after_sending)?;
        }
        Ok(reply)
    }))
}

/// Its target is the line of pixels that reads `words`.
fn at_text(tool: &'static Tool, mut arguments: Arguments, words: String) -> Result<Job> {
    // Any ref will do to check the rest.
    if arguments.insert("target".into(), "e1".into()).is_some() {
        return Err(Error::invalid(format!("give either target or {}", key::OCR_TEXT)));
    }
    drop(tool.job(arguments.clone())?);
    Ok(Box::new(move |call| {
        arguments["target"] =
            call.await_text(text(&arguments, "window"), &words, timeout(&arguments))?.into();
        tool.job(arguments)?(call)
    }))
}
