//! Keyboard input through XTEST.
//!
//! A character that the layout lacks is temporarily bound to a spare key. Apps look a key up only
//! when they process its event, so the binding stays until the app has shown that it has caught up.

use std::time::{Duration, Instant};

use a11y_core::backend::{self, NativeId};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Deadline, Error};
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt as _, GetStateReply, Group, ID};
use x11rb::protocol::xproto::{
    ConnectionExt, GrabMode, GrabStatus, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, ModMask,
    Window,
};
use xkeysym::Keysym;

use crate::filters::KeyFilters;
use crate::held::HeldInput;
use crate::keymap::{KeyMapping, Keymap, Stroke};
use crate::keysyms::{FocusScope, Typist, of_char, of_key, of_modifier};
use crate::server::{RequestError, Server};
use crate::{sync, windows};

/// How long an app may take to process the keys that were sent.
const APP_TIMEOUT: Duration = Duration::from_secs(3);
/// How long to wait for the user to release a modifier key.
const MODIFIER_RELEASE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long to wait for the app before the keymap is restored.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(1);

/// The keyboard for the duration of one call. Dropping it releases every key and undoes every
/// change to the keymap and the lock keys.
pub(crate) struct Keyboard<'a> {
    server: &'a Server,
    window: Window,
    deadline: &'a Deadline,
    keymap: Keymap,
    /// The spare keys that are currently bound to a keysym.
    bound: Vec<(Keysym, Keycode)>,
    /// The original mappings of the keys that were remapped for shortcuts.
    saved_mappings: Vec<KeyMapping>,
    held: Vec<Keycode>,
    /// The server-side record of `held`, present while keys stay down for longer than one write.
    record: Option<HeldInput<'a>>,
    /// The state in which Caps Lock and Num Lock must be left after the call.
    final_locks: ModMask,
    current_locks: ModMask,
    filters: KeyFilters,
    released_at: Instant,
    /// The keys that were released last. `None` before our first release, when the user may just
    /// have released any key.
    released_keys: Option<Vec<Keycode>>,
    /// The focused window as of the last successful focus check.
    verified_focus: Option<Window>,
}

/// All common keymaps put Num Lock on this modifier.
const NUM_LOCK: ModMask = ModMask::M2;

fn without(mask: ModMask, unwanted: ModMask) -> ModMask {
    (u16::from(mask) & !u16::from(unwanted)).into()
}

fn xkb_state(server: &Server) -> Result<GetStateReply, RequestError> {
    Ok(server.conn.xkb_get_state(ID::USE_CORE_KBD.into())?.reply()?)
}

impl<'a> Keyboard<'a> {
    pub(crate) fn acquire(
        server: &'a Server,
        window: Window,
        deadline: &'a Deadline,
    ) -> Result<Self, RequestError> {
        server.require_input()?;
        let no_modifier_is_down = || Ok(xkb_state(server)?.base_mods == ModMask::default());
        if !sync::poll_until(&deadline.within(MODIFIER_RELEASE_TIMEOUT), no_modifier_is_down)? {
            return Err(Error::new(Code::UserActive, "a modifier key is held down").into());
        }
        // The core keyboard adopts the keymap of the most recently used device. Releasing a key
        // that is not down makes that the XTEST device, without sending an event to any app.
        server.fake_input(KEY_RELEASE_EVENT, server.conn.setup().min_keycode)?;
        let state = xkb_state(server)?;
        let keymap = Keymap::read(server, state.group.into())?;
        let locks = state.locked_mods & (ModMask::LOCK | NUM_LOCK);

        let mut keyboard = Self {
            server,
            window,
            deadline,
            keymap,
            bound: Vec::new(),
            saved_mappings: Vec::new(),
            held: Vec::new(),
            record: None,
            final_locks: locks,
            current_locks: locks,
            filters: KeyFilters::read(server)?,
            released_at: Instant::now(),
            released_keys: None,
            verified_focus: None,
        };
        keyboard.set_locks(without(locks, ModMask::LOCK))?;
        Ok(keyboard)
    }

