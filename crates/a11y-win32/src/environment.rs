//! MCP clients start a server with only a few environment variables, and the apps that we open
//! would inherit that. WPF apps do not start without `windir`.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;

use windows::Win32::Foundation::HANDLE;
use windows::Win32::Security::{TOKEN_DUPLICATE, TOKEN_IMPERSONATE, TOKEN_QUERY};
use windows::Win32::System::Environment::{CreateEnvironmentBlock, DestroyEnvironmentBlock};
use windows::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows::core::{Owned, PCWSTR, Result};

/// Every sign-in has these, so an environment that lacks one has been stripped.
const ALWAYS_SET: [&str; 5] = ["windir", "PATHEXT", "ComSpec", "ProgramData", "TMP"];
/// A variable that a client leaves out must not come back as one of our settings.
const SETTINGS_PREFIX: &str = "A11Y_";

fn is_missing(name: &str) -> bool {
    std::env::var_os(name).is_none_or(|value| value.is_empty())
}

/// Gives a stripped environment the variables that it lacks and that a sign-in would have.
pub fn complete_environment() {
    if !ALWAYS_SET.into_iter().any(is_missing) {
        return;
    }
    for (name, value) in variables_of_user().unwrap_or_default() {
        if !name.is_empty()
            && is_missing(&name)
            && !name.to_uppercase().starts_with(SETTINGS_PREFIX)
        {
            // SAFETY: on Windows the environment has a lock of its own.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

fn variables_of_user() -> Result<Vec<(String, OsString)>> {
    let (mut token, mut block, mut all) =
        (Owned::<HANDLE>::default(), std::ptr::null_mut(), Vec::new());
    // SAFETY: `token` takes ownership of the new handle. The block is a series of NUL-terminated
    // strings that ends with an empty one, and is copied before it is freed.
    unsafe {
        let rights = TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE;
        OpenProcessToken(GetCurrentProcess(), rights, &mut *token)?;
        CreateEnvironmentBlock(&mut block, Some(*token), false)?;
        let mut next = PCWSTR(block.cast());
        while !next.is_empty() {
            let entry = next.as_wide();
            if let Some(at) = entry.iter().position(|&unit| unit == u16::from(b'=')) {
                all.push((
                    String::from_utf16_lossy(&entry[..at]),
                    OsString::from_wide(&entry[at + 1..]),
                ));
            }
            next = PCWSTR(next.0.add(entry.len() + 1));
        }
        _ = DestroyEnvironmentBlock(block);
    }
    Ok(all)
}
