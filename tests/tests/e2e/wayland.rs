//! Every tool on sway, GNOME Shell and KWin.

use a11y_tests::{App, Compositor, Job, Mcp, TestDesktop, Toolkit, eventually, office};
use serde_json::json;

use crate::{RED, for_each};

for_each!(
    Compositor [sway Sway, gnome Gnome]:
    gtk3_takes_real_input, gtk4_takes_real_input, qt6_takes_real_input,
    boxes_sit_on_their_widgets_and_the_decoy_gets_nothing, mousepad_saves_as, windows_are_controlled,
    calc_takes_a_block_and_reads_as_it_shows
);

const TEXT: &str = "Zy@{|} äÖß€é Привет αβΓ 日本語 😀";

/// A desktop whose simulated user allows everything. One server is used for the whole test, because
/// each new server prompts the user again.
struct Session {
    mcp: Mcp,
    person: App,
    desk: TestDesktop,
}

impl Session {
    fn on(compositor: Compositor) -> Self {
        let desk = TestDesktop::on(compositor);
        if compositor == Compositor::Gnome {
            desk.permit_screenshots("yes");
        }
        Self { mcp: desk.mcp(), person: desk.answer_dialogs("allow"), desk }
    }

    /// Makes `app` the current app, and moves it away from where it opened.
    fn take(&mut self, app: &App, ready: &str) {
        self.mcp
            .call("wait", json!({"window": app.window(), "target": ready, "timeout_ms": 60_000}))
            .starts("present");
        eventually("it to move", || {
            (!self.mcp.call("window", json!({"action": "move", "x": 437, "y": 211})).is_error)
                .then_some(())
        });
    }

    fn call(&mut self, tool: &str, arguments: serde_json::Value) -> a11y_tests::Reply {
        self.mcp.call(tool, arguments)
    }
}

fn takes_real_input(compositor: Compositor, toolkit: Toolkit) {
    let mut session = Session::on(compositor);
    let form = session.desk.form(toolkit);
    session.take(&form, "button 'Ask'");
    session
        .call("click", json!({"target": "button 'Save'", "button": "left", "modifiers": ["Shift"]}))
        .starts("changed: ");
    assert_eq!(form.logs("click \"Save\"").len(), 1);

    session.call("clipboard", json!({"text": "mine ü"})).starts("verified: ");
    session.call("type", json!({"text": TEXT, "target": "textbox 'City'"})).starts("verified: ");
    form.logs(&format!("city \"{TEXT}\""));
    session.call("key", json!({"keys": "Cmd+A Cmd+V"})).starts("changed: ");
    form.logs("city \"mine ü\"");
    session.call("type", json!({"text": " Ab?", "paste": true})).starts("verified: ");
    session.call("type", json!({"text": " Cd!"})).starts("verified: ");
    session.call("clipboard", json!({})).has("\"mine ü\"");
    session.call("key", json!({"keys": "Cmd+A Cmd+C"}));
    eventually("the copy", || {
        session.call("clipboard", json!({})).text.contains("\"mine ü Ab? Cd!\"").then_some(())
    });

    // A password is never put on the clipboard, so a character that the layout lacks arrives as a
    // key or not at all.
    let typed = session
        .call("type", json!({"text": "a日", "target": "textbox 'Password'", "confirm": true}));
    session.mcp.click("button 'Nothing'");
    let arrived =
        form.logs("click \"Nothing\"").into_iter().rfind(|line| line.starts_with("password"));
    assert_eq!(
        arrived.as_deref(),
        (!typed.is_error).then_some("password \"a日\""),
        "{}",
        typed.text
    );
    assert_eq!(typed.is_error, compositor != Compositor::Sway);
    drop(form);

    let work = session.desk.work(toolkit, 200);
    session.take(&work, "button 'Card'");
    for (path, line) in [("File > Export > PDF", "menu PDF"), ("View > Size > Large", "Size Large")]
    {
        session.mcp.menu(path).lacks("error");
        work.logs(line);
    }
    session
        .call("menu", json!({"target": "button 'Card'", "path": "Share > Print"}))
        .starts("changed: ");
    work.logs("menu Print");
    session
        .call("drag", json!({"from": "button 'Parcel'", "to": "button 'Van'"}))
        .starts("changed: ");
    work.logs("dropped Parcel");
    session
        .call("scroll", json!({"target": "table:has('No. 2'), list:has('No. 2'), listbox:has('No. 2')", "direction": "down"}))
        .starts("changed: ");
    assert_eq!(
        session.person.peek().len(),
        usize::from(compositor == Compositor::Gnome),
        "the person is asked once"
    );
}

