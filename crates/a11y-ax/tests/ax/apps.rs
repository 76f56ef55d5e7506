//! Apps for the stand-in, shaped as AppKit's controls are.

use crate::stand_in::{Data, Id, Item, World, wait_until, world};

pub(crate) const PID: u32 = 200;
/// The x position of test windows, on a display to the left of the main one.
pub(crate) const LEFT: i32 = -900;

/// A window, and a way to add controls to it from the top down.
pub(crate) struct App {
    pub(crate) root: Id,
    pub(crate) window: Id,
    next_y: i32,
}

pub(crate) fn window(title: &str) -> Item {
    let settable = ["AXMain", "AXMinimized", "AXPosition", "AXSize"];
    Item::new("AXWindow", title)
        .with("AXSubrole", "AXStandardWindow")
        .takes(&settable)
        .does("AXRaise")
}

impl App {
    /// Creates an app that is in the background, behind a terminal.
    pub(crate) fn new(title: &str) -> Self {
        let mut world = world();
        let (root, terminal) = (
            world.launch(PID, "contacts", "com.example.contacts"),
            world.launch(100, "Terminal", "com.apple.Terminal"),
        );
        let own = world.open(root, window(title).at(LEFT, 30, 800, 900));
        let close = world.add(
            own,
            button("").with("AXSubrole", "AXCloseButton").on(move |world, _, _| world.remove(own)),
        );
        world.set(own, "AXCloseButton", Data::Element(close));
        world.open(terminal, window("zsh").at(100, 100, 400, 300));
        world.activate(100);
        Self { root, window: own, next_y: 45 }
    }

    pub(crate) fn add_to(&mut self, parent: Id, item: Item) -> Id {
        self.next_y += 25;
        world().add(parent, item.at(LEFT + 10, self.next_y, 200, 20))
    }

    pub(crate) fn add(&mut self, item: Item) -> Id {
        self.add_to(self.window, item)
    }
}

pub(crate) fn log_click(world: &mut World, id: Id, _: &str) {
    world.note(format!("click {:?}", world.text(id, "AXTitle")));
}

pub(crate) fn button(title: &str) -> Item {
    Item::new("AXButton", title).does("AXPress").on(log_click)
}

pub(crate) fn label(text: &str) -> Item {
    Item::new("AXStaticText", "").with("AXValue", text)
}

fn shown_text(role: &str, name: &str, value: &str) -> Item {
    let item = Item::new(role, "").with("AXDescription", name).with("AXValue", value);
    item.with("AXSelectedTextRange", Data::Range(0..0)).takes(&["AXFocused", "AXSelectedTextRange"])
}

pub(crate) fn field(role: &str, name: &str, value: &str) -> Item {
    shown_text(role, name, value).takes(&["AXValue", "AXSelectedText"])
}

/// A field that logs its text when a typed edit ends. Tab ends that, and then selects all of the text
/// if there is no other field to go to.
pub(crate) fn bound_field(name: &'static str, value: &str) -> Item {
    field("AXTextField", name, value).with("isBound", true).on(
        move |world, id, cause| match cause {
            "key" => world.set(id, "wasTypedInto", true),
            "Tab" => {
                if world.is(id, "wasTypedInto") {
                    world.note(format!("{name} {:?}", world.text(id, "AXValue")));
                }
                world.set(id, "wasTypedInto", false);
                world.tab_from(id);
            }
            _ => {}
        },
    )
}

pub(crate) fn close_menus(world: &mut World) {
    for pane in world.panes.clone().into_iter().filter(|pane| pane.layer == 101) {
        world.set(pane.item, "AXSize", Data::Size([0.0; 2]));
    }
    world.panes.retain(|pane| pane.layer != 101);
}

/// Adds a menu. While it is closed it keeps its items, but has no size.
pub(crate) fn menu(world: &mut World, opener: Id, items: impl IntoIterator<Item = Item>) -> Id {
    let x = LEFT
        + 150
            * world.ancestors(opener).filter(|&outer| world.role(outer) == "AXMenu").count() as i32;
    let menu = world.add(
        opener,
        Item::new("AXMenu", "")
            .at(x, 25, 0, 0)
            .does("AXCancel")
            .on(|world, _, _| close_menus(world)),
    );
    (1..).zip(items).for_each(|(row, item)| _ = world.add(menu, item.at(x, 25 * row, 150, 25)));
    menu
}

/// The handler for a control that opens a menu.
pub(crate) fn drop_down(world: &mut World, opener: Id, _: &str) {
    let menu = *world.items[opener].children.last().unwrap();
    world.set(menu, "AXSize", Data::Size([150.0, 100.0]));
    world.show(menu);
    world.is_tracking = world.role(opener) != "AXMenuItem";
}

pub(crate) fn opener(role: &str, title: &str) -> Item {
    Item::new(role, title).does("AXPress").on(drop_down)
}

pub(crate) fn entry(
    title: &str,
    chosen: impl Fn(&mut World, Id, &str) + Send + Sync + 'static,
) -> Item {
    Item::new("AXMenuItem", title).does("AXPress").on(move |world, id, cause| {
        close_menus(world);
        chosen(world, id, cause);
    })
}

/// A pop-up button whose menu exists only while it is open.
fn country() -> Item {
    let own =
        Item::new("AXPopUpButton", "").with("AXDescription", "Country").with("AXValue", "Peru");
    own.does("AXPress").on(|world, own, cause| {
        let choice = |name: &'static str| {
            entry(name, move |world, id, _| {
                world.note(format!("country {name:?}"));
                world.set(own, "AXValue", name);
                world.remove(world.items[id].parent.unwrap());
            })
        };
        menu(world, own, ["Peru", "Chile", "Norway"].map(choice));
        drop_down(world, own, cause);
    })
}

