//! Builds the page and embeds it. Without a wasm32 target it embeds nothing, and `serve` says so.

mod toolchain;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::Result;
use walkdir::WalkDir;

/// Each file's path below the page's root, and where it is now.
type Files = Vec<(String, PathBuf)>;

fn main() -> Result<()> {
    let (package, out) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    // A packaged crate cannot see its siblings' sources, so it carries the page already built.
    let mut files = if package.join("page").is_dir() {
        listed(&package.join("page"), "")?
    // clippy looks at the server's source and has no use for the page.
    } else if toolchain::has_wasm_target()? && env::var_os("CLIPPY_ARGS").is_none() {
        build(&package.join(".."), &out)?
    } else {
        Vec::new()
    };
    for (name, path) in files.clone().iter().filter(|(name, _)| name.starts_with("gfxfit")) {
        files.extend(packed(name, &fs::read(path)?, &out)?);
    }
    for (name, path) in files.iter_mut().filter(|(name, _)| name.starts_with("samples/")) {
        let inverted: Vec<u8> = fs::read(&path)?.iter().map(|byte| !byte).collect();
        *path = out.join(name.replace('/', "-"));
        fs::write(path, inverted)?;
    }
    let rows: String = files.iter().map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),")).collect();
    Ok(fs::write(out.join("files.rs"), format!("&[{rows}]"))?)
}

fn build(root: &Path, out: &Path) -> Result<Files> {
    let (modules, generated) = (toolchain::compile(root, out)?, out.join("generated"));
    let mut sources = Vec::from(["index.html", "web/static", "web/samples"].map(|path| root.join(path)));
    for (module, name) in modules.iter().zip(["gfxfit", "gfxfit-worker"]) {
        sources.extend(toolchain::sources_of(module, root)?);
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(module).out_name(name).web(true)?.typescript(false).generate(&generated)?;
    }
    sources.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));

    let mut files = vec![("index.html".to_owned(), root.join("index.html"))];
    for (prefix, folder) in [("", generated), ("", root.join("web/static")), ("samples/", root.join("web/samples"))] {
        files.extend(listed(&folder, prefix)?);
    }
    files.push(manifest(&files, out)?);
    Ok(files)
}

fn listed(folder: &Path, prefix: &str) -> Result<Files> {
    let entries: Vec<_> = WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<_, _>>()?;
    let named = |path: PathBuf| {
        let name = format!("{prefix}{}", path.strip_prefix(folder)?.display()).replace('\\', "/");
        Ok((name, path))
    };
    entries.into_iter().filter(|entry| entry.file_type().is_file()).map(|entry| named(entry.into_path())).collect()
}

/// What `offline.js` keeps. The digest makes browsers take up a new build.
fn manifest(files: &Files, out: &Path) -> Result<(String, PathBuf)> {
    let mut digest = DefaultHasher::new();
    for (_, path) in files {
        digest.write(&fs::read(path)?);
    }
    let (names, path): (Vec<_>, _) = (files.iter().map(|(name, _)| name).collect(), out.join("files.js"));
    fs::write(&path, format!("const BUILD = \"{:x}\";\nconst FILES = {names:?};\n", digest.finish()))?;
    Ok(("files.js".to_owned(), path))
}

/// Browsers accept Brotli only from localhost and over TLS, so there is a gzip copy too.
fn packed(name: &str, bytes: &[u8], out: &Path) -> Result<[(String, PathBuf); 2]> {
    let [brotli, gzip] =
        ["br", "gz"].map(|ending| format!("{name}.{ending}")).map(|name| (name.clone(), out.join(name)));
    let quality = if env::var("PROFILE")? == "release" { 11 } else { 4 };
    let parameters = brotli::enc::BrotliEncoderParams { quality, lgwin: 24, ..Default::default() };
    brotli::BrotliCompress(&mut &*bytes, &mut File::create(&brotli.1)?, &parameters)?;
    let mut gzipped = flate2::read::GzEncoder::new(bytes, flate2::Compression::best());
    io::copy(&mut gzipped, &mut File::create(&gzip.1)?)?;
    Ok([brotli, gzip])
}
