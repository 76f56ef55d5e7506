//! One picture, through ScreenCaptureKit.

use std::sync::mpsc::channel;

use a11y_ax::host::Scene;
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

use crate::threads::completion;
use crate::{bitmap, failed};

const TAKE: &str = "take a picture";

/// None if the window or the display has gone.
fn set_up(
    content: &SCShareableContent,
    scene: &Scene,
    [width, height]: [usize; 2],
) -> Option<(Retained<SCContentFilter>, Retained<SCStreamConfiguration>)> {
    // SAFETY: getters and setters of live objects, which macOS 14.0 has, but for the one that is asked about.
    unsafe {
        let (how, mut windows) = (SCStreamConfiguration::new(), content.windows().to_vec());
        how.setWidth(width);
        how.setHeight(height);
        how.setScalesToFit(true);
        how.setShowsCursor(false);
        how.setColorSpaceName(kCGColorSpaceSRGB);
        let filter = match scene {
            Scene::Display { id, part, without } => {
                let [x, y, width, height] =
                    [part.x, part.y, part.width, part.height].map(f64::from);
                how.setSourceRect(CGRect::new(CGPoint::new(x, y), CGSize::new(width, height)));
                windows.retain(|window| without.contains(&window.windowID()));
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
            Scene::Window(id) => {
                how.setIgnoreShadowsSingleWindow(true);
                how.setIgnoreGlobalClipSingleWindow(true);
                if how.respondsToSelector(sel!(setIncludeChildWindows:)) {
                    how.setIncludeChildWindows(false);
                }
                SCContentFilter::initWithDesktopIndependentWindow(
                    SCContentFilter::alloc(),
                    windows.iter().find(|window| window.windowID() == *id)?,
                )
            }
        };
        Some((filter, how))
    }
}

pub(crate) fn picture(scene: &Scene, size: [usize; 2], deadline: &Deadline) -> Result<Pixels> {
    // This connects to the window server. Without that, making a filter aborts the process.
    CGDisplay::main();
    let ((tell, told), scene) = (channel(), scene.clone());
    let listed = RcBlock::new(move |content: *mut SCShareableContent, error: *mut NSError| {
        // SAFETY: each is null, or live while the handler runs.
        let (content, error) = unsafe { (content.as_ref(), error.as_ref()) };
        let Some((filter, how)) = content.and_then(|content| set_up(content, &scene, size)) else {
            _ = tell.send(Err(failed(TAKE, error)));
            return;
        };
        let tell = tell.clone();
        let taken = RcBlock::new(move |image: *mut CGImage, error: *mut NSError| {
            // SAFETY: as above.
            let (image, error) = unsafe { (image.as_ref(), error.as_ref()) };
            _ = tell.send(
                image
                    .and_then(|image| bitmap::pixels_of(image, size))
                    .ok_or_else(|| failed(TAKE, error)),
            );
        });
        // SAFETY: it copies the handler, which holds only what may go to another thread.
        unsafe {
            SCScreenshotManager::captureImageWithFilter_configuration_completionHandler(
                &filter,
                &how,
                Some(&taken),
            )
        };
    });
    // SAFETY: it copies the handler, which holds only what may go to another thread.
    unsafe {
        SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler(false, true, &listed)
    };
    completion(&told, deadline)
        .ok_or_else(|| Error::new(Code::Timeout, "macOS gave no picture in time"))?
}