/// The contact form of the conformance suite.
pub(crate) fn contact_form() -> App {
    let mut app = App::new("Contact");
    let (root, caption) = (app.root, app.add(label("Full name")));
    let name = field("AXTextField", "", "old")
        .with("AXTitleUIElement", Data::Element(caption))
        .with("AXIdentifier", "name");
    app.add(name.with("isBound", true).on(|world, id, cause| match cause {
        "edit" => world.note(format!("name \"{}\"", world.text(id, "AXValue"))),
        "Tab" => world.tab_from(id),
        _ => {}
    }));
    app.add(shown_text("AXTextField", "Serial", "S-1").with("AXIdentifier", "_NS:9"));
    app.add(field("AXTextField", "Password", "secret").with("AXSubrole", "AXSecureTextField"));
    let area = app.add(Item::new("AXScrollArea", ""));
    let frame = world().frame(area);
    world().add(
        area,
        field("AXTextArea", "Notes", "one 😀\ntwo").at(frame.x, frame.y, frame.width, frame.height),
    );
    app.add(Item::new("AXCheckBox", "Subscribe").with("AXValue", 0).does("AXPress").on(
        |world, id, _| {
            let is_on = world.own(id, "AXValue") == Some(&0.into());
            world.set(id, "AXValue", i32::from(is_on));
            world.note(format!("subscribe {is_on}"));
        },
    ));
    app.add(country());
    let volume = Item::new("AXSlider", "Volume")
        .with("AXValue", 0)
        .with("AXMinValue", 0)
        .with("AXMaxValue", 100);
    app.add(volume.takes(&["AXValue"]).on(|world, id, _| {
        let Some(Data::Number(number)) = world.own(id, "AXValue") else { unreachable!() };
        world.note(format!("volume {number}"));
    }));
    let (tabs, page) = (app.add(Item::new("AXTabGroup", "")), app.add(label("General settings")));
    for name in ["General", "Advanced"] {
        let tab = Item::new("AXRadioButton", name)
            .with("AXSubrole", "AXTabButton")
            .with("AXValue", name == "General");
        app.add_to(
            tabs,
            tab.does("AXPress").on(move |world, id, _| {
                world.items[tabs]
                    .children
                    .clone()
                    .into_iter()
                    .for_each(|tab| world.set(tab, "AXValue", tab == id));
                world.note(format!("tab {name:?}"));
                world.set(page, "AXValue", format!("{name} settings"));
            }),
        );
    }
    let (invoices, status) = (app.add(Item::new("AXGroup", "")), app.add(label("Not saved")));
    app.add_to(invoices, button("Pay"));
    app.add(button("Rebuild").on(move |world, _, _| {
        world.remove(world.items[invoices].children[0]);
        world.add(invoices, button("Pay"));
    }));
    app.add(button("Save").on(move |world, id, cause| {
        log_click(world, id, cause);
        world.set(status, "AXValue", "Saved");
    }));
    app.add(button("Delete").with("AXEnabled", false));
    app.add(button("Nothing"));
    app.add(button("Ask").on(move |world, _, _| {
        let asking = world.open(
            root,
            window("Replace contact?").with("AXSubrole", "AXDialog").with("AXModal", true).at(
                LEFT + 300,
                200,
                300,
                200,
            ),
        );
        world.add(
            asking,
            button("Cancel").on(move |world, _, _| {
                world.note("answer \"Cancel\"");
                world.remove(asking);
            }),
        );
        world.is_tracking = true;
    }));
    app
}

impl a11y_conformance::Form for App {
    fn pid(&self) -> u32 {
        PID
    }

    fn logs(&self, line: &str) -> Vec<String> {
        wait_until(line, |world| world.log.iter().any(|logged| logged == line));
        let log = &mut world().log;
        let at = log.iter().position(|logged| logged == line).unwrap();
        log.drain(..=at).collect()
    }

    fn freeze(&self, frozen: bool) {
        world().freeze(PID, frozen);
    }

    fn kill(&self) {
        world().kill(PID);
    }
}

/// A table in a scroll area, with its first ten rows in view.
pub(crate) fn orders(app: &App, rows: i32) -> Id {
    let mut world = world();
    let area = world.add(app.window, Item::new("AXScrollArea", "").at(LEFT, 500, 400, 220));
    let table = world.add(
        area,
        Item::new("AXTable", "Orders")
            .at(LEFT, 500, 400, 20 * rows + 20)
            .takes(&["AXSelectedRows"]),
    );
    let header = world.add(table, Item::new("AXGroup", ""));
    for name in ["Id", "Customer"] {
        world.add(header, button(name).with("AXSubrole", "AXSortButton"));
        world.add(table, Item::new("AXColumn", ""));
    }
    let add_row = |index: i32| {
        let row = world.add(
            table,
            Item::new("AXRow", "").with("AXIndex", index).with("AXSelected", false).at(
                LEFT,
                520 + 20 * index,
                400,
                20,
            ),
        );
        for text in [format!("No. {}", index + 1), format!("Customer {}", index + 1)] {
            let cell = world.add(row, Item::new("AXCell", ""));
            world.add(cell, label(&text));
        }
        row
    };
    let all: Vec<_> = (0..rows).map(add_row).collect();
    world.set(table, "AXVisibleRows", all[..10].to_vec());
    world.set(table, "AXHeader", Data::Element(header));
    table
}
