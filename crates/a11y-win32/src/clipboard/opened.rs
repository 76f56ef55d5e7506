//! The open clipboard, and its formats.

use std::marker::PhantomData;
use std::time::Duration;

use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::Foundation::{GlobalFree, HANDLE, HGLOBAL};
use windows::Win32::Graphics::Gdi::{
    DeleteEnhMetaFile, GetEnhMetaFileBits, HENHMETAFILE, SetEnhMetaFileBits,
};
use windows::Win32::System::DataExchange::*;
use windows::Win32::System::Memory::*;
use windows::core::HSTRING;

use crate::pump;
use crate::system::{from_wide, os_error};
use crate::window::Window;

const OPEN_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(5);
/// Numbered from 1.
const STANDARD_FORMATS: &str = "TEXT BITMAP METAFILEPICT SYLK DIF TIFF OEMTEXT DIB PALETTE PENDATA RIFF WAVE \
    UNICODETEXT ENHMETAFILE HDROP LOCALE DIBV5";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format(pub(super) u32);

impl Format {
    pub(super) const TEXT: Self = Self(13);
    const METAFILE: Self = Self(14);

    fn register(name: &str) -> Self {
        // SAFETY: the name outlives the call.
        Self(unsafe { RegisterClipboardFormatW(&HSTRING::from(name)) })
    }

    /// How password managers mark what they copy.
    pub(super) fn exclude_from_monitors() -> Self {
        Self::register("ExcludeClipboardContentFromMonitorProcessing")
    }

    /// With a value of 0, these keep it out of the history and off the person's other devices.
    pub(super) fn privacy_flags() -> [Self; 2] {
        ["CanIncludeInClipboardHistory", "CanUploadToCloudClipboard"].map(Self::register)
    }

    /// Says that the permissions are ours, on something that we put back.
    pub(super) fn restored_marker() -> Self {
        Self::register("a11y-restored")
    }

    pub(super) fn name(self) -> String {
        if let Some(name) = STANDARD_FORMATS.split(' ').nth((self.0 as usize).wrapping_sub(1)) {
            return format!("CF_{name}");
        }
        let mut name = [0; 256];
        // SAFETY: the buffer's length goes with it.
        let length = unsafe { GetClipboardFormatNameW(self.0, &mut name) };
        if length > 0 { from_wide(&name) } else { format!("{:#x}", self.0) }
    }

    /// The others are handles. The system makes bitmaps, palettes and old metafiles again from these.
    fn is_global_memory(self) -> bool {
        matches!(self.0, 1 | 4..=8 | 10..=13 | 15..=17 | 0x81 | 0xc000..)
    }

    /// Whether a copy of it means anything. OLE's own formats point into the app that copied.
    pub(super) fn can_be_saved(self) -> bool {
        let is_ole = ["DataObject", "Ole Private Data"].map(Self::register).contains(&self);
        (self.is_global_memory() && !is_ole) || self == Self::METAFILE
    }
}

/// No other program can use the clipboard until this is dropped.
pub(super) struct OpenedClipboard(PhantomData<*const ()>);

impl OpenedClipboard {
    /// `owner` is the window that will own it if it is emptied.
    pub(super) fn open(owner: Option<Window>, deadline: &Deadline) -> Result<Self> {
        deadline.check()?;
        let until = deadline.within(OPEN_TIMEOUT);
        // SAFETY: it takes only a handle, which the system checks.
        while unsafe { OpenClipboard(owner.map(Window::handle)) }.is_err() {
            if until.is_expired() {
                return Err(Error::new(
                    Code::NotResponding,
                    "another app keeps the clipboard open",
                ));
            }
            // Whoever has it open may be waiting for us to render.
            pump::process_messages(RETRY_INTERVAL);
        }
        Ok(Self(PhantomData))
    }

    pub(super) fn owner(&self) -> Option<Window> {
        // SAFETY: it takes no argument.
        Window::of(unsafe { GetClipboardOwner() }.ok()?)
    }

    /// Waiting for a frozen one to render would keep every app from the clipboard.
    pub(super) fn require_responsive_owner(&self) -> Result<()> {
        if self.owner().is_none_or(|owner| owner.is_responsive(OPEN_TIMEOUT)) {
            Ok(())
        } else {
            Err(super::not_responding_error())
        }
    }

