//! Generated libraries and programs, from every linker. Each is run, to see what it hands to HIP.

use std::fs;

use fastrand::Rng;

use super::bundles::{Entries, bundle_of, each_registered, launchable, only, with_gfx1031};
use super::{Desk, assert_says};
use crate::support::each;

/// Every kind of data, with pointers among it. `answer` gives 0 if all is well.
const HOST_CODE: &str = r#"
#include <string.h>
void __hipRegisterFatBinary(const void *);
static const char text[SIZE + 9] = "constant";
const char *volatile pointer = text;
int data[SIZE] = {7}, blank[SIZE];
__thread int own = 3;
int answer(void) {
  REGISTER;
  return strcmp(pointer, "constant") || data[0] != 7 || blank[0] || blank[SIZE - 1] || own != 3;
}
"#;
const MAIN: &str = "int answer(void); int main(void) { return answer(); }";
const LINKERS: [&str; 4] = ["bfd", "gold", "lld", "mold"];
/// What packagers do next. auditwheel runs patchelf several times on a library, and may then strip it.
const AFTERWARDS: [&str; 6] = [
    "strip it",
    "llvm-strip-22 it",
    "patchelf --set-rpath '$ORIGIN/../a/rather/long/path.libs' it",
    "patchelf --add-needed libm.so.6 it; patchelf --set-rpath /elsewhere it",
    "patchelf --add-needed libm.so.6 it; patchelf --set-rpath /elsewhere it; strip it",
    "objcopy --only-keep-debug it debug; objcopy --strip-debug -R .gnu_debuglink it; objcopy --add-gnu-debuglink=debug it",
];

/// A library or a program called `it`, beside a stand-in for HIP.
pub(super) struct Built {
    pub(super) desk: Desk,
    is_program: bool,
}

impl Built {
    pub(super) fn new(bundles: &[Entries], size: usize, flags: &str, more_code: &str) -> Self {
        let (desk, is_program) = (Desk::new(), !flags.contains("-shared"));
        let (mut assembly, mut calls) = (String::new(), String::new());
        for (index, entries) in bundles.iter().enumerate() {
            fs::write(desk.at(&format!("{index}.bundle")), bundle_of(entries)).unwrap();
            assembly += &format!(
                ".section .hip_fatbin,\"a\"\n.p2align 12\n.globl bundle{index}, wrapper{index}\n.hidden bundle{index}\n\
                 .hidden wrapper{index}\nbundle{index}: .incbin \"{index}.bundle\"\n.byte 0\n\
                 .section .hipFatBinSegment,\"aw\"\n.p2align 3\nwrapper{index}: .long 0x48495046, 1\n.quad bundle{index}, 0\n"
            );
            calls += &format!("extern char wrapper{index}[]; __hipRegisterFatBinary(wrapper{index});");
        }
        let code = HOST_CODE.replace("REGISTER", &calls).replace("SIZE", &size.to_string()) + more_code;
        let assembly = assembly + ".section .note.GNU-stack,\"\",@progbits\n";
        for (name, text) in
            [("it.s", &*assembly), ("it.c", &code), ("main.c", MAIN), ("hip.c", include_str!("stand_in.c"))]
        {
            fs::write(desk.at(name), text).unwrap();
        }
        let (own_main, other_main) =
            if is_program { ("main.c", "") } else { ("", "cc main.c -L. -l:it -Wl,-rpath-link,hip -o main") };
        desk.sh(&format!(
            "mkdir hip; cc -shared -fPIC hip.c -Wl,-soname,libamdhip64.so.6 -o hip/libamdhip64.so.6
             cc -g -fPIC {flags} it.c it.s {own_main} hip/libamdhip64.so.6 -o it; {other_main}"
        ));
        Self { desk, is_program }
    }

    pub(super) fn library(more_code: &str, flags: &str) -> Self {
        Self::new(&[launchable()], 1, &format!("-shared {flags}"), more_code)
    }

    #[track_caller]
    pub(super) fn registered(&self) -> Vec<Entries> {
        let printed =
            self.desk.bytes_from(&format!("LD_LIBRARY_PATH=.:hip ./{}", if self.is_program { "it" } else { "main" }));
        each_registered(&printed)
    }

    /// Twice over the same input, for the same bytes. A pass over the result must then change nothing.
    #[track_caller]
    fn rewrite(&self, arguments: &str) {
        let (command, question) = arguments.split_once(' ').unwrap();
        let answer = self.desk.json(0, &format!("{command} it {question} --to twin --force"));
        assert_eq!(each(&answer["files"], "action")[0], "rewritten", "{}", answer["files"]);
        self.desk.json(0, &format!("{command} it {question} --in-place"));
        assert_eq!(answer["new_bytes"], self.desk.size("it"));
        assert_eq!(self.desk.json(0, &format!("{command} it {question} --in-place"))["files"], serde_json::json!([]));
        self.desk.sh("cmp it twin; readelf --wide --all it 2>&1 >/dev/null | diff - /dev/null");
    }
}

fn random_flags(linker: &str, afterwards: &str, random: &mut Rng) -> String {
    let kind = ["-shared", "-shared", "-shared", "-pie", "-no-pie"][random.usize(..5)];
    let kind = if afterwards.contains("--add-needed") { "-shared" } else { kind };
    // The others that Debian has cannot write packed relocations as glibc wants them.
    let packed = (linker == "bfd").then_some("-Wl,-z,pack-relative-relocs");
    let separate = if random.bool() { "-Wl,-z,noseparate-code" } else { "-Wl,-z,separate-code" };
    let choices = ["-s", "-Wl,-z,max-page-size=65536", "-Wl,--hash-style=both", "-Wl,--build-id=none", "-Wl,-z,now"];
    let choices = choices.into_iter().chain(packed).chain(Some(separate).filter(|_| linker != "gold"));
    let chosen: Vec<&str> = choices.filter(|_| random.u8(..3) == 0).collect();
    format!("-fuse-ld={linker} {kind} {}", chosen.join(" "))
}

