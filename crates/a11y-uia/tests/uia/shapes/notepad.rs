//! Windows 11's Notepad, and the XAML controls that it is made of. The files named here are in
//! microsoft/microsoft-ui-xaml. Notepad's own ids and classes are from `spikes/S1-windows-uia/NOTES.md`
//! of wrapper755/Chaeksas, which ran Notepad 11.2607.

use std::sync::Arc;

use a11y_core::keys::{Chord, Key};
use parking_lot::Mutex;
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::apps::{App, LEFT, button, closed, dialog, field};
use crate::stand_in::{Desktop, Id, Item};
use crate::{Harness, has, lacks};

/// `PopupAutomationPeer_Partial.cpp`: a popup is a window that is modal whenever it is open.
fn popup(name: &str) -> Item {
    let has = [P::IsWindowPatternAvailable, P::WindowIsModal];
    Item::new(C::Window, name).of("XAML", "Popup").has(&has)
}

fn entry(name: &str) -> Item {
    button(name).with(P::ControlType, C::MenuItem as i32).of("XAML", "MenuFlyoutItem")
}

#[derive(Clone)]
struct Menus {
    window: Id,
    file: Id,
    /// What opening the menus has added, with the item that opened it.
    open: Arc<Mutex<Vec<(Id, Id)>>>,
}

impl Menus {
    /// A flyout is in a window of its own, and not under the item that opened it.
    fn show(&self, desktop: &Desktop, opener: Id, entries: Vec<Item>) {
        let left = LEFT + 200 * self.open.lock().len() as i32;
        let host = Item::new(C::Pane, "PopupHost").of("Win32", "").at(left, 100, 200, 100);
        let host = desktop.open(Some(self.window), host, |window| window.popup = true);
        let popup = desktop.add(Some(host), popup("Popup"));
        let menu = desktop.add(Some(popup), Item::new(C::Menu, "").of("XAML", "MenuFlyout"));
        for (row, entry) in (0..).zip(entries) {
            desktop.add(Some(menu), entry.at(left, 100 + 20 * row, 200, 20));
        }
        self.open.lock().push((host, opener));
        if opener == self.file {
            // `PopupRootAutomationPeer_Partial.cpp`.
            let dismiss =
                button("Close").of("XAML", "PopupRoot").with(P::AutomationId, "Light Dismiss");
            self.open.lock().insert(0, (desktop.add(Some(self.window), dismiss), opener));
            // `MenuBarItem.cpp`: the item takes the focus as its flyout opens, and so gets it back.
            desktop.focus(opener);
        }
    }

    fn close(&self, desktop: &Desktop) -> bool {
        let open = std::mem::take(&mut *self.open.lock());
        for &(part, opener) in &open {
            desktop.remove(part);
            desktop.set(opener, P::ExpandCollapseExpandCollapseState, 0);
        }
        !open.is_empty()
    }

    fn choosing(&self, name: &'static str, effect: fn(&Desktop, Id)) -> Item {
        let menus = self.clone();
        entry(name).on(move |desktop, _| {
            menus.close(desktop);
            desktop.log(name);
            effect(desktop, menus.window);
        })
    }

    fn show_file(&self, desktop: &Desktop) {
        let menus = self.clone();
        let recent = closed(Item::new(C::MenuItem, "Recent").of("XAML", "MenuFlyoutSubItem"));
        let recent = recent.on(move |desktop, recent| {
            let notes = menus.choosing("notes.txt", |desktop, window| {
                desktop.set(window, P::Name, "notes.txt - Notepad")
            });
            menus.show(desktop, recent, vec![notes]);
        });
        let save_as = self.choosing("Save as", |desktop, window| {
            desktop.add(Some(dialog(desktop, window, "Save as", true)), button("Save"));
        });
        self.show(
            desktop,
            self.file,
            vec![entry("New tab"), recent, save_as, self.choosing("Close tab", ask_to_save)],
        );
    }
}

/// `ContentDialog_Partial.cpp` marks its popup as a dialog. It is inside the window.
fn ask_to_save(desktop: &Desktop, window: Id) {
    let asking = desktop.add(Some(window), popup("Notepad").has(&[P::IsDialog]));
    desktop.add(Some(asking), button("Don't save").with(P::AutomationId, "SecondaryButton"));
}