fn gtk3_takes_real_input(compositor: Compositor) {
    takes_real_input(compositor, Toolkit::Gtk3);
}

fn gtk4_takes_real_input(compositor: Compositor) {
    takes_real_input(compositor, Toolkit::Gtk4);
}

fn qt6_takes_real_input(compositor: Compositor) {
    takes_real_input(compositor, Toolkit::Qt6);
}

/// The fixture paints its button red, so the centre of the red area is the centre of the button.
fn box_sits_on_the_target(session: &mut Session, app: &App) {
    let plain =
        eventually("it to be drawn", || session.call("screenshot", json!({})).picture().find(RED));
    let [unmarked, marked] = [json!({}), json!({"annotate": "button 'Target'"})]
        .map(|arguments| session.call("screenshot", arguments).picture());
    let drawn: Vec<_> = (0..marked.pixels.len())
        .filter(|&at| marked.pixels[at] != unmarked.pixels[at])
        .map(|at| (at % marked.size.0, at / marked.size.0))
        .collect();
    // The tag is at the top left, so only the right and bottom edges show where the box is.
    let (right, bottom) =
        (drawn.iter().map(|at| at.0).max().unwrap(), drawn.iter().map(|at| at.1).max().unwrap());
    assert!(
        right.abs_diff(plain.0 + 60) <= 4 && bottom.abs_diff(plain.1 + 30) <= 4,
        "{right},{bottom} around {plain:?}"
    );
    session
        .call("click", json!({"target": "button 'Target'", "count": 1, "modifiers": ["Shift"]}))
        .lacks("error");
    let pressed = app.take_until("a press", |line| line.starts_with("press ")).pop().unwrap();
    let at: Vec<i32> = pressed.split(' ').skip(1).map(|number| number.parse().unwrap()).collect();
    assert!(at[0].abs_diff(60) <= 2 && at[1].abs_diff(30) <= 2, "{pressed}");
}

fn boxes_sit_on_their_widgets_and_the_decoy_gets_nothing(compositor: Compositor) {
    let mut session = Session::on(compositor);
    for arguments in [&["qt6"][..], &["gtk4"], &["gtk4", "bar"], &["gtk3", "bar"], &["gtk3"]] {
        let app = session.desk.python("target.py", arguments);
        session.take(&app, "button 'Target'");
        box_sits_on_the_target(&mut session, &app);
    }
    let app = session.desk.python("target.py", &["gtk3"]);
    session.take(&app, "button 'Target'");
    let frame = session.call("screenshot", json!({})).frame();
    let decoy = session.desk.python("decoy.py", &[]);
    session.desk.mcp_on(&decoy, "window");
    let mut reached = 0;
    for (tool, arguments) in [
        ("click", json!({"x": 50, "y": 100, "frame": frame})),
        ("click", json!({"target": "button 'Target'", "count": 1, "modifiers": ["Shift"]})),
        ("key", json!({"keys": "a"})),
    ] {
        session.call("window", json!({"action": "focus", "window": "Decoy"})).starts("verified: ");
        let mut arguments = arguments;
        arguments["window"] = json!(app.window());
        reached += usize::from(!session.call(tool, arguments).is_error);
    }
    session.call("key", json!({"keys": "z", "window": "Decoy"})).lacks("error");
    assert_eq!(decoy.logs("key z").iter().filter(|line| *line != "pointer").count(), 1);
    assert!(reached > 0 && app.logs("key a").len() == reached);
}