/// A code object may be followed by anything, and so can have any size.
fn random_bundle(random: &mut Rng) -> Entries {
    let mut entries = launchable();
    for (_, payload) in entries.iter_mut().filter(|(_, payload)| !payload.is_empty()) {
        payload.extend(vec![random.u8(..); random.usize(..60_000)]);
    }
    entries
}

fn holds_for(linker: &str) {
    let cases = std::env::var("GFXFIT_CASES").map_or(AFTERWARDS.len(), |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut random =
            Rng::with_seed((seed * LINKERS.len() + LINKERS.iter().position(|&it| it == linker).unwrap()) as u64);
        let bundles: Vec<Entries> = (0..random.usize(1..4)).map(|_| random_bundle(&mut random)).collect();
        // With or without us, this can break a library of mold's. Nor does ours survive it a second time.
        let is_fragile = |step: &str| step.contains("patchelf") && step.contains("strip");
        let afterwards = Some(AFTERWARDS[seed % AFTERWARDS.len()]).filter(|it| linker != "mold" || !is_fragile(it));
        let afterwards = afterwards.unwrap_or(AFTERWARDS[0]);
        let flags = random_flags(linker, afterwards, &mut random);
        println!("seed {seed}: {flags}, and then {afterwards}");
        let built = Built::new(&bundles, random.usize(1..9000), &flags, "");
        let assert_registers = |expected: Vec<Entries>| {
            assert!(built.registered() == expected);
            built.desk.sh(afterwards);
            assert!(built.registered() == expected);
        };
        assert!(built.registered() == bundles);
        // Most wheels have been through patchelf before we see them. It breaks some of mold's files by itself.
        let is_patched = !afterwards.contains("strip") && linker != "mold" && random.bool();
        built.desk.sh(&format!("{}; cp it original", if is_patched { afterwards } else { ":" }));

        let (size, compress) = (built.desk.size("it"), if random.bool() { " --rocm 6.3 --compress" } else { "" });
        built.rewrite(&format!("slim --gpu gfx1030{compress}"));
        let dropped = bundles.iter().map(|it| bundle_of(it).len() - bundle_of(&only(it, &["gfx1030"])).len());
        assert!(built.desk.size("it") + dropped.sum::<usize>() as u64 <= size + 65_536 + 8192);
        assert_registers(bundles.iter().map(|it| only(it, &["gfx1030"])).collect());

        // On what the packager has left, or on what the linker wrote.
        let is_slim = random.bool() && !is_fragile(afterwards);
        built.desk.sh(if is_slim { "" } else { "cp original it" });
        built.rewrite("mend --gpu gfx1031 --rocm 6.3");
        let before = bundles.iter().map(|it| if is_slim { only(it, &["gfx1030"]) } else { it.clone() });
        assert_registers(before.map(|it| with_gfx1031(&it)).collect());
    }
}

macro_rules! linkers {
    ($($linker:ident),*) => {$(
        #[test]
        #[ignore = "needs the linkers, patchelf and LLVM: run ./dev test"]
        fn $linker() {
            holds_for(stringify!($linker));
        }
    )*};
}
linkers!(bfd, gold, lld, mold);

#[test]
fn a_library_that_uses_a_bundle_itself_is_kept_and_named() {
    let uses = [
        (
            "-shared",
            "extern char bundle0[] __attribute__((visibility(\"hidden\"))); char *mine(void) { return bundle0; }",
        ),
        ("-shared", "extern char bundle0[]; char *mine = bundle0 + 4096;"),
        ("-shared -Wl,-z,pack-relative-relocs", "extern char bundle0[]; char *mine = bundle0;"),
        ("-no-pie -fno-pic", "extern char bundle0[]; char *mine(void) { return bundle0; }"),
        ("-no-pie", "extern char bundle0[]; char *mine = bundle0;"),
    ];
    for (flags, code) in uses {
        let desk = Built::new(&[launchable()], 1, flags, code).desk;
        let answer = desk.json(0, "slim it --gpu gfx1030 --to out");
        assert_eq!(each(&answer["files"], "action")[0], "kept", "{code}");
        assert_says(&answer, "finds a bundle by its address");
        assert_says(&desk.json(1, "mend it --gpu gfx1031 --to mended"), "finds a bundle by its address");
        desk.sh("cmp it out; test ! -e mended");
    }
}

#[test]
fn a_payload_that_was_appended_keeps_its_offset() {
    let desk = Built::library("", "").desk;
    desk.sh("echo payload >>it");
    assert_says(&desk.json(0, "slim it --gpu gfx1030 --to out"), "appended");
    desk.sh("cmp it out");
}

#[test]
fn what_is_not_understood_stays_in_its_bundle() {
    let other = ("openmp-nvptx64-nvidia-cuda--sm_80".to_owned(), b"not ours".to_vec());
    let built = Built::new(&[[launchable(), vec![other.clone()]].concat()], 1, "-shared", "");
    built.desk.json(0, "slim it --gpu gfx1100,gfx90a --in-place");
    assert!(built.registered() == [[only(&launchable(), &["gfx90a", "gfx1100"]), vec![other]].concat()]);
}
