use crate::model::page_layout::blocks::{Block, TableAbove, arrange, text_of};
use crate::model::page_layout::fragment::Fragment;

/// Lays out a page that is drawn in characters. Its
/// fragments come from the left, as a viewer may give them.
fn blocks(page: &str) -> Vec<Block> {
    let mut fragments: Vec<Fragment> = Vec::new();
    for (y, line) in (0..).zip(page.lines()) {
        let mut x = 0;
        for word in line.split(' ') {
            let end = x + 6 * word.chars().count() as i32;
            let mut part = Fragment::unmeasured(word.to_owned(), 0..0);
            (part.x, part.y) = (x..end, y * 16..y * 16 + 15);
            match fragments.last_mut().filter(|last| last.is_continued_by(&part)) {
                _ if word.is_empty() => {}
                Some(last) => last.append(" ", &part),
                None => fragments.push(part),
            }
            x = end + 6;
        }
    }
    fragments.sort_by_key(|fragment| fragment.x.start);
    (0..).zip(&mut fragments).for_each(|(start, fragment)| fragment.range = start..start + 1);
    let lines: Vec<_> = fragments.iter().map(|fragment| fragment.range.clone()).collect();
    arrange(&fragments, &lines)
}

#[track_caller]
fn check(pages: &[&[&str]], wanted: &[&str]) {
    let mut above = TableAbove::default();
    let texts = pages.iter().map(|page| {
        let mut blocks = blocks(&page.join("\n"));
        above.continue_in(&mut blocks);
        text_of(&blocks).replace('\t', "|")
    });
    assert_eq!(texts.collect::<Vec<_>>().join("\n"), wanted.join("\n"));
}

#[test]
fn a_table_is_read_by_rows_in_its_place_and_keeps_its_gaps() {
    let page = [
        "           Sales",
        "",
        "Region    Q1        Q2",
        "North          12        7",
        "South                    9",
        "",
        "The end",
    ];
    check(&[&page], &["Sales", "Region|Q1|Q2", "North|12|7", "South||9", "The end"]);
}

#[test]
fn amounts_keep_their_heading_on_every_page() {
    let first = [
        "Day    Text       Debit         Credit        Balance",
        "03-01  Rent              37.50                $        962.50",
        "03-02  Pay                            75.00   $      1,037.50",
    ];
    let second = [
        "       Tea and",
        "03-03  cups               5.00                $      1,032.50",
        "       A long",
        "       wrapped",
        "03-04  text                        1,000.00   $      2,032.50",
    ];
    let third = [
        "03-05  Pay                             1.00   $      2,033.50",
        "03-06  Pay                             2.00   $      2,035.50",
    ];
    let rest = [
        "|Tea and|||",
        "03-03|cups|5.00||$ 1,032.50",
        "|A long|||",
        "|wrapped|||",
        "03-04|text||1,000.00|$ 2,032.50",
    ];
    check(&[&second], &rest);
    let wanted = [
        "Day|Text|Debit|Credit|Balance",
        "03-01|Rent|37.50||$ 962.50",
        "03-02|Pay||75.00|$ 1,037.50",
        "03-05|Pay||1.00|$ 2,033.50",
        "03-06|Pay||2.00|$ 2,035.50",
    ];
    check(&[&first, &third], &wanted);
}

#[test]
fn a_column_may_lack_its_heading_or_its_cells() {
    let page = ["        Debit       Credit", "Tea           5.00", "Coffee        7.00"];
    check(&[&page], &["|Debit|Credit", "Tea|5.00|", "Coffee|7.00|"]);
    let centred = [
        "       Item            Due          Sum",
        "Tea            03-01                       5",
        "Cocoa          03-02                      70",
    ];
    check(&[&centred], &["Item|Due|Sum", "Tea|03-01|5", "Cocoa|03-02|70"]);
}

#[test]
fn cells_that_touch_are_split_under_their_headings() {
    let page = ["Item   Qty     Note", "Tea         12 in tins", "Jam          3"];
    check(&[&page], &["Item|Qty|Note", "Tea|12|in tins", "Jam|3|"]);
}

#[test]
fn two_tables_have_their_own_columns() {
    let page = [
        "Item       Total of the year",
        "Tea                       12",
        "",
        "Day    In        Out",
        "Mon           1          2",
    ];
    check(&[&page], &["Item|Total of the year", "Tea|12", "Day|In|Out", "Mon|1|2"]);
}

#[test]
fn two_columns_of_prose_keep_their_order() {
    let (long, other) = ("a line of six or more words", "and one that is beside it too");
    let (left, right) = ([long, "ends.", long], [other, other, "too."]);
    let page = [0, 1, 2].map(|line| format!("{:40}{}", left[line], right[line]));
    check(&[&page.each_ref().map(String::as_str)], &[left, right].concat());
}