fn mousepad_saves_as(compositor: Compositor) {
    let mut session = Session::on(compositor);
    Job::Mousepad.run(&session.desk, &mut session.mcp);
}

fn windows_are_controlled(compositor: Compositor) {
    let mut session = Session::on(compositor);
    let app = session.desk.python("target.py", &["gtk3", "bar"]);
    session.take(&app, "button 'Target'");
    session
        .call("window", json!({"action": "resize", "width": 640, "height": 480}))
        .starts("verified: ")
        .has("at=437,211,640,480");
    for (action, state) in [
        ("minimize", " minimized"),
        ("restore", " focused"),
        ("maximize", " maximized"),
        ("restore", " at="),
    ] {
        session.call("window", json!({"action": action})).starts("verified: ").has(state);
    }
    session
        .call("window", json!({"action": "snap", "side": "right"}))
        .starts("verified: ")
        .has(" at=80");
    session.call("doctor", json!({})).lacks("FAIL").has("ok   window positions and control: ");
    session.call("window", json!({"action": "close"})).starts("verified: closed");
    app.logs("closed");
}

#[test]
fn on_sway_a_size_is_verified_only_once_the_app_has_taken_it() {
    let mut session = Session::on(Compositor::Sway);
    let app = session.desk.python("slow_to_draw.py", &[]);
    session.take(&app, "button 'Width'");
    let mut control = |arguments, verdict, width: i32| {
        session.call("window", arguments).starts(verdict).has(&format!(",{width},"));
        session.mcp.click("button 'Width'");
        assert_eq!(app.take_until("a width", |_| true), [format!("width {width}")]);
    };
    let size = |side: i32| json!({"action": "resize", "width": side, "height": side});
    control(json!({"action": "maximize"}), "verified: ", 1600);
    // This sends two size proposals in a row: one to restore the window, and one to place it.
    control(json!({"action": "snap", "side": "right"}), "verified: ", 800);
    // The app answers the first request with its minimum size, and ignores the others.
    for side in [100, 120, 120] {
        control(size(side), "error mismatch: ", 300);
    }
    control(size(500), "verified: ", 500);
}

#[test]
fn kwin_controls_windows() {
    windows_are_controlled(Compositor::Kwin);
}

#[test]
fn kwin_takes_real_input() {
    takes_real_input(Compositor::Kwin, Toolkit::Qt6);
}

#[test]
fn on_sway_the_pointer_is_refused_under_an_overlay_that_is_not_listed() {
    let mut session = Session::on(Compositor::Sway);
    let app = session.desk.form(Toolkit::Gtk3);
    session.take(&app, "button 'Save'");
    // A full-screen window ignores the space that a bar reserves, and this bar is tall enough to
    // cover the button.
    session.call("window", json!({"action": "maximize"})).starts("verified: ");
    let click = json!({"target": "button 'Save'", "modifiers": ["Shift"], "timeout_ms": 0});
    let config = session.desk.write("swaynag", "layer=overlay\nmessage-padding=440\n");
    let overlay = session.desk.app("swaynag", &["--config", &config, "--message", "Mail"]);
    eventually("the overlay", || {
        let workspaces = session.desk.output_of(&["swaymsg", "-r", "-t", "get_workspaces"])?;
        let workspaces: serde_json::Value = serde_json::from_str(&workspaces).unwrap();
        (workspaces[0]["rect"]["y"] != 0).then_some(())
    });
    session.call("click", click.clone()).starts("error occluded: a notification, overlay");
    drop(overlay);
    eventually("the click", || (!session.call("click", click.clone()).is_error).then_some(()));
    assert_eq!(app.logs("click \"Save\"").len(), 1);
    assert_eq!(
        session
            .desk
            .output_of(&["swaymsg", "-r", "-t", "get_marks"])
            .unwrap()
            .replace(char::is_whitespace, ""),
        "[]"
    );
}

