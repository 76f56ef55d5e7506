//! The version that a program's file declares.

use windows::Win32::Storage::FileSystem::*;
use windows::core::{HSTRING, w};

use crate::process::Process;

/// The file version of a process's program, such as `11.2607.3.0`.
pub fn program_version(pid: u32) -> Option<String> {
    file_version(&Process::open(pid).ok()?.path()?)
}

fn file_version(path: &str) -> Option<String> {
    let (path, mut fixed, mut length) = (HSTRING::from(path), std::ptr::null_mut(), 0);
    // SAFETY: the buffer is of the length given. On success `fixed` points at `length` bytes in it,
    // which are read only if they hold the whole structure.
    let info = unsafe {
        let size = GetFileVersionInfoSizeW(&path, None);
        let mut block = vec![0u32; (size as usize).div_ceil(4)];
        GetFileVersionInfoW(&path, None, size, block.as_mut_ptr().cast()).ok()?;
        VerQueryValueW(block.as_ptr().cast(), w!(r"\"), &mut fixed, &mut length).ok().ok()?;
        (length as usize >= size_of::<VS_FIXEDFILEINFO>())
            .then(|| fixed.cast::<VS_FIXEDFILEINFO>().read_unaligned())?
    };
    let (high, low) = (info.dwFileVersionMS, info.dwFileVersionLS);
    Some(format!("{}.{}.{}.{}", high >> 16, high & 0xffff, low >> 16, low & 0xffff))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_file_has_a_version_and_this_test_has_none() {
        let kernel = format!(r"{}\System32\kernel32.dll", std::env::var("windir").unwrap());
        assert_eq!(file_version(&kernel).unwrap().split('.').count(), 4);
        assert_eq!(program_version(std::process::id()), None);
    }
}
