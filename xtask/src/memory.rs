//! What a process takes of memory.

use anyhow::{Context, Result};

/// In MiB: `VmRSS:` for now, or `VmHWM:` for its peak.
pub(crate) fn memory(pid: u32, line_start: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let figure =
        status.lines().find_map(|line| line.strip_prefix(line_start)?.split_whitespace().next());
    Ok(figure.context("no memory figure")?.parse::<f64>()? / 1024.0)
}
