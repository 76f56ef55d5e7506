//! Screenshots through ScreenCaptureKit.

use std::sync::mpsc::channel;

use a11y_ax::host::CaptureSource;
use a11y_core::{Code, Deadline, Error, Pixels, Result};
use block2::RcBlock;
use core_graphics::display::CGDisplay;
use objc2::rc::Retained;
use objc2::runtime::NSObjectProtocol;
use objc2::{AnyThread, sel};
use objc2_core_foundation::{CGPoint, CGRect, CGSize};
use objc2_core_graphics::{CGImage, kCGColorSpaceSRGB};
use objc2_foundation::{NSArray, NSError};
use objc2_screen_capture_kit::{
    SCContentFilter, SCScreenshotManager, SCShareableContent, SCStreamConfiguration,
};

use crate::threads::await_completion;
use crate::{bitmap, os_error};

const OPERATION: &str = "take a picture";

/// Returns `None` if the window or the display no longer exists.
fn configure(
    content: &SCShareableContent,
    source: &CaptureSource,
    [width, height]: [usize; 2],
) -> Option<(Retained<SCContentFilter>, Retained<SCStreamConfiguration>)> {
    // SAFETY: these are getters and setters of live objects. All exist in macOS 14.0, except the
    // one that is checked first.
    unsafe {
        let configuration = SCStreamConfiguration::new();
        let mut windows = content.windows().to_vec();
        configuration.setWidth(width);
        configuration.setHeight(height);
        configuration.setScalesToFit(true);
        configuration.setShowsCursor(false);
        configuration.setColorSpaceName(kCGColorSpaceSRGB);
        let filter = match source {
            CaptureSource::Display { id, part, excluded } => {
                let [x, y, width, height] =
                    [part.x, part.y, part.width, part.height].map(f64::from);
                configuration
                    .setSourceRect(CGRect::new(CGPoint::new(x, y), CGSize::new(width, height)));
                windows.retain(|window| excluded.contains(&window.windowID()));
                let display = content
                    .displays()
                    .to_vec()
                    .into_iter()
                    .find(|display| display.displayID() == *id)?;
                SCContentFilter::initWithDisplay_excludingWindows(
                    SCContentFilter::alloc(),
                    &display,
                    &NSArray::from_retained_slice(&windows),
                )
            }
            CaptureSource::Window(id) => {
                configuration.setIgnoreShadowsSingleWindow(true);
                configuration.setIgnoreGlobalClipSingleWindow(true);
                if configuration.respondsToSelector(sel!(setIncludeChildWindows:)) {
                    configuration.setIncludeChildWindows(false);
                }
                SCContentFilter::initWithDesktopIndependentWindow(
                    SCContentFilter::alloc(),
                    windows.iter().find(|window| window.windowID() == *id)?,
                )
            }
        };
        Some((filter, configuration))
    }
}

pub(crate) fn capture(
    source: &CaptureSource,
    size: [usize; 2],
    deadline: &Deadline,
) -> Result<Pixels> {
    // This call connects to the window server. Without a connection, creating a filter aborts the
    // process.
    CGDisplay::main();
    let (sender, receiver) = channel();
    let source = source.clone();
    let on_content = RcBlock::new(move |content: *mut SCShareableContent, error: *mut NSError| {
        // SAFETY: each pointer is null, or live while the handler runs.
        let (content, error) = unsafe { (content.as_ref(), error.as_ref()) };
        let Some((filter, configuration)) =
            content.and_then(|content| configure(content, &source, size))
        else {
            _ = sender.send(Err(os_error(OPERATION, error)));
            return;
        };
        let sender = sender.clone();
        let on_image = RcBlock::new(move |image: *mut CGImage, error: *mut NSError| {
            // SAFETY: each pointer is null, or live while the handler runs.
            let (image, error) = unsafe { (image.as_ref(), error.as_ref()) };
            _ = sender.send(
                image
                    .and_then(|image| bitmap::to_pixels(image, size))
                    .ok_or_else(|| os_error(OPERATION, error)),
            );
        });
        // SAFETY: the call copies the handler, which captures only values that are `Send`.
        unsafe {
            SCScreenshotManager::captureImageWithFilter_configuration_completionHandler(
                &filter,
                &configuration,
                Some(&on_image),
            )
        };
    });
    // SAFETY: the call copies the handler, which captures only values that are `Send`.
    unsafe {
        SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler(false, true, &on_content)
    };
    await_completion(&receiver, deadline)
        .ok_or_else(|| Error::new(Code::Timeout, "macOS gave no picture in time"))?
}