    /// Password managers use either mark.
    pub(super) fn holds_secret(&self) -> bool {
        let (formats, [history, _]) = (self.formats(), Format::privacy_flags());
        let is_excluded_from_history =
            || self.get(history).is_some_and(|flag| flag.starts_with(&[0; 4]));
        formats.contains(&Format::exclude_from_monitors())
            || (!formats.contains(&Format::restored_marker()) && is_excluded_from_history())
    }

    pub(super) fn formats(&self) -> Vec<Format> {
        // SAFETY: it takes no pointer.
        let after =
            |last: &u32| Some(unsafe { EnumClipboardFormats(*last) }).filter(|&next| next != 0);
        std::iter::successors(after(&0), after).map(Format).collect()
    }

    /// It waits for the owner, if that has put off rendering the format.
    pub(super) fn get(&self, format: Format) -> Option<Vec<u8>> {
        // SAFETY: it takes no pointer.
        let handle = unsafe { GetClipboardData(format.0) }.ok()?;
        if format == Format::METAFILE {
            let metafile = HENHMETAFILE(handle.0);
            // SAFETY: the handle lasts while the clipboard is open, and the buffer's length goes with it.
            return unsafe {
                let mut bytes = vec![0; GetEnhMetaFileBits(metafile, None) as usize];
                (GetEnhMetaFileBits(metafile, Some(&mut bytes)) > 0).then_some(bytes)
            };
        }
        let memory = format.is_global_memory().then_some(HGLOBAL(handle.0))?;
        // SAFETY: the format is one of global memory, which lasts while the clipboard is open, and
        // no more than its size is read while it is locked.
        unsafe {
            let start = GlobalLock(memory).cast::<u8>();
            if start.is_null() {
                return None;
            }
            let bytes = std::slice::from_raw_parts(start, GlobalSize(memory)).to_vec();
            _ = GlobalUnlock(memory);
            Some(bytes)
        }
    }

    pub(super) fn empty(&self) -> Result<()> {
        // SAFETY: it takes no argument.
        unsafe { EmptyClipboard() }.map_err(os_error("empty the clipboard"))
    }

    pub(super) fn set(&self, format: Format, bytes: &[u8]) -> Result<()> {
        render(format, bytes)
    }

    /// The owner will be asked for it when an app wants it.
    pub(super) fn set_delayed(&self, format: Format) {
        // SAFETY: it takes no pointer. Its result is null whether or not it succeeds.
        _ = unsafe { SetClipboardData(format.0, None) };
    }
}

impl Drop for OpenedClipboard {
    fn drop(&mut self) {
        // SAFETY: this thread opened it.
        _ = unsafe { CloseClipboard() };
    }
}

/// Whether the app that has the clipboard open may be the one in front, and not some monitor.
pub(super) fn is_opened_by_foreground_app() -> bool {
    // SAFETY: it takes no argument.
    let reader = unsafe { GetOpenClipboardWindow() }.ok().and_then(Window::of);
    let is_same_process = |(reader, foreground): (Window, Window)| {
        [foreground.pid(), foreground.focus().pid()].contains(&reader.pid())
    };
    reader.zip(Window::foreground()).is_none_or(is_same_process)
}

/// Hands over the data of a format. An owner that is asked for it must not open the clipboard.
pub(super) fn render(format: Format, bytes: &[u8]) -> Result<()> {
    let failed = os_error("write to the clipboard");
    if format == Format::METAFILE {
        // SAFETY: the slice's length goes with it. The drawing is deleted only if the system did not take it.
        return unsafe {
            let metafile = SetEnhMetaFileBits(bytes);
            if metafile.is_invalid() {
                return Err(failed(windows::core::Error::from_thread()));
            }
            SetClipboardData(format.0, Some(HANDLE(metafile.0)))
                .inspect_err(|_| _ = DeleteEnhMetaFile(Some(metafile)))
        }
        .map(drop)
        .map_err(failed);
    }
    // SAFETY: the memory is at least as long as `bytes`, is written while locked, and is freed only
    // if the system did not take it.
    unsafe {
        let memory = GlobalAlloc(GHND, bytes.len().max(1)).map_err(&failed)?;
        let start = GlobalLock(memory).cast::<u8>();
        let result = if start.is_null() {
            Err(windows::core::Error::from_thread())
        } else {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            _ = GlobalUnlock(memory);
            SetClipboardData(format.0, Some(HANDLE(memory.0)))
        };
        result.inspect_err(|_| _ = GlobalFree(Some(memory))).map(drop).map_err(failed)
    }
}