    fn set_locks(&mut self, locked: ModMask) -> Result<(), RequestError> {
        if std::mem::replace(&mut self.current_locks, locked) == locked {
            return Ok(());
        }
        self.server.conn.xkb_latch_lock_state(
            ID::USE_CORE_KBD.into(),
            ModMask::LOCK | NUM_LOCK,
            locked,
            false,
            Group::M1,
            ModMask::default(),
            false,
            0,
        )?;
        Ok(())
    }

    pub(crate) fn type_text(mut self, text: &str, delay: Duration) -> Result<(), RequestError> {
        self.check_grab()?;
        let syms: Vec<_> = text.chars().map(of_char).collect();
        let mut sent = 0;
        self.type_all(&syms, delay, &mut sent)
            .map_err(|failure| with_progress(failure, sent, syms.len(), "characters"))
    }

    pub(crate) fn press(mut self, chords: &[Chord], hold: Duration) -> Result<(), RequestError> {
        self.check_grab()?;
        let mut sent = 0;
        let pressed = chords.iter().try_for_each(|chord| {
            let sym = of_key(chord.key);
            if let Key::Char(letter) = chord.key
                && !chord.modifiers.is_empty()
                && let Some(original) = self.keymap.remap_latin_key(self.server, letter)?
            {
                self.saved_mappings.push(original);
                self.wait_for_app()?;
            }
            self.bind(&[sym])?;
            self.check_focus(FocusScope::for_chord(sent))?;
            self.press_chord(chord, sym, hold)?;
            sent += 1;
            // A slow key handler is not an error, unless it leaves a temporary binding or a later
            // chord in doubt.
            let must_wait = sent < chords.len() || self.has_changed_keymap();
            self.wait_for_app().or_else(|failure| if must_wait { Err(failure) } else { Ok(()) })
        });
        pressed.map_err(|failure| with_progress(failure, sent, chords.len(), "chords"))
    }

    /// Presses one chord. A keypad digit needs Num Lock on, and the effect of a lock key must
    /// outlast the call.
    fn press_chord(
        &mut self,
        chord: &Chord,
        sym: Keysym,
        hold: Duration,
    ) -> Result<(), RequestError> {
        match chord.key {
            Key::Keypad(_) => self.set_locks(NUM_LOCK)?,
            Key::CapsLock | Key::NumLock => self.set_locks(self.final_locks)?,
            _ => {}
        }
        self.tap(&chord.modifiers, sym, hold)?;
        if matches!(chord.key, Key::CapsLock | Key::NumLock) {
            self.current_locks = xkb_state(self.server)?.locked_mods & (ModMask::LOCK | NUM_LOCK);
            self.final_locks = self.current_locks;
        }
        self.set_locks(without(self.final_locks, ModMask::LOCK))
    }

    fn has_changed_keymap(&self) -> bool {
        !self.bound.is_empty() || !self.saved_mappings.is_empty()
    }

    fn stroke(&self, sym: Keysym) -> Option<Stroke> {
        let bound = self.bound.iter().find(|(bound, _)| *bound == sym);
        self.keymap.stroke(sym).or(bound.map(|&(_, code)| Stroke { code, shifted: false }))
    }

    /// Binds spare keys for the longest prefix of `syms` that they can cover, and returns the
    /// length of that prefix.
    fn bind(&mut self, syms: &[Keysym]) -> Result<usize, RequestError> {
        let mut missing = Vec::new();
        let spare = self.keymap.spare.len();
        let fits = |sym: &&Keysym| {
            if self.keymap.stroke(**sym).is_none() && !missing.contains(*sym) {
                missing.push(**sym);
            }
            missing.len() <= spare
        };
        let count = syms.iter().take_while(fits).count();
        missing.truncate(spare);
        if count == 0 {
            let error =
                Error::new(Code::Unsupported, "the keymap has no spare key for a character");
            return Err(error.with_hint("use set, or switch to a layout that has it").into());
        }
        if missing.iter().all(|&sym| self.stroke(sym).is_some()) {
            return Ok(count);
        }
        let in_use = missing.len().max(self.bound.len());
        let syms = missing.into_iter().chain(std::iter::repeat(Keysym::NoSymbol));
        self.bound = syms.zip(self.keymap.spare.iter().copied()).take(in_use).collect();
        self.write_bindings()?;
        self.wait_for_app()?;
        Ok(count)
    }

