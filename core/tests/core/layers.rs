//! Imports point one way, between the folders of this crate and between the workspace's crates.
//! docs/architecture.md draws the same layers.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up. A module may use only those on an earlier line.
const MODULES: [&[&str]; 13] = [
    &["file_path", "limits", "question_error", "versioned"],
    &["problem"],
    &["input", "registry"],
    &["codec", "demangle", "elf", "message_pack", "release"],
    &["inventory", "machine"],
    &["context", "mach"],
    &["fatbin"],
    &["package", "read"],
    &["compat"],
    &["extract", "targets"],
    &["analysis"],
    &["edits"],
    &["lib"],
];
/// A package holds files that hold packages.
const RECURSIVE: [&str; 2] = ["package", "read"];

/// Each crate's folder, and those of ours that it may depend on.
const CRATES: [(&str, &[&str]); 11] = [
    ("words", &[]),
    ("core/isa", &[]),
    ("core", &["words", "gfxfit-isa"]),
    ("rewrite", &["words", "gfxfit-core"]),
    ("live", &["words", "gfxfit-core"]),
    ("runtime-bridge", &["words", "gfxfit-core", "gfxfit-live"]),
    ("server", &["words", "gfxfit-core", "gfxfit-live", "gfxfit-runtime-bridge"]),
    ("web/messages", &["gfxfit-core", "gfxfit-live", "gfxfit-rewrite"]),
    ("web/worker", &["words", "gfxfit-core", "gfxfit-live", "gfxfit-messages", "gfxfit-rewrite"]),
    ("web", &["words", "gfxfit-core", "gfxfit-live", "gfxfit-messages", "gfxfit-rewrite"]),
    ("npm", &["words", "gfxfit-core"]),
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Without comments and unit tests.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first name of each path from the crate's root. `crate::{a, b}` has two.
fn modules_used(code: &str) -> Vec<&str> {
    let mut used = Vec::new();
    for rest in code.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => used.extend(list.split('}').next().unwrap().split(',').map(str::trim)),
            None => used.extend(rest.split(|it: char| !it.is_alphanumeric() && it != '_').next()),
        }
    }
    used
}

#[test]
fn each_module_uses_only_those_below_it() {
    let layer = |module: &str| MODULES.iter().position(|layer| layer.contains(&module));
    let (mut imports, mut wrong) = (0, Vec::new());
    for path in sources(Path::new("src")).into_iter().filter(|path| !path.ends_with("tests.rs")) {
        let module = path.iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        let (own, code) = (layer(module).unwrap_or_else(|| panic!("{module} is in no layer")), code(&path));
        for used in modules_used(&code).into_iter().filter(|&used| used != module) {
            imports += 1;
            let is_allowed =
                layer(used).is_some_and(|its| its < own) || [module, used].iter().all(|it| RECURSIVE.contains(it));
            wrong.extend((!is_allowed).then(|| format!("{} uses {used}", path.display())));
        }
        let is_below_root = path.iter().count() == 2 + usize::from(path.ends_with("mod.rs"));
        wrong.extend((is_below_root && code.contains("use super::")).then(|| format!("{} uses super", path.display())));
    }
    assert_eq!(wrong, Vec::<String>::new());
    assert!(imports > 300, "only {imports} imports were seen");
}

#[test]
fn each_crate_depends_only_on_those_below_it_and_hides_nothing() {
    for (folder, allowed) in CRATES {
        let folder = Path::new("..").join(folder);
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let keys = manifest.lines().filter_map(|line| line.split(['.', ' ']).next());
        for ours in keys.filter(|key| key.starts_with("gfxfit") || *key == "words") {
            assert!(allowed.contains(&ours), "{} depends on {ours}", folder.display());
        }
        for path in sources(&folder.join("src")) {
            assert!(!code(&path).contains("doc(hidden)"), "{}", path.display());
        }
    }
}
