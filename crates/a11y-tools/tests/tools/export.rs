//! `read` with `path`.

use a11y_fake::Fake;
use insta::assert_snapshot;
use serde_json::json;

use crate::{Folder, has};

const APP: &str = r#"
    window "Books" app=books
      textbox "Letter" = "Dear Ada,\n=1" multiline
      textbox "PIN" password
      group "Card"
        heading "Ada"
        text "London"
      table
        | No | Note | Paid |
        | 007 | =1+1 | checkbox "" checked |
        | -2 | a, b | checkbox "" |
"#;

#[test]
fn a_table_becomes_csv_and_a_text_stays_as_it_is() {
    let (fake, folder) = (Fake::new(APP), Folder::with(&[]));
    let export = |target: &str, path: &str, range: &str| {
        folder.call(
            &fake,
            "read",
            json!({"window": "books", "target": target, "path": path, "range": range}),
        )
    };
    assert_snapshot!(export("table", "all.csv", ""), @r#"
    saved 2 rows of table [e1] in "all.csv"
    1 cell that a spreadsheet would take for a formula got a leading '
    "#);
    assert_eq!(folder.read("all.csv"), "No,Note,Paid\n007,'=1+1,true\n-2,\"a, b\",false\n");
    export("table", "part.tsv", "B2:C2");
    assert_eq!(folder.read("part.tsv"), "Note\tPaid\n\"a, b\"\t\"false\"\n");
    has(&export("'Letter'", "letter.txt", ""), &["saved 12 characters"]);
    assert_eq!(folder.read("letter.txt"), "Dear Ada,\n=1");
    export("'Card'", "card.txt", "");
    assert_eq!(folder.read("card.txt"), "Ada\nLondon\n");

    has(&export("table", "all.csv", ""), &["exists"]);
    has(&export("table", "no.txt", ""), &["must end in .csv or .tsv"]);
    has(&export("'Letter'", "no.csv", ""), &["is no table"]);
    has(&export("'PIN'", "no.txt", ""), &["never read"]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 4);
}