    fn write_bindings(&self) -> Result<(), RequestError> {
        for &(sym, code) in &self.bound {
            // The keysym is given for both levels. Otherwise the server would treat a capital as
            // the shifted level of its lower-case letter.
            self.server.conn.change_keyboard_mapping(1, code, 2, &[sym.raw(); 2])?;
        }
        Ok(())
    }

    fn wait_for_app(&self) -> Result<(), RequestError> {
        if sync::wait_for_app(self.server, self.window, &Deadline::after(APP_TIMEOUT))? {
            return Ok(());
        }
        Err(Error::new(Code::NotResponding, "the app has stopped taking input").into())
    }

    fn check_focus(&mut self, scope: FocusScope) -> Result<(), RequestError> {
        self.deadline.check()?;
        let focus = self.server.focus()?;
        if self.verified_focus == Some(focus) {
            return Ok(());
        }
        let windows = windows::list(self.server)?;
        let owned_by = |id: &NativeId| windows.iter().find(|window| window.id == *id)?.owner;
        let focused = windows.iter().find(|window| window.focused);
        let has_focus = focused.is_some_and(|focused| {
            let depth = if scope == FocusScope::WindowOrDialog || focused.popup {
                windows.len()
            } else {
                1
            };
            let mut owners = std::iter::successors(Some(focused.id), owned_by).take(depth);
            owners.any(|id| crate::window_id(id) == self.window)
        });
        // An open menu grabs the keyboard, although its window never has the focus.
        let is_menu =
            windows.iter().any(|window| window.popup && crate::window_id(window.id) == self.window);
        let gets_keys = has_focus || (is_menu && self.is_grabbed()?);
        if !gets_keys {
            let holder = focused.map_or("another window".into(), ToString::to_string);
            return Err(
                Error::new(Code::Occluded, format!("{holder} has the keyboard focus")).into()
            );
        }
        self.verified_focus = Some(focus).filter(|_| !is_menu);
        Ok(())
    }

    /// Fails if another app has an open menu, which receives every key wherever the focus is.
    fn check_grab(&self) -> Result<(), RequestError> {
        let windows = windows::list(self.server)?;
        let pid = windows
            .iter()
            .find(|window| crate::window_id(window.id) == self.window)
            .and_then(|w| w.pid);
        let (own, foreign): (Vec<_>, Vec<_>) =
            windows.iter().filter(|w| w.popup).partition(|w| w.pid == pid);
        // Testing for a grab disturbs the focus, so do it only when another app shows a pop-up.
        let Some(popup) = foreign.last().filter(|_| own.is_empty()) else { return Ok(()) };
        if !self.is_grabbed()? {
            return Ok(());
        }
        Err(Error::new(Code::Occluded, format!("{popup} holds the keyboard")).into())
    }

    fn is_grabbed(&self) -> Result<bool, RequestError> {
        let conn = &self.server.conn;
        let mode = GrabMode::ASYNC;
        let grab = conn.grab_keyboard(true, self.server.root, x11rb::CURRENT_TIME, mode, mode)?;
        let status = grab.reply()?.status;
        conn.ungrab_keyboard(x11rb::CURRENT_TIME)?;
        Ok(status != GrabStatus::SUCCESS)
    }

    /// Holds `modifiers` down until [`Self::release`] is called.
    pub(crate) fn hold(&mut self, modifiers: &[Modifier]) -> Result<(), RequestError> {
        modifiers.iter().try_for_each(|&modifier| self.key_down(of_modifier(modifier)))
    }

    /// Records what is held on the server. Call this before flushing any request that leaves a key
    /// or `button` down.
    pub(crate) fn record_held(&mut self, button: Option<u8>) -> Result<(), RequestError> {
        self.record = None;
        self.record = Some(HeldInput::record(self.server, &self.held, button)?);
        Ok(())
    }

