//! Apps for the stand-in, shaped as Microsoft describes each control type.

use a11y_core::backend::PathEntry;
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::stand_in::{COLUMN_HEADER, Desktop, Id, Item, PID, Value};

/// The x position of test windows, on a display to the left of the primary one.
pub(crate) const LEFT: i32 = -900;

/// A window, and a way to add controls to it from the top down.
pub(crate) struct App {
    pub(crate) desktop: Desktop,
    pub(crate) window: Id,
    next_y: i32,
}

impl App {
    pub(crate) fn new(title: &str) -> Self {
        Self::of(title, "Win32", "")
    }

    pub(crate) fn of(title: &str, framework: &str, class: &str) -> Self {
        let (desktop, item) =
            (Desktop::default(), Item::new(C::Window, title).of(framework, class));
        let window = desktop.open(None, item.at(LEFT, 0, 800, 900), |_| {});
        let bar = desktop.add(Some(window), Item::new(C::TitleBar, title).of("", ""));
        desktop.add(Some(bar), button("Close"));
        Self { desktop, window, next_y: 40 }
    }

    pub(crate) fn add_to(&mut self, parent: Id, item: Item) -> Id {
        self.next_y += 25;
        self.desktop.add(Some(parent), item.at(LEFT + 10, self.next_y, 200, 20))
    }

    pub(crate) fn add(&mut self, item: Item) -> Id {
        self.add_to(self.window, item)
    }
}

pub(crate) fn stock(item: Item) -> Item {
    item.with(P::FrameworkId, "Win32")
}

pub(crate) fn button(name: &str) -> Item {
    Item::new(C::Button, name).has(&[P::IsInvokePatternAvailable]).on(log_click)
}

fn log_click(desktop: &Desktop, id: Id) {
    desktop.log(format!("click {:?}", desktop.text(id, P::Name)));
}

pub(crate) fn field(kind: C, name: &str, value: &str) -> Item {
    let has = [P::IsValuePatternAvailable, P::IsTextPatternAvailable, P::IsKeyboardFocusable];
    Item::new(kind, name).has(&has).with(P::ValueValue, value).with(P::ValueIsReadOnly, false)
}

pub(crate) fn selectable(kind: C, name: &str) -> Item {
    Item::new(kind, name).has(&[P::IsSelectionItemPatternAvailable])
}

pub(crate) fn closed(item: Item) -> Item {
    item.has(&[P::IsExpandCollapsePatternAvailable]).with(P::ExpandCollapseExpandCollapseState, 0)
}

pub(crate) fn dialog(desktop: &Desktop, owner: Id, title: &str, chooses_files: bool) -> Id {
    let item = Item::new(C::Window, title).has(&[P::WindowIsModal]).at(LEFT + 300, 200, 300, 200);
    desktop.open(Some(owner), item, |window| {
        window.file_dialog = chooses_files.then(|| PathEntry::plain(true))
    })
}

/// A combo box whose items exist only while it is open, in a window of their own.
fn country() -> Item {
    let combo = Item::new(C::ComboBox, "Country")
        .has(&[P::IsValuePatternAvailable])
        .with(P::ValueValue, "Peru");
    closed(stock(combo)).on(|desktop, combo| {
        let list = desktop.open(
            Some(combo),
            Item::new(C::List, "Country").at(LEFT, 500, 200, 60),
            |window| window.popup = true,
        );
        for name in ["Peru", "Chile", "Norway"] {
            let option =
                selectable(C::ListItem, name).with(P::SelectionItemIsSelected, name == "Peru");
            desktop.add(
                Some(list),
                stock(option).on(move |desktop, _| {
                    desktop.log(format!("country {name:?}"));
                    desktop.set(combo, P::ValueValue, name);
                    desktop.close_popup();
                }),
            );
        }
    })
}

