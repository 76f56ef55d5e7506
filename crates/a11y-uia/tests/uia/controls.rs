//! Each kind of control, through the engine.

use a11y_engine::{Excerpt, ReadCommand, Scroll};
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::apps::{
    App, LEFT, button, closed, contact_form, dialog, field, orders, selectable, stock,
};
use crate::stand_in::Item;
use crate::{Harness, at, has, text};

#[test]
fn the_form_reads_as_it_does_on_linux() {
    let harness = Harness::new(&contact_form().desktop);
    let wanted = r#"window "Contact" [w1] app=contacts pid=4242
  textbox "Full name" = "old" [e1]
  textbox "Serial" = "S-1" readonly [e2]
  textbox "Password" password [e3]
  textbox "Notes" = "one 😀\ntwo\nthree" [e4]
  checkbox "Subscribe" unchecked [e5]
  combobox "Country" = "Peru" [e6]
  slider "Volume" = "0" [e7]
  tablist [e8]
    tab "General" selected [e9]
    tab "Advanced" [e10]
  text "General settings"
  button "Pay" [e11]
  text "Not saved"
  button "Rebuild" [e12]
  button "Save" [e13]
  button "Delete" disabled [e14]
  button "Nothing" [e15]
  button "Ask" [e16]"#;
    assert_eq!(harness.tree(), wanted);
    has(&text(harness.call().find(&at("[id=name]"), None)), &["\"Full name\"", "at=10,60,200,20"]);
    has(&harness.set("'Password'", "new"), &["sent: "]);
    has(&harness.set("'Full name'", ""), &["verified: "]);
    harness.logged(&["name \"\""]);
}

#[test]
fn an_invoke_that_opens_a_modal_dialog_returns_with_that_dialog() {
    let harness = Harness::new(&contact_form().desktop);
    has(
        &harness.click("'Ask'"),
        &["changed: ", "+ dialog \"Replace contact?\" modal [w", "+   button \"Cancel\""],
    );
    assert_eq!(harness.tree().matches("Cancel").count(), 1);
    has(&harness.click("'Cancel'"), &["changed: ", "- dialog"]);
    harness.logged(&["answer \"Cancel\""]);
}

#[test]
fn stock_controls_are_operated_so_that_their_app_hears_of_it() {
    let harness = Harness::new(&contact_form().desktop);
    has(
        &harness.set("combobox", "norway"),
        &["verified: combobox \"Country\" = \"Norway\"", "used the keyboard"],
    );
    has(&harness.set("combobox", "Mars"), &["error not_found: ", "\"Peru\", \"Chile\""]);
    has(&harness.click("tab 'Advanced'"), &["verified: ", "used the pointer"]);
    has(&harness.set("'Notes'", "a\nb"), &["verified: textbox \"Notes\" = \"a\\nb\""]);
    harness.logged(&[
        "country \"Norway\"",
        "pointer on Advanced",
        "tab \"Advanced\"",
        "pasted \"a\\nb\"",
    ]);
}

#[test]
fn text_is_selected_past_an_emoji_and_line_ends() {
    let harness = Harness::new(&contact_form().desktop);
    for wanted in ["two", "😀", "three"] {
        let excerpt = Excerpt { text: Some(wanted.into()), range: None };
        has(
            &text(harness.call().perform(
                &at("'Notes'"),
                "select_text",
                &excerpt,
                &harness.options,
            )),
            &["verified: "],
        );
    }
    has(
        &text(harness.call().read(&at("'Notes'"), &ReadCommand::default())),
        &["characters 11:15 selected"],
    );
}

#[test]
fn a_menu_leads_to_a_file_dialog_that_is_completed() {
    let mut app = App::new("Editor");
    let (window, bar) = (app.window, app.add(Item::new(C::MenuBar, "Application")));
    let save = move |desktop: &crate::Desktop, _| {
        desktop.close_popup();
        let saving = dialog(desktop, window, "Save As", true);
        desktop.add(Some(saving), field(C::Edit, "Search Box", ""));
        let combo = desktop.add(Some(saving), stock(closed(Item::new(C::ComboBox, "Dateiname:"))));
        desktop.add(
            Some(combo),
            stock(field(C::Edit, "Dateiname:", "*.txt").with(P::AutomationId, "1001")).on(
                move |desktop, id| {
                    desktop.log(format!("saved {}", desktop.text(id, P::ValueValue)));
                    desktop.remove(saving);
                },
            ),
        );
        desktop.block_on(saving);
    };
    app.add_to(
        bar,
        stock(closed(Item::new(C::MenuItem, "File"))).on(move |desktop, file| {
            let menu = desktop.open(
                Some(file),
                Item::new(C::Menu, "File").at(LEFT, 80, 200, 60),
                |window| window.popup = true,
            );
            desktop.add(
                Some(menu),
                button("Save As...\tCtrl+S").with(P::ControlType, C::MenuItem as i32).on(save),
            );
            desktop.add(
                Some(menu),
                Item::new(C::MenuItem, "Word Wrap").with(P::LegacyIAccessibleState, 0x10),
            );
        }),
    );
    let harness = Harness::new(&app.desktop);

    has(&harness.menu("File"), &["verified: ", "\"Save As...\"\n  \"Word Wrap\" checked"]);
    has(&harness.menu("File > Save As"), &["changed: ", "+ dialog \"Save As\""]);
    let path = std::env::temp_dir().join("notes.txt").display().to_string();
    has(
        &text(harness.call().choose_file(&at(""), &path, &harness.options)),
        &["changed: ", "which closed"],
    );
    assert_eq!(harness.desktop.world().log.last(), Some(&format!("saved {path}")));
}

