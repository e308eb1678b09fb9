//! Compiling the page with a nested cargo. `GFXFIT_WASM_TOOLCHAIN` may name another toolchain's folder for that.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const TOOLCHAIN_VARIABLE: &str = "GFXFIT_WASM_TOOLCHAIN";

/// Small frames and few unrolled copies make functions resemble each other, so the module packs a fifteenth smaller.
const PACKING_FLAGS: [&str; 2] = ["-Cllvm-args=--inline-max-stacksize=0", "-Cllvm-args=--max-store-memcpy=2"];

/// `name` is `cargo` or `rustc`, which cargo passes on as `CARGO` and `RUSTC`.
fn tool(name: &str) -> OsString {
    match env::var_os(TOOLCHAIN_VARIABLE).filter(|folder| !folder.is_empty()) {
        Some(folder) => Path::new(&folder).join("bin").join(name).into(),
        None => env::var_os(name.to_uppercase()).unwrap_or_else(|| name.into()),
    }
}

pub(crate) fn has_wasm_target() -> Result<bool> {
    println!("cargo::rerun-if-env-changed={TOOLCHAIN_VARIABLE}");
    let printed = Command::new(tool("rustc"))
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()
        .context("cannot run rustc")?;
    let libraries = PathBuf::from(String::from_utf8(printed.stdout)?.trim());
    // `rustup target add` changes this list. A path that does not exist would have cargo rerun us every time.
    if let Some(installed) =
        libraries.ancestors().nth(2).map(|rustlib| rustlib.join("components")).filter(|list| list.exists())
    {
        println!("cargo::rerun-if-changed={}", installed.display());
    }
    Ok(libraries.is_dir())
}

pub(crate) fn compile(root: &Path, out: &Path) -> Result<PathBuf> {
    // OUT_DIR is TARGET-DIR/PROFILE/build/PACKAGE/out.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("page");
    // Without the packing flags, the tests' page shares its dependencies' builds with their npm package.
    let (profile, packing) = match env::var("PROFILE")?.as_str() {
        "release" => ("page", PACKING_FLAGS.into_iter().filter(|flag| is_accepted(flag)).collect()),
        _ => ("page-quick", Vec::new()),
    };
    let mut cargo = Command::new(tool("cargo"));
    cargo.current_dir(root).args([
        "build",
        "--locked",
        "--package=gfxfit-web",
        "--profile",
        profile,
        "--target",
        TARGET,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).env("RUSTC", tool("rustc"));
    // Cargo joins these to the list in flags.toml, and reads that in place of the host's flags.
    cargo.args(["--config", "web/flags.toml", "--config", &format!("target.{TARGET}.rustflags={packing:?}")]);
    cargo.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTFLAGS");
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the page did not compile");
    Ok(target_dir.join(TARGET).join(profile).join("gfxfit_web.wasm"))
}

/// LLVM's own options come and go: the second is new in LLVM 22.
fn is_accepted(flag: &str) -> bool {
    let probe = Command::new(tool("rustc")).args([flag, "--crate-type=lib", "--emit=llvm-ir=-", "-"]).output();
    probe.is_ok_and(|probe| probe.status.success())
}
