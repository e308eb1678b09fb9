//! The libraries that an input links: on its own search path, on the system's, in its package, and in AMD's lists.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, each, fixture, gfxfit, run, text};

/// A folder in which fixtures are linked to one another.
struct Tree(tempfile::TempDir);

impl Tree {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn at(&self, path: &str) -> PathBuf {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Copies a fixture to `path`, and makes each of the edits to it with patchelf.
    fn add(&self, path: &str, from: &str, edits: &[&str]) -> &Self {
        fs::copy(fixture(from), self.at(path)).unwrap();
        for edit in edits {
            self.tool("patchelf", &[&edit.split(' ').collect::<Vec<_>>()[..], &[path]].concat());
        }
        self
    }

    fn tool(&self, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program).args(arguments).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{program} {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn run(&self, line: &str) -> Run {
        let mut command = gfxfit(&[&["check", "--json"], &line.split(' ').collect::<Vec<_>>()[..]].concat());
        command.current_dir(self.0.path()).env_remove("LD_LIBRARY_PATH");
        Run::of(command, b"")
    }

    fn verdict(&self, line: &str) -> Value {
        self.run(line).json()["verdicts"][0].clone()
    }

    /// The exit code, the outcome and the reasons' codes.
    fn gist(&self, line: &str) -> String {
        let run = self.run(line);
        let verdict = &run.json()["verdicts"][0];
        let codes = each(&verdict["reasons"], "code");
        let words = [&verdict["outcome"]].into_iter().chain(codes.as_array().unwrap());
        words.fold(run.code.to_string(), |gist, word| format!("{gist} {}", word.as_str().unwrap()))
    }

    #[track_caller]
    fn assert_gists(&self, expected: &[(&str, &str)]) {
        let actual: Vec<_> = expected.iter().map(|&(line, _)| (line, self.gist(line))).collect();
        assert_eq!(actual, expected.iter().map(|&(line, gist)| (line, gist.to_owned())).collect::<Vec<_>>());
    }

    /// What the real dynamic linker does not find, apart from HIP.
    fn ldd_misses(&self, path: &str) -> Vec<String> {
        let listing = self.tool("ldd", &[path]);
        let missing = listing.lines().filter_map(|line| line.trim().strip_suffix(" => not found"));
        missing.filter(|name| !name.starts_with("libamdhip64")).map(str::to_owned).collect()
    }
}

const ORIGIN: &str = "--set-rpath $ORIGIN";

#[track_caller]
fn assert_says(text: &Value, phrase: &str) {
    assert!(text.as_str().unwrap().contains(phrase), "no “{phrase}” in {text}");
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_rocm_library_that_is_not_given_is_judged_by_amds_list() {
    let tree = Tree::new();
    tree.add("app.so", "libgeneric.so", &["--add-needed libhipblas.so.3"]);
    tree.add("lt.so", "libgeneric.so", &["--add-needed libhipblaslt.so.1"]);
    tree.add("sparse.so", "libgeneric.so", &["--add-needed libhipsparse.so.4", "--add-needed libhipsparselt.so.0"]);
    tree.add("magma.so", "libgeneric.so", &["--add-needed libmagma.so"]);
    tree.assert_gists(&[
        ("app.so --gpu gfx1030 --rocm 7.2", "0 loads"),
        ("app.so --gpu gfx1031 --rocm 7.2", "3 depends libraries-not-checked"),
        ("app.so --gpu gfx1031 --rocm 7.13", "0 loads"),
        ("app.so --gpu gfx1031 --rocm 7.2 --env HSA_OVERRIDE_GFX_VERSION=10.3.0", "0 loads"),
        (
            "app.so --gpu gfx1103 --rocm 7.2 --env HSA_OVERRIDE_GFX_VERSION=11.0.0",
            "3 depends override-kernel-dependent",
        ),
        ("lt.so --gpu gfx1030 --rocm 7.13", "3 depends libraries-not-checked"),
        ("sparse.so --gpu gfx1100", "0 loads"),
        ("magma.so --gpu gfx1100", "3 depends libraries-not-checked"),
    ]);
    let lacking = tree.verdict("app.so --gpu gfx1031 --rocm 7.2");
    assert_says(&lacking["message"], "rocBLAS");
    assert_eq!(each(&lacking["fixes"], "text"), serde_json::json!(["HSA_OVERRIDE_GFX_VERSION=10.3.0", "ROCm 7.12"]));
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn any_members_links_tell_the_release() {
    let tree = Tree::new();
    tree.add("wheel/kernels.so", "libradeon.so", &["--remove-needed libamdhip64.so.6"]);
    tree.add("wheel/plugin.so", "libhost.so", &["--add-needed libamdhip64.so.6"]);
    tree.add("blas.so", "libradeon.so", &["--replace-needed libamdhip64.so.6 libhipblas.so.2"]);
    tree.assert_gists(&[
        ("wheel --gpu gfx1100 --rocm 7.2", "1 fails needs-other-hip"),
        ("wheel --gpu gfx1100 --rocm 6.3", "0 loads"),
        ("blas.so --gpu gfx1100 --rocm 7.2", "1 fails needs-other-hip"),
    ]);
    assert_says(&tree.verdict("blas.so --gpu gfx1100")["message"], "ROCm 6.0 to 6.4");
    let refused = tree.verdict("wheel --gpu gfx1100 --rocm 7.2");
    assert_says(&refused["reasons"][0]["message"], "plugin.so: It links libamdhip64.so.6");
    assert_eq!(each(&refused["fixes"], "text"), serde_json::json!(["ROCm 6.4", "a build for ROCm 7.2"]));
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_files_own_search_path_is_followed_with_no_flag() {
    let tree = Tree::new();
    tree.add("app.so", "libradeon.so", &["--add-needed libkernels.so.1", "--set-rpath $ORIGIN/libs"]);
    tree.add("libs/libkernels.so.1.2", "libraw.so", &[]);
    symlink("libkernels.so.1.2", tree.at("libs/libkernels.so.1")).unwrap();
    assert_eq!(tree.ldd_misses("app.so"), [""; 0]);
    tree.assert_gists(&[("app.so --gpu gfx1030", "0 loads"), ("app.so --gpu gfx1100", "1 partial no-code-for-gpu")]);
    let partial = tree.verdict("app.so --gpu gfx1100");
    assert_says(&partial["message"], "app.so loads only in part");
    assert_says(&partial["reasons"][0]["message"], "libkernels.so.1.2");
    // The gate is about how the input was built.
    assert_eq!(tree.run("app.so --expect-targets gfx90a:xnack-,gfx90a:xnack+,gfx1030,gfx1100").code, 0);

    fs::remove_file(tree.at("libs/libkernels.so.1.2")).unwrap();
    assert_eq!(tree.ldd_misses("app.so"), ["libkernels.so.1"]);
    tree.assert_gists(&[
        ("app.so --gpu gfx1030", "1 fails missing-library"),
        (". --gpu gfx1030", "1 fails missing-library"),
    ]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn an_install_on_this_machine_does_not_overrule_a_stated_release() {
    let tree = Tree::new();
    tree.add("rocm/lib/libamdhip64.so.6.3.60303", "libhost.so", &[]);
    symlink("libamdhip64.so.6.3.60303", tree.at("rocm/lib/libamdhip64.so.6")).unwrap();
    tree.add("app.so", "libradeon.so", &[&format!("--set-rpath {}", text(&tree.at("rocm/lib")))]);
    assert_eq!(tree.verdict("app.so --gpu gfx1100")["rocm"], "6.3");
    tree.assert_gists(&[("app.so --gpu gfx1100 --rocm 7.2", "1 fails needs-other-hip")]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn deps_names_what_the_dynamic_linker_would_not_find() {
    let tree = Tree::new();
    tree.add("app.so", "libgeneric.so", &["--add-needed libhipblas.so.3"]);
    tree.add("extension.so", "libgeneric.so", &["--add-needed libc10.so"]);
    tree.add("stage/opt/blas/libhipblas.so.3.1", "libhost.so", &["--add-needed libc.so.6"]);
    symlink("/opt/blas/libhipblas.so.3.1", tree.at("stage/usr/lib/libhipblas.so.3")).unwrap();
    tree.add("stage/opt/plain/libhipblas.so.3", "libhost.so", &[]);
    fs::write(tree.at("checkout/libhipblas.so.3"), "libhipblas.so.3.1").unwrap();
    assert_eq!(tree.ldd_misses("app.so"), ["libhipblas.so.3"]);
    tree.assert_gists(&[
        ("app.so --gpu gfx1100 --deps", "1 fails missing-library"),
        ("app.so --gpu gfx1100 --root stage", "0 loads"),
        ("app.so --gpu gfx1100 --root checkout", "1 fails missing-library"),
        ("app.so --gpu gfx1100 --library-path stage/usr/lib", "1 fails missing-library"),
        ("app.so --gpu gfx1100 --library-path stage/usr/lib:stage/opt/plain", "0 loads"),
        ("app.so --gpu gfx1100 --library-path checkout:stage/opt/plain", "1 fails missing-library"),
        ("extension.so --gpu gfx1100 --deps", "3 depends missing-library"),
    ]);
    assert_says(&tree.verdict("app.so --gpu gfx1100 --deps")["message"], "libhipblas.so.3 is missing");
    assert_eq!(tree.run("app.so --root nowhere").code, 2);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_given_library_inherits_the_rpath_of_what_links_it() {
    let tree = Tree::new();
    tree.add(
        "app/top.so",
        "libhost.so",
        &["--add-needed libmiddle.so", "--force-rpath --set-rpath $ORIGIN:$ORIGIN/../deep"],
    );
    tree.add("app/libmiddle.so", "libhost.so", &["--add-needed libbottom.so"]);
    tree.add("deep/libbottom.so", "libradeon.so", &[]);
    assert_eq!(tree.ldd_misses("app/top.so"), [""; 0]);
    tree.assert_gists(&[("app --gpu gfx1100 --deps", "0 loads"), ("app --gpu gfx1201", "1 fails no-code-for-gpu")]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_package_that_ships_its_rocm_must_ship_all_of_it() {
    let tree = Tree::new();
    tree.add("app/libapp.so", "libgeneric.so", &["--add-needed libhipblas.so.3", "--add-needed libcurl.so.9", ORIGIN]);
    tree.add("app/libhipblas.so.3", "libgeneric.so", &["--add-needed librocsolver.so.0", ORIGIN]);
    tree.add("app/libamdhip64.so.7", "libhost.so", &[]);
    let gist = || tree.tool("tar", &["cf", "app.tar", "app"]) + &tree.gist("app.tar --gpu gfx1100");
    assert_eq!(gist(), "1 fails missing-library");
    assert_says(&tree.verdict("app.tar --gpu gfx1100")["message"], "librocsolver.so.0");
    tree.add("app/librocsolver.so.0", "libhost.so", &[]);
    assert_eq!(gist(), "0 loads");
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_runtime_that_auditwheel_renamed_gives_the_rules() {
    let (tree, hip) = (Tree::new(), "libamdhip64-1a2b3c4d.so.6.3.42134");
    tree.add("wheel/app.so", "libgeneric.so", &[&format!("--replace-needed libamdhip64.so.7 {hip}")]);
    tree.add(&format!("wheel/app.libs/{hip}"), "libhost.so", &[]);
    let verdict = tree.verdict("wheel --gpu gfx1100 --rocm 7.2");
    assert_eq!((&verdict["outcome"], &verdict["rocm"]), (&"fails".into(), &"6.3".into()));
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn only_the_host_binaries_that_lead_to_the_gpu_can_spoil_a_verdict() {
    let tree = Tree::new();
    tree.add("image/libgpu.so", "libradeon.so", &[]).add("image/libunrelated.so", "libplain.so", &[]);
    let with_other_abi = |path: &str| {
        let mut bytes = fs::read(tree.at(path)).unwrap();
        bytes[7] = 9;
        fs::write(tree.at(path), bytes).unwrap();
    };
    with_other_abi("image/libunrelated.so");
    tree.assert_gists(&[("image --gpu gfx1100", "0 loads")]);
    tree.add("image/libgpu.so", "libradeon.so", &["--add-needed libunrelated.so"]);
    tree.assert_gists(&[("image --gpu gfx1100", "1 fails host-binary-refused")]);
}

#[test]
fn a_dangling_link_beside_gpu_code_is_a_doubt_unless_it_is_for_developers() {
    let tree = Tree::new();
    tree.add("app/libgpu.so", "libradeon.so", &[]);
    symlink("libplugin.so.1", tree.at("app/libplugin.so")).unwrap();
    tree.assert_gists(&[("app --gpu gfx1100", "3 depends missing-library")]);
    fs::write(tree.at("app/include/plugin.h"), "void plugin(void);\n").unwrap();
    tree.assert_gists(&[("app --gpu gfx1100", "0 loads")]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_runtime_with_no_number_in_its_name_is_known_by_its_soname() {
    let tree = Tree::new();
    tree.add("lib/libapp.so", "libgeneric.so", &["--replace-needed libamdhip64.so.7 libamdhip64.so", ORIGIN]);
    tree.add("lib/libamdhip64.so", "libhost.so", &["--set-soname libamdhip64.so.6"]);
    assert_eq!(tree.verdict("lib --gpu gfx1100")["outcome"], "depends");
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn a_needed_library_that_no_system_has_or_that_is_zeros_is_no_yes() {
    let tree = Tree::new();
    tree.add("renamed/libapp.so", "libradeon.so", &["--add-needed libfoo-1a2b3c4d.so.1"]);
    tree.add("absolute/libapp.so", "libradeon.so", &["--add-needed /no/such/build/libfoo.so"]);
    tree.add("zeros/libapp.so", "libradeon.so", &["--add-needed libfoo.so", ORIGIN]);
    fs::write(tree.at("zeros/libfoo.so"), [0; 70_000]).unwrap();
    tree.assert_gists(&[
        ("renamed --gpu gfx1100", "3 depends missing-library"),
        ("absolute --gpu gfx1100", "3 depends missing-library"),
        ("zeros --gpu gfx1100", "1 fails missing-library"),
    ]);
}

#[test]
#[ignore = "needs patchelf and umoci: run ./dev test"]
fn an_image_must_have_what_it_links_whatever_this_machine_has() {
    let tree = Tree::new();
    tree.add("1/lib/libapp.so", "libradeon.so", &["--add-needed libz.so.1"]).add("1/lib/libz.so.1", "libhost.so", &[]);
    fs::write(tree.at("2/lib/.wh.libz.so.1"), "").unwrap();
    tree.tool("sh", &["-c", "umoci init --layout oci && umoci new --image oci:a"]);
    let add_layer = |folder: &str| {
        tree.tool("tar", &["-cf", "layer.tar", "-C", folder, "lib"]);
        tree.tool("umoci", &["raw", "add-layer", "--image", "oci:a", "layer.tar"]);
    };
    add_layer("1");
    tree.assert_gists(&[("oci --gpu gfx1100", "0 loads")]);
    add_layer("2");
    let missing = "1 fails missing-library";
    tree.assert_gists(&[("oci --gpu gfx1100", missing), ("oci --gpu gfx1100 --deps", missing)]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn diff_fails_on_a_library_that_lost_its_code_or_no_longer_links() {
    let tree = Tree::new();
    for build in ["old", "stub", "empty", "relinked"] {
        tree.add(&format!("{build}/a.so"), "libradeon.so", &[]).add(&format!("{build}/b.so"), "libradeon.so", &[]);
    }
    tree.add("stub/b.so", "libhost.so", &[]).add("relinked/b.so", "libradeon.so", &["--add-needed librocblas.so.5"]);
    fs::write(tree.at("empty/b.so"), "").unwrap();
    let code = |new: &str| run(&["diff", text(&tree.at("old")), text(&tree.at(new)), "--rocm", "6.4"]).code;
    assert_eq!(["old", "stub", "empty", "relinked"].map(code), [0, 1, 1, 1]);
}

impl Tree {
    /// Compiles a library whose one function has each of these symbol versions, the last by default.
    fn add_versioned(&self, path: &str, versions: &[&str]) {
        let last = versions.len() - 1;
        let node = |(index, name)| format!("{name} {{ {} }};", if index == last { "global: f;" } else { "" });
        fs::write(self.at("versions.map"), versions.iter().enumerate().map(node).collect::<String>()).unwrap();
        fs::write(self.at("f.c"), "void f(void) {}").unwrap();
        let soname = format!("-Wl,-soname,{}", path.rsplit('/').next().unwrap());
        self.tool(
            "cc",
            &["-shared", "-fPIC", "f.c", "-Wl,--version-script=versions.map", &soname, "-o", text(&self.at(path))],
        );
    }

    /// Compiles a library that calls that function, and has the code of `gfx1030.hsaco` in its data.
    fn add_caller(&self, path: &str, callee: &str) {
        let code = format!(r#"asm(".section .rodata; .incbin \"{}\"; .text");"#, text(&fixture("gfx1030.hsaco")));
        fs::write(self.at("g.c"), format!("{code} void f(void); void g(void) {{ f(); }}")).unwrap();
        self.tool("cc", &["-shared", "-fPIC", "g.c", callee, "-Wl,-rpath,$ORIGIN", "-o", text(&self.at(path))]);
    }

    fn ldd_lacks_a_version(&self, path: &str) -> bool {
        let listing = Command::new("ldd").arg(self.at(path)).output().unwrap();
        String::from_utf8([listing.stdout, listing.stderr].concat()).unwrap().contains("version `DEP_2' not found")
    }
}

#[test]
#[ignore = "needs a C compiler and patchelf: run ./dev test"]
fn a_library_that_lacks_a_symbol_version_is_refused_as_ld_so_refuses_it() {
    let tree = Tree::new();
    tree.add_versioned("new/libdep.so.1", &["DEP_1", "DEP_2"]);
    tree.add_versioned("old/libdep.so.1", &["DEP_1"]);
    for folder in ["new", "old"] {
        let app = format!("{folder}/libapp.so");
        tree.add_caller(&app, "new/libdep.so.1");
        // It moves the tables to the file's end, as auditwheel's run of it does.
        tree.tool("patchelf", &["--set-rpath", "$ORIGIN:$ORIGIN/../a/long/way/round", &app]);
        tree.tool("tar", &["czf", &format!("{folder}.tar.gz"), folder]);
    }
    assert_eq!(["new/libapp.so", "old/libapp.so"].map(|path| tree.ldd_lacks_a_version(path)), [false, true]);
    tree.assert_gists(&[
        ("new --gpu gfx1030", "0 loads"),
        ("new.tar.gz --gpu gfx1030", "0 loads"),
        ("old --gpu gfx1030", "1 fails missing-symbol-version"),
        ("old.tar.gz --gpu gfx1030", "1 fails missing-symbol-version"),
        ("old/libapp.so --gpu gfx1030", "1 fails missing-symbol-version"),
    ]);
    let reason = &tree.verdict("old --gpu gfx1030")["reasons"][0];
    assert_eq!((&reason["symbol"], &reason["libraries"][0]), (&"DEP_2".into(), &"libdep.so.1".into()));

    // With no GPU named, nothing is asked that could be a no, and a broken file is still no pass.
    let codes =
        ["new", "old", "new --expect-targets gfx1030", "old --expect-targets gfx1030"].map(|line| tree.run(line).code);
    assert_eq!(codes, [0, 3, 0, 3]);
}

#[test]
#[ignore = "needs a C compiler: run ./dev test"]
fn a_version_of_hips_symbols_tells_the_oldest_release() {
    let tree = Tree::new();
    tree.add_versioned("rocm/libamdhip64.so.6", &["hip_4.2", "hip_6.4"]);
    tree.add_caller("libapp.so", "rocm/libamdhip64.so.6");
    tree.assert_gists(&[
        ("libapp.so --gpu gfx1030 --rocm 6.3", "1 fails needs-other-hip"),
        ("libapp.so --gpu gfx1030 --rocm 6.4", "0 loads"),
    ]);
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn diff_loses_a_library_whose_dependency_broke() {
    let tree = Tree::new();
    for build in ["old", "new"] {
        tree.add(&format!("{build}/libapp.so"), "libradeon.so", &["--add-needed libdep.so", ORIGIN]);
        tree.add(&format!("{build}/libdep.so"), "libhost.so", &[]);
    }
    let diff = || run(&["diff", text(&tree.at("old")), text(&tree.at("new")), "--gpu=gfx1030", "--json"]);
    assert_eq!(diff().code, 0);
    let mut damaged = fs::read(tree.at("new/libdep.so")).unwrap();
    // FreeBSD's OS ABI.
    damaged[7] = 9;
    fs::write(tree.at("new/libdep.so"), damaged).unwrap();
    assert_eq!((diff().code, &diff().json()["gpus_lost"]), (1, &serde_json::json!(["gfx1030"])));
}

#[test]
#[ignore = "needs patchelf: run ./dev test"]
fn libraries_are_found_whatever_their_folder_is_called() {
    for name in [&b"wow!"[..], b"gfx1100", b"rocm63", b"caf\xe9"] {
        let tree = Tree::new();
        tree.add("in/libapp.so", "libhost.so", &["--add-needed libgpu.so", ORIGIN]).add(
            "in/libgpu.so",
            "libradeon.so",
            &[],
        );
        let folder = tree.0.path().join(std::ffi::OsStr::from_bytes(name));
        fs::rename(tree.at("in"), &folder).unwrap();
        let codes = ["gfx1030", "gfx1010"].map(|gpu| {
            let mut command = gfxfit(&["check", "--gpu", gpu]);
            command.arg(folder.join("libapp.so"));
            Run::of(command, b"").code
        });
        assert_eq!(codes, [0, 1], "{}", folder.display());
    }
}

#[test]
fn rocblas_folder_is_read_where_the_library_is_found_or_a_search_is_asked_for() {
    let tree = Tree::new();
    tree.add("lib/librocblas.so.4", "libradeon.so", &[]);
    tree.add("lib/app.so", "libradeon.so", &[ORIGIN, "--add-needed librocblas.so.4"]);
    let (alone, searched, found) =
        ("lib/librocblas.so.4 --gpu gfx1030", "lib/librocblas.so.4 --gpu gfx1030 --deps", "lib/app.so --gpu gfx1030");
    let (in_doubt, missing) = ("3 depends kernel-files-not-checked", "1 fails kernel-files-missing");
    tree.assert_gists(&[(alone, in_doubt), (searched, missing), (found, missing)]);

    // A catalogue with no kernels and no parts, in MessagePack.
    fs::write(tree.at("lib/rocblas/library/TensileLibrary_lazy_gfx1030.dat"), b"\x82\xa9solutions\x90\xa7library\x80")
        .unwrap();
    tree.assert_gists(&[(found, "1 partial kernel-files-missing")]);
    tree.add("lib/rocblas/library/Kernels.so-000-gfx1030.hsaco", "gfx1030.hsaco", &[]);
    tree.assert_gists(&[(alone, in_doubt), (searched, "0 loads"), (found, "0 loads")]);
}
