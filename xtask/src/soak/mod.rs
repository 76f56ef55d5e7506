//! `cargo xtask soak`: checks that a server's resource use stays flat over a long time.

mod calls;
mod recording;
mod rows;

use anyhow::Result;
use xshell::Shell;

/// The largest allowed ratio of the last measurement to the first, which is taken after warm-up.
const MAX_GROWTH: f64 = 1.2;

#[derive(clap::Subcommand)]
pub(crate) enum Soak {
    /// Read and act on apps that keep changing
    Calls {
        #[arg(default_value_t = 100_000)]
        count: usize,
    },
    /// Enter rows into an app: 500 with 20 kills, and then this many for the memory
    Rows {
        #[arg(default_value_t = 5000)]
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
        Soak::Rows { count } => rows::run(shell, count),
        Soak::Recording { minutes } => recording::run(shell, minutes),
    }
}
