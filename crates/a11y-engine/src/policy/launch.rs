//! The rules for opening programs, files and addresses.

use a11y_core::text::{quote_short, url_scheme};
use a11y_policy::Settings;

use crate::policy::intent::Decision;
use crate::report::concern::{Concern, LaunchRisk};

fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A window takes the title of the file that it shows.
pub(crate) fn check_file_name(settings: &Settings, path: &str) -> Decision {
    let name = file_name(path);
    if !settings.denies_title(name) {
        return Decision::Allow;
    }
    Decision::deny(format!("the settings deny windows with a title like {}", quote_short(name)))
}

pub(crate) fn check_launch(
    settings: &Settings,
    what: &str,
    arguments: &[String],
    programs: &[String],
) -> Decision {
    let words = || std::iter::once(what).chain(arguments.iter().map(String::as_str));
    let own_name = file_name(what).trim_end_matches(".app");
    let is_address = url_scheme(what).is_some();
    // A file or an address is no program, whatever it is called.
    let is_program =
        !is_address && (programs.is_empty() || programs.iter().any(|name| name == own_name));
    let names: Vec<_> =
        programs.iter().map(String::as_str).chain(is_program.then_some(own_name)).collect();
    // A script is known by its extension, whatever opens it.
    let extension = own_name.rfind('.').filter(|_| !is_address).map(|dot| &own_name[dot..]);
    let runs_commands =
        names.iter().copied().chain(extension).any(|name| settings.confirms_program(name));
    // Such a program may start a denied one, as in `env keepassxc`.
    let commands =
        arguments.iter().filter(|_| runs_commands).flat_map(|argument| argument.split_whitespace());
    let commands: Vec<_> = commands.map(file_name).collect();
    if settings.denies_app(&names) || settings.lists_as_denied(&commands) {
        return Decision::deny(format!("the settings deny what {} would start", quote_short(what)));
    }
    // An address may be the value of an option, as in `--app=https://example.com`.
    let addresses = || {
        words()
            .flat_map(|word| [Some(word), word.split_once('=').map(|(_, value)| value)])
            .flatten()
    };
    if let Some(address) = addresses().find(|word| settings.denies_url(word)) {
        return Decision::deny(format!("the settings deny the site {}", quote_short(address)));
    }
    for word in words() {
        if let denial @ Decision::Deny(_) = check_file_name(settings, word) {
            return denial;
        }
    }
    let risk = if runs_commands {
        LaunchRisk::RunsCommands
    } else if settings.confirms_app(&names) {
        LaunchRisk::ListedApp
    } else if addresses().any(|word| url_scheme(word).is_some() && settings.confirms_url(word)) {
        LaunchRisk::Site
    } else {
        return Decision::Allow;
    };
    Decision::Confirm(Concern::Launch { words: words().map(str::to_owned).collect(), risk })
}
