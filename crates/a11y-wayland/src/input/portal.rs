//! Input through the RemoteDesktop portal. The pointer uses relative motion, because absolute
//! motion would also need a video stream of the screen.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Direction, Environment};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use ashpd::desktop::remote_desktop::{
    Axis, DeviceType, KeyState, RemoteDesktop, SelectDevicesOptions,
};
use ashpd::desktop::{PersistMode, Session};
use xkeysym::Keysym;

use super::layout::{Layouts, Stroke};
use super::{Devices, KeyUse, PressState};
use crate::compositor::Scene;
use crate::connection::{RESPONSE_TIMEOUT, compositor_error};
use crate::{bus, identity};

/// Time for apps to bind a seat's first keyboard, and for the focus to return from the permission
/// dialog.
const NEW_DEVICE_DELAY: Duration = Duration::from_millis(300);
/// The portal replies before it has forwarded an event, so allow this long for the forwarding.
const FORWARDING_DELAY: Duration = Duration::from_millis(4);

/// A portal session in which the user has allowed both the keyboard and the pointer.
pub(super) struct Grant {
    environment: Environment,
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
    let app =
        if is_registered { Some(identity::APP_ID.to_owned()) } else { identity::launching_app() };
    let name = app.map_or("portal-token".to_owned(), |app| format!("portal-token-{app}"));
    xdg::BaseDirectories::with_prefix("a11y").place_state_file(name).ok()
}

fn refusal_error() -> Error {
    Error::new(Code::PermissionDenied, "the person has not allowed a11y both the keyboard and the pointer")
        .with_hint("the desktop asks again after a minute: the person must turn on Allow Remote Interaction, then share. Element actions need no grant")
}

impl Grant {
    pub(super) async fn request(environment: Environment) -> Result<Self> {
        let (bus, is_registered) = identity::connect(&environment).await?;
        let required_devices = DeviceType::Keyboard | DeviceType::Pointer;
        let token_file = token_file(is_registered);
        let token = token_file.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        let options = SelectDevicesOptions::default()
            .set_devices(required_devices)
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
        let granted = asked
            .await
            .map_err(|error| bus::portal_error(error, "RemoteDesktop", refusal_error))?;
        let grant =
            Self { environment, portal, session, token_file, owner: portal_owner(&bus).await };
        // The old token is used up only now. A token for a partial grant is not saved, because it
        // would restore the same partial grant.
        let is_complete = granted.devices().contains(required_devices);
        grant.save_token(granted.restore_token().filter(|_| is_complete));
        is_complete.then_some(grant).ok_or_else(refusal_error)
    }

    /// Saves the restore token, or deletes the saved one if there is none.
    fn save_token(&self, token: Option<&str>) {
        if let Some(path) = &self.token_file {
            _ = match token {
                Some(token) => crate::write_atomically(path, token),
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
    steps_per_notch: i32,
}

impl Portal {
    pub(super) fn new(grant: Grant, deadline: &Deadline) -> Result<Self> {
        // Plasma 5 and 6 treat one scroll step as one pixel.
        let is_plasma = bus::is_running(&grant.environment, crate::compositor::KWIN, deadline);
        let mut portal = Self {
            grant: grant.into(),
            layouts: Layouts::default(),
            steps_per_notch: if is_plasma { 15 } else { 1 },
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
        deadline.sleep(NEW_DEVICE_DELAY);
        portal.layouts = Layouts::read(&portal.grant.environment, deadline)?;
        Ok(portal)
    }

    fn send(&self, event: Event) -> Result<()> {
        let grant = self.grant.clone();
        let key_state = |state| match state {
            PressState::Pressed => KeyState::Pressed,
            PressState::Released => KeyState::Released,
        };
        bus::run(&Deadline::after(RESPONSE_TIMEOUT), async move {
            let Grant { portal, session, owner, .. } = &*grant;
            let sent = match event {
                Event::Key(Stroke::Sym(sym), state) => {
                    portal
                        .notify_keyboard_keysym(
                            session,
                            sym.raw() as i32,
                            key_state(state),
                            Default::default(),
                        )
                        .await
                }
                Event::Key(Stroke::Code(code), state) => {
                    portal
                        .notify_keyboard_keycode(
                            session,
                            code as i32,
                            key_state(state),
                            Default::default(),
                        )
                        .await
                }
                Event::Motion(x, y) => {
                    portal
                        .notify_pointer_motion(session, x.into(), y.into(), Default::default())
                        .await
                }
                Event::Button(code, state) => {
                    portal
                        .notify_pointer_button(
                            session,
                            code.into(),
                            key_state(state),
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
                grant.save_token(None);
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
    fn can_produce(&self, sym: Keysym, key_use: KeyUse) -> bool {
        self.layouts.stroke(sym, key_use).is_some()
    }

    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize> {
        Ok(syms.len())
    }

    fn key(&mut self, sym: Keysym, state: PressState) -> Result<()> {
        let stroke = self.layouts.stroke(sym, KeyUse::Shortcut).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("the keyboard has no {sym:?} key"))
        })?;
        self.send(Event::Key(stroke, state))
    }

    fn move_pointer(&mut self, to: Point<OnScreen>, scene: &Scene) -> Result<()> {
        let from = scene
            .pointer
            .ok_or_else(|| compositor_error("it does not say where the pointer is"))?;
        self.send(Event::Motion(to.x - from.x, to.y - from.y))
    }

    fn button(&mut self, code: u16, state: PressState) -> Result<()> {
        self.send(Event::Button(code, state))
    }

    fn scroll_notch(&mut self, direction: Direction) -> Result<()> {
        let axis = if matches!(direction, Direction::Up | Direction::Down) {
            Axis::Vertical
        } else {
            Axis::Horizontal
        };
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        self.send(Event::Notch(axis, sign * self.steps_per_notch))
    }

    fn sync(&mut self) -> Result<()> {
        Deadline::after(FORWARDING_DELAY).sleep(FORWARDING_DELAY);
        Ok(())
    }

    fn refresh(&mut self) -> bool {
        self.layouts = Layouts::read(&self.grant.environment, &Deadline::after(RESPONSE_TIMEOUT))
            .unwrap_or_default();
        self.send(Event::Motion(0, 0)).is_ok()
    }
}
