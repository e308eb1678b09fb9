//! Compiling the page with a nested cargo. `GFXFIT_WASM_TOOLCHAIN` may name another toolchain's folder for that.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const TOOLCHAIN_VARIABLE: &str = "GFXFIT_WASM_TOOLCHAIN";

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

/// `OUT_DIR` is `TARGET-DIR/[TRIPLE/]PROFILE/build/PACKAGE/out`. The builds for all platforms share one page.
fn target_dir(out: &Path) -> Result<&Path> {
    let above_profile = out.ancestors().nth(4).unwrap_or(out);
    let triple = env::var("TARGET")?;
    Ok(above_profile.parent().filter(|_| above_profile.ends_with(triple)).unwrap_or(above_profile))
}

/// The page's module and the worker's.
pub(crate) fn compile(root: &Path, out: &Path) -> Result<[PathBuf; 2]> {
    let target_dir = target_dir(out)?.join("page");
    let profile = if env::var("PROFILE")? == "release" { "page" } else { "page-quick" };
    let mut cargo = Command::new(tool("cargo"));
    cargo.current_dir(root).args([
        "build",
        "--locked",
        "--package=gfxfit-web",
        "--package=gfxfit-worker",
        "--profile",
        profile,
        "--target",
        TARGET,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).env("RUSTC", tool("rustc"));
    // Cargo reads flags.toml only if the host's flags are not set.
    cargo.args(["--config", "web/flags.toml"]);
    cargo.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTFLAGS");
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the page did not compile");
    Ok(["gfxfit_web.wasm", "gfxfit_worker.wasm"].map(|name| target_dir.join(TARGET).join(profile).join(name)))
}

/// Every file that the module was made from: those in cargo's dep-info file, and the manifests above them.
pub(crate) fn sources_of(module: &Path, root: &Path) -> Result<BTreeSet<PathBuf>> {
    let rule = fs::read_to_string(module.with_extension("d"))?;
    let (_, list) = rule.trim_end().split_once(": ").context("cargo's dep-info file has no rule")?;
    // Cargo escapes the spaces within a path, and nothing else.
    let list = list.replace("\\ ", "\0");
    let sources: Vec<PathBuf> = list.split(' ').map(|path| path.replace('\0', " ").into()).collect();
    let manifests = sources.iter().flat_map(|source| source.ancestors()).map(|folder| folder.join("Cargo.toml"));
    let settings = [root.join("Cargo.lock"), root.join("web/flags.toml")];
    Ok(manifests.filter(|manifest| manifest.is_file()).chain(settings).chain(sources.iter().cloned()).collect())
}
