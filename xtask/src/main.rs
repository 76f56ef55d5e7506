//! `cargo xtask`.

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    // A backtrace of the task would only push the failing command's own output out of view.
    let Err(error) = xtask::run() else { return std::process::ExitCode::SUCCESS };
    eprintln!("Error: {error:#}");
    std::process::ExitCode::FAILURE
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err(
        "these commands need Linux; here, run `cargo test --workspace` and `a11y doctor --self-test`",
    )
}
