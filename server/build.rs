//! Builds the page with a nested cargo and embeds it. Without a wasm32 target it embeds nothing, and `serve` says so.
//!
//! `GFXFIT_WASM_TOOLCHAIN` may name another toolchain's folder to build the page with. `./dev` sets it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const TOOLCHAIN_VARIABLE: &str = "GFXFIT_WASM_TOOLCHAIN";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed={TOOLCHAIN_VARIABLE}");

    let mut files = Vec::new();
    // clippy looks at the server's source and has no use for the page.
    if env::var_os("CLIPPY_ARGS").is_none() && has_wasm_target()? {
        for source in ["index.html", "web", "core/src", "core/data", "core/Cargo.toml", "Cargo.toml", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={}", root.join(source).display());
        }
        let generated = out.join("generated");
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen
            .input_path(compile(&root, &out)?)
            .out_name("gfxfit")
            .web(true)?
            .typescript(false)
            .generate(&generated)?;

        files.push(("index.html".to_owned(), root.join("index.html")));
        for (prefix, folder) in [("", generated), ("", root.join("web/static")), ("samples/", root.join("web/samples"))]
        {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                files.push((format!("{prefix}{}", entry.file_name().display()), entry.path()));
            }
        }
    }
    for (name, path) in files.clone().iter().filter(|(name, _)| name.starts_with("gfxfit")) {
        files.extend(packed(name, &fs::read(path)?, &out)?);
    }
    files.sort();
    let rows: String = files.iter().map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),")).collect();
    Ok(fs::write(out.join("files.rs"), format!("&[{rows}]"))?)
}

/// Browsers accept Brotli only from localhost and over TLS, so there is a gzip copy too.
fn packed(name: &str, bytes: &[u8], out: &Path) -> Result<[(String, PathBuf); 2]> {
    let [brotli, gzip] =
        ["br", "gz"].map(|ending| format!("{name}.{ending}")).map(|name| (name.clone(), out.join(name)));
    let quality = if env::var("PROFILE")? == "release" { 11 } else { 4 };
    let parameters = brotli::enc::BrotliEncoderParams { quality, ..Default::default() };
    brotli::BrotliCompress(&mut &*bytes, &mut File::create(&brotli.1)?, &parameters)?;
    let mut gzipped = flate2::read::GzEncoder::new(bytes, flate2::Compression::best());
    io::copy(&mut gzipped, &mut File::create(&gzip.1)?)?;
    Ok([brotli, gzip])
}

/// `name` is `cargo` or `rustc`, which cargo passes on as `CARGO` and `RUSTC`.
fn tool(name: &str) -> OsString {
    match env::var_os(TOOLCHAIN_VARIABLE).filter(|folder| !folder.is_empty()) {
        Some(folder) => Path::new(&folder).join("bin").join(name).into(),
        None => env::var_os(name.to_uppercase()).unwrap_or_else(|| name.into()),
    }
}

fn has_wasm_target() -> Result<bool> {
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

fn compile(root: &Path, out: &Path) -> Result<PathBuf> {
    // OUT_DIR is TARGET-DIR/PROFILE/build/PACKAGE/out. Debug and release builds share one page.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("page");
    let mut cargo = Command::new(tool("cargo"));
    cargo.current_dir(root).args(["build", "--locked", "--package=gfxfit-web", "--profile=page", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&target_dir).env("RUSTC", tool("rustc"));
    // In place of the host's flags. SIMD speeds up the scan and zstd, and all current browsers have it.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the page did not compile");
    Ok(target_dir.join(TARGET).join("page/gfxfit_web.wasm"))
}
