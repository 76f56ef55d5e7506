//! Writer.

use a11y_tests::{TestDesktop, office};
use serde_json::json;

#[test]
fn a_document_is_read_past_the_view_with_its_links() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::report(&desk));
    mcp.open(&file, &[])
        .has("text \"Paragraph 1. See\"")
        .has("link \"the terms\"")
        .has("text \"Paragraph 2. Lorem")
        .has("| Left |  | Right |");
    // A flow records the second name if the app was too busy to report its own.
    for window in ["app=soffice", "app=libreoffice"] {
        mcp.call("wait", json!({"window": window, "target": "link"})).starts("present");
    }
    mcp.call("read", json!({"target": "link"})).has("url: \"http://localhost/terms\"");
    mcp.find("text[name*=heron]").starts("0 matches").has("read it with search");
    mcp.read("document", "1:33")
        .has("\"Paragraph 1. See the terms first.\"")
        .has("caret after character 0");
    mcp.call("read", json!({"target": "document", "search": "Paragraph"}))
        .starts("750 matches")
        .has("scrolled back");
    mcp.call("scroll", json!({"pages": 3})).starts("changed: ").lacks("Paragraph 1.");
    mcp.call(
        "perform",
        json!({"target": "document", "action": "select_text", "text": "Paragraph 700."}),
    )
    .starts("verified: ");
    mcp.call("type", json!({"text": "Größe"})).has("Größe Lorem");
    mcp.call("type", json!({"text": " 😀😀 old.", "paste": true})).has("😀😀 old. Lorem");
    mcp.call("perform", json!({"target": "document", "action": "select_text", "text": "old."}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "new,"})).has("😀😀 new, Lorem");
    mcp.menu("Format > Paragraph").has("+ dialog \"Paragraph\"");
    mcp.set("spinbutton 'Before text'", 2).starts("verified: ").has("2.00");
    let spacing = "group 'Line Spacing' combobox";
    mcp.find(spacing).has("(for its value, read it)");
    mcp.call("read", json!({"target": spacing})).has("= \"Single\"");
    mcp.set(spacing, "Double").starts("verified: ").has("= \"Double\"");
    mcp.click("button 'OK'").has("- dialog");
    mcp.menu("File > Save");
    let xml = office::saved_with(&desk, &file, "Größe");
    assert!(xml.contains(r#"fo:margin-left="2in""#) && xml.contains(r#"fo:line-height="200%""#));
    assert!(!xml.contains("Paragraph 700."));
}

#[test]
fn paragraphs_and_cells_are_set_and_autocorrection_is_reported() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::leaflet(&desk));
    mcp.open(&file, &[]).has("| left | one two |");
    mcp.set("heading", "teh \"title\" -- 1/2").starts("verified: ");
    mcp.set("text 'Opening.'", "First\nSecond").starts("verified: ");
    mcp.set("text '1. Point'", "Step").starts("verified: ").has("1. Step");
    mcp.set("text '1. Step'", "1. Item").starts("verified: ");
    mcp.set("text[name*=Sales]", "Sales fell.").starts("error unsupported: ").has("footnote");
    mcp.set("text[name*=Sales]", "Costs fell1 in June.")
        .starts("error unsupported: ")
        .has("footnote");
    mcp.set("text[name*=Sales]", "Sales rose1 in June.").starts("verified: ");
    mcp.set("cell 'one two'", "single").starts("verified: ");
    mcp.call("set", json!({"target": "document table", "range": "A1", "value": "a\tb\tc"}))
        .starts("error not_found: ")
        .has("no cell C1");
    mcp.call("set", json!({"target": "document table", "range": "A2", "value": "Zoë 😀\t2.50"}))
        .starts("verified: ")
        .has("| Zoë 😀 | 2.50 |");

    let text = mcp.read("document", "1:").text;
    let (above, below) = text.split_once("\\nAudited\\nPage 1\\nLeaflet\\n").unwrap();
    let (last, first) =
        (above.split_whitespace().last().unwrap(), below.split(' ').next().unwrap());
    let phrase = format!("{last} {first} ");
    mcp.call("read", json!({"target": "document", "search": phrase}))
        .starts("1 match")
        .lacks("not searched");
    mcp.call("perform", json!({"target": "document", "action": "select_text", "text": phrase}))
        .starts("verified: ");
    // The focus must come back from the search field without moving the caret.
    mcp.call("key", json!({"keys": "Ctrl+F", "expect": "toolbar 'Find'", "timeout_ms": 30_000}))
        .starts("verified: ");
    mcp.call("type", json!({"target": "document", "text": "joined"})).starts("verified: ");
    mcp.call("type", json!({"text": " teh end"}))
        .starts("changed: ")
        .has("autocorrected \"teh\" into \"the\"");

    mcp.menu("File > Save");
    let xml = office::saved_with(&desk, &file, "joined");
    for paragraph in [
        ">teh &quot;title&quot; -- 1/2</text:h>",
        ">First</text:p>",
        ">Second</text:p>",
        ">Audited</text:p>",
        "</text:note> in June.</text:p>",
        ">Item</text:p>",
        ">left</text:p>",
        ">Zoë 😀</text:p>",
        ">Leaflet</text:p>",
    ] {
        assert!(xml.contains(paragraph), "{paragraph}");
    }
    let cell = xml.split("<table:table-cell").find(|cell| cell.contains(">single<")).expect(&xml);
    assert_eq!(cell.matches("<text:p").count(), 1);
    let plain: String =
        xml.split('<').map(|part| part.split_once('>').map_or("", |(_, text)| text)).collect();
    let number = |word: &str| word[1..].parse::<usize>().unwrap();
    assert!(
        plain.contains(&format!("w{} joined the end w{}", number(last) - 1, number(first) + 1)),
        "{plain}"
    );
}

