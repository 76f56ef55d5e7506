//! PDF files, written by hand so that the place of every word is known.

use crate::TestDesktop;

/// The table on the first page of [`figures`], as `read` gives it.
pub const FIGURES: &str = "Region\tQ1\tQ2\tQ3\n\
    North East\t1204.50\t980.00\t1100.25\n\
    South\t730.25\t\t815.00\n\
    West\t15.75\t2210.10\t64.00";
/// A sentence on the last page of [`figures`].
pub const CLOSING: &str = "The purple heron signed these accounts.";

fn text_at(x: usize, y: usize, text: &str) -> String {
    format!("BT /F1 12 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Writes a file in which each of `pages` is a content stream.
fn write(desk: &TestDesktop, name: &str, pages: &[String]) -> String {
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Count {} /Kids [{}] >>", pages.len(), kids.join(" ")),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for content in pages {
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] \
             /Resources << /Font << /F1 3 0 R >> >> /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(&objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}");
    file += &format!("trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n");
    desk.write(name, &file)
}

/// Writes 30 pages. The first has [`FIGURES`], drawn column by column, and the last has [`CLOSING`].
/// The pages with the numbers in `scanned` have no text.
pub fn figures(desk: &TestDesktop, scanned: &[usize]) -> String {
    let mut first = text_at(72, 780, "Sales by region");
    for column in 0..4 {
        for (row, line) in FIGURES.lines().enumerate() {
            let cell = line.split('\t').nth(column).unwrap();
            let x = if column == 0 { 72 } else { 160 + 90 * column - 7 * cell.len() };
            first += &text_at(x, 740 - 20 * row, cell);
        }
    }
    first += &text_at(72, 620, "All figures are in euros, and none has been audited.");
    let page = |number| match number {
        _ if scanned.contains(&number) => "0.5 g 72 400 450 380 re f".to_owned(),
        1 => first.clone(),
        30 => text_at(72, 780, CLOSING),
        _ => text_at(72, 780, &format!("Note {number} has nothing to add.")),
    };
    write(desk, "figures.pdf", &(1..=30).map(page).collect::<Vec<_>>())
}
