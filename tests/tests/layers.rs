//! Checks the direction of dependencies between modules, as `docs/architecture.md` states it.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// A layer may use only those before it.
const ENGINE: &[&str] = &[
    "timing",
    "command",
    "report",
    "secrets",
    "render",
    "runtime",
    "screen",
    "snapshot",
    "query",
    "policy",
    "recording",
    "capture",
    "verify",
    "events",
    "input",
    "actions",
    "reads",
    "batch",
    "codegen",
    "caller",
    "engine",
    "executor",
    "record_person",
    "step_checks",
    "trace_facts",
];
const ATSPI: &[&str] = &[
    "protocol",
    "model",
    "transport",
    "session",
    "read",
    "action",
    "toolkit",
    "shell",
    "dump",
    "source",
];
const FLOW: &[&str] =
    &["key", "shard", "request", "toolbox", "format", "trace", "record", "replay", "rows", "run"];

const MAX_FILES_WITH_IMPLS: usize = 8;

/// The code of each module of a crate by its path, without comments and tests.
struct Modules(BTreeMap<String, String>);

impl Modules {
    fn of(name: &str) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add_folder(&a11y_tests::root().join("crates").join(name).join("src"), &[]);
        modules
    }

    fn add_folder(&mut self, folder: &Path, parents: &[&str]) {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            let module = match path.file_stem().unwrap().to_str().unwrap() {
                "lib" | "tests" => continue,
                "mod" => parents.to_vec(),
                name => [parents, &[name]].concat(),
            };
            if path.is_dir() {
                self.add_folder(&path, &module);
                continue;
            }
            let source = std::fs::read_to_string(&path).unwrap();
            let lines = source.lines().take_while(|line| *line != "#[cfg(test)]");
            let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            self.0.insert(module.join("::"), code.join("\n"));
        }
    }

    /// The other modules that each module names.
    fn imports(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let path = Regex::new(r"\b(?:crate|super)::[\w:]*").unwrap();
        let mut imports = BTreeMap::new();
        for (module, code) in &self.0 {
            let resolve = |path: &str| {
                let inner = path.strip_prefix("crate::").map(|inner| format!("{inner}::"));
                let owners = self.0.keys().filter(|name| {
                    inner.as_ref().is_some_and(|inner| inner.starts_with(&format!("{name}::")))
                });
                owners.max_by_key(|name| name.len()).unwrap_or_else(|| {
                    panic!("{module} has `{path}`; write it as `crate::layer::module::Item`")
                })
            };
            let used = path.find_iter(code).map(|found| resolve(found.as_str()).as_str());
            imports.insert(module.as_str(), used.filter(|used| used != module).collect());
        }
        imports
    }

    #[track_caller]
    fn assert_layered(&self, layers: &[&str]) {
        let rank = |module: &str| {
            let layer = module.split("::").next().unwrap();
            layers
                .iter()
                .position(|known| *known == layer)
                .unwrap_or_else(|| panic!("give {layer} its place among the layers"))
        };
        let mut upward = Vec::new();
        for (module, imports) in self.imports() {
            let own = rank(module);
            upward.extend(
                imports
                    .iter()
                    .filter(|used| rank(used) > own)
                    .map(|used| format!("{module} uses {used}")),
            );
        }
        assert!(upward.is_empty(), "a layer uses a later one:\n{}", upward.join("\n"));
    }

    #[track_caller]
    fn assert_no_cycle(&self) {
        let imports = self.imports();
        let mut finished = BTreeSet::new();
        for module in imports.keys() {
            visit(&imports, &mut vec![module], &mut finished);
        }
    }
}

/// A depth-first search from the last module of `path`.
fn visit<'a>(
    imports: &BTreeMap<&'a str, BTreeSet<&'a str>>,
    path: &mut Vec<&'a str>,
    finished: &mut BTreeSet<&'a str>,
) {
    let module = *path.last().unwrap();
    if finished.contains(module) {
        return;
    }
    for used in &imports[module] {
        if let Some(start) = path.iter().position(|earlier| earlier == used) {
            panic!("these modules use each other in a cycle: {}", path[start..].join(" -> "));
        }
        path.push(used);
        visit(imports, path, finished);
        path.pop();
    }
    finished.insert(module);
}

#[test]
fn each_layer_uses_only_those_before_it() {
    Modules::of("a11y-engine").assert_layered(ENGINE);
    Modules::of("a11y-atspi").assert_layered(ATSPI);
    Modules::of("a11y-flow").assert_layered(FLOW);
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    for name in ["a11y-engine", "a11y-atspi", "a11y-flow", "a11y-tools"] {
        Modules::of(name).assert_no_cycle();
    }
}

#[test]
fn no_engine_type_is_spread_over_many_files() {
    let header = Regex::new(r"(?m)^impl(?:<[^>]*>)? (?:[^{]* for )?(\w+)").unwrap();
    let engine = Modules::of("a11y-engine");
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, code) in &engine.0 {
        for found in header.captures_iter(code) {
            files.entry(found[1].to_owned()).or_default().insert(module);
        }
    }
    assert!(files.contains_key("Executor"));
    files.retain(|_, files| files.len() > MAX_FILES_WITH_IMPLS);
    assert!(files.is_empty(), "{files:#?}");
}

#[test]
fn the_engine_takes_every_duration_from_its_timing_module() {
    let literal = Regex::new(r"Duration::from_\w+\([\d_.]+\)|thread::sleep").unwrap();
    for (module, code) in Modules::of("a11y-engine").0 {
        assert!(
            module == "timing" || !literal.is_match(&code),
            "{module} has a duration or a sleep of its own"
        );
    }
}

#[test]
fn the_engine_names_no_toolkit_and_no_system() {
    let name = Regex::new(r"(?i)\b(gtk|qt|cocoa|chromium|portal|x11|wayland|atspi|uia)|target_os")
        .unwrap();
    for (module, code) in Modules::of("a11y-engine").0 {
        assert_eq!(name.find(&code).map(|found| found.as_str()), None, "in {module}");
    }
}
