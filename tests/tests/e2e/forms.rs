//! The tools' contract, on the same form in each toolkit.

use a11y_tests::{TestDesktop, Toolkit};
use serde_json::json;

use crate::{Form, on_every_toolkit};

on_every_toolkit!(
    the_tree_is_the_same,
    set_works_on_every_kind_of_control,
    refusals_and_failures_are_told_truly,
    a_modal_dialog_is_shown_and_blocks,
    a_ref_follows_a_rebuilt_row_and_not_a_recycled_one,
    the_pointer_hits_its_target
);

fn the_tree_is_the_same(toolkit: Toolkit) {
    let tree = Form::open(toolkit).mcp.tree();
    let lines: Vec<_> =
        tree.text.lines().map(|line| line.split(" [").next().unwrap().trim()).collect();
    let lines: Vec<_> = lines.iter().map(|line| line.replace(" focused", "")).collect();
    // Qt does not tie a label to a list.
    let is_qt = matches!(toolkit, Toolkit::Qt5 | Toolkit::Qt6);
    let fields = [
        r#"textbox "Full name" = "old""#,
        r#"textbox "City:" guessed"#,
        r#"textbox "Code""#,
        r#"textbox "Serial" = "S-1" readonly"#,
        r#"textbox "Password" password"#,
        r#"spinbutton "Age" = "0""#,
        r#"slider "Volume" = "0""#,
        r#"combobox "Country" = "Peru""#,
        if is_qt { r#"listbox "Fruit" guessed"# } else { r#"listbox "Fruit""# },
        r#"option "Apple""#,
        r#"option "Banana""#,
        r#"option "Cherry""#,
        r#"textbox "Notes""#,
        r#"checkbox "Subscribe" unchecked"#,
    ];
    assert!(lines.windows(fields.len()).any(|run| run == fields), "{}", tree.text);
    tree.has(r#"tab "General" selected"#)
        .has(r#"text "General settings""#)
        .lacks("Advanced settings");
    tree.lacks("Memory usage");
    tree.has(r#"button "Delete" disabled"#).has(r#"group "Billing""#).lacks(r#"text "Billing""#);
}

fn set_works_on_every_kind_of_control(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    for (target, value, read_back, logged) in [
        ("textbox 'Full name'", "Zoë Ångström", r#"= "Zoë Ångström""#, r#"name "Zoë Ångström""#),
        ("textbox 'Full name'", "", r#"= """#, r#"name """#),
        ("textbox:right-of('City')", "Lima", r#"textbox "City:" = "Lima""#, r#"city "Lima""#),
        ("textbox 'Notes'", "a\r\nb", r#"= "a\nb""#, r#"notes "a\nb""#),
        ("spinbutton 'Age'", "42", r#"= "42""#, "age 42"),
        ("slider 'Volume'", "30", r#"= "30""#, "volume 30"),
        ("checkbox 'Subscribe'", "true", " checked", "subscribe true"),
        ("checkbox 'Subscribe'", "false", " unchecked", "subscribe false"),
        ("'Large'", "true", " checked", r#"size "Large""#),
        ("combobox 'Country'", "norway", r#"= "Norway""#, r#"country "Norway""#),
        ("combobox 'Country'", "Chile", r#"= "Chile""#, r#"country "Chile""#),
        ("listbox 'Fruit'", "Banana", r#"option "Banana" selected"#, r#"fruit "Banana""#),
        ("tablist:has('General')", "Advanced", r#"text "Advanced settings""#, r#"tab "Advanced""#),
    ] {
        form.mcp.set(target, value).starts("verified: ").has(read_back);
        form.app.logs(logged);
    }
    form.mcp
        .call("set", json!({"target": "textbox 'Password'", "value": "hunter2", "confirm": true}))
        .starts("sent: ")
        .lacks("hunter2");
    form.app.logs(r#"password "hunter2""#);
    form.mcp.tree().lacks("hunter2");
    form.mcp.call("read", json!({"target": "[password]"})).starts("textbox").lacks("hunter2");
    form.mcp.find("[value*=hunter]").starts("0 matches");
}

fn refusals_and_failures_are_told_truly(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let mcp = &mut form.mcp;
    mcp.call("click", json!({"target": "button 'Delete'", "timeout_ms": 50}))
        .starts("error disabled: ");
    mcp.set("textbox 'Serial'", "x").starts("error read_only: ");
    mcp.set("slider", 101).starts("error invalid_argument: ").has("0 to 100");
    mcp.set("combobox", "Narnia").starts("error not_found: ").has(r#""Peru", "Chile", "Norway""#);
    mcp.click("button 'Edit'")
        .starts("error ambiguous: ")
        .has(r#"`group "Shipping" button "Edit"`"#);
    form.logged_nothing();

    form.mcp.click(r#"group "Shipping" button "Edit""#).starts("unchanged: ").has("do not repeat");
    assert_eq!(form.log(), [r#"click "Edit Shipping""#]);

    form.mcp
        .set("textbox 'Code'", "ABCDEFG")
        .starts("error mismatch: ")
        .has("ABCDEFG")
        .has(r#"= "ABCD""#);
    assert_eq!(form.log().last().unwrap(), r#"code "ABCD""#);

    form.mcp.click("button 'Save'").starts("changed: ").has(r#"~ text "Saved" (was "Not saved")"#);
    assert_eq!(form.log(), [r#"click "Save""#]);
}

fn a_modal_dialog_is_shown_and_blocks(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let save = form.mcp.tree().ref_after(r#"button "Save""#);
    let asked = form.mcp.click("button 'Ask'");
    asked.starts("changed: ").has(r#"+ dialog "Replace contact?" modal"#);
    asked.has(r#"+   text "A contact with this name exists.""#);
    for target in ["button 'Save'", &save] {
        let reply = form.mcp.call("click", json!({"target": target, "timeout_ms": 50}));
        reply.starts("error blocked: ").has("Replace contact?");
    }
    let misspelt = form.mcp.call("click", json!({"target": "button 'Replce'", "timeout_ms": 50}));
    misspelt.starts("error not_found: ").has(r#"near: button "Replace""#);
    form.mcp.call("type", json!({"text": "!", "target": "textbox 'Reason'"})).starts("verified: ");
    let answered = form.mcp.click(&asked.ref_after(r#"button "Replace""#));
    answered.starts("changed: ").has(r#"- dialog "Replace contact?""#);
    assert_eq!(form.log(), [r#"click "Ask""#, r#"reason "!""#, r#"answer "Replace""#]);
    form.mcp.call("click", json!({"target": save, "expect": "text 'Saved'"})).starts("verified: ");
}

fn a_ref_follows_a_rebuilt_row_and_not_a_recycled_one(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let pay = form.mcp.find("button 'Pay':nth(2)").ref_after(r#"button "Pay""#);
    form.mcp.click("button 'Rebuild'");
    form.mcp.click(&pay);
    assert_eq!(form.log(), [r#"click "Rebuild""#, r#"pay "INV-2""#]);

    form.mcp.click("button 'Recycle'").starts("changed: ").has("INV-9");
    form.mcp.click(&pay).starts("error stale: ");
    assert_eq!(form.log(), [r#"click "Recycle""#]);
}

fn the_pointer_hits_its_target(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let pointer =
        |form: &mut Form| form.mcp.call("apps", json!({})).text.lines().last().unwrap().to_owned();
    let before = pointer(&mut form);
    let reply = form.mcp.call("click", json!({"target": "button 'Save'", "button": "left"}));
    assert_eq!(reply.starts("changed: ").result["_meta"]["via"], "pointer");
    form.mcp.call("click", json!({"target": "button 'Pay':nth(1)", "count": 2}));
    assert_eq!(form.log(), [r#"click "Save""#, r#"pay "INV-1""#, r#"pay "INV-1""#]);
    assert!(
        before.starts_with("pointer") && before == pointer(&mut form),
        "the pointer is put back"
    );
}

#[test]
fn the_pointer_hits_its_target_at_double_scale() {
    let desk = TestDesktop::start();
    for (fixture, version) in [("gtk_form.py", "3"), ("gtk_form.py", "4"), ("qt_form.py", "6")] {
        let mut command = desk.python_command(fixture, &[version]);
        let app = a11y_tests::App::start(command.env("GDK_SCALE", "2").env("QT_SCALE_FACTOR", "2"));
        let mut mcp = desk.mcp_on(&app, "button 'Ask'");
        mcp.call("click", json!({"target": "'Medium'", "button": "left"})).starts("changed: ");
        assert_eq!(app.logs(r#"size "Medium""#).len(), 2);
    }
}

#[test]
fn a_click_selects_a_row() {
    for toolkit in [Toolkit::Gtk3, Toolkit::Qt6] {
        let mut form = Form::open(toolkit);
        form.mcp.click("row:has(cell 'Grace')").starts("verified: row | 2 | Grace | selected");
        form.app.logs(r#"order "Grace""#);
    }
}
