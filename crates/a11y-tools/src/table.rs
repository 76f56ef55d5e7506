//! The table of tools.

use std::sync::LazyLock;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use a11y_engine::ToolId;
use a11y_flow::{Arguments, CallOptions, Request, Scalar, Syntax, Toolbox, suggest_name};
use serde_json::Value;

use crate::coerce::coerce;
use crate::params::{Kind, Param, params_of, schema_of};
use crate::placeholders::remove_placeholders;
use crate::spec::{Impact, Spec};
use crate::specs::{actions, capture, desktop, events, flows, gestures, programs, reads};

pub struct Tool {
    pub id: ToolId,
    pub name: &'static str,
    pub about: &'static str,
    pub impact: Impact,
    pub params: Vec<Param>,
    syntax: &'static [(&'static str, Syntax)],
    into_request: fn(Arguments) -> Result<Request>,
}

/// Every tool, in the order in which clients list them.
pub fn tools() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> =
        LazyLock::new(|| ToolId::ALL.iter().copied().map(declare).collect());
    &TOOLS
}

/// The tools, and then the calls that only programs have. Each of those is audited as the tool that it resembles.
pub fn program_calls() -> impl Iterator<Item = &'static Tool> + Clone {
    static CALLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        vec![
            Tool { name: "snapshot", ..Tool::new::<programs::Snapshot>(ToolId::Tree) },
            Tool { name: "all", ..Tool::new::<programs::All>(ToolId::Find) },
            Tool { name: "table", ..Tool::new::<programs::Table>(ToolId::Read) },
            Tool { name: "whole_text", ..Tool::new::<programs::WholeText>(ToolId::Read) },
            Tool { name: "expect", ..Tool::new::<programs::Expect>(ToolId::Wait) },
            Tool { name: "launch", ..Tool::new::<programs::Launch>(ToolId::Open) },
            Tool { name: "output", ..Tool::new::<programs::Output>(ToolId::Read) },
            Tool { name: "trace", ..Tool::new::<programs::Trace>(ToolId::Screenshot) },
        ]
    });
    tools().iter().chain(&*CALLS)
}

fn declare(id: ToolId) -> Tool {
    let new = match id {
        ToolId::Apps => Tool::new::<reads::Apps>,
        ToolId::Tree => Tool::new::<reads::Tree>,
        ToolId::Find => Tool::new::<reads::Find>,
        ToolId::Read => Tool::new::<reads::Read>,
        ToolId::Wait => Tool::new::<reads::Wait>,
        ToolId::Events => Tool::new::<events::Events>,
        ToolId::Screenshot => Tool::new::<capture::Screenshot>,
        ToolId::Ocr => Tool::new::<capture::Ocr>,
        ToolId::Doctor => Tool::new::<reads::Doctor>,
        ToolId::Click => Tool::new::<actions::Click>,
        ToolId::Set => Tool::new::<actions::Set>,
        ToolId::Type => Tool::new::<actions::Type>,
        ToolId::Key => Tool::new::<actions::Key>,
        ToolId::Menu => Tool::new::<desktop::Menu>,
        ToolId::Perform => Tool::new::<gestures::Perform>,
        ToolId::Scroll => Tool::new::<gestures::Scroll>,
        ToolId::Hover => Tool::new::<gestures::Hover>,
        ToolId::Drag => Tool::new::<gestures::Drag>,
        ToolId::Window => Tool::new::<desktop::Window>,
        ToolId::Open => Tool::new::<desktop::Open>,
        ToolId::ChooseFile => Tool::new::<desktop::ChooseFile>,
        ToolId::Clipboard => Tool::new::<desktop::Clipboard>,
        ToolId::Run => Tool::new::<flows::Run>,
        ToolId::SaveFlow => Tool::new::<flows::SaveFlow>,
        ToolId::Dump => Tool::new::<reads::Dump>,
        ToolId::Record => Tool::new::<capture::Record>,
    };
    new(id)
}

impl Tool {
    fn new<S: Spec>(id: ToolId) -> Self {
        let into_request = |arguments| {
            let spec = serde_json::from_value::<S>(Value::Object(arguments));
            spec.map_err(|error| Error::invalid(error.to_string()))?.into_request()
        };
        let mut params = params_of::<S>(S::POSITIONAL);
        if id.mutates() && S::TAKES_CALL_OPTIONS {
            params.push(Param::flag(CallOptions::SCREENSHOT, "Add a small picture"));
            params.push(Param::flag(CallOptions::CONFIRM, "The person agrees"));
        }
        let impact =
            S::IMPACT.unwrap_or(if id.mutates() { Impact::Anything } else { Impact::Reads });
        Self {
            id,
            name: id.name(),
            about: S::ABOUT,
            impact,
            params,
            syntax: S::SYNTAX,
            into_request,
        }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        Self::named_among(name, tools().iter())
    }

