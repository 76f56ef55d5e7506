//! Input through the RemoteDesktop portal. The pointer uses relative motion, because absolute
//! motion would also need a video stream of the screen.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::Direction;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use ashpd::desktop::remote_desktop::{
    Axis, DeviceType, KeyState, RemoteDesktop, SelectDevicesOptions,
};
use ashpd::desktop::{PersistMode, Session};
use xkeysym::Keysym;

use super::layout::{Layouts, Stroke};
use super::{Devices, KeyUse, PressState};
use crate::compositor::Scene;
use crate::link::{PATIENCE, lost};
use crate::{bus, identity};

/// Time for apps to bind a seat's first keyboard, and for the focus to return from the permission
/// dialog.
const TO_BE_NOTICED: Duration = Duration::from_millis(300);
/// The portal replies before it has forwarded an event, so allow this long for the forwarding.
const TO_PASS_ON: Duration = Duration::from_millis(4);

/// A portal session in which the user has allowed both the keyboard and the pointer.
pub(super) struct Grant {
    portal: RemoteDesktop,
    session: Session<RemoteDesktop>,
    token_file: Option<PathBuf>,
    /// The portal's unique bus name at the time of the grant.
    owner: Option<String>,
}

async fn portal_owner(bus: &zbus::Connection) -> Option<String> {
    bus::DBUS.call(bus, "GetNameOwner", "org.freedesktop.portal.Desktop").await.ok()
}

/// The file for the restore token, which saves the user from being asked again. A token is valid
/// only for the app that it was issued to.
fn token_file(is_registered: bool) -> Option<PathBuf> {
    let app = if is_registered { Some(identity::APP_ID.to_owned()) } else { identity::launcher() };
    let name = app.map_or("portal-token".to_owned(), |app| format!("portal-token-{app}"));
    xdg::BaseDirectories::with_prefix("a11y").place_state_file(name).ok()
}

fn refused() -> Error {
    Error::new(Code::PermissionDenied, "the person has not allowed a11y both the keyboard and the pointer")
        .with_hint("the desktop asks again after a minute: the person must turn on Allow Remote Interaction, then share. Element actions need no grant")
}

impl Grant {
    pub(super) async fn request() -> Result<Self> {
        let (bus, is_registered) = identity::connect().await?;
        let both = DeviceType::Keyboard | DeviceType::Pointer;
        let token_file = token_file(is_registered);
        let token = token_file.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        let options = SelectDevicesOptions::default()
            .set_devices(both)
            .set_persist_mode(PersistMode::ExplicitlyRevoked)
            .set_restore_token(token.as_deref());
        let opened = async {
            let portal = RemoteDesktop::with_connection(bus.clone()).await?;
            let session = portal.create_session(Default::default()).await?;
            Ok((portal, session))
        };
        // The user has not been asked yet, so a failure here is not a refusal.
        let no_session = || {
            Error::new(Code::Unsupported, "the desktop's RemoteDesktop portal opens no session")
                .with_hint("run `a11y doctor`")
        };
        let (portal, session) =
            opened.await.map_err(|error| bus::portal_error(error, "RemoteDesktop", no_session))?;
        let asked = async {
            portal.select_devices(&session, options).await?.response()?;
            portal.start(&session, None, Default::default()).await?.response()
        };
        let granted =
            asked.await.map_err(|error| bus::portal_error(error, "RemoteDesktop", refused))?;
        let grant = Self { portal, session, token_file, owner: portal_owner(&bus).await };
        // The old token is used up only now. A token for a partial grant is not saved, because it
        // would restore the same partial grant.
        let is_whole = granted.devices().contains(both);
        grant.remember(granted.restore_token().filter(|_| is_whole));
        is_whole.then_some(grant).ok_or_else(refused)
    }

    /// Saves the restore token, or deletes the saved one if there is none.
    fn remember(&self, token: Option<&str>) {
        if let Some(path) = &self.token_file {
            _ = match token {
                Some(token) => crate::write_whole(path, token),
                None => std::fs::remove_file(path),
            };
        }
    }
}

enum Event {
    Key(Stroke, PressState),
    Motion(i32, i32),
    Button(u16, PressState),
    Notch(Axis, i32),
}

pub(super) struct Portal {
    grant: Arc<Grant>,
    layouts: Layouts,
    steps_in_notch: i32,
}

