//! `cargo xtask soak`: whether what a server holds stays flat over a long time.

mod calls;
mod recording;

use anyhow::Result;
use xshell::Shell;

/// From the first figure, which is taken once all is warm, to the last.
const MAX_GROWTH: f64 = 1.2;

#[derive(clap::Subcommand)]
pub(crate) enum Soak {
    /// Read and act on apps that keep changing
    Calls {
        #[arg(default_value_t = 100_000)]
        count: usize,
    },
    /// Record a GIF and an MP4
    Recording {
        #[arg(default_value_t = 10)]
        minutes: usize,
    },
}

pub(crate) fn run(shell: &Shell, soak: &Soak) -> Result<()> {
    match *soak {
        Soak::Calls { count } => calls::run(shell, count),
        Soak::Recording { minutes } => recording::run(shell, minutes),
    }
}
