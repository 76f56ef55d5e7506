//! Compares writing a block of cells in Calc with writing one.

use a11y_tests::{TestDesktop, office};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;

const REPEATS: usize = 7;
const ROWS: usize = 50;

/// Makes the value for a row and a repeat, so that no write finds its cells filled already.
type Row = fn(usize, usize) -> String;

/// Each kind of content, as one cell and as a row of three.
const CONTENTS: [(&str, Row, Row); 3] = [
    (
        "numbers",
        |row, repeat| format!("{row}.{repeat}5"),
        |row, repeat| format!("{row}\t{repeat}\t{row}.{repeat}5"),
    ),
    (
        "text",
        |row, repeat| format!("Part {row}-{repeat}"),
        |row, repeat| format!("Part {row}-{repeat}\tBolt\tSteel"),
    ),
    (
        "formulas",
        |row, repeat| format!("=SUM(E1:E{row})+{repeat}"),
        |row, repeat| format!("Part {row}\t{repeat}.5\t=SUM(B1:B{row})+{repeat}"),
    ),
];

pub(super) fn measure(ours: &Contender) {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let mut mcp = ours.start(&desk, None);
    mcp.open("LibreOffice Calc", &[]).starts("changed: ");
    println!(
        "\n### Blocks in Calc\n\n| `set` | 1 cell, ms | 150 cells, ms | ratio |\n|---|--:|--:|--:|"
    );
    for (name, cell, row) in CONTENTS {
        let mut time = |value: String| {
            mcp.call("set", json!({"target": "table", "range": "A1", "value": value}))
                .starts("verified: ")
                .took
        };
        let block =
            |repeat| (1..=ROWS).map(|number| row(number, repeat)).collect::<Vec<_>>().join("\n");
        let (ones, blocks): (Vec<_>, Vec<_>) =
            (1..=REPEATS).map(|repeat| (time(cell(ROWS, repeat)), time(block(repeat)))).unzip();
        let (one, block) = (median(ones), median(blocks));
        println!("| {name} | {} | {} | {:.1} |", ms(one), ms(block), block.div_duration_f64(one));
    }
}
