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
