//! Times a11y's actions on the Qt form, and measures the server's memory.

use std::time::{Duration, SystemTime};

use a11y_tests::TestDesktop;
use anyhow::Result;
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::windows::QT_FORM;

const REPEATS: usize = 25;

pub(super) fn measure(desk: &TestDesktop, ours: &Contender) -> Result<()> {
    let (app, mut mcp) = (QT_FORM.open(desk), ours.start(desk, None));
    mcp.call("tree", json!({"window": app.window()})).starts("window");
    let (mut sets, mut lags, mut idles) = (Vec::new(), Vec::new(), Vec::new());
    for row in 1..=REPEATS {
        sets.push(mcp.set(&format!("textbox \"Name {row}\""), "changed").starts("verified").took);
    }
    for row in 1..=REPEATS {
        mcp.click(&format!("button \"Count {row}\"")).starts("changed");
        let replied = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
        let logged = app.take_until("click", |line| line.starts_with("click ")).concat();
        lags.push(
            replied.saturating_sub(Duration::from_secs_f64(logged["click ".len()..].parse()?)),
        );
    }
    for row in 1..=5 {
        idles.push(mcp.click(&format!("button \"Idle {row}\"")).starts("unchanged").took);
    }
    let peak = mcp.memory("VmHWM:");
    println!("\n### Actions on the Qt form\n\n| a11y | median |\n|---|--:|");
    println!("| `set`, with read-back and changes | {} ms |", ms(median(sets)));
    println!("| `click`, from the app's own effect to the reply | {} ms |", ms(median(lags)));
    println!("| `click` that is `unchanged` | {} ms |", ms(median(idles)));
    println!("| the server's peak resident memory | {peak:.1} MiB |");
    Ok(())
}