/// The contact form of the conformance suite.
pub(crate) fn contact_form() -> App {
    let mut app = App::new("Contact");
    let (desktop, window) = (app.desktop.clone(), app.window);
    let label = app.add(Item::new(C::Text, "Full name"));
    let name = field(C::Edit, "", "old")
        .with(P::LabeledBy, Value::Element(label))
        .with(P::AutomationId, "name");
    app.add(
        name.on(|desktop, id| desktop.log(format!("name \"{}\"", desktop.text(id, P::ValueValue)))),
    );
    app.add(field(C::Edit, "Serial", "S-1").with(P::ValueIsReadOnly, true));
    app.add(field(C::Edit, "Password", "secret").has(&[P::IsPassword]));
    app.add(stock(field(C::Document, "Notes", "one 😀\r\ntwo\r\nthree")));
    let subscribe = Item::new(C::CheckBox, "Subscribe")
        .has(&[P::IsTogglePatternAvailable])
        .with(P::ToggleToggleState, 0);
    app.add(subscribe.on(|desktop, id| {
        desktop.log(format!("subscribe {}", desktop.get(id, P::ToggleToggleState) == 1.into()))
    }));
    app.add(country());
    let volume = Item::new(C::Slider, "Volume")
        .has(&[P::IsRangeValuePatternAvailable])
        .with(P::RangeValueIsReadOnly, false);
    let volume = volume
        .with(P::RangeValueValue, 0.0)
        .with(P::RangeValueMinimum, 0.0)
        .with(P::RangeValueMaximum, 100.0);
    let volume = app.add(volume.on(|desktop, id| {
        let Value::Number(number) = desktop.get(id, P::RangeValueValue) else { unreachable!() };
        desktop.log(format!("volume {number}"));
    }));
    desktop.add(Some(volume), button("Page left"));

    // The items of a stock control name no framework, as in `Taskbar.snapshot` of microsoft/axe-windows.
    let (tabs, page) =
        (app.add(stock(Item::new(C::Tab, ""))), app.add(Item::new(C::Text, "General settings")));
    for name in ["General", "Advanced"] {
        let tab = selectable(C::TabItem, name)
            .of("", "")
            .with(P::SelectionItemIsSelected, name == "General");
        app.add_to(
            tabs,
            tab.on(move |desktop, _| {
                desktop.log(format!("tab {name:?}"));
                desktop.set(page, P::Name, format!("{name} settings"));
            }),
        );
    }
    let (invoices, status) =
        (app.add(Item::new(C::Pane, "")), app.add(Item::new(C::Text, "Not saved")));
    app.add_to(invoices, button("Pay"));
    app.add(button("Rebuild").on(move |desktop, _| {
        desktop.remove(desktop.children(invoices)[0]);
        desktop.add(Some(invoices), button("Pay"));
    }));
    app.add(button("Save").on(move |desktop, id| {
        log_click(desktop, id);
        desktop.set(status, P::Name, "Saved");
    }));
    app.add(button("Delete").with(P::IsEnabled, false));
    app.add(button("Nothing"));
    app.add(button("Ask").on(move |desktop, _| {
        let asking = dialog(desktop, window, "Replace contact?", false);
        desktop.add(
            Some(asking),
            button("Cancel").on(move |desktop, _| {
                desktop.log("answer \"Cancel\"");
                desktop.remove(asking);
            }),
        );
        desktop.block_on(asking);
    }));
    app
}

impl a11y_conformance::Form for App {
    fn pid(&self) -> u32 {
        PID
    }

    fn logs(&self, line: &str) -> Vec<String> {
        self.desktop.wait_until(|world| world.log.iter().any(|logged| logged == line));
        let log = &mut self.desktop.world().log;
        let at = log.iter().position(|logged| logged == line).unwrap();
        log.drain(..=at).collect()
    }

    fn freeze(&self, frozen: bool) {
        self.desktop.world().is_frozen = frozen;
    }

    fn kill(&self) {
        self.desktop.remove(self.window);
    }
}

/// A table whose first ten rows are visible. With `has_rows` it is shaped like a list view.
/// Otherwise the cells are direct children, as in Qt.
pub(crate) fn orders(app: &mut App, rows: i32, has_rows: bool) -> Id {
    let desktop = app.desktop.clone();
    let has = [
        P::IsGridPatternAvailable,
        P::IsTablePatternAvailable,
        P::IsScrollPatternAvailable,
        P::ScrollVerticallyScrollable,
    ];
    let table = Item::new(if has_rows { C::List } else { C::Table }, "Orders")
        .has(&has)
        .with(P::GridRowCount, rows);
    let table = app.add(
        table
            .with(P::GridColumnCount, 2)
            .with(P::ScrollVerticalViewSize, 1000.0 / f64::from(rows))
            .with(P::ScrollVerticalScrollPercent, 0.0),
    );
    let header = if has_rows {
        desktop.add(Some(table), Item::new(C::Header, "Header Control"))
    } else {
        table
    };
    for name in ["Id", "Customer"] {
        desktop.add(Some(header), Item::new(C::HeaderItem, name).has(&[COLUMN_HEADER]));
    }
    for row in 0..rows {
        let texts = [format!("No. {}", row + 1), format!("Customer {}", row + 1)];
        let own = || {
            selectable(C::ListItem, &texts[0])
                .has(&[P::IsGridItemPatternAvailable])
                .with(P::IsOffscreen, row >= 10)
        };
        let holder = if has_rows { desktop.add(Some(table), own()) } else { table };
        for (column, text) in (0..).zip(&texts) {
            let cell = Item::new(if has_rows { C::Text } else { C::DataItem }, text)
                .has(&[P::IsGridItemPatternAvailable]);
            desktop.add(
                Some(holder),
                cell.with(P::GridItemRow, row)
                    .with(P::GridItemColumn, column)
                    .with(P::IsOffscreen, row >= 10 && !has_rows),
            );
        }
    }
    table
}