    pub(crate) fn named_among(
        name: &str,
        all: impl Iterator<Item = &'static Self> + Clone,
    ) -> Result<&'static Self> {
        all.clone().find(|tool| tool.name == name).ok_or_else(|| {
            let names = all.map(|tool| tool.name);
            Error::invalid(format!("there is no tool {}", quote_short(name)))
                .with_hint(suggest_name(name, names))
        })
    }

    pub(crate) fn with_id(id: ToolId) -> &'static Self {
        // `ToolId::ALL` lists the variants in the order of their declaration.
        &tools()[id as usize]
    }

    /// The schema is flat, so that every client accepts it: it has no references, unions or formats.
    pub fn schema(&self) -> Arguments {
        schema_of(&self.params)
    }

    fn param(&self, name: &str) -> Result<&Param> {
        self.params.iter().find(|param| param.name == name).ok_or_else(|| {
            let known = self.params.iter().map(|param| &*param.name);
            let hint =
                if self.params.is_empty() { "give none".into() } else { suggest_name(name, known) };
            Error::invalid(format!("{} has no argument {}", self.name, quote_short(name)))
                .with_hint(hint)
        })
    }

    /// The arguments with the types that the tool declares.
    fn check(&self, arguments: Arguments) -> Result<Arguments> {
        let mut checked = Arguments::new();
        for (name, value) in arguments {
            let kind = &self.param(&name)?.kind;
            if !value.is_null() && (value != "" || *kind == Kind::Text) {
                let value = coerce(&name, kind, value)?;
                checked.insert(name, value);
            }
        }
        match self.params.iter().find(|param| param.required && !checked.contains_key(&param.name))
        {
            Some(missing) => Err(Error::invalid(format!(
                "{} needs {}: {}",
                self.name, missing.name, missing.about
            ))),
            None => Ok(checked),
        }
    }

    /// Parses what a model may have written.
    pub(crate) fn parse(&self, mut arguments: Arguments) -> Result<Request> {
        remove_placeholders(&self.params, &mut arguments);
        self.parse_as_meant(arguments)
    }

    /// Parses a program's arguments, among which a zero or an empty string is no placeholder.
    pub(crate) fn parse_as_meant(&self, arguments: Arguments) -> Result<Request> {
        let mut arguments = self.check(arguments)?;
        let [screenshot, confirm] = [CallOptions::SCREENSHOT, CallOptions::CONFIRM]
            .map(|name| arguments.shift_remove(name) == Some(Value::Bool(true)));
        let options = CallOptions { screenshot, confirm };
        let mut request = (self.into_request)(arguments.clone())?;
        match &mut request {
            Request::Command(call) => {
                call.command.validate()?;
                (call.arguments, call.options) = (arguments, options);
            }
            Request::Run(run) => run.options = options,
            Request::SaveFlow(_) | Request::Trace(_) => {}
        }
        Ok(request)
    }
}

/// The table, as flows use it.
pub struct AllTools;

impl Toolbox for AllTools {
    fn arguments_of(&self, command: &a11y_engine::Command) -> Arguments {
        crate::unparse::arguments_of(command)
    }

    fn tool_named(&self, name: &str) -> Result<ToolId> {
        Ok(Tool::named(name)?.id)
    }

    fn syntax(&self, tool: ToolId, argument: &str) -> Result<Syntax> {
        let tool = Tool::with_id(tool);
        tool.param(argument)?;
        let special = tool.syntax.iter().find(|(name, _)| *name == argument);
        Ok(special.map_or_else(|| Syntax::of_argument(argument), |(_, syntax)| *syntax))
    }

    fn coerce(&self, tool: ToolId, argument: &str, value: Value) -> Result<Value> {
        coerce(argument, &Tool::with_id(tool).param(argument)?.kind, value)
    }

    fn coerce_to(&self, scalar: Scalar, key: &str, value: Value) -> Result<Value> {
        coerce(key, &scalar.into(), value)
    }

    fn parse(&self, tool: ToolId, arguments: Arguments) -> Result<Request> {
        Tool::with_id(tool).parse(arguments)
    }
}
