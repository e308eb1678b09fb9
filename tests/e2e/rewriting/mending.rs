//! What `mend` cures, what it refuses, and when it is offered.

use serde_json::{Value, json};

use super::bundles::{bundle_of, entries_of, launchable, only, with_gfx1031};
use super::libraries::Built;
use super::{Desk, assert_says};
use crate::support::each;

fn fixes(desk: &Desk, code: i32, question: &str) -> Vec<String> {
    let texts = each(&desk.json(code, &format!("check {question}"))["verdicts"][0]["fixes"], "text");
    serde_json::from_value(texts).unwrap()
}

#[test]
fn it_is_offered_after_a_variable_and_before_a_rebuild_and_works_as_printed() {
    let desk = Desk::after("cp $FIXTURES/libradeon.so 'my lib.so'; cp $FIXTURES/libradeon.so lib.so");
    let offered = fixes(&desk, 1, "lib.so --gpu gfx1031");
    assert_eq!(
        offered[..2],
        ["HSA_OVERRIDE_GFX_VERSION=10.3.0", "gfxfit mend lib.so --gpu gfx1031 --to mended/lib.so"]
    );
    assert!(offered[2].contains("gfx1031") && !offered[2].contains("mend"), "{offered:?}");
    let printed = desk.sh("eval \"$(gfxfit check my* --gpu gfx1031 --json | jq -r '.verdicts[0].fixes[1].text')\"");
    assert!(printed.contains("AMD does not support"), "{printed}");
    desk.sh("gfxfit check 'mended/my lib.so' --gpu gfx1031,gfx1030,gfx1100,gfx90a");
}

#[test]
fn nothing_is_written_for_a_gpu_that_has_no_safe_sibling() {
    let desk = Desk::after("cp $FIXTURES/libradeon.so .");
    for (gpus, why) in [("gfx1201", "close enough"), ("gfx1031,gfx942", "gfx942")] {
        let answer = desk.json(1, &format!("mend libradeon.so --gpu {gpus} --to out"));
        assert_says(&answer, why);
        assert!(answer["refused"] == true && !desk.at("out").exists());
    }
    desk.sh("cp $FIXTURES/instructions/sampling.bundle .");
    let refused = desk.json(1, "mend sampling.bundle --gpu gfx1151 --dry-run");
    assert_says(&refused, "not safe on gfx1151");
    assert_eq!(refused["verdicts"], desk.json(1, "check sampling.bundle --gpu gfx1151")["verdicts"]);
    assert!(fixes(&desk, 1, "libradeon.so --gpu gfx1201").iter().all(|fix| !fix.contains("mend")));
}

#[test]
fn a_sibling_that_differs_will_do_only_if_the_host_code_cannot_tell() {
    let built = Built::library("", "");
    assert_says(&built.desk.json(0, "mend it --gpu gfx1101 --in-place"), "gfx1100 code will do");
    assert!(built.registered()[0].last().unwrap().0.ends_with("gfx1101"));

    let asking = "int hipGetDevicePropertiesR0600(void) __attribute__((weak)); int ask(void) { return hipGetDevicePropertiesR0600(); }";
    for code in [asking, "const char *tuned_for(void) { return \"gfx1100\"; }"] {
        let desk = Built::library(code, "").desk;
        assert_says(&desk.json(1, "mend it --gpu gfx1103 --dry-run"), "asks which GPU it has");
        desk.json(0, "mend it --gpu gfx1031 --dry-run");
    }
}

#[test]
fn bundles_are_unpacked_or_given_another_version_for_an_older_runtime() {
    let desk = Desk::new();
    let entries = only(&launchable(), &["gfx1030", "gfx1100"]);
    std::fs::write(desk.at("plain"), bundle_of(&entries)).unwrap();
    desk.sh(r#"zstd -q plain --no-check
        perl -e 'print pack("a4 v v Q< Q< H16", "CCOB", 3, 1, 32 + -s "plain.zst", -s "plain", $ARGV[0])' "$(md5sum <plain)" |
        cat - plain.zst >v3"#);
    for (release, start) in [("6.1", &b"__CLANG"[..]), ("6.3", b"CCOB\x02")] {
        assert!(fixes(&desk, 1, &format!("v3 --gpu gfx1030 --rocm {release}")).iter().any(|fix| fix.contains("mend")));
        desk.json(0, &format!("mend v3 --gpu gfx1030 --rocm {release} --to out --force"));
        assert!(desk.read("out").starts_with(start) && entries_of(&desk.read("out")) == entries);
    }
    desk.json(0, "mend v3 --gpu gfx1031 --rocm 6.1 --to both");
    assert!(entries_of(&desk.read("both")) == with_gfx1031(&entries));
}

#[test]
fn a_blank_label_is_filled_in_from_the_code() {
    let (desk, whole) = (Desk::new(), only(&launchable(), &["gfx1030"]));
    let blank = whole.iter().map(|(label, payload)| (label.replace("gfx1030", ""), payload.clone())).collect();
    std::fs::write(desk.at("blank"), bundle_of(&blank)).unwrap();
    desk.json(0, "mend blank --gpu gfx1030 --to out");
    assert!(entries_of(&desk.read("out")) == whole);
}

#[test]
fn an_executable_stack_is_cleared_unless_it_is_needed() {
    let built = Built::library("", "-Wl,-z,execstack");
    let stack = || built.desk.sh("readelf -lW it | awk '/GNU_STACK/ { print $7 }'");
    assert_eq!(stack(), "RWE\n");
    built.desk.json(0, "mend it --gpu gfx1030 --in-place");
    assert!(stack() == "RW\n" && built.registered() == [launchable()]);

    let nested = "int apply(int (*)(void)) __attribute__((weak)); int outer(int x) { int inner(void) { return x; } return apply(inner); }";
    let desk = Built::library(nested, "-Wl,-z,execstack").desk;
    assert_says(&desk.json(1, "mend it --gpu gfx1030 --in-place"), "needs its executable stack");
}

#[test]
fn kernel_files_that_are_found_by_name_get_copies_that_pip_knows_of() {
    let desk = Desk::after(
        "mkdir -p site/ops/gfx1030 site/ops/gfx90a site/ops-1.dist-info; cd site
         cp $FIXTURES/gfx1030.hsaco ops/gfx1030/k.hsaco; cp $FIXTURES/gfx90a-xnack-off.hsaco ops/gfx90a/k.hsaco
         ls ops/*/* | sed 's/$/,,/' >ops-1.dist-info/RECORD; printf 'Name: ops\nVersion: 1\n' >ops-1.dist-info/METADATA",
    );
    let answer = desk.json(0, "mend site --gpu gfx1031 --in-place");
    assert_eq!(each(&answer["files"], "path"), json!(["site/ops-1.dist-info/RECORD", "site/ops/gfx1031/k.hsaco"]));
    assert_eq!(answer["files"][1]["old_bytes"], Value::Null);
    desk.sh(
        "grep ^ops/gfx1031/k.hsaco,sha256= site/*/RECORD; llvm-readelf-22 -h site/ops/gfx1031/k.hsaco | grep gfx1031",
    );
    desk.json(0, "check site --gpu gfx1030,gfx1031,gfx90a");
}
