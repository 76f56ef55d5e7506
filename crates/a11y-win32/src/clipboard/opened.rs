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
/// The names of the standard formats, which are numbered from 1.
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

    /// The formats with which password managers mark what they copy. The first is the system's.
    /// The second is older, and the only one that some clipboard managers know.
    pub(super) fn secret_markers() -> [Self; 2] {
        ["ExcludeClipboardContentFromMonitorProcessing", "Clipboard Viewer Ignore"]
            .map(Self::register)
    }

    /// The formats that, when set to 0, keep the content out of the clipboard history and off the
    /// user's other devices.
    pub(super) fn privacy_flags() -> [Self; 2] {
        ["CanIncludeInClipboardHistory", "CanUploadToCloudClipboard"].map(Self::register)
    }

    /// Marks content that we restored, to show that its privacy flags are ours and do not indicate
    /// a secret.
    pub(super) fn restored_marker() -> Self {
        Self::register("a11y-restored")
    }

    pub(super) fn name(self) -> String {
        if let Some(name) = STANDARD_FORMATS.split(' ').nth((self.0 as usize).wrapping_sub(1)) {
            return format!("CF_{name}");
        }
        let mut name = [0; 256];
        // SAFETY: the buffer's length is passed with it.
        let length = unsafe { GetClipboardFormatNameW(self.0, &mut name) };
        if length > 0 { from_wide(&name) } else { format!("{:#x}", self.0) }
    }

    /// Whether the data is in global memory, and not another kind of handle. The system recreates
    /// bitmaps, palettes and old metafiles from these formats.
    fn is_global_memory(self) -> bool {
        matches!(self.0, 1 | 4..=8 | 10..=13 | 15..=17 | 0x81 | 0xc000..)
    }

    /// Whether a copy of the data is usable later. OLE's formats point into the source app, so
    /// theirs is not.
    pub(super) fn can_be_saved(self) -> bool {
        let is_ole = ["DataObject", "Ole Private Data"].map(Self::register).contains(&self);
        (self.is_global_memory() && !is_ole) || self == Self::METAFILE
    }
}

/// Holds the clipboard open. No other program can use it until this value is dropped.
pub(super) struct OpenedClipboard(PhantomData<*const ()>);

impl OpenedClipboard {
    /// Opens the clipboard. If it is then emptied, `owner` becomes its owner.
    pub(super) fn open(owner: Option<Window>, deadline: &Deadline) -> Result<Self> {
        deadline.check()?;
        let until = deadline.within(OPEN_TIMEOUT);
        // SAFETY: the call takes only a handle, which the system checks.
        while unsafe { OpenClipboard(owner.map(Window::handle)) }.is_err() {
            if until.is_expired() {
                return Err(Error::new(
                    Code::NotResponding,
                    "another app keeps the clipboard open",
                ));
            }
            // The app that has the clipboard open may be waiting for us to render a format.
            pump::process_messages(RETRY_INTERVAL);
        }
        Ok(Self(PhantomData))
    }

    pub(super) fn owner(&self) -> Option<Window> {
        // SAFETY: the call takes no arguments.
        Window::of(unsafe { GetClipboardOwner() }.ok()?)
    }

    /// Fails if the owner is frozen, because waiting for it to render would lock every app out of
    /// the clipboard.
    pub(super) fn require_responsive_owner(&self) -> Result<()> {
        if self.owner().is_none_or(|owner| owner.is_responsive(OPEN_TIMEOUT)) {
            Ok(())
        } else {
            Err(super::not_responding_error())
        }
    }

    /// Whether the content is marked as a secret. Some password managers only keep it out of the
    /// history.
    pub(super) fn holds_secret(&self) -> bool {
        let formats = self.formats();
        let [history, _] = Format::privacy_flags();
        let is_excluded_from_history =
            || self.get(history).is_some_and(|flag| flag.starts_with(&[0; 4]));
        Format::secret_markers().iter().any(|marker| formats.contains(marker))
            || (!formats.contains(&Format::restored_marker()) && is_excluded_from_history())
    }

    pub(super) fn formats(&self) -> Vec<Format> {
        // SAFETY: the call takes no pointers.
        let after =
            |last: &u32| Some(unsafe { EnumClipboardFormats(*last) }).filter(|&next| next != 0);
        std::iter::successors(after(&0), after).map(Format).collect()
    }

    /// Reads a format's data. This blocks on the owner if the owner uses delayed rendering.
    pub(super) fn get(&self, format: Format) -> Option<Vec<u8>> {
        // SAFETY: the call takes no pointers.
        let handle = unsafe { GetClipboardData(format.0) }.ok()?;
        if format == Format::METAFILE {
            let metafile = HENHMETAFILE(handle.0);
            // SAFETY: the handle is valid while the clipboard is open, and the buffer carries its
            // length.
            return unsafe {
                let mut bytes = vec![0; GetEnhMetaFileBits(metafile, None) as usize];
                (GetEnhMetaFileBits(metafile, Some(&mut bytes)) > 0).then_some(bytes)
            };
        }
        let memory = format.is_global_memory().then_some(HGLOBAL(handle.0))?;
        // SAFETY: the format is stored in global memory, which is valid while the clipboard is
        // open. No more than its size is read, and only while it is locked.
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
        // SAFETY: the call takes no arguments.
        unsafe { EmptyClipboard() }.map_err(os_error("empty the clipboard"))
    }

    pub(super) fn set(&self, format: Format, bytes: &[u8]) -> Result<()> {
        render(format, bytes)
    }

    /// Offers a format with delayed rendering: the owner is asked for the data when an app reads
    /// it.
    pub(super) fn set_delayed(&self, format: Format) {
        // SAFETY: the call takes no pointers. It returns null whether or not it succeeds.
        _ = unsafe { SetClipboardData(format.0, None) };
    }
}

impl Drop for OpenedClipboard {
    fn drop(&mut self) {
        // SAFETY: this thread opened the clipboard.
        _ = unsafe { CloseClipboard() };
    }
}

/// Whether the app that has the clipboard open could be the foreground app, and not a clipboard
/// monitor.
pub(super) fn is_opened_by_foreground_app() -> bool {
    // SAFETY: the call takes no arguments.
    let reader = unsafe { GetOpenClipboardWindow() }.ok().and_then(Window::of);
    let is_same_process = |(reader, foreground): (Window, Window)| {
        [foreground.pid(), foreground.focus().pid()].contains(&reader.pid())
    };
    reader.zip(Window::foreground()).is_none_or(is_same_process)
}

/// Stores a format's data. This does not open the clipboard, which an owner must not do when it is
/// asked to render.
pub(super) fn render(format: Format, bytes: &[u8]) -> Result<()> {
    let failed = os_error("write to the clipboard");
    if format == Format::METAFILE {
        // SAFETY: the slice carries its length. The metafile is deleted only if the system did not
        // take ownership of it.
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
