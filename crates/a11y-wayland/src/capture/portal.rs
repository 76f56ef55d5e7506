//! The Screenshot portal, which saves the whole desktop as a file.

use std::collections::HashMap;
use std::io::Cursor;

use a11y_core::backend::Environment;
use a11y_core::{Code, Error, Pixels, Result};
use ashpd::desktop::ResponseError;
use ashpd::desktop::screenshot::Screenshot;
use zbus::zvariant::OwnedValue;

use crate::bus::{self, Object};
use crate::identity::{self, APP_ID};

const MAX_BYTES: usize = 1 << 30;

fn refusal_error() -> Error {
    Error::new(Code::PermissionDenied, "the person has not allowed a11y to take screenshots")
        .with_hint("the person can undo a refusal with `flatpak permission-remove screenshot screenshot`. The tree needs no grant")
}

fn decode_png(bytes: &[u8]) -> Option<Pixels> {
    let mut decoder =
        png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: MAX_BYTES });
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut data = vec![0; reader.output_buffer_size().filter(|&size| size <= MAX_BYTES)?];
    let info = reader.next_frame(&mut data).ok()?;
    let mut pixels = Pixels::filled(info.width as usize, info.height as usize, [0; 3]);
    for (to, from) in
        pixels.bytes_mut().chunks_exact_mut(3).zip(data.chunks_exact(info.color_type.samples()))
    {
        to.copy_from_slice(from.get(..3)?);
    }
    Some(pixels)
}

pub(super) enum PortalCapture {
    Picture(Pixels),
    /// The portal returned no picture, although the user has not refused. It may have been unable
    /// to show its dialog.
    Nothing {
        is_registered: bool,
    },
}

/// Whether the permission store holds a refusal for us. An older portal identifies us by the app
/// that started us, or by an empty id.
async fn is_refused(bus: &zbus::Connection, is_registered: bool) -> bool {
    const STORE: &str = "org.freedesktop.impl.portal.PermissionStore";
    let store = Object::new(STORE, "/org/freedesktop/impl/portal/PermissionStore", STORE);
    let stored = store.call(bus, "Lookup", ("screenshot", "screenshot")).await;
    let launcher = identity::launching_app();
    let is_ours = |app: &str| match (is_registered, &launcher) {
        (true, _) => app == APP_ID,
        (false, Some(launcher)) => !app.is_empty() && launcher.ends_with(app),
        (false, None) => app.is_empty(),
    };
    stored.is_ok_and(|(apps, _): (HashMap<String, Vec<String>>, OwnedValue)| {
        apps.iter().any(|(app, permissions)| is_ours(app) && *permissions == ["no"])
    })
}

pub(super) async fn capture(environment: Environment) -> Result<PortalCapture> {
    let (bus, is_registered) = identity::connect(&environment).await?;
    let request =
        Screenshot::request().connection(Some(bus.clone())).interactive(false).send().await;
    let saved = match request.and_then(|request| request.response()) {
        Ok(saved) => saved,
        // The Screenshot portal gives the same response for a refusal as for a failure.
        Err(ashpd::Error::Response(ResponseError::Other)) => {
            let is_refused = is_refused(&bus, is_registered).await;
            return if is_refused {
                Err(refusal_error())
            } else {
                Ok(PortalCapture::Nothing { is_registered })
            };
        }
        Err(error) => return Err(bus::portal_error(error, "Screenshot", refusal_error)),
    };
    let read = || {
        let path = url::Url::parse(saved.uri().as_str()).ok()?.to_file_path().ok()?;
        let bytes = std::fs::read(&path);
        // Delete the file. The portal saved it for us among the user's own pictures, and denied
        // windows are not blanked in it.
        _ = std::fs::remove_file(path);
        decode_png(&bytes.ok()?)
    };
    read().map(PortalCapture::Picture).ok_or_else(|| {
        Error::new(
            Code::Unsupported,
            format!("cannot read the portal's screenshot, {}", saved.uri().as_str()),
        )
    })
}