#[test]
fn changes_comments_and_page_breaks_do_not_falsify_a_document() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::contract(&desk));
    mcp.open(&file, &[])
        .has("text \"Price is twelve euros.\"")
        .has("(not read: tracked deletions)")
        .lacks("Delete Comment");
    mcp.read("document", "1:").has("not read: tracked deletions").has("Signed 10₂.");
    mcp.call("read", json!({"target": "document", "search": "ten"}))
        .has("not searched: tracked deletions");
    mcp.read("document", "1:")
        .has("Price is twelve euros.\\nThe Firm owes 50¹ a year.\\nThis clause stays.\\nCheck it\\nv1 ")
        .lacks("Delete Comment");
    mcp.set("text[name*=Price]", "Cost is nine euros.").starts("verified: ");
    mcp.set("text[name*=Firm]", "That Firm pays 60¹ a month.").starts("verified: ");
    mcp.set("text[name*=clause]", "That term holds.").starts("verified: ");
    mcp.call("perform", json!({"target": "document", "action": "select_text", "text": "euros"}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "teh euros"})).has("autocorrected \"teh\" into \"the\"");

    let text = mcp.read("document", "1:").text;
    let first_part = text.split("\\n").find(|line| line.starts_with("v1 ")).unwrap();
    mcp.set("text[name^='v1 ']", first_part).starts("error unsupported: ").has("several pages");
    mcp.set("text[name^='v1 ']", "Short.").starts("verified: ");

    mcp.call("read", json!({"target": "document table", "search": "Part 69"}))
        .starts("1 match")
        .has("A69: | Part 69 | 69 |")
        .lacks("not searched");
    mcp.read("document table", "A60:B60").has("70 rows").has("| Part 60 | 60 |");
    mcp.call("set", json!({"target": "document table", "range": "B60", "value": "sixty"}))
        .starts("verified: ")
        .has("| Part 60 | sixty |");
    mcp.menu("Edit > Track Changes > Record");
    mcp.set("[id=B60]", "recorded").starts("verified: ");

    mcp.menu("File > Save");
    let xml = office::saved_with(&desk, &file, "recorded");
    // The file has each deleted text in its place, and lists the changes.
    let (changes, body) = xml.split_once("</text:tracked-changes>").unwrap();
    assert_eq!(changes.matches("<text:deletion>").count(), 2);
    assert!(body.contains(">Firm</text:span>"), "only that word is bold in {body}");
    let paragraphs = office::paragraphs_in(body).join("|");
    for part in [
        "Cost is tennine the euros.|",
        "Net",
        "That term holds.",
        "Check it",
        "|Short.|Item|",
        "recorded",
        "sixty",
    ] {
        assert!(paragraphs.contains(part), "{part} in {paragraphs}");
    }
}

#[test]
fn an_empty_cell_with_padding_is_read_and_filled() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::form(&desk));
    mcp.open(&file, &[]).has("| Name |  |");
    mcp.call("set", json!({"target": "document table", "range": "B1", "value": "Ada"}))
        .starts("verified: ");
    mcp.menu("File > Save");
    office::saved_with(&desk, &file, ">Ada<");
}
