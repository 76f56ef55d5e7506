//! The default contents of the list settings, which the user's settings add to. All entries are in
//! lower case.

pub(crate) fn for_setting(setting: &str) -> &'static [&'static str] {
    match setting {
        "deny_apps" => DENY_APPS,
        "consent_apps" => CONSENT_APPS,
        "deny_titles" => DENY_TITLES,
        "confirm_urls" => CONFIRM_URLS,
        "confirm_fields" => CONFIRM_FIELDS,
        "confirm_words" => CONFIRM_WORDS,
        "harmless_words" => HARMLESS_WORDS,
        "confirm_keys" => CONFIRM_KEYS,
        "confirm_programs" => CONFIRM_PROGRAMS,
        _ => &[],
    }
}

/// Password managers, keyrings, and the authentication prompts of Linux, Windows and macOS.
#[rustfmt::skip]
pub(crate) const DENY_APPS: &[&str] = &[
    "1password*", "authy*", "bitwarden*", "buttercup", "dashlane*", "enpass*", "keepass*",
    "*.keepassxc", "keeper password manager", "keeperpasswordmanager", "keeweb", "lastpass*",
    "macpass", "nordpass*", "org.gnome.world.secrets", "password safe", "proton pass",
    "protonpass", "proton-pass", "pwsafe", "qtpass", "roboform*", "secrets", "strongbox",
    "keychain access", "passwords", "seahorse", "org.gnome.seahorse*", "kwallet*",
    "org.kde.kwallet*", "ksecretd", "gnome-keyring*", "gcr-prompter", "pinentry*", "*askpass*",
    "*polkit*", "*policykit*", "gksu*", "kdesu*", "lxqt-sudo", "consent", "credentialuibroker",
    "logonui", "lockapp", "securityagent", "coreautha", "localauthenticationremoteservice",
    "loginwindow", "usernotificationcenter", "universalaccessauthwarn", "coreservicesuiagent",
    "com.apple.keychainaccess", "com.apple.passwords*", "icloudpasswords*", "robotaskbaricon*",
    "stpass", "safeincloud", "passworddepot",
];

/// Desktop portals, which show file dialogs for other apps and ask the user for access to the
/// screen and the keyboard.
pub(crate) const CONSENT_APPS: &[&str] = &["xdg-desktop-portal*", "org.freedesktop.impl.portal.*"];

#[rustfmt::skip]
pub(crate) const DENY_TITLES: &[&str] = &[
    "=authenticate", "=authentication required", "=unlock keyring", "=unlock login keyring",
    "=kde wallet service", "=user account control", "=windows security", "=credential manager",
    "=google password manager*", "=password manager - *",
];

#[rustfmt::skip]
pub(crate) const CONFIRM_URLS: &[&str] = &[
    "checkout.*", "pay.*", "payment.*", "payments.*", "billing.*", "paypal.com", "klarna.com",
    "alipay.com", "*/checkout", "*/payment", "*/gp/buy/", "*/kasse", "*/paiement",
];

#[rustfmt::skip]
pub(crate) const CONFIRM_FIELDS: &[&str] = &[
    "card number", "cvv", "cvc", "cvv2", "card security code", "kartennummer",
    "kreditkartennummer", "numéro de carte", "número de tarjeta", "número de la tarjeta",
    "numero della carta", "número do cartão", "kaartnummer", "numer karty", "номер карты",
    "カード番号", "卡号", "卡號", "카드 번호", "카드번호",
];