#[test]
fn on_sway_no_picture_can_show_the_menu_of_a_denied_app() {
    let mut session = Session::on(Compositor::Sway);
    let app = session.desk.python("target.py", &["gtk3"]);
    session.take(&app, "button 'Target'");
    let (window, mut wary) = (app.window(), session.desk.mcp_with(&["--deny-apps", "contacts"]));
    let _denied = session.desk.python("contacts.py", &[]);
    let mut picture = || wary.call("screenshot", json!({"window": window})).text;
    eventually("its focus", || picture().contains("all is blacked out").then_some(()));
    session.call("window", json!({"action": "focus"})).starts("verified: ");
    assert!(!picture().contains("all is blacked out"));
}

#[test]
fn on_sway_a_scaled_and_turned_second_display_and_xwayland_are_accounted_for() {
    let mut session = Session::on(Compositor::Sway);
    session.desk.output_of(&["swaymsg", "create_output"]).unwrap();
    session
        .desk
        .output_of(&[
            "swaymsg",
            "output HEADLESS-2 resolution 1800x1200 scale 1.5 transform 90 position 1600 40",
        ])
        .unwrap();
    for backend in ["wayland", "x11"] {
        let app = App::start(
            session.desk.python_command("target.py", &["gtk3"]).env("GDK_BACKEND", backend),
        );
        session.take(&app, "button 'Target'");
        session.call("window", json!({"action": "move", "x": 1777, "y": 333})).starts("verified: ");
        box_sits_on_the_target(&mut session, &app);
        session.call("type", json!({"text": "é日Q"}));
        assert_eq!(app.logs("key Q"), ["key é", "key 日", "key Q"], "{backend}");
    }
}

#[test]
fn on_gnome_a_refused_or_partial_grant_is_permission_denied_and_we_never_answer() {
    let desk = TestDesktop::gnome(true);
    let app = desk.python("target.py", &["gtk3"]);
    let key = json!({"keys": "a", "window": app.window()});
    let mut mcp = desk.mcp_on(&app, "button");
    let (asking, mut other) = (mcp.begin("key", key.clone()), desk.mcp());
    let cancel = json!({"window": "xdg-desktop-portal-gnome", "target": "button[name*='Cancel']", "timeout_ms": 60_000});
    other.call("wait", cancel.clone()).starts("present");
    other.call("click", cancel).starts("error denied: ");
    let person = desk.answer_dialogs("refuse");
    mcp.finish(asking).starts("error permission_denied: ");
    person.logs("answered");
    for _ in 0..2 {
        mcp.call("key", key.clone())
            .starts("error permission_denied: ")
            .has("Allow Remote Interaction");
    }
    assert_eq!(person.peek(), [""; 0]);
    desk.permit_screenshots("no");
    desk.mcp()
        .call("screenshot", json!({"window": app.window()}))
        .starts("error permission_denied: ");

    // The real portal can neither grant partial access nor remember a grant, so a fake one is used.
    let keyboard_alone = desk.python("portal.py", &["1"]);
    desk.mcp().call("key", key.clone()).starts("error permission_denied: ");
    keyboard_alone.logs("asked with None 2");
    let both = desk.python("portal.py", &["3"]);
    (0..2).for_each(|_| _ = desk.mcp().call("key", key.clone()));
    assert_eq!(both.logs("asked with token-1 2")[0], "asked with None 2");
    assert_eq!(app.peek(), [""; 0]);
}

#[test]
fn on_gnome_the_first_screenshot_asks_the_person_while_another_app_has_the_focus() {
    let desk = TestDesktop::gnome(true);
    let app = desk.python("target.py", &["gtk3"]);
    let (mut mcp, person) = (desk.mcp_on(&app, "button"), desk.answer_dialogs("screenshots"));
    let first = mcp.call("screenshot", json!({}));
    assert_eq!(first.result["content"][1]["type"], "image", "{}", first.text);
    person.logs("answered");
    drop(person);
    let later = desk.mcp().call("screenshot", json!({"window": app.window()}));
    assert_eq!(later.result["content"][1]["type"], "image", "{}", later.text);
}

