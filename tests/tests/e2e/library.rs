//! The Rust library on real toolkits, on private desktops of its own.

use std::time::Duration;

use a11y_desktop::{
    CancelToken, Change, Code, Desktop, Launch, Role, SaveOptions, Span, State, Verdict, Window,
    expect,
};
use a11y_tests::{App, TestDesktop, Toolkit, WAIT_TIMEOUT, eventually, office};

use crate::{for_each, on_gtk_and_qt};

on_gtk_and_qt!(a_form_is_filled_in_and_asserted_on);
for_each!(Toolkit [gtk3 Gtk3, gtk4 Gtk4, qt6 Qt6]: a_long_table_is_read_whole_and_never_miscounted);

fn private_desktop() -> Desktop {
    Desktop::builder().private().build().unwrap()
}

/// The app's log is the witness, so it is started here and not by the library.
fn start(desktop: &Desktop, (fixture, version): (&str, &str), arguments: &[&str]) -> (App, Window) {
    let mut command = desktop.command("/usr/bin/python3");
    let app = App::start(command.arg(TestDesktop::fixture(fixture)).arg(version).args(arguments));
    app.logs("ready");
    let window = desktop.window(app.window()).timeout(WAIT_TIMEOUT);
    (app, window)
}

fn a_form_is_filled_in_and_asserted_on(toolkit: Toolkit) {
    let desktop = private_desktop();
    let (app, form) = start(&desktop, TestDesktop::form_fixture(toolkit), &[]);
    let name = form.by_role(Role::Textbox, "Full name");
    assert_eq!(name.set("Zoë").unwrap().verdict, Verdict::Verified);
    app.logs(r#"name "Zoë""#);
    expect(&name).to_have_value("Zoë").unwrap();
    let wrong = expect(&name).timeout(Duration::ZERO).to_have_value("Ada").unwrap_err();
    assert!(
        wrong.code() == Code::AssertionFailed && wrong.message().contains(r#"= "Zoë""#),
        "{wrong}"
    );

    let fruit = form.locator("listbox 'Fruit'").locator("option");
    expect(&fruit).to_have_count(3).unwrap();
    fruit.last().click().unwrap();
    app.logs(r#"fruit "Cherry""#);
    expect(&fruit.all().unwrap()[2]).to_be(State::Selected).unwrap();
    let tree = form.snapshot().unwrap();
    assert!(tree.walk().any(|node| node.role() == Role::Button
        && node.name == "Delete"
        && node.is(State::Disabled)));
    expect(&form).to_have_outline(&tree.outline).unwrap();

    let asked = form.by_role(Role::Button, "Ask").expect("dialog").click().unwrap();
    let is_dialog = |change: &Change| matches!(change, Change::Added { element } if element.role() == Role::Dialog);
    assert!(asked.diff.iter().any(is_dialog), "{asked}");
    assert!(expect(&form.locator("dialog")).timeout(Duration::ZERO).to_be_hidden().is_err());
}

#[test]
fn a_gtk_3_status_bar_may_hide_widgets_but_no_rows() {
    let desktop = private_desktop();
    let (_app, window) = start(&desktop, ("rich_text.py", "gtk"), &[]);
    expect(&window.locator("status 'Ready'")).to_be_visible().unwrap();
    let count = |selector| window.locator(selector).timeout(Duration::ZERO).count();
    assert_eq!(count("status text").unwrap_err().code(), Code::NotFound);
    assert_eq!(count("row").unwrap(), 0);
}

fn a_long_table_is_read_whole_and_never_miscounted(toolkit: Toolkit) {
    let desktop = private_desktop();
    let (app, window) = start(&desktop, TestDesktop::work_fixture(toolkit), &["600"]);
    let table = window.locator("table:nth(1)");
    expect(&table.locator("cell 'No. 1'")).to_be_visible().unwrap();
    let wanted: Vec<_> =
        (1..=600).map(|number| [format!("No. {number}"), format!("Customer {number}")]).collect();
    assert_eq!(table.rows().unwrap(), wanted);

    let rows = table.locator("row").has_text("No.").timeout(Duration::ZERO);
    assert_eq!(rows.count().unwrap_err().code(), Code::NotFound);
    assert_eq!(rows.last().click().unwrap_err().code(), Code::NotFound);
    _ = table.scroll_to_row(600).unwrap();
    assert_eq!(rows.first().click().unwrap_err().code(), Code::NotFound);
    _ = rows.last().timeout(WAIT_TIMEOUT).locator("cell").first().double_click().unwrap();
    assert!(!app.logs("open No. 600").iter().any(|line| line.contains("No. 5")));
}

#[test]
fn office_cells_are_read_as_they_show_and_written_as_rows() {
    let (files, desktop) = (TestDesktop::start(), private_desktop());
    office::skip_first_run(&files, &[]);
    let path = office::sheet(&files, 300);
    let launch =
        Launch::new("soffice").arg(&path).env("XDG_CONFIG_HOME", files.0.home().join(".config"));
    let calc = desktop.launch(launch.timeout(WAIT_TIMEOUT * 2)).unwrap();
    let sheet = calc.locator("table").timeout(WAIT_TIMEOUT);
    _ = sheet.set_rows(Span::cell(2, 2), [["Zoë", "=A2/8"]]).unwrap();
    let row = |number: usize| {
        [number.to_string(), format!("Customer {number}"), (3 * number).to_string()]
    };
    let mut wanted: Vec<_> = (1..=300).map(row).collect();
    wanted[1] = ["2", "Zoë", "0.25"].map(str::to_owned);
    assert_eq!(sheet.rows().unwrap(), wanted);
    calc.key("Cmd+S").unwrap();
    office::saved_with(&files, &path, "Zoë");
}

#[test]
fn cancelling_releases_a_held_key_and_says_that_it_was_sent() {
    let (desktop, token) = (private_desktop(), CancelToken::new());
    let (app, form) = start(&desktop, TestDesktop::form_fixture(Toolkit::Gtk3), &[]);
    let stoppable = desktop.cancelled_by(&token).window(app.window()).timeout(WAIT_TIMEOUT);
    let holding = std::thread::spawn(move || {
        stoppable.locator("'Code'").hold_key("Shift+x", WAIT_TIMEOUT * 5)
    });
    app.logs(r#"code "X""#);
    token.cancel();
    assert!(holding.join().unwrap().unwrap_err().was_sent());
    form.locator("textbox 'Notes'").type_text("ab").unwrap();
    app.logs(r#"notes "ab""#);
}

#[test]
fn a_job_is_saved_as_a_flow_and_its_app_ends_with_the_desktop() {
    let folder = tempfile::tempdir().unwrap();
    let flow = folder.path().join("letter.yaml");
    let saves_letter = |desktop: &Desktop| {
        let read = || std::fs::read_to_string(desktop.home().join("letter.txt")).ok();
        eventually("the letter", || read().filter(|text| text == "Dear Ada,"));
    };
    let desktop = private_desktop();
    let editor = desktop.launch("mousepad").unwrap();
    editor.locator("textbox").set("Dear Ada,").unwrap();
    let entries = editor.menu("File").unwrap().entries;
    let save_as = entries.iter().find(|entry| entry.name.starts_with("Save As")).unwrap();
    _ = editor.as_locator().menu_path(["File", &save_as.name]).unwrap();
    _ = editor.choose_file("~/letter.txt").unwrap();
    saves_letter(&desktop);
    desktop.save_flow(&flow, SaveOptions::default()).unwrap();
    let process = format!("/proc/{}/cwd", editor.pid().unwrap());
    drop((editor, desktop));
    assert!(std::fs::read_link(process).is_err());

    let desktop = private_desktop();
    assert_eq!(desktop.run(&flow).unwrap().steps.len(), 4);
    saves_letter(&desktop);
}
