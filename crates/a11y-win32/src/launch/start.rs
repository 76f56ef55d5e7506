//! Starts a program, an associated app or a packaged app. The new process never inherits our
//! handles, because our stdout may carry the protocol.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;
use std::path::Path;

use a11y_core::backend::LaunchRequest;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};
use windows::Win32::Foundation::{CloseHandle, ERROR_ELEVATION_REQUIRED, ERROR_NO_ASSOCIATION};
use windows::Win32::System::Com::{CLSCTX_LOCAL_SERVER, CoCreateInstance};
use windows::Win32::System::Threading::*;
use windows::Win32::UI::Shell::*;
use windows::Win32::UI::WindowsAndMessaging::SW_SHOWNORMAL;
use windows::core::{HSTRING, PCWSTR, PWSTR};

use super::find::Handler;
use super::started::StartedProcess;
use crate::process::{Process, stem};
use crate::system::struct_size;

const CHROMIUM_BROWSERS: [&str; 6] = ["chrome", "chromium", "msedge", "brave", "vivaldi", "opera"];

/// Quotes a word so that a program's C runtime parses it as one argument.
fn quote_argument(word: &str) -> String {
    if !word.is_empty() && !word.contains([' ', '\t', '\n', '"']) {
        return word.to_owned();
    }
    let (mut text, mut backslashes) = (String::from('"'), 0);
    for character in word.chars() {
        // Backslashes are special only before a quote.
        if character == '"' {
            text += &"\\".repeat(backslashes + 1);
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        text.push(character);
    }
    text + &"\\".repeat(backslashes) + "\""
}

fn join_arguments(words: &[String]) -> String {
    words.iter().map(|word| quote_argument(word)).collect::<Vec<_>>().join(" ")
}

fn launch_error(what: &str, error: &windows::core::Error) -> Error {
    let what = quote_short(what);
    if error.code() == ERROR_ELEVATION_REQUIRED.to_hresult() {
        Error::new(Code::ElevationRequired, format!("{what} runs only as an administrator"))
    } else if error.code() == ERROR_NO_ASSOCIATION.to_hresult() {
        Error::new(Code::NotFound, format!("no installed app opens {what}"))
            .with_hint("give a program as what, and this in args")
    } else {
        Error::new(Code::Unsupported, format!("cannot start {what}: {error}"))
            .with_hint("check that it is installed")
    }
}

pub(super) fn program(path: &Path, request: &LaunchRequest) -> Result<StartedProcess> {
    let name = stem(path);
    let switch =
        if CHROMIUM_BROWSERS.contains(&&*name) { "--force-renderer-accessibility " } else { "" };
    let arguments = format!("{switch}{}", join_arguments(&request.arguments));
    let process =
        create(path, &arguments, &request.variables, request.folder.as_deref(), CREATE_NEW_CONSOLE);
    let process = process.map_err(|error| launch_error(&name, &error))?;
    Ok(StartedProcess::new(Some(process), Some(Handler::Program(name))))
}

/// Starts a program that has no console and outlives this process.
pub fn spawn_detached(path: &Path, arguments: &[String]) -> std::io::Result<()> {
    Ok(create(path, &join_arguments(arguments), &[], None, DETACHED_PROCESS).map(drop)?)
}

/// This process's variables and `added`, as `CreateProcessW` takes them: sorted by name, in which
/// letter case does not count.
fn environment_block(added: &[(String, String)]) -> Vec<u16> {
    let added = added.iter().map(|(name, value)| (name.into(), value.into()));
    let by_name: BTreeMap<_, _> = (std::env::vars_os().chain(added))
        .map(|(name, value)| (name.to_string_lossy().to_uppercase(), (name, value)))
        .collect();
    let entries = by_name.values().flat_map(|(name, value)| {
        name.encode_wide().chain([u16::from(b'=')]).chain(value.encode_wide()).chain([0])
    });
    entries.chain([0]).collect()
}

fn create(
    path: &Path,
    arguments: &str,
    variables: &[(String, String)],
    folder: Option<&Path>,
    console: PROCESS_CREATION_FLAGS,
) -> windows::core::Result<Process> {
    let line = format!("\"{}\" {arguments}", path.display());
    let mut line: Vec<_> = line.trim_end().encode_utf16().chain([0]).collect();
    let (path, line) = (HSTRING::from(path), Some(PWSTR(line.as_mut_ptr())));
    let startup = STARTUPINFOW { cb: struct_size::<STARTUPINFOW>(), ..Default::default() };
    let block = (!variables.is_empty()).then(|| environment_block(variables));
    let environment = block.as_ref().map(|block| block.as_ptr().cast());
    let folder_name = folder.map(HSTRING::from);
    let folder = folder_name.as_ref().map_or(PCWSTR::null(), |name| PCWSTR(name.as_ptr()));
    let create = |flags| {
        let mut info = PROCESS_INFORMATION::default();
        let flags = flags | console | CREATE_UNICODE_ENVIRONMENT;
        // SAFETY: every pointer's target outlives the call, and the command line is writable. We
        // own both returned handles.
        unsafe {
            CreateProcessW(
                &path,
                line,
                None,
                None,
                false,
                flags,
                environment,
                folder,
                &startup,
                &mut info,
            )?;
            _ = CloseHandle(info.hThread);
            Ok(Process::adopt(info.hProcess))
        }
    };
    // A client may run us in a job that kills all its processes when it ends. The job may also
    // forbid breaking away.
    create(CREATE_BREAKAWAY_FROM_JOB).or_else(|_| create(PROCESS_CREATION_FLAGS(0)))
}

/// Opens a file or a URL as a double click would. `handler` is the program that is expected to show
/// it.
pub(super) fn by_association(
    what: &OsStr,
    arguments: &[String],
    handler: Option<Handler>,
) -> Result<StartedProcess> {
    let (file, parameters) = (HSTRING::from(what), HSTRING::from(join_arguments(arguments)));
    let mut request = SHELLEXECUTEINFOW {
        cbSize: struct_size::<SHELLEXECUTEINFOW>(),
        fMask: SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
        lpFile: PCWSTR(file.as_ptr()),
        lpParameters: if arguments.is_empty() {
            PCWSTR::null()
        } else {
            PCWSTR(parameters.as_ptr())
        },
        nShow: SW_SHOWNORMAL.0,
        ..Default::default()
    };
    // SAFETY: the request and its strings outlive the call.
    let result = unsafe { ShellExecuteExW(&raw mut request) };
    // Wine reports the cause only through the legacy `hInstApp` field.
    let has_no_app = request.hInstApp.0 as usize == SE_ERR_NOASSOC as usize;
    let cause = |error| if has_no_app { ERROR_NO_ASSOCIATION.into() } else { error };
    result.map_err(|error| launch_error(&what.to_string_lossy(), &cause(error)))?;
    // SAFETY: we own any handle that the call returns.
    let process =
        (!request.hProcess.is_invalid()).then(|| unsafe { Process::adopt(request.hProcess) });
    Ok(StartedProcess::new(process, handler))
}

pub(super) fn package(id: &str, arguments: &[String]) -> Result<StartedProcess> {
    let (app, arguments) = (HSTRING::from(id), HSTRING::from(join_arguments(arguments)));
    // SAFETY: COM is initialized on this thread, and the strings outlive the call.
    let pid = unsafe {
        CoCreateInstance(&ApplicationActivationManager, None, CLSCTX_LOCAL_SERVER).and_then(
            |manager: IApplicationActivationManager| {
                manager.ActivateApplication(&app, &arguments, AO_NOERRORUI)
            },
        )
    };
    Ok(StartedProcess::new(
        Process::open(pid.map_err(|error| launch_error(id, &error))?).ok(),
        Some(Handler::Package(id.to_owned())),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_gets_its_variables_and_its_folder() {
        let folder = std::env::temp_dir().join(format!("a11y-launch-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        let variables = [("A11Y_TEST_WORD".to_owned(), "pear".to_owned())];
        let line = "/c echo %A11Y_TEST_WORD% %SystemRoot%> part && ren part said";
        let cmd = Path::new(r"C:\Windows\System32\cmd.exe");
        create(cmd, line, &variables, Some(&folder), CREATE_NO_WINDOW).unwrap();
        let until = a11y_core::Deadline::after(std::time::Duration::from_secs(30));
        while !folder.join("said").exists() && !until.is_expired() {
            until.sleep(until.slice());
        }
        let said = std::fs::read_to_string(folder.join("said")).unwrap();
        _ = std::fs::remove_dir_all(folder);
        assert_eq!(said.trim(), format!("pear {}", std::env::var("SystemRoot").unwrap()));
    }

    #[test]
    fn arguments_keep_their_spaces_quotes_and_backslashes() {
        let words = [r"a\b", "", r"c d\", r#"e\"f"#].map(String::from);
        assert_eq!(join_arguments(&words), r#"a\b "" "c d\\" "e\\\"f""#);
    }
}