impl Portal {
    pub(super) fn new(grant: Grant, deadline: &Deadline) -> Result<Self> {
        // Plasma 5 and 6 treat one scroll step as one pixel.
        let is_plasma = bus::is_running(crate::compositor::KWIN, deadline);
        let mut portal = Self {
            grant: grant.into(),
            layouts: Layouts::default(),
            steps_in_notch: if is_plasma { 15 } else { 1 },
        };
        // The first event creates the device and is lost. We send Control, because Shift would
        // toggle some input methods.
        [
            Event::Key(Stroke::Sym(Keysym::Control_L), PressState::Pressed),
            Event::Key(Stroke::Sym(Keysym::Control_L), PressState::Released),
            Event::Motion(0, 0),
        ]
        .into_iter()
        .try_for_each(|event| portal.send(event))?;
        deadline.sleep(TO_BE_NOTICED);
        portal.layouts = Layouts::read(deadline)?;
        Ok(portal)
    }

    fn send(&self, event: Event) -> Result<()> {
        let grant = self.grant.clone();
        let state = |is_down| match is_down {
            PressState::Pressed => KeyState::Pressed,
            PressState::Released => KeyState::Released,
        };
        bus::run(&Deadline::after(PATIENCE), async move {
            let Grant { portal, session, owner, .. } = &*grant;
            let sent = match event {
                Event::Key(Stroke::Sym(sym), is_down) => {
                    portal
                        .notify_keyboard_keysym(
                            session,
                            sym.raw() as i32,
                            state(is_down),
                            Default::default(),
                        )
                        .await
                }
                Event::Key(Stroke::Code(code), is_down) => {
                    portal
                        .notify_keyboard_keycode(
                            session,
                            code as i32,
                            state(is_down),
                            Default::default(),
                        )
                        .await
                }
                Event::Motion(x, y) => {
                    portal
                        .notify_pointer_motion(session, x.into(), y.into(), Default::default())
                        .await
                }
                Event::Button(code, is_down) => {
                    portal
                        .notify_pointer_button(
                            session,
                            code.into(),
                            state(is_down),
                            Default::default(),
                        )
                        .await
                }
                Event::Notch(axis, steps) => {
                    portal
                        .notify_pointer_axis_discrete(session, axis, steps, Default::default())
                        .await
                }
            };
            // Unless the portal has exited or restarted, a failure means that the user ended the
            // session, and must be asked again.
            if sent.is_err() && portal_owner(portal.connection()).await == *owner {
                grant.remember(None);
            }
            sent.map_err(|error| {
                Error::new(
                    Code::PermissionDenied,
                    format!(
                        "the desktop has ended a11y's use of the keyboard and pointer: {error}"
                    ),
                )
                .with_hint("try again, and it asks the person")
            })
        })
    }
}

impl Devices for Portal {
    fn has(&self, sym: Keysym, key_use: KeyUse) -> bool {
        self.layouts.stroke(sym, key_use).is_some()
    }

    fn make_ready(&mut self, syms: &[Keysym]) -> Result<usize> {
        Ok(syms.len())
    }

    fn key(&mut self, sym: Keysym, is_down: PressState) -> Result<()> {
        let stroke = self.layouts.stroke(sym, KeyUse::Shortcut).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("the keyboard has no {sym:?} key"))
        })?;
        self.send(Event::Key(stroke, is_down))
    }

    fn move_pointer(&mut self, to: Point<OnScreen>, scene: &Scene) -> Result<()> {
        let from = scene.pointer.ok_or_else(|| lost("it does not say where the pointer is"))?;
        self.send(Event::Motion(to.x - from.x, to.y - from.y))
    }

    fn button(&mut self, code: u16, is_down: PressState) -> Result<()> {
        self.send(Event::Button(code, is_down))
    }

    fn notch(&mut self, direction: Direction) -> Result<()> {
        let axis = if matches!(direction, Direction::Up | Direction::Down) {
            Axis::Vertical
        } else {
            Axis::Horizontal
        };
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        self.send(Event::Notch(axis, sign * self.steps_in_notch))
    }

    fn sync(&mut self) -> Result<()> {
        Deadline::after(TO_PASS_ON).sleep(TO_PASS_ON);
        Ok(())
    }

    fn refresh(&mut self) -> bool {
        self.layouts = Layouts::read(&Deadline::after(PATIENCE)).unwrap_or_default();
        self.send(Event::Motion(0, 0)).is_ok()
    }
}
