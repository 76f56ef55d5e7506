//! `cargo xtask`.

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<()> {
    xtask::run()
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err(
        "these commands need Linux; here, run `cargo test --workspace` and `a11y doctor --self-test`",
    )
}