    /// Lets the server process everything that was sent, and then sleeps.
    fn sync_and_sleep(&mut self, time: Duration) -> Result<(), RequestError> {
        if !time.is_zero() {
            self.record_held(None)?;
            self.server.sync()?;
            self.deadline.sleep(time);
            self.deadline.check()?;
        }
        Ok(())
    }

    fn key_down(&mut self, sym: Keysym) -> Result<(), RequestError> {
        let missing = || Error::new(Code::Unsupported, format!("the keyboard has no {sym:?} key"));
        let Stroke { code, shifted } = self.stroke(sym).ok_or_else(missing)?;
        if shifted && sym != Keysym::Shift_L && !sym.is_keypad_key() {
            self.key_down(Keysym::Shift_L)?;
        }
        if !self.held.contains(&code) {
            if self.released_keys.as_ref().is_none_or(|keys| keys.contains(&code)) {
                self.sync_and_sleep(
                    self.filters.bounce_keys_delay.saturating_sub(self.released_at.elapsed()),
                )?;
            }
            self.held.push(code);
            self.server.fake_input(KEY_PRESS_EVENT, code)?;
            self.sync_and_sleep(self.filters.slow_keys_delay)?;
        }
        Ok(())
    }

    pub(crate) fn release(&mut self) -> Result<(), RequestError> {
        let keys = std::mem::take(&mut self.held);
        keys.iter().rev().try_for_each(|&code| self.server.fake_input(KEY_RELEASE_EVENT, code))?;
        self.released_at = Instant::now();
        self.released_keys = Some(keys);
        self.record = None;
        Ok(self.server.conn.flush()?)
    }

    /// Presses and releases a key. Unless the key is to be held, both events are sent in one write,
    /// so killing the process cannot leave the key down.
    fn tap(
        &mut self,
        modifiers: &[Modifier],
        sym: Keysym,
        hold: Duration,
    ) -> Result<(), RequestError> {
        self.hold(modifiers)?;
        self.key_down(sym)?;
        if !hold.is_zero() {
            self.record_held(None)?;
        }
        let until = self.deadline.within(hold);
        // A held key auto-repeats into whichever window has the focus, so release it early if the
        // focus moves.
        sync::poll_until(&until, || {
            Ok(hold.is_zero() || Some(self.server.focus()?) != self.verified_focus)
        })?;
        self.release()
    }
}

impl Drop for Keyboard<'_> {
    fn drop(&mut self) {
        _ = self.release();
        if self.has_changed_keymap() {
            // Keys that are still in the app's queue need their bindings.
            _ = sync::wait_for_app(self.server, self.window, &Deadline::after(CLEANUP_TIMEOUT));
            self.bound.iter_mut().for_each(|(sym, _)| *sym = Keysym::NoSymbol);
            _ = self.write_bindings();
            self.saved_mappings.drain(..).for_each(|original| _ = original.write(self.server));
        }
        _ = self.set_locks(self.final_locks);
        _ = self.server.sync();
    }
}

fn with_progress(failure: RequestError, sent: usize, total: usize, unit: &str) -> RequestError {
    let RequestError::Other(error) = failure else { return failure };
    RequestError::Other(backend::with_progress(error, sent, total, unit))
}

impl Typist for Keyboard<'_> {
    type Error = RequestError;

    const MAX_QUEUED_KEYS: usize = 64;

    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize, Self::Error> {
        self.bind(syms)
    }

    fn check_before_key(&mut self) -> Result<(), Self::Error> {
        self.check_focus(FocusScope::Window)
    }

    fn check_after_key(&mut self, scope: FocusScope) -> Result<(), Self::Error> {
        self.check_focus(scope).map_err(|failure| match failure {
            RequestError::Other(error) => RequestError::Other(backend::with_focus_race(error)),
            other => other,
        })
    }

    fn type_key(&mut self, sym: Keysym) -> Result<(), Self::Error> {
        self.tap(&[], sym, Duration::ZERO)
    }

    fn sleep(&self, time: Duration) {
        self.deadline.sleep(time);
    }

    fn wait_until_processed(&mut self) -> Result<(), Self::Error> {
        self.wait_for_app()
    }
}