/// An entry that starts with `=` must be the whole name, so that "Restart game" is not confirmed.
#[rustfmt::skip]
pub(crate) const CONFIRM_WORDS: &[&str] = &[
    "delete", "erase", "discard", "remove", "destroy", "wipe", "purge", "shred", "uninstall",
    "move to trash", "move to bin", "move to the trash", "move to recycle bin",
    "move to wastebasket", "empty trash", "empty the trash", "empty bin", "empty recycle bin",
    "empty wastebasket", "don't save", "do not save", "without saving", "factory reset",
    "format disk", "format drive", "format volume", "log out", "logout", "log off", "shut down",
    "shutdown", "power off", "reboot", "löschen", "verwerfen", "entfernen", "deinstallieren",
    "nicht speichern", "ohne speichern", "papierkorb leeren", "in den papierkorb", "supprimer",
    "effacer", "abandonner", "désinstaller", "ne pas enregistrer", "sans enregistrer",
    "vider la corbeille", "mettre à la corbeille", "eliminar", "borrar", "suprimir", "descartar",
    "desinstalar", "no guardar", "sin guardar", "vaciar papelera", "vaciar la papelera",
    "elimina", "eliminare", "scarta", "rimuovi", "disinstalla", "non salvare", "senza salvare",
    "svuota cestino", "excluir", "apagar", "remover", "não salvar", "sem salvar", "não guardar",
    "verwijderen", "verwijder", "wissen", "niet opslaan", "radera", "ta bort", "spara inte",
    "slet", "slett", "kassér", "forkast", "poista", "hylkää", "usuń", "odrzuć", "nie zapisuj",
    "smazat", "odstranit", "zahodit", "neukládat", "törlés", "elvetés", "șterge", "ștergere",
    "διαγραφή", "απόρριψη", "удалить", "стереть", "не сохранять", "очистить корзину", "видалити",
    "не зберігати", "sil", "kaydetme", "削除", "消去", "破棄", "保存しない", "ゴミ箱に入れる", "ゴミ箱を空", "アンインストール",
    "删除", "清除数据", "抹掉", "丢弃", "放弃更改", "不保存", "清空回收站", "卸载", "刪除", "捨棄", "不要儲存", "不儲存", "삭제",
    "지우기", "버리기", "저장 안 함", "휴지통 비우기", "ลบ", "ละทิ้ง", "xóa", "xoá", "loại bỏ", "hapus", "buang",
    "हटाएं", "हटाएँ", "मिटाएं", "मिटाएँ", "حذف", "מחק",
    "=restart", "=restart now", "=restart anyway", "=update and restart", "restart computer",
    "restart the computer", "restart this computer", "restart your computer", "=sleep", "=suspend",
    "=hibernate", "=lock screen", "=sign out", "force quit", "=end task", "=neustart", "=neu starten",
    "=herunterfahren", "=abmelden", "=redémarrer", "=éteindre", "=reiniciar", "=riavvia",
    "=перезагрузка", "=перезагрузить", "=再起動", "=シャットダウン", "=重启", "=重新启动", "=关机",
];

/// Words that are destructive on a button, but not in a dialog's question. Every prompt to save
/// contains them, and answering Yes to it saves.
#[rustfmt::skip]
pub(crate) const SAVE_PROMPT_WORDS: &[&str] = &[
    "don't save", "do not save", "without saving", "discard", "verwerfen", "nicht speichern",
    "ohne speichern", "ne pas enregistrer", "sans enregistrer", "no guardar", "sin guardar",
    "descartar", "non salvare", "senza salvare", "sem salvar", "保存しない", "不保存", "不儲存",
];

#[rustfmt::skip]
pub(crate) const HARMLESS_WORDS: &[&str] = &[
    "undo", "redo", "cancel", "don't delete", "do not delete", "don't remove", "formatting",
    "filter", "filters", "highlight", "highlighting", "hyperlink", "indent", "trailing",
    "rückgängig", "abbrechen", "formatierung", "annuler", "mise en forme", "deshacer", "cancelar",
    "formato", "annulla", "desfazer", "отменить", "元に戻す", "キャンセル", "削除済み", "書式", "撤销", "取消",
    "已删除", "格式", "취소", "서식",
];

/// Shortcuts that quit, lock the screen, log out, leave the desktop or open a command line.
#[rustfmt::skip]
pub(crate) const CONFIRM_KEYS: &[&str] = &[
    "cmd+q", "cmd+shift+q", "cmd+alt+shift+q", "cmd+alt+escape", "alt+f4", "super+q", "super+l",
    "ctrl+super+q", "ctrl+alt+l", "ctrl+alt+delete", "ctrl+alt+shift+delete",
    "ctrl+alt+backspace", "ctrl+alt+escape", "ctrl+alt+t", "alt+f2", "super+r", "ctrl+alt+f1",
    "ctrl+alt+f2", "ctrl+alt+f3", "ctrl+alt+f4", "ctrl+alt+f5", "ctrl+alt+f6", "ctrl+alt+f7",
    "ctrl+alt+f8", "ctrl+alt+f9", "ctrl+alt+f10", "ctrl+alt+f11", "ctrl+alt+f12",
];