#[test]
fn small_and_large_tables_of_either_shape_are_rows_of_cells() {
    for (rows, has_rows) in [(12, true), (12, false), (2000, true), (2000, false)] {
        let mut app = App::new("Shop");
        orders(&mut app, rows, has_rows);
        let harness = Harness::new(&app.desktop);
        let heading = format!("table \"Orders\" {rows} rows, 2 columns");
        has(&harness.tree(), &[&heading, "\n    | Id | Customer |\n    | No. 1 | Customer 1 | [e"]);

        has(
            &harness.read("table", &format!("{rows}:{rows}")),
            &[&format!("| No. {rows} | Customer {rows} |")],
        );
        if has_rows {
            has(&harness.click("row:has(cell 'No. 3')"), &["verified: ", "Customer 3 | selected"]);
        }
    }
}

#[test]
fn an_item_that_a_virtual_list_has_yet_to_make_is_realized() {
    let mut app = App::new("Mail");
    let has_patterns = [
        P::IsItemContainerPatternAvailable,
        P::IsSelectionPatternAvailable,
        P::ScrollVerticallyScrollable,
    ];
    let (list, desktop) =
        (app.add(Item::new(C::List, "Inbox").has(&has_patterns)), app.desktop.clone());
    for number in 1..=40 {
        let item = selectable(C::ListItem, &format!("Letter {number}"))
            .with(P::PositionInSet, number)
            .with(P::SizeOfSet, 40);
        desktop.add(
            Some(list),
            // Five are in view, and it scrolls no further than it must.
            item.has(&[P::IsVirtualizedItemPatternAvailable, P::IsScrollItemPatternAvailable]).on(
                move |desktop, id| {
                    let first = desktop.children(list)[0].clamp(id.saturating_sub(4), id);
                    desktop.keep_children(list, (first..first + 5).collect());
                },
            ),
        );
    }
    desktop.keep_children(list, desktop.children(list)[..5].to_vec());
    let harness = Harness::new(&desktop);
    has(&harness.tree(), &["option \"Letter 3\"", "… 35 more items"]);
    has(
        &text(harness.call().scroll(&at("listbox"), &Scroll::Row(29), &harness.options)),
        &["verified: option \"Letter 30\""],
    );
}

#[test]
fn a_page_is_asked_for_by_its_own_window_and_has_aria_roles() {
    let app = App::new("Shop - Browser");
    let (desktop, chrome) = (&app.desktop, |item: Item| item.with(P::FrameworkId, "Chrome"));
    let page = desktop.add(None, chrome(field(C::Document, "Shop", "https://example.com/")));
    desktop.give_handle(page);
    desktop.world().inner_windows.push(("Chrome_RenderWidgetHostHWND", page));
    let main = desktop.add(Some(page), chrome(Item::new(C::Group, "").with(P::AriaRole, "main")));
    desktop.add(Some(main), chrome(Item::new(C::Text, "Cart").with(P::HeadingLevel, 80051)));
    desktop.add(
        Some(main),
        chrome(field(C::Edit, "Note", "").with(P::AriaProperties, "multiline=true;invalid=true")),
    );
    let wanted = "document \"Shop\" = \"https://example.com/\" [e1]\n    main [e2]\n      heading \"Cart\" [e3]\n      textbox \"Note\" invalid";
    has(&Harness::new(desktop).tree(), &[wanted]);
}

#[test]
fn older_controls_act_by_their_default_action_or_the_pointer() {
    let mut app = App::new("Old");
    let legacy = button("Legacy")
        .with(P::IsInvokePatternAvailable, false)
        .has(&[P::IsLegacyIAccessiblePatternAvailable]);
    app.add(
        legacy
            .with(P::LegacyIAccessibleDefaultAction, "Press")
            .with(P::RuntimeId, crate::stand_in::Value::Empty),
    );
    for framework in ["WinForm", "WPF"] {
        app.add(button(framework).with(P::FrameworkId, framework));
    }
    let child = app.add(Item::new(C::Window, "Sheet").has(&[P::IsWindowPatternAvailable]));
    app.add_to(child, button("Inner"));
    let harness = Harness::new(&app.desktop);
    harness.click("'Legacy'");
    harness.click("'WinForm'");
    harness.click("'WPF'");
    has(
        &text(harness.call().perform(
            &at("'Sheet'"),
            "close",
            &Excerpt::default(),
            &harness.options,
        )),
        &["changed: "],
    );
    harness.logged(&[
        "click \"Legacy\"",
        "pointer on WinForm",
        "click \"WinForm\"",
        "pointer on WPF",
        "click \"WPF\"",
    ]);
}

#[test]
fn nothing_goes_to_an_elevated_app() {
    let harness = Harness::new(&contact_form().desktop);
    harness.desktop.world().is_elevated = true;
    has(&harness.click("'Save'"), &["error elevation_required: "]);
    harness.logged(&[]);
}

#[test]
fn a_stock_slider_is_raised_with_the_down_key() {
    let mut app = App::new("Mixer");
    let slider = Item::new(C::Slider, "Bass")
        .has(&[P::IsRangeValuePatternAvailable, P::IsKeyboardFocusable]);
    app.add(stock(slider.with(P::RangeValueIsReadOnly, false).with(P::RangeValueValue, 0.0)));
    let harness = Harness::new(&app.desktop);
    text(harness.call().perform(&at("slider"), "increment", &Excerpt::default(), &harness.options));
    harness.logged(&["key Down"]);
}
