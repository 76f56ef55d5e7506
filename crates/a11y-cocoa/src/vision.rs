//! Vision's text recognition.

use a11y_ax::host::RecognizedLine;
use a11y_core::{Pixels, Result};
use objc2::AnyThread;
use objc2::rc::Retained;
use objc2_foundation::{NSArray, NSDictionary};
use objc2_vision::{
    VNImageRequestHandler, VNRecognizeTextRequest, VNRecognizedTextObservation, VNRequest,
    VNRequestTextRecognitionLevel,
};

use crate::{bitmap, os_error, refused_error};

fn request() -> Retained<VNRecognizeTextRequest> {
    let request = VNRecognizeTextRequest::new();
    request.setRecognitionLevel(VNRequestTextRecognitionLevel::Accurate);
    request.setAutomaticallyDetectsLanguage(true);
    // Names and numbers must be returned exactly as they are written.
    request.setUsesLanguageCorrection(false);
    request.setMinimumTextHeight(0.0);
    request
}

pub(crate) fn recognize(picture: &Pixels) -> Result<Vec<RecognizedLine>> {
    let request = request();
    let performed = bitmap::with_image(picture, |image| {
        // SAFETY: there are no options, so none can have the wrong type.
        let handler = unsafe {
            VNImageRequestHandler::initWithCGImage_options(
                VNImageRequestHandler::alloc(),
                image,
                &NSDictionary::new(),
            )
        };
        handler.performRequests_error(&NSArray::<VNRequest>::from_slice(&[&request]))
    });
    performed
        .ok_or_else(|| refused_error("make a picture"))?
        .map_err(|error| os_error("read the text", Some(&error)))?;
    let line = |observation: Retained<VNRecognizedTextObservation>| {
        // SAFETY: this is a getter of a live object.
        let (best, at) =
            (observation.topCandidates(1).firstObject()?, unsafe { observation.boundingBox() });
        let bounds = [at.origin.x, at.origin.y, at.size.width, at.size.height];
        Some(RecognizedLine {
            text: best.string().to_string(),
            confidence: best.confidence(),
            bounds,
        })
    };
    Ok(request.results().into_iter().flat_map(|all| all.to_vec()).filter_map(line).collect())
}

pub(crate) fn languages() -> Result<Vec<String>> {
    // SAFETY: this is a getter of a live object.
    let all = unsafe { request().supportedRecognitionLanguagesAndReturnError() };
    Ok(all
        .map_err(|error| os_error("list Vision's languages", Some(&error)))?
        .to_vec()
        .iter()
        .map(ToString::to_string)
        .collect())
}
