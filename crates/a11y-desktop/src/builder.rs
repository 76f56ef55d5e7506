//! Setting up a desktop.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::Backends;
use a11y_engine::{Caller, CallerKind, Engine};
use a11y_platform::{PrivateDesktop, PrivateOptions};
use a11y_policy::{DESKTOP_VARIABLE, SETTINGS, Sources};
use a11y_tools::Session;

use crate::client::{Client, Confirmer, Shared, path_to_string};
use crate::{Desktop, Error, Result};

/// Sets up a [`Desktop`]. What is set here wins over the config file and the `A11Y_*` variables.
///
/// ```no_run
/// let desktop = a11y_desktop::Desktop::builder()
///     .private()
///     .allow_apps(["mousepad"])
///     .on_confirm(|question| question.contains("draft.txt"))
///     .build()?;
/// # Ok::<(), a11y_desktop::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    config: Option<PathBuf>,
    settings: Vec<(&'static str, Result<Vec<String>>)>,
    private: Option<PrivateOptions>,
    desktop_name: Option<String>,
    confirmer: Option<Confirmer>,
    is_confirmed: bool,
    timeout: Option<Duration>,
}

macro_rules! settings {
    (values { $($(#[$about:meta])* $name:ident: $type:ty,)* } lists { $($(#[$list_about:meta])* $list:ident,)* }) => {
        $($(#[$about])*
        pub fn $name(self, value: $type) -> Self {
            self.set(stringify!($name), Ok(vec![value.to_string()]))
        })*

        $($(#[$list_about])*
        pub fn $list(self, items: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.set(stringify!($list), Ok(items.into_iter().map(Into::into).collect()))
        })*

        #[cfg(test)]
        const GENERATED: &[&str] = &[$(stringify!($name),)* $(stringify!($list),)*];
    };
}

impl Builder {
    /// Starts a desktop that nobody sees, with an empty home folder. When the last clone of the
    /// [`Desktop`], and of its windows and locators, is dropped, all that runs there ends. It needs Linux.
    pub fn private(mut self) -> Self {
        self.private.get_or_insert_default();
        self
    }

    /// Like [`private`](Self::private), but apps use your own home folder.
    pub fn private_with_own_home(mut self) -> Self {
        self.private.get_or_insert_default().keep_home = true;
        self
    }

    /// Like [`private`](Self::private), on Wayland.
    pub fn private_on_wayland(mut self) -> Self {
        self.private.get_or_insert_default().wayland = true;
        self
    }

    /// Uses the private desktop that `a11y desktop start` has given this name, and leaves it running. The
    /// variable `A11Y_DESKTOP` does the same.
    pub fn desktop(self, name: impl Into<String>) -> Self {
        Self { desktop_name: Some(name.into()), ..self }
    }

    /// Calls `confirm` before an action that needs confirmation, such as a click on Delete, with a
    /// sentence that says what would happen. If it returns false, the action is [denied](crate::Code::Denied),
    /// and from then on it is asked even about actions that are marked as confirmed.
    pub fn on_confirm(self, confirm: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { confirmer: Some(Arc::new(confirm)), ..self }
    }

    /// Marks every action as confirmed, as suits a test. What the settings deny stays denied.
    pub fn confirm_all(self) -> Self {
        Self { is_confirmed: true, ..self }
    }

    /// See [`Desktop::timeout`].
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Reads this config file in place of the user's.
    pub fn config(self, path: impl Into<PathBuf>) -> Self {
        Self { config: Some(path.into()), ..self }
    }

    /// Adds a line of JSON for each call to this file.
    pub fn audit_log(self, path: impl Into<PathBuf>) -> Self {
        self.set("audit_log", path_to_string(path.into()).map(|path| vec![path]))
    }

    /// How long the person must have left the keyboard and pointer alone. Zero does not wait for them.
    pub fn yield_time(self, time: Duration) -> Self {
        self.set("yield_ms", Ok(vec![time.as_millis().to_string()]))
    }

    /// Lets only [`on_confirm`](Self::on_confirm) confirm an action.
    pub fn confirm_by_human(self) -> Self {
        self.set("confirm_by", Ok(vec!["human".to_owned()]))
    }

    /// Logs the stages of each call on stderr, without any text or value.
    pub fn debug_log(self) -> Self {
        self.set("log", Ok(vec!["debug".to_owned()]))
    }

    settings! {
        values {
            /// Refuses every action, and uses neither the clipboard nor files.
            read_only: bool,
            /// Finds each action's target and checks it, and sends nothing.
            dry_run: bool,
            /// Never uses the real keyboard or pointer, or moves the focus between windows.
            background_only: bool,
            /// Allows points of the screen, in flows and in [`Window::screen_point`](crate::Window::screen_point).
            input_unrestricted: bool,
            /// Whether writing into a password field needs confirmation. By default it does.
            confirm_passwords: bool,
            /// Shows a ring where each action lands.
            cursor: bool,
            /// Actions a second, once the burst is spent. 0 sets no limit.
            rate: u32,
            /// Actions that may come at any speed.
            burst: u32,
            /// The size in KiB at which a new audit log is started. 0 never starts one.
            audit_log_kb: u32,
            /// Multiplies the time that apps get to react, on a slow machine.
            time_scale: f64,
        }
        lists {
            /// Denies every app but these.
            allow_apps,
            /// Denies these apps, besides password managers and the system's prompts.
            deny_apps,
            /// Acts only on file dialogs in these apps, besides the desktop portals.
            consent_apps,
            /// Denies every window whose title has none of these.
            allow_titles,
            /// Denies the windows whose titles have any of these.
            deny_titles,
            /// Refuses to open or act on these sites.
            deny_urls,
            /// Refuses to press these keys and shortcuts.
            deny_keys,
            /// Confirms each action in these apps.
            confirm_apps,
            /// Confirms each action on these sites, besides payment pages.
            confirm_urls,
            /// Confirms each action on a page that has a field of such a name, besides a card's.
            confirm_fields,
            /// Confirms controls with these words, besides delete and its like.
            confirm_words,
            /// Does not confirm controls that also have these words, besides undo and its like.
            harmless_words,
            /// Confirms these shortcuts, besides those that quit, lock or log out.
            confirm_keys,
            /// Confirms opening these programs, besides shells and interpreters.
            confirm_programs,
        }
    }

    fn set(mut self, name: &'static str, items: Result<Vec<String>>) -> Self {
        self.settings.push((name, items));
        self
    }

    /// Fails if a setting is wrong, or if a private desktop cannot be started.
    pub fn build(self) -> Result<Desktop> {
        let caller = self.caller()?;
        let private = self.private_desktop().map_err(Error::for_programs)?;
        let backends =
            private.as_ref().map_or_else(a11y_platform::backends, PrivateDesktop::backends);
        Ok(self.assemble(caller, backends, private))
    }

    fn private_desktop(&self) -> Result<Option<PrivateDesktop>> {
        let variable = || std::env::var(DESKTOP_VARIABLE).ok().filter(|name| !name.is_empty());
        match (&self.private, self.desktop_name.clone()) {
            (Some(_), Some(_)) => {
                Err(Error::invalid("a desktop is either a new one or a named one"))
            }
            (Some(options), None) => PrivateDesktop::start(options).map(Some),
            (None, name) => name.or_else(variable).map(|it| PrivateDesktop::named(&it)).transpose(),
        }
    }

    /// For this project's tests, which have back ends of their own.
    #[doc(hidden)]
    pub fn build_on(self, backends: Backends) -> Result<Desktop> {
        let caller = self.caller()?;
        Ok(self.assemble(caller, backends, None))
    }

    /// If the settings are wrong, each call fails with the reason.
    pub(crate) fn build_unchecked(self) -> Desktop {
        self.clone().build().unwrap_or_else(|error| {
            self.assemble(Caller::without_settings(error), a11y_platform::backends(), None)
        })
    }

    fn caller(&self) -> Result<Caller> {
        let mut given = Vec::new();
        for (name, items) in &self.settings {
            let items = items.clone()?;
            given.extend(
                SETTINGS
                    .iter()
                    .find(|setting| setting.name == *name)
                    .map(|setting| (setting, items)),
            );
        }
        let settings = Sources { config: self.config.clone(), given, ..Sources::default() }.load();
        Ok(Caller::new(CallerKind::Library, settings.map_err(Error::for_programs)?))
    }

    fn assemble(
        self,
        caller: Caller,
        backends: Backends,
        private: Option<PrivateDesktop>,
    ) -> Desktop {
        let Self { confirmer, is_confirmed, timeout, .. } = self;
        let shared = Shared {
            engine: Engine::new(backends),
            session: Session::new(caller),
            confirmer,
            private,
        };
        Desktop(Client { is_confirmed, timeout, ..Client::new(shared) })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("settings", &self.settings).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_that_applies_to_a_program_has_a_method() {
        let by_hand = Builder::default()
            .audit_log("a")
            .yield_time(Duration::ZERO)
            .confirm_by_human()
            .debug_log();
        let of_other_front_ends = [
            "tools",
            "exclude_tools",
            "ask_client",
            "structured",
            "headless",
            "no_daemon",
            "daemon_idle",
            "caller",
        ];
        let mut covered = [Builder::GENERATED, &of_other_front_ends].concat();
        covered.extend(by_hand.settings.iter().map(|(name, _)| name));
        let mut all: Vec<_> = SETTINGS.iter().map(|setting| setting.name).collect();
        covered.sort_unstable();
        all.sort_unstable();
        assert_eq!(covered, all);
    }
}