pub(crate) fn notepad() -> App {
    let mut app = App::of("Untitled - Notepad", "Win32", "Notepad");
    let desktop = app.desktop.clone();
    let editor =
        app.add(field(C::Document, "Text editor", "Dear Zoë").of("Win32", "RichEditD2DPT"));
    desktop.focus(editor);
    let bar = app.add(Item::new(C::MenuBar, "").of("XAML", "Microsoft.UI.Xaml.Controls.MenuBar"));
    // `MenuBarItemAutomationPeer.cpp`.
    let menus = Menus { window: app.window, file: bar + 1, open: Arc::default() };
    let file = closed(entry("File")).has(&[P::IsKeyboardFocusable]).with(P::AutomationId, "File");
    let opened = menus.clone();
    assert_eq!(app.add_to(bar, file.on(move |desktop, _| opened.show_file(desktop))), menus.file);
    desktop.world().on_key = Some(Arc::new(move |desktop, Chord { key, .. }| {
        match key {
            Key::Escape => return menus.close(desktop),
            // The trial found that a shortcut is ignored while the menu bar has the focus.
            Key::Char('w') if desktop.focused() == Some(editor) => desktop.log("Ctrl+W"),
            _ => {}
        }
        true
    }));
    app
}

#[test]
fn a_xaml_menu_is_no_dialog() {
    let harness = Harness::new(&notepad().desktop);
    let listed = harness.menu("File");
    has(&listed, &["verified: ", "\"New tab\"", "\"Recent\"", "\"Save as\"", "\"Close tab\""]);
    lacks(&listed, &["\"Close\""]);
    has(&harness.menu("File > Recent > notes.txt"), &["changed: "]);
    has(&harness.menu("File > Save as"), &["changed: ", "+ dialog \"Save as\" modal"]);
    harness.logged(&["notes.txt", "Save as"]);
}

#[test]
fn an_open_xaml_menu_blocks_nothing_and_adds_only_its_entries() {
    let harness = Harness::new(&notepad().desktop);
    harness.click("menuitem 'File'");
    let tree = harness.tree();
    has(&tree, &["menuitem \"Save as\""]);
    lacks(&tree, &["dialog", "modal", "\"Popup\"", "\"Close\""]);
}

#[test]
fn a_content_dialog_is_a_dialog() {
    let harness = Harness::new(&notepad().desktop);
    has(&harness.menu("File > Close tab"), &["+ dialog \"Notepad\" modal"]);
    has(&harness.set("textbox", "x"), &["error blocked: "]);
}

#[test]
fn a_shortcut_works_after_a_menu_was_listed() {
    let harness = Harness::new(&notepad().desktop);
    harness.menu("File");
    harness.key("Ctrl+W");
    harness.logged(&["Ctrl+W"]);
}

/// `controls/dev/TitleBar/TitleBarAutomationPeer.cpp` gives an app's own title bar the system's type.
#[test]
fn the_controls_in_an_apps_own_title_bar_are_read() {
    let mut app = App::new("Gallery");
    let bar = app.add(Item::new(C::TitleBar, "").of("XAML", "Microsoft.UI.Xaml.Controls.TitleBar"));
    app.add_to(bar, button("Back"));
    app.add_to(bar, field(C::Edit, "Search", ""));
    let tree = Harness::new(&app.desktop).tree();
    has(&tree, &["button \"Back\"", "textbox \"Search\""]);
    lacks(&tree, &["\"Close\""]);
}

/// `TextBlockAutomationPeer_Partial.cpp`: the children of a text are only the links in it.
#[test]
fn a_sentence_with_a_link_in_it_keeps_its_other_words() {
    let mut app = App::new("Settings");
    let sentence = app.add(Item::new(C::Text, "Your trial ends today. Learn more"));
    app.add_to(sentence, Item::new(C::Hyperlink, "Learn more"));
    has(&Harness::new(&app.desktop).tree(), &["Your trial ends today.", "link \"Learn more\""]);
}

/// `controls/dev/NumberBox/NumberBoxAutomationPeer.cpp` has only a number, which is NaN while it is empty.
#[test]
fn an_empty_number_box_is_not_0() {
    let mut app = App::new("Settings");
    let number = Item::new(C::Spinner, "Size").has(&[P::IsRangeValuePatternAvailable]);
    app.add(number.with(P::RangeValueIsReadOnly, false).with(P::RangeValueValue, f64::NAN));
    has(&Harness::new(&app.desktop).tree(), &["spinbutton \"Size\" [e"]);
}
