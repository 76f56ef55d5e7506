//! Impress.

use a11y_tests::{TestDesktop, office};
use serde_json::json;

#[test]
fn text_goes_to_the_shape_and_the_slide_that_are_named() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[("Office.Impress/Misc/NewDoc", "AutoPilot", "false")]);
    let (mut mcp, file) = (desk.mcp(), desk.0.home().join("talk.fodp"));
    let first_title = mcp.open("LibreOffice Impress", &[]).ref_after("group \"PresentationTitle\"");
    mcp.set(&first_title, "Review").starts("verified: ");
    mcp.set("group 'PresentationSubtitle'", "Finance\nteam\nonly").starts("verified: ");
    mcp.call("type", json!({"target": first_title, "text": " of Q3"})).starts("verified: ");
    mcp.set("group 'PresentationSubtitle'", "Sales").starts("verified: ");
    mcp.menu("Slide > New Slide").has("+   group \"PresentationTitle\"");
    mcp.set(&first_title, "Wrong").starts("error stale: ");
    mcp.call(
        "type",
        json!({"target": "group 'PresentationOutliner'", "text": "Revenue up\nCosts down"}),
    )
    .starts("verified: ");

    mcp.menu("File > Save As");
    mcp.call("choose_file", json!({"path": file})).has("which closed");
    let xml = office::saved_with(&desk, file.to_str().unwrap(), ">Costs down<");
    let slides = xml.split_once("<office:body>").unwrap().1;
    let paragraphs: Vec<_> = slides
        .split("</text:p>")
        .filter_map(|part| part.rsplit_once("<text:p")?.1.split_once('>'))
        .map(|(_, text)| text)
        .collect();
    assert_eq!(paragraphs, ["Review of Q3", "Sales", "Revenue up", "Costs down"]);
}

#[test]
fn cells_on_a_slide_are_set_and_fields_are_kept() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::slide(&desk));
    let opened = mcp.open(&file, &[]).has("| a1 | b1 |").text.clone();
    let date = opened.split_once("Made ").unwrap().1.split_once(" by us").unwrap().0;
    mcp.set("group 'Note'", format!("Drawn {date} by them")).starts("verified: ");
    mcp.set("[id=B1]", "one\ntwo").starts("verified: ");
    mcp.call("set", json!({"target": "table", "range": "A2", "value": "a\nb"}))
        .starts("error not_found: ")
        .has("no cell A3");
    mcp.call("set", json!({"target": "table", "range": "A2", "value": "teh -- 1/2\tx"}))
        .starts("verified: ");
    mcp.set("[id=B1]", "single").starts("verified: ");

    mcp.menu("File > Save");
    let xml = office::saved_with(&desk, &file, ">single<");
    let slide = xml.split_once("<office:body>").unwrap().1;
    assert!(slide.contains("<text:date"));
    assert_eq!(
        office::paragraphs_in(slide),
        [&*format!("Drawn {date} by them"), "a1", "single", "teh -- 1/2", "x"]
    );
}
