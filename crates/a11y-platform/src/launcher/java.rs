//! Turns on accessibility in any Java runtime that a launch goes on to start.
//!
//! Java speaks AT-SPI through the Java ATK Wrapper. Naming that as an assistive technology would
//! stop the app wherever it cannot be loaded: in a sandbox, or in a bundled runtime that lacks a
//! module. So the name that we give is that of a harmless class, which every runtime can load. Where
//! our provider is visible, Java prefers it under that name, and it tries the wrapper.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use a11y_core::{Code, Error, Result};

use super::context::Context;
use super::java_classes::{CLASSES, GC_LISTENER, PACKAGE, PROVIDER, PROVIDER_NAME};
use super::libraries::find_library;
use super::scripts::start_of_script;
use crate::private::session_folder;

const OPTIONS_VARIABLE: &str = "JAVA_TOOL_OPTIONS";
const HOME_OPTION: &str = "-Duser.home=";
const PROPERTY: &str = "javax.accessibility.assistive_technologies";

/// The wrapper's jar, and the folder of its native library.
fn find_wrapper() -> Option<(PathBuf, PathBuf)> {
    let library = ["jni/libatk-wrapper.so", "java-atk-wrapper/libatk-wrapper.so"]
        .into_iter()
        .find_map(find_library)?;
    let jars = [
        "/usr/share/java/java-atk-wrapper.jar".into(),
        library.with_file_name("java-atk-wrapper.jar"),
    ];
    Some((jars.into_iter().find(|jar| jar.exists())?, library.parent()?.to_owned()))
}

pub(super) fn check() -> Result<()> {
    let missing = |what: &str, package: &str| {
        Err(Error::new(Code::Unsupported, format!("they have no tree without {what}"))
            .with_hint(format!("install {package}")))
    };
    match find_wrapper() {
        None => missing("the Java ATK Wrapper", "libatk-wrapper-java-jni"),
        // The wrapper runs it to find the accessibility bus.
        Some(_) if which::which("xprop").is_err() => missing("xprop", "x11-utils"),
        Some(_) => Ok(()),
    }
}

/// A runtime may be reading the file, so it is replaced in one step.
fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Whether the class that we would replace in `jar` is its listener for garbage collections. That one
/// makes a single call, and the wrapper's other inner classes are at least twice as large.
fn has_listener(jar: &[u8]) -> bool {
    const MAX_SIZE: u32 = 700;
    // In a zip file's directory, which is at its end, a size comes this far before the name.
    const SIZE_OFFSET: usize = 22;
    let name = format!("{PACKAGE}/{}", GC_LISTENER.0);
    let at = jar.windows(name.len()).rposition(|bytes| bytes == name.as_bytes());
    let size = at.and_then(|at| jar[at.checked_sub(SIZE_OFFSET)?..].first_chunk());
    size.is_some_and(|&size| u32::from_le_bytes(size) <= MAX_SIZE)
}

/// Returns the folder to put on the class path, before `jar`.
fn install_classes(context: &Context, jar: &Path) -> io::Result<PathBuf> {
    let folder = session_folder(&context.environment)?.join("java");
    // Up to 0.42 the wrapper frees a cell's or an item's object again at every garbage collection,
    // which corrupts the app's memory. Our listener frees nothing.
    let listener = folder.join(PACKAGE).join(GC_LISTENER.0);
    if has_listener(&fs::read(jar)?) {
        write_file(&listener, GC_LISTENER.1)?;
    } else if listener.exists() {
        fs::remove_file(listener)?;
    }
    for (name, contents) in CLASSES {
        write_file(&folder.join(PACKAGE).join(name), contents)?;
    }
    let service = folder.join("META-INF/services/javax.accessibility.AccessibilityProvider");
    write_file(&service, PROVIDER.as_bytes())?;
    Ok(folder)
}

fn options(context: &Context) -> Option<String> {
    let (jar, library) = find_wrapper()?;
    let paths = [install_classes(context, &jar).ok()?, jar, library];
    let is_plain = |path: &&str| !path.contains(|c: char| c.is_whitespace() || ":'\"".contains(c));
    let [classes, jar, library] = paths.each_ref().map(|path| path.to_str().filter(is_plain));
    // Both paths are added to the runtime's own, and an app's class path does not replace them.
    Some(format!(
        "-D{PROPERTY}={PROVIDER_NAME} -Xbootclasspath/a:{}:{} -Dsun.boot.library.path={}",
        classes?, jar?, library?
    ))
}

/// Whether a line of output is Java's announcement of our options.
pub(super) fn is_echo(line: &str) -> bool {
    line.starts_with("Picked up ") && (line.contains(PROVIDER_NAME) || line.contains(HOME_OPTION))
}

/// Whether a script takes Java's version from the first line of its output. That line would be the
/// announcement of our options, and the script might then refuse to go on.
fn reads_first_line_of_version(script: &str) -> bool {
    let takes_first = |line: &str| {
        ["head", "1p", "1q", "1s", "NR==1", "NR == 1"].iter().any(|filter| line.contains(filter))
    };
    let mut checks = script.lines().filter_map(|line| line.split_once(" -version"));
    checks.any(|(_, rest)| rest.contains("2>&1") && takes_first(rest) && !rest.contains("grep"))
}

pub(super) fn enable(context: &Context, command: &mut Command) {
    let program = context.find_program(command.get_program());
    let mut files = program.into_iter().chain(
        command.get_args().take(1).map(|word| context.request.path_of(&word.to_string_lossy())),
    );
    let is_fragile = files
        .any(|file| start_of_script(&file).is_some_and(|text| reads_first_line_of_version(&text)));
    // Such a script may still pass this variable on to the app, by convention.
    let variable = if is_fragile { "JAVA_OPTS" } else { OPTIONS_VARIABLE };
    let own = context.environment.get(variable);
    let has_own_technology = own.iter().any(|own| own.to_string_lossy().contains(PROPERTY));
    let ours = options(context).filter(|_| !has_own_technology).map(OsString::from);
    // A private desktop names its home folder, which Java would announce too.
    let is_only_home =
        |options: &String| options.starts_with(HOME_OPTION) && !options.contains(' ');
    let home =
        context.environment.text(OPTIONS_VARIABLE).filter(|all| is_fragile && is_only_home(all));
    if home.is_some() {
        command.env_remove(OPTIONS_VARIABLE);
    }
    // The user's own options come after ours, so that they win.
    let all: Vec<_> = [ours, own, home.map(OsString::from)].into_iter().flatten().collect();
    if !all.is_empty() {
        command.env(variable, all.join(OsStr::new(" ")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_check_that_an_extra_line_would_break_is_avoided() {
        assert!(reads_first_line_of_version("v=$($JAVA -version 2>&1 | head -n 1 | cut -c14-)"));
        assert!(!reads_first_line_of_version("java -version 2>&1 | grep version | head -1"));
        assert!(!reads_first_line_of_version("java -version 2>&1 | awk '/version/ {print $3}'"));
    }
}