#[test]
fn on_gnome_with_no_extension_elements_and_keys_work_and_positions_name_the_fix() {
    let desk = TestDesktop::gnome(false);
    let (_person, form, mut mcp) =
        (desk.answer_dialogs("allow"), desk.form(Toolkit::Gtk3), desk.mcp());
    mcp.call(
        "wait",
        json!({"window": form.window(), "target": "button 'Ask'", "timeout_ms": 60_000}),
    )
    .starts("present");
    mcp.click("button 'Save'").starts("changed: ");
    mcp.call("type", json!({"text": "Lima", "target": "textbox 'City'"})).starts("verified: ");
    for (tool, arguments) in [
        ("click", json!({"target": "button 'Save'", "count": 2})),
        ("screenshot", json!({})),
        ("window", json!({"action": "move", "x": 1, "y": 1})),
        ("doctor", json!({})),
    ] {
        mcp.call(tool, arguments).has("a11y doctor --install-extension");
    }
    mcp.click("button 'Nothing'");
    assert_eq!(
        form.logs("click \"Nothing\"")
            .iter()
            .filter(|line| *line == "click \"Save\"" || *line == "city \"Lima\"")
            .count(),
        2
    );
}

#[test]
fn a_private_sway_desktop_keeps_the_clipboard_after_the_command_has_ended() {
    let (desk, a11y) = (TestDesktop::start(), a11y_tests::binary("a11y"));
    let script = r#""$0" clipboard "kept ü" --no-daemon && wl-paste && "$0" doctor"#;
    let reply =
        desk.cli("", &["headless", "--wayland", "--", "sh", "-c", script, a11y.to_str().unwrap()]);
    reply
        .starts("verified: ")
        .has("\nkept ü\n")
        .has("sway's IPC")
        .has("screencopy")
        .has("the virtual keyboard");
}

#[test]
fn chromium_on_sway_is_placed_inside_its_shadow_and_gets_every_character() {
    let mut session = Session::on(Compositor::Sway);
    let page = session.desk.form(Toolkit::Chromium);
    session.take(&page, "button 'Ask'");
    session.call("type", json!({"text": TEXT, "target": "textbox 'City'"})).starts("verified: ");
    page.logs(&format!("city \"{TEXT}\""));
    session
        .call("type", json!({"text": "😀", "target": "textbox 'Password'", "confirm": true}))
        .starts("error unsupported: ");
    session
        .call("click", json!({"target": "button 'Save'", "modifiers": ["Shift"]}))
        .starts("changed: ");
    assert_eq!(page.logs("click \"Save\"").len(), 1);
}

fn calc_takes_a_block_and_reads_as_it_shows(compositor: Compositor) {
    let mut session = if compositor == Compositor::Gnome {
        let (desk, mcp) = TestDesktop::gnome_with_xwayland();
        Session { mcp, person: desk.answer_dialogs("allow"), desk }
    } else {
        Session::on(compositor)
    };
    office::skip_first_run(&session.desk, &[]);
    let file = office::sheet(&session.desk, 2);
    session.mcp.open(&file, &[]).starts("changed: ");
    session
        .call(
            "set",
            json!({"target": "table", "range": "A3", "value": "$5\t=1/0\nZoë\t=SUM(A1:A3)"}),
        )
        .starts("verified: ");
    session
        .call("set", json!({"target": "table", "range": "C4", "value": "alone"}))
        .starts("verified: ");
    session
        .mcp
        .read("table", "A3:B4")
        .has("| 3 | $5.00 | #DIV/0! |")
        .has("=SUM(A1:A3)")
        .lacks("not read");
    session.call("key", json!({"keys": "Ctrl+S"}));
    assert!(office::saved_with(&session.desk, &file, ">Zoë<").contains(">alone<"));
}