/// Shells, interpreters, programs that run a given command, scripts, and a11y itself.
#[rustfmt::skip]
pub(crate) const CONFIRM_PROGRAMS: &[&str] = &[
    "a11y", "a11y-*", "sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "ash",
    "nu", "busybox", "cmd", "powershell*", "pwsh", "wsl", "cscript", "wscript", "mshta", "rundll",
    "regsvr", "osascript", "automator", "shortcuts", "python", "pythonw", "py", "pyw", "pypy",
    "ipython", "perl", "ruby", "irb", "node", "nodejs", "deno", "bun", "npx", "npm", "uv", "uvx",
    "pipx", "php", "lua", "luajit", "tclsh", "wish", "gjs", "guile", "rscript", "java", "javaw",
    "jshell", "awk", "gawk", "mawk", "sed", "expect", "make", "env", "xargs", "find", "nohup",
    "setsid", "nice", "timeout", "unshare", "nsenter", "chroot", "sudo", "su", "doas", "pkexec",
    "runas", "ssh", "script", "tmux", "screen", "systemd-run", "systemctl", "loginctl",
    "launchctl", "flatpak", "flatpak-spawn", "snap", "docker", "podman", "xdg-open", "gio",
    "open", "gtk-launch", "xdotool", "dbus-send", "gdbus", "busctl", "rm", "dd", "shred", "mkfs*",
    "kill", "pkill", "killall", "taskkill", "shutdown", "reboot", "poweroff", "terminal",
    "*-terminal", "*.terminal", "xterm", "uxterm", "konsole", "alacritty", "kitty", "foot",
    "wezterm*", "terminator", "tilix", "qterminal", "lxterminal", "kgx", "ptyxis", "iterm", "wt",
    "windowsterminal", "x-terminal-emulator", "*.bat", "*.cmd", "*.ps1", "*.vbs", "*.wsf",
    "*.hta", "*.command", "conhost", "openconsole", "mintty", "git-bash", "git-cmd", "wslg",
    "forfiles", "pcalua", "schtasks", "wmic", "msiexec", "sc", "reg", "regedit", "diskpart",
    "format", "format.com", "logoff", "tsdiscon", "*.vbe", "*.jse", "*.wsh", "*.scr", "*.pif",
    "*.msi", "*.reg",
];

#[rustfmt::skip]
pub(crate) const YES_WORDS: &[&str] = &[
    "yes", "ok", "confirm", "continue", "proceed", "yes to all", "ja", "oui", "sí", "sì", "sim",
    "aceptar", "tak", "ano", "igen", "kyllä", "da", "да", "так", "evet", "ναι", "はい", "是", "确定",
    "確定", "예", "확인", "ใช่", "có", "ya", "हाँ", "نعم", "כן",
];

#[rustfmt::skip]
pub(crate) const CANCEL_WORDS: &[&str] = &[
    "cancel", "close", "abbrechen", "schließen", "annuler", "fermer", "cancelar", "cerrar", "fechar",
    "annulla", "chiudi", "annuleren", "sluiten", "anuluj", "zrušit", "mégse", "peru", "avbryt",
    "annuller", "отмена", "отменить", "скасувати", "キャンセル", "取消", "취소",
];

#[rustfmt::skip]
pub(crate) const EDIT_MENU_NAMES: &[&str] = &[
    "edit", "bearbeiten", "édition", "edition", "editar", "edición", "modifica", "bewerken",
    "redigera", "rediger", "muokkaa", "edycja", "úpravy", "szerkesztés", "editare", "επεξεργασία",
    "правка", "редагування", "düzen", "düzenle", "編集", "编辑", "編輯", "편집", "แก้ไข", "chỉnh sửa",
    "sunting", "संपादन",
];

#[rustfmt::skip]
pub(crate) const TEXT_UNIT_WORDS: &[&str] = &[
    "selection", "text", "character", "word", "line", "lines", "paragraph", "sentence",
    "contents", "cell", "cells", "row", "rows", "column", "columns", "link", "auswahl", "zeile",
    "zeilen", "spalten", "sélection", "ligne", "lignes", "selección", "línea", "riga", "選択", "选区",
];

/// Words that end the label of a password field.
#[rustfmt::skip]
pub(crate) const PASSWORD_WORDS: &[&str] = &[
    "password", "passphrase", "passcode", "passwort", "kennwort", "mot de passe", "contraseña", "senha",
    "wachtwoord", "lösenord", "salasana", "hasło", "heslo", "jelszó", "parola", "пароль", "パスワード", "密码", "密碼", "비밀번호",
];

/// Words that end the name of a field or an option which takes a secret without masking it.
#[rustfmt::skip]
pub(crate) const OTHER_SECRET_WORDS: &[&str] = &[
    "secret", "token", "apikey", "api key", "access key", "secret key", "private key", "license key", "licence key",
    "passwd", "pwd", "pin", "otp",
];
