//! Links the macOS binary without Apple's SDK, and checks its imports.
//!
//! Stubs that we wrote ourselves would prove only that we had listed what we use. So they are made
//! from the imports of binaries that others have linked on a Mac. A symbol that none of those takes
//! from the same library fails the link, unless it is listed in [`ASSUMED`].

mod imports;
mod stubs;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::{MACOS, toolchain};
use crate::setup;
use imports::Imports;
use stubs::short_name;

/// Wheels with binaries that were linked on a Mac. They are only read, and never run.
const WHEELS: [&str; 9] = [
    "cua-driver==0.37.0",
    "maturin==1.17.3",
    "pyobjc-core==13.1",
    "pyobjc-framework-ScreenCaptureKit==12.2.2",
    "pyobjc-framework-Vision==12.2.2",
    "PyQt6-Qt6==6.12.1",
    "pysdl2-dll==2.32.10",
    "wxPython==4.3.2",
    "xa11y==0.15.4",
];

/// The imports that none of the wheels has. For these we rely on Apple's headers.
const ASSUMED: [(&str, &[&str]); 4] = [
    (
        "ApplicationServices",
        &[
            "_AXUIElementCopyAttributeNames",
            "_AXUIElementCopyAttributeValues",
            "_AXUIElementCopyParameterizedAttributeValue",
            "_AXUIElementGetAttributeValueCount",
            "_AXValueGetType",
            "_AXValueGetTypeID",
        ],
    ),
    ("CoreFoundation", &["_CFNullGetTypeID"]),
    ("CoreGraphics", &["_CGEventSourceButtonState", "_CGEventSourceFlagsState"]),
    ("libSystem", &["_dispatch_after_f", "_getsid"]),
];

pub(super) fn run(shell: &Shell) -> Result<()> {
    let real = Imports::read(&fetch_wheels(shell)?)?;
    let mut stubbed = Imports(real.0.clone());
    for (install_name, symbols) in &mut stubbed.0 {
        let assumed = ASSUMED.iter().filter(|(library, _)| *library == short_name(install_name));
        symbols.extend(assumed.flat_map(|(_, symbols)| *symbols).map(|&symbol| symbol.to_owned()));
    }
    let binary = link(shell, &stubbed).context(
        "if a symbol is undefined: add a wheel that imports it, or list it in ASSUMED in xtask/src/cross/link",
    )?;

    let own = Imports::read(&binary)?;
    let (confirmed, assumed): (Vec<_>, Vec<_>) =
        own.pairs().partition(|(library, symbol)| real.contains(library, symbol));
    ensure!(!confirmed.is_empty(), "{} has no imports", binary.display());
    println!(
        "Linked a11y for macOS, against {} libraries. Binaries from a Mac confirm {} of its {} imports.",
        own.0.len(),
        confirmed.len(),
        own.pairs().count()
    );
    for (library, symbol) in assumed {
        println!("  not confirmed: {symbol} in {}", short_name(library));
    }
    Ok(())
}

/// Unpacks the wheels under `target`, and returns their folder.
fn fetch_wheels(shell: &Shell) -> Result<PathBuf> {
    let folder = setup::target(shell).join("tools/macos-wheels");
    let (stamp, wanted) = (folder.join("installed"), WHEELS.join(" "));
    if shell.read_file(&stamp).ok() != Some(wanted.clone()) {
        println!("Unpacking with pip, into {}: {wanted}", folder.display());
        shell.remove_path(&folder)?;
        let python = shell.create_temp_dir()?;
        let python = python.path();
        cmd!(shell, "/usr/bin/python3 -m venv {python}").run()?;
        cmd!(shell, "{python}/bin/pip install --quiet --no-deps --no-compile --target {folder}")
            .args(["--only-binary=:all:", "--platform=macosx_14_0_arm64", "--python-version=3.12"])
            .args(WHEELS)
            .run()?;
        shell.write_file(stamp, wanted)?;
    }
    Ok(folder)
}

/// Returns the binary. It is built as a release is, from its own package, since features decide which
/// frameworks are linked. It is never run, so nothing is optimised.
fn link(shell: &Shell, libraries: &Imports) -> Result<PathBuf> {
    let sdk = shell.create_temp_dir()?;
    stubs::write_sdk(shell, sdk.path(), libraries)?;
    // Cargo does not watch the stubs, so a flag tells it when they have changed.
    let stubs_id = BuildHasherDefault::<DefaultHasher>::default().hash_one(&libraries.0);
    let mut flags = toolchain::rust_flags(shell, MACOS)?;
    flags.push("-Copt-level=0".into());
    let flags = format!("--config=target.{MACOS}.rustflags = {flags:?}");
    let own_libraries = PathBuf::from(cmd!(shell, "rustc --print target-libdir").read()?);
    let lld = own_libraries.with_file_name("bin").join("rust-lld");
    cmd!(shell, "cargo rustc --locked -p a11y-cli --bin a11y --target {MACOS} {flags}")
        .arg("--")
        .arg(format!("-Clinker={}", lld.display()))
        .arg(format!("-Cmetadata={stubs_id}"))
        .env("SDKROOT", sdk.path())
        .env("MACOSX_DEPLOYMENT_TARGET", "14.0")
        .run()?;
    Ok(setup::target(shell).join(MACOS).join("debug/a11y"))
}
