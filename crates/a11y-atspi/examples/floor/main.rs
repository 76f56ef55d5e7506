//! The benchmark's baseline ("floor"): a minimal client that reads what `tree` shows of the app
//! with the given process id, and prints how many microseconds that took. It shares no code with
//! a11y, and discards the replies.

#![allow(clippy::print_stdout)]

#[cfg(target_os = "linux")]
mod client;

#[cfg(target_os = "linux")]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pid = std::env::args().nth(1).ok_or("give a process id")?.parse()?;
    let started = std::time::Instant::now();
    client::read(pid).await?;
    println!("{}", started.elapsed().as_micros());
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {}
