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
use crate::system::{cannot, from_wide};
use crate::window::Window;

const TO_OPEN: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(5);
/// Numbered from 1.
const STANDARD: &str = "TEXT BITMAP METAFILEPICT SYLK DIF TIFF OEMTEXT DIB PALETTE PENDATA RIFF WAVE \
    UNICODETEXT ENHMETAFILE HDROP LOCALE DIBV5";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format(pub(super) u32);

impl Format {
    pub(super) const TEXT: Self = Self(13);
    const DRAWING: Self = Self(14);

    fn named(name: &str) -> Self {
        // SAFETY: the name outlives the call.
        Self(unsafe { RegisterClipboardFormatW(&HSTRING::from(name)) })
    }

    /// How password managers mark what they copy.
    pub(super) fn unmonitored() -> Self {
        Self::named("ExcludeClipboardContentFromMonitorProcessing")
    }

    /// With a value of 0, these keep it out of the history and off the person's other devices.
    pub(super) fn permissions() -> [Self; 2] {
        ["CanIncludeInClipboardHistory", "CanUploadToCloudClipboard"].map(Self::named)
    }

    /// Says that the permissions are ours, on something that we put back.
    pub(super) fn restored() -> Self {
        Self::named("a11y-restored")
    }

    pub(super) fn name(self) -> String {
        if let Some(name) = STANDARD.split(' ').nth((self.0 as usize).wrapping_sub(1)) {
            return format!("CF_{name}");
        }
        let mut name = [0; 256];
        // SAFETY: the buffer's length goes with it.
        let length = unsafe { GetClipboardFormatNameW(self.0, &mut name) };
        if length > 0 { from_wide(&name) } else { format!("{:#x}", self.0) }
    }

    /// The others are handles. The system makes bitmaps, palettes and old metafiles again from these.
    fn is_memory(self) -> bool {
        matches!(self.0, 1 | 4..=8 | 10..=13 | 15..=17 | 0x81 | 0xc000..)
    }

    /// Whether a copy of it means anything. OLE's own formats point into the app that copied.
    pub(super) fn can_be_kept(self) -> bool {
        let is_ole = ["DataObject", "Ole Private Data"].map(Self::named).contains(&self);
        (self.is_memory() && !is_ole) || self == Self::DRAWING
    }
}

/// No other program can use the clipboard until this is dropped.
pub(super) struct Board(PhantomData<*const ()>);

impl Board {
    /// `owner` is the window that will own it if it is emptied.
    pub(super) fn open(owner: Option<Window>, deadline: &Deadline) -> Result<Self> {
        deadline.check()?;
        let until = deadline.within(TO_OPEN);
        // SAFETY: it takes only a handle, which the system checks.
        while unsafe { OpenClipboard(owner.map(Window::handle)) }.is_err() {
            if until.is_expired() {
                return Err(Error::new(
                    Code::NotResponding,
                    "another app keeps the clipboard open",
                ));
            }
            // Whoever has it open may be waiting for us to render.
            pump::turn(RETRY);
        }
        Ok(Self(PhantomData))
    }

    pub(super) fn owner(&self) -> Option<Window> {
        // SAFETY: it takes no argument.
        Window::of(unsafe { GetClipboardOwner() }.ok()?)
    }

    /// Waiting for a frozen one to render would keep every app from the clipboard.
    pub(super) fn require_owner_answers(&self) -> Result<()> {
        if self.owner().is_none_or(|owner| owner.answers(TO_OPEN)) {
            Ok(())
        } else {
            Err(super::silent())
        }
    }

    /// Password managers use either mark.
    pub(super) fn holds_secret(&self) -> bool {
        let (formats, [history, _]) = (self.formats(), Format::permissions());
        let is_kept_out = || self.get(history).is_some_and(|flag| flag.starts_with(&[0; 4]));
        formats.contains(&Format::unmonitored())
            || (!formats.contains(&Format::restored()) && is_kept_out())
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
        if format == Format::DRAWING {
            let drawing = HENHMETAFILE(handle.0);
            // SAFETY: the handle lasts while the clipboard is open, and the buffer's length goes with it.
            return unsafe {
                let mut bytes = vec![0; GetEnhMetaFileBits(drawing, None) as usize];
                (GetEnhMetaFileBits(drawing, Some(&mut bytes)) > 0).then_some(bytes)
            };
        }
        let memory = format.is_memory().then_some(HGLOBAL(handle.0))?;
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
        unsafe { EmptyClipboard() }.map_err(cannot("empty the clipboard"))
    }

    pub(super) fn set(&self, format: Format, bytes: &[u8]) -> Result<()> {
        render(format, bytes)
    }

    /// The owner will be asked for it when an app wants it.
    pub(super) fn promise(&self, format: Format) {
        // SAFETY: it takes no pointer. Its result is null whether or not it succeeds.
        _ = unsafe { SetClipboardData(format.0, None) };
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // SAFETY: this thread opened it.
        _ = unsafe { CloseClipboard() };
    }
}

/// Whether the app that has the clipboard open may be the one in front, and not some monitor.
pub(super) fn is_open_in_front() -> bool {
    // SAFETY: it takes no argument.
    let reader = unsafe { GetOpenClipboardWindow() }.ok().and_then(Window::of);
    let is_its = |(reader, front): (Window, Window)| {
        [front.pid(), front.focus().pid()].contains(&reader.pid())
    };
    reader.zip(Window::foreground()).is_none_or(is_its)
}

/// Hands over the data of a format. An owner that is asked for it must not open the clipboard.
pub(super) fn render(format: Format, bytes: &[u8]) -> Result<()> {
    let failed = cannot("write to the clipboard");
    if format == Format::DRAWING {
        // SAFETY: the slice's length goes with it. The drawing is deleted only if the system did not take it.
        return unsafe {
            let drawing = SetEnhMetaFileBits(bytes);
            if drawing.is_invalid() {
                return Err(failed(windows::core::Error::from_thread()));
            }
            SetClipboardData(format.0, Some(HANDLE(drawing.0)))
                .inspect_err(|_| _ = DeleteEnhMetaFile(Some(drawing)))
        }
        .map(drop)
        .map_err(failed);
    }
    // SAFETY: the memory is at least as long as `bytes`, is written while locked, and is freed only
    // if the system did not take it.
    unsafe {
        let memory = GlobalAlloc(GHND, bytes.len().max(1)).map_err(&failed)?;
        let start = GlobalLock(memory).cast::<u8>();
        let given = if start.is_null() {
            Err(windows::core::Error::from_thread())
        } else {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            _ = GlobalUnlock(memory);
            SetClipboardData(format.0, Some(HANDLE(memory.0)))
        };
        given.inspect_err(|_| _ = GlobalFree(Some(memory))).map(drop).map_err(failed)
    }
}
