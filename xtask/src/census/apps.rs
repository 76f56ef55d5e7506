//! The apps of the census. An app is skipped on a release that does not package it.

pub(super) struct App {
    pub(super) package: &'static str,
    /// The program and its arguments. `FOLDER`, `TEXT` and `ARCHIVE` are replaced by the paths of
    /// samples.
    pub(super) command: &'static [&'static str],
}

const fn app(package: &'static str, command: &'static [&'static str]) -> App {
    App { package, command }
}

/// Packages that a normal desktop has and the apps need, in addition to their declared
/// dependencies.
pub(super) const SUPPORT: &[&str] = &[
    "breeze-icon-theme",
    "gir1.2-atspi-2.0",
    "libatk-adaptor",
    "libegl1",
    "libgail-common",
    "libgl1",
    "libgl1-mesa-dri",
    "libreoffice-gtk3",
    "librsvg2-common",
    "libxcursor1",
    "libxi6",
    "libxkbcommon-x11-0",
    "python3-gi",
    "qt6-svg-plugins",
    "tesseract-ocr",
    "tesseract-ocr-eng",
];

pub(super) const APPS: &[App] = &[
    app("gtk2.0-examples", &["gtk-demo"]),
    app("hexchat", &["hexchat", "--no-auto"]),
    app("pidgin", &["pidgin", "--nologin"]),
    app("abiword", &["abiword"]),
    app("atril", &["atril"]),
    app("engrampa", &["engrampa"]),
    app("galculator", &["galculator"]),
    app("geany", &["geany", "TEXT"]),
    app("gedit", &["gedit", "TEXT"]),
    app("gimp", &["gimp", "--no-splash"]),
    app("gnome-mines", &["/usr/games/gnome-mines"]),
    app("gnumeric", &["gnumeric", "--no-splash"]),
    app("gtk-3-examples", &["gtk3-widget-factory"]),
    app("meld", &["meld"]),
    app("mousepad", &["mousepad", "TEXT"]),
    app("pluma", &["pluma", "TEXT"]),
    app("thunar", &["thunar", "FOLDER"]),
    app("gtk-4-examples", &["gtk4-demo"]),
    app("gtk-4-examples", &["gtk4-widget-factory"]),
    app("baobab", &["baobab"]),
    app("file-roller", &["file-roller", "ARCHIVE"]),
    app("gnome-calculator", &["gnome-calculator"]),
    app("gnome-characters", &["gnome-characters"]),
    app("gnome-clocks", &["gnome-clocks"]),
    app("gnome-font-viewer", &["gnome-font-viewer"]),
    app("gnome-sudoku", &["/usr/games/gnome-sudoku"]),
    app("gnome-text-editor", &["gnome-text-editor", "TEXT"]),
    app("libadwaita-1-examples", &["adwaita-1-demo"]),
    app("nautilus", &["nautilus", "FOLDER"]),
    app("ark", &["ark"]),
    app("dolphin", &["dolphin", "FOLDER"]),
    app("featherpad", &["featherpad", "TEXT"]),
    app("kate", &["kate", "TEXT"]),
    app("kcalc", &["kcalc"]),
    app("kolourpaint", &["kolourpaint"]),
    app("okular", &["okular"]),
    app("pcmanfm-qt", &["pcmanfm-qt", "FOLDER"]),
    app("sqlitebrowser", &["sqlitebrowser"]),
    app("filelight", &["filelight"]),
    app("kalk", &["kalk"]),
    app("kclock", &["kclock"]),
    app("kirigami-gallery", &["kirigami2gallery"]),
    app("poedit", &["poedit"]),
    app("treesheets", &["treesheets"]),
    app("wxhexeditor", &["wxHexEditor", "TEXT"]),
    app("xchm", &["xchm"]),
    app("libreoffice-calc", &["localc", "--nologo"]),
    app("libreoffice-draw", &["lodraw", "--nologo"]),
    app("libreoffice-impress", &["loimpress", "--nologo"]),
    app("libreoffice-writer", &["lowriter", "--nologo", "TEXT"]),
];

/// An app's toolkit is the first of these whose library it has loaded.
pub(super) const TOOLKITS: &[(&str, &str)] = &[
    ("LibreOffice", "/libreoffice/program/"),
    ("AccessKit", "/egui-demo"),
    ("wxWidgets", "/libwx_"),
    ("libadwaita", "/libadwaita-1.so"),
    ("GTK 4", "/libgtk-4.so"),
    ("Qt Quick", "/QtQuick/Templates"),
    ("Qt Widgets", "Widgets.so"),
    ("GTK 3", "/libgtk-3.so"),
    ("GTK 2", "/libgtk-x11-2.0.so"),
];

/// Debian packages no app that uses AccessKit, so egui's own demo is built from its crates.
pub(super) const EGUI_MANIFEST: &str = r#"
[package]
name = "egui-demo"
version = "0.0.0"
edition = "2024"

[dependencies]
eframe = { version = "=0.33.3", default-features = false, features = ["accesskit", "default_fonts", "glow", "x11"] }
egui_demo_lib = "=0.33.3"

[profile.dev]
debug = false

[workspace]
"#;

pub(super) const EGUI_MAIN: &str = r#"
fn main() -> eframe::Result {
    let mut demo = egui_demo_lib::DemoWindows::default();
    eframe::run_simple_native("egui demo", Default::default(), move |context, _| demo.ui(context))
}
"#;
