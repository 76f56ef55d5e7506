//! Processes and apps, and starting them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;

use a11y_ax::host::{AppLocation, Bundle, Document, Process};
use a11y_core::{Code, Deadline, Error, Result};
use block2::RcBlock;
use objc2::rc::Retained;
use objc2_app_kit::{
    NSApplicationActivationOptions, NSApplicationActivationPolicy, NSRunningApplication,
    NSWorkspace, NSWorkspaceOpenConfiguration,
};
use objc2_foundation::{NSArray, NSBundle, NSError, NSFileManager, NSString, NSURL};

use crate::os_error;
use crate::threads::await_completion;

/// Far more than the system's limit.
const MAX_PROCESSES: usize = 32_768;

fn running(pid: u32) -> Option<Retained<NSRunningApplication>> {
    NSRunningApplication::runningApplicationWithProcessIdentifier(pid.cast_signed())
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    let app = running(pid)?;
    let text =
        |text: Option<Retained<NSString>>| text.map(|text| text.to_string()).unwrap_or_default();
    let is_regular = app.activationPolicy() == NSApplicationActivationPolicy::Regular;
    Some(Process {
        name: text(app.localizedName()),
        bundle: text(app.bundleIdentifier()),
        is_regular,
    })
}

pub(crate) fn activate(pid: u32) {
    if let Some(app) = running(pid) {
        _ = app.activateWithOptions(NSApplicationActivationOptions::empty());
    }
}

pub(crate) fn terminate(pid: u32) -> bool {
    running(pid).is_some_and(|app| app.terminate())
}

pub(crate) fn pids() -> Vec<u32> {
    let mut pids = vec![0u32; MAX_PROCESSES];
    // SAFETY: the buffer's size in bytes is passed with it. The call returns how many pids it
    // wrote.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
    pids.truncate(count.max(0) as usize);
    pids
}

pub(crate) fn executable(pid: u32) -> Option<PathBuf> {
    let mut path = vec![0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer's size is passed with it. The call returns the length of the path.
    let length = unsafe {
        libc::proc_pidpath(pid.cast_signed(), path.as_mut_ptr().cast(), path.len() as u32)
    };
    path.truncate(length.max(0) as usize);
    (length > 0).then(|| OsString::from_vec(path).into())
}

/// Uses the short form of the process information, which is also available for another user's
/// process, such as a terminal's `login`.
pub(crate) fn parent_pid(pid: u32) -> Option<u32> {
    let size = size_of::<libc::proc_bsdshortinfo>() as i32;
    // SAFETY: the structure holds only numbers, so zeros are valid, and its size is passed with it.
    unsafe {
        let mut info: libc::proc_bsdshortinfo = std::mem::zeroed();
        let written = libc::proc_pidinfo(
            pid.cast_signed(),
            libc::PROC_PIDT_SHORTBSDINFO,
            0,
            (&raw mut info).cast(),
            size,
        );
        (written == size).then_some(info.pbsi_ppid)
    }
}

fn url(document: &Document) -> Option<Retained<NSURL>> {
    match document {
        Document::File(path) => NSURL::from_file_path(path),
        Document::Url(url) => NSURL::URLWithString(&NSString::from_str(url)),
    }
}

pub(crate) fn app_for(document: &Document) -> Option<PathBuf> {
    NSWorkspace::sharedWorkspace().URLForApplicationToOpenURL(&*url(document)?)?.to_file_path()
}

fn url_of_bundle_id(bundle: &str) -> Option<Retained<NSURL>> {
    NSWorkspace::sharedWorkspace()
        .URLForApplicationWithBundleIdentifier(&NSString::from_str(bundle))
}

pub(crate) fn app_with_bundle_id(bundle: &str) -> Option<PathBuf> {
    url_of_bundle_id(bundle)?.to_file_path()
}

pub(crate) fn bundle_at(app: &Path) -> Option<Bundle> {
    let path = NSString::from_str(app.to_str()?);
    let bundle = NSBundle::bundleWithPath(&path)?;
    let version =
        bundle.objectForInfoDictionaryKey(&NSString::from_str("CFBundleShortVersionString"));
    let version = version.and_then(|version| version.downcast::<NSString>().ok());
    Some(Bundle {
        id: bundle.bundleIdentifier()?.to_string(),
        version: version.map(|version| version.to_string()).unwrap_or_default(),
        display_name: NSFileManager::defaultManager().displayNameAtPath(&path).to_string(),
    })
}

pub(crate) fn temporary_folder() -> Option<PathBuf> {
    NSFileManager::defaultManager().temporaryDirectory().to_file_path()
}

pub(crate) fn open(
    app: &AppLocation,
    documents: &[Document],
    arguments: &[String],
    deadline: &Deadline,
) -> Result<u32> {
    let app = match app {
        AppLocation::BundleId(bundle) => url_of_bundle_id(bundle),
        AppLocation::Path(path) => NSURL::from_directory_path(path),
    };
    let urls = app.zip(documents.iter().map(url).collect::<Option<Vec<_>>>());
    let (app, documents) = urls.ok_or_else(|| Error::invalid("macOS cannot make a URL of that"))?;
    let configuration = NSWorkspaceOpenConfiguration::configuration();
    let words = arguments.iter().map(|word| NSString::from_str(word));
    configuration.setArguments(&NSArray::from_retained_slice(&words.collect::<Vec<_>>()));
    configuration.setCreatesNewApplicationInstance(!arguments.is_empty());
    configuration.setPromptsUserIfNeeded(false);
    let (sender, receiver) = channel();
    let handler = RcBlock::new(move |app: *mut NSRunningApplication, error: *mut NSError| {
        // SAFETY: each pointer is null, or live while the handler runs.
        let (app, error) = unsafe { (app.as_ref(), error.as_ref()) };
        _ = sender.send(
            app.and_then(|app| u32::try_from(app.processIdentifier()).ok())
                .ok_or_else(|| os_error("open it", error)),
        );
    });
    let workspace = NSWorkspace::sharedWorkspace();
    if documents.is_empty() {
        workspace.openApplicationAtURL_configuration_completionHandler(
            &app,
            &configuration,
            Some(&handler),
        );
    } else {
        let documents = NSArray::from_retained_slice(&documents);
        workspace.openURLs_withApplicationAtURL_configuration_completionHandler(
            &documents,
            &app,
            &configuration,
            Some(&handler),
        );
    }
    let unanswered_error = || {
        Error::new(Code::InDoubt, "macOS has not said whether it started")
            .with_hint("call apps before you open it again")
    };
    await_completion(&receiver, deadline).ok_or_else(unanswered_error)?
}
